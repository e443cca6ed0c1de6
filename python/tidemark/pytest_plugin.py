"""The marker `tidemark`, which runs `tidemark check` on a recording of the test."""

from __future__ import annotations

import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest

from ._program import options_of, run
from ._recording import record


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "tidemark(max_peak=None, no_leaks=False, **options): fail a test that is over a peak or leaks",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    marker = item.get_closest_marker("tidemark")
    if marker is None:
        return (yield)
    options = dict(marker.kwargs)
    if "max_peak" in options:
        options.setdefault("range", "all")  # what came before the test is not to be judged
    with tempfile.TemporaryDirectory() as folder:
        with record(Path(folder, "test.tidemark"), quiet=True) as path:
            yield
        assert path
        result = run("check", *options_of(options), path)
    if result.returncode != 0:
        pytest.fail((result.stdout + result.stderr).decode(errors="replace"), pytrace=False)
    return None
