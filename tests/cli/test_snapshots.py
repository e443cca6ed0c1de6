"""Recordings from a GPU, against the allocator's own counters and the leaks that were planted."""

import json

import pytest
from program import DATA, summary, tidemark

TRUTHS = sorted((DATA / "snapshots").rglob("*.truth.json"))
COUNTERS = ("requested", "allocated", "active", "reserved")


def at(entry, site):
    return entry["site"].endswith("/" + site)


def check_leaks(device, truth):
    if device["leaks"] is None:
        assert not truth["leaks"] and truth.get("steps", 0) < 8
        return
    assert len(device["leaks"]) == len(truth["leaks"])
    for found, planted in zip(device["leaks"], truth["leaks"], strict=True):
        assert at(found, planted["site"])
        assert found["bytes_per_step"] == planted["bytes_per_step"]


@pytest.mark.parametrize("truth_path", TRUTHS, ids=lambda path: path.name.removesuffix(".truth.json"))
def test_summary_agrees_with_the_truth(truth_path):
    truth = json.loads(truth_path.read_text())
    path = truth_path.with_name(truth["file"])
    if truth.get("refused"):
        result = tidemark("summary", path, status=2)
        assert result.stderr and not result.stdout
        return
    found = summary(path)
    assert found["notes"] or not truth.get("noted")
    device = found["devices"][0]
    figures = {f"{when}_{what}" for when in ("peak", "final") for what in COUNTERS} & truth.keys()
    assert {key: device[key] for key in figures} == {key: truth[key] for key in figures}
    if "steps" in truth:
        # A step that failed, or that the trace cut, may count or not.
        assert len(device["steps"]) == pytest.approx(truth["steps"], abs=1)
    for key, category in (("parameter_bytes", "parameters"), ("optimizer_state_bytes", "optimizer_state")):
        if key in truth:
            assert device["at_peak"][category] == pytest.approx(truth[key], rel=0.01)
    if "leaks" in truth:
        check_leaks(device, truth)
    if "ooms" in truth:
        assert len(device["ooms"] or []) == truth["ooms"]
    if oom := truth.get("oom"):
        verdict = device["ooms"][0]
        assert (verdict["cause"], verdict["size"], verdict["process_limit"]) == (
            oom["cause"],
            oom["size"],
            True,
        )
        assert "pinned_by" not in oom or at(verdict["pinned_by"][0], oom["pinned_by"])


def test_each_step_has_the_peak_that_the_gpu_measured():
    truth = json.loads((DATA / "snapshots/steady.truth.json").read_text())
    peaks = [
        step["peak_allocated"] for step in summary(DATA / "snapshots/steady.pickle.gz")["devices"][0]["steps"]
    ]
    assert [max(peaks[: step + 1]) for step in range(len(peaks))] == truth["running_peak_allocated"]


def test_the_failed_step_is_traced_to_the_line_that_made_its_batch():
    device = summary(DATA / "snapshots/oom_capacity.pickle.gz")["devices"][0]
    difference = device["ooms"][0]["difference"]
    assert at(difference, "train.py:14") and difference["now"] == 32 * difference["before"]


def test_findings_lead_with_the_leak():
    findings = summary(DATA / "snapshots/leak.pickle.gz")["devices"][0]["findings"]
    assert findings[0].startswith(
        "metrics.py:14 (update) keeps 4.0 MiB more every step: 48.0 MiB after 12 steps."
    )
