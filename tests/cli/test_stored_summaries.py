"""Each sample's whole summary is the stored one, so that any shift in attribution shows in a review.

After an intended change, run this with UPDATE_SUMMARIES=1 and read the difference.
"""

import json
import os

import pytest
from program import DATA, summary

STORED = DATA / "summaries"
NO_SAMPLES = ("*.truth.json", "*.py", "names_a_function.pickle")
SAMPLES = sorted(
    path.relative_to(DATA)
    for folder in ("formats", "recorded", "snapshots")
    for path in (DATA / folder).rglob("*")
    if path.is_file() and not any(path.match(pattern) for pattern in NO_SAMPLES)
)


def lines_of(value, key="", depth=0):
    """One line for each row of a table, which is short to store and easy to compare."""
    if depth == 4 or not isinstance(value, dict | list) or not value:
        return [f"{key}: {json.dumps(value)}"]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [line for name, item in items for line in lines_of(item, f"{key}/{name}", depth + 1)]


@pytest.mark.parametrize("sample", SAMPLES, ids=str)
def test_the_whole_summary(sample):
    stored = STORED / f"{sample.as_posix().replace('/', '.')}.txt"
    lines = lines_of(summary(DATA / sample))
    if os.environ.get("UPDATE_SUMMARIES"):
        stored.write_text("\n".join(lines) + "\n")
    assert lines == stored.read_text().splitlines()
