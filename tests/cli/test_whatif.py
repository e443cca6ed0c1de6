"""Predictions against what a GPU measured under each setting."""

import itertools
import json
import pickle

import pytest
from program import DATA, summary, tidemark

SNAPSHOTS = DATA / "snapshots"
VARLEN = [json.loads(path.read_text()) for path in sorted((SNAPSHOTS / "varlen").glob("*.truth.json"))]
FRAGMENTED = SNAPSHOTS / "oom_fragmented.pickle"
EXPANDABLE = "expandable_segments:True"


def whatif(*arguments):
    return json.loads(tidemark("whatif", *arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("recorded", "other"), list(itertools.product(VARLEN, VARLEN)), ids=lambda truth: truth["file"]
)
def test_any_recording_gives_the_peak_measured_under_any_setting(recorded, other):
    found = whatif(SNAPSHOTS / "varlen" / recorded["file"], "--conf", other["alloc_conf"])
    assert (found["peak_reserved"], found["oom"]) == (other["peak_reserved"], False)


def test_fragmented_runs_out_unless_its_segments_expand():
    failed = whatif(FRAGMENTED, "--conf", "", "--limit", "2GiB")
    assert failed["oom"] and failed["oom_at"]["size"] == 512 * 2**20
    survived = whatif(FRAGMENTED, "--conf", EXPANDABLE, "--limit", "2GiB")
    measured = json.loads((SNAPSHOTS / "oom_fragmented_expandable.truth.json").read_text())
    assert not survived["oom"]
    assert (survived["peak_reserved"], survived["retries"]) == (
        measured["peak_reserved"],
        measured["alloc_retries"],
    )
    assert "gets past the request that failed" in survived["outcome"]


def test_the_run_that_survived_predicts_the_one_that_failed():
    found = whatif(SNAPSHOTS / "oom_fragmented_expandable.pickle", "--conf", "", "--limit", "2GiB")
    assert found["oom_at"]["size"] == 512 * 2**20 and not found["as_recorded"]["oom"]


@pytest.mark.parametrize(
    "name", ["expandable", "streams_and_graphs", "oom_capacity", "compiled", "no_frames"]
)
def test_own_settings_give_the_recorded_peak(name):
    truth = json.loads((SNAPSHOTS / f"{name}.truth.json").read_text())
    found = whatif(SNAPSHOTS / truth["file"])["as_recorded"]
    assert (found["peak_reserved"], found["oom"]) == (truth["peak_reserved"], truth["ooms"] > 0)
    assert found["retries"] == truth["alloc_retries"]


def test_ranks_the_usual_settings_and_prints_the_line_to_paste():
    path = SNAPSHOTS / "varlen/default.pickle.gz"
    assert tidemark("whatif", path).stdout.endswith(f"export PYTORCH_CUDA_ALLOC_CONF={EXPANDABLE}\n")
    confs = [trial["conf"] for trial in whatif(path)["trials"]]
    assert (confs[0], confs[-1]) == (EXPANDABLE, "max_split_size_mb:128")


def test_takes_several_settings_and_lists_in_brackets():
    confs = ["roundup_power2_divisions:[256:1,512:2,>:8]", "max_split_size_mb:64, expandable_segments:False"]
    found = whatif(FRAGMENTED, "--conf", confs[0], "--conf", confs[1])
    assert sorted(trial["conf"] for trial in found["trials"]) == sorted(confs)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([SNAPSHOTS / "state_only.pickle"], "no events"),
        ([FRAGMENTED, "--conf", "backend:cudaMallocAsync"], "cudaMallocAsync"),
        ([FRAGMENTED, "--conf", "large_segment_size_mb:40"], "large_segment_size_mb"),
        ([FRAGMENTED, "--limit", "plenty"], "plenty"),
        ([FRAGMENTED, "--filter", "size>1MiB"], "--filter"),
    ],
)
def test_predicts_nothing_and_says_why(arguments, cause):
    result = tidemark("whatif", *arguments, status=2)
    assert cause in result.stderr and not result.stdout


def test_a_recording_that_the_model_does_not_reproduce_is_refused(tmp_path):
    path = tmp_path / "mislabelled.pickle"
    # The file then says that it was recorded with max_split_size at 128 MiB.
    key = b"max_split_size\x94J"
    data = FRAGMENTED.read_bytes().replace(key + b"\xff" * 4, key + (2**27).to_bytes(4, "little"))
    path.write_bytes(data)
    assert "departs from the recording" in tidemark("whatif", path, status=2).stderr


@pytest.mark.parametrize("threshold", [1e245, -1.0])
def test_a_recorded_threshold_that_pytorch_would_refuse_is_not_replayed(threshold, tmp_path):
    snapshot = pickle.loads(FRAGMENTED.read_bytes())
    snapshot["allocator_settings"]["garbage_collection_threshold"] = threshold
    (tmp_path / "file").write_bytes(pickle.dumps(snapshot))
    assert "between 0 and 1" in tidemark("whatif", tmp_path / "file", status=2).stderr
    assert summary(tmp_path / "file")["devices"][0]["ooms"]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("varlen/default.pickle.gz", "reserves 6.20 GiB instead of 10.22 GiB"),
        ("oom_fragmented.pickle", "gets past the request that failed"),
        ("varlen/expandable.pickle.gz", None),
        ("oom_capacity.pickle.gz", None),
        ("steady.pickle.gz", None),
    ],
)
def test_the_summary_recommends_a_setting_only_for_a_gain(name, advice):
    findings = " ".join(summary(SNAPSHOTS / name)["devices"][0]["findings"])
    assert (EXPANDABLE in findings) == (advice is not None)
    assert advice is None or advice in findings


@pytest.mark.parametrize("by_age", [False, True])
def test_ties_go_by_address_or_from_2_13_on_by_the_segments_age(by_age, tmp_path):
    """Two segments each have 10 MiB free. Which one a small block takes decides whether a third is needed."""
    mib, older, newer, third = 2**20, 3 << 40, 2 << 40, 1 << 40

    def event(action, address, size):
        return {"action": action, "addr": address, "size": size * mib, "stream": 0, "frames": []}

    def freed(address):
        return [event("free_requested", address, 5), event("free_completed", address, 5)]

    events = []
    for segment in (older, newer):
        events += [
            event("segment_alloc", segment, 20),
            *(event("alloc", segment + at * mib, 5) for at in (0, 5, 10, 15)),
        ]
    events += [each for segment in (older, newer) for at in (10, 15) for each in freed(segment + at * mib)]
    events += [
        event("alloc", (older if by_age else newer) + 10 * mib, 5),
        *freed(older),
        *freed(older + 5 * mib),
    ]
    events += (
        [event("segment_alloc", third, 20), event("alloc", third, 20)]
        if by_age
        else [event("alloc", older, 20)]
    )
    (tmp_path / "ties.pickle").write_bytes(pickle.dumps({"segments": [], "device_traces": [events]}))
    assert whatif(tmp_path / "ties.pickle", "--conf", "")["peak_reserved"] == (60 if by_age else 40) * mib


@pytest.mark.parametrize("conf", [EXPANDABLE, "max_split_size_mb:32", "roundup_power2_divisions:4"])
def test_a_late_start_agrees_with_the_same_job_recorded_whole(conf):
    late, whole = (
        whatif(SNAPSHOTS / f"{name}.pickle.gz", "--conf", conf) for name in ("late_start", "steady")
    )
    assert late["peak_reserved"] == pytest.approx(whole["peak_reserved"], rel=0.03)
    least, most = late["peak_reserved_range"]
    assert least <= late["peak_reserved"] <= most and whole["peak_reserved_range"] is None
