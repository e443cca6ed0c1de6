"""What `advise` and `fit` make of snapshots."""

import json

import pytest
from program import DATA, summary, tidemark

SNAPSHOTS = DATA / "snapshots"
BATCHES = [SNAPSHOTS / f"standin/batch_{size}.pickle.gz" for size in (3, 6)]
AT_100 = json.loads((SNAPSHOTS / "standin/batch_100.truth.json").read_text())


def ask(*arguments):
    return json.loads(tidemark(*arguments, "--json").stdout)


def test_an_oom_comes_with_the_change_that_frees_the_most(tmp_path):
    path = SNAPSHOTS / "oom_capacity.pickle.gz"
    [oom] = summary(path)["devices"][0]["ooms"]
    assert oom["advice"]["kind"] == "checkpoint" and "gradient_checkpointing_enable" in oom["advice"]["text"]
    assert oom["size"] < oom["advice"]["frees"] <= oom["categories"]["activations"]
    tidemark("report", path, "-o", report := tmp_path / "report.html")
    assert "One change would free" in report.read_text()


def test_advice_is_ranked_and_none_is_trivial():
    plan = ask("advise", SNAPSHOTS / "leak.pickle.gz")
    savings = [each["saves"] for each in plan["advice"]]
    assert savings == sorted(savings, reverse=True) and min(savings) >= plan["peak_allocated"] / 50
    assert {each["kind"] for each in plan["advice"]} == {"checkpoint", "allocator"}


def test_a_file_without_history_cannot_tell():
    assert "Cannot tell" in tidemark("advise", SNAPSHOTS / "state_only.pickle", status=2).stderr


def test_two_small_batches_give_a_large_one():
    found = ask("fit", *BATCHES, "--sizes", "3,6", "--at", 100)
    assert found["peak_allocated"] == pytest.approx(AT_100["peak_allocated"], rel=0.01)
    assert found["peak_reserved"] == pytest.approx(AT_100["peak_reserved"], rel=0.03)
    assert found == ask("fit", *reversed(BATCHES), "--sizes", "6,3", "--at", 100)


def test_the_largest_batch_fits_and_the_next_does_not():
    options = ["fit", *BATCHES, "--sizes", "3,6", "--limit", AT_100["peak_reserved"]]
    found = ask(*options)
    assert found["fits"] and 100 <= found["largest"] < 112
    assert not ask(*options, "--at", found["largest"] + 1)["fits"]
    assert ask(*options[:-1], "100MiB")["largest"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*BATCHES, "--sizes", "3,5", "--at", 9], "do not scale linearly"),
        ([*BATCHES, "--sizes", "3,3", "--at", 9], "must differ"),
        ([*BATCHES, "--sizes", "3", "--at", 9], "one batch size for each"),
        ([*BATCHES, "--sizes", "3,6"], "--limit"),
        ([*BATCHES, "--sizes", "3,6", "--at", 10**9], "would take over"),
        ([*BATCHES, "--sizes", "3,6", "--lengths", "8,8", "--length", 16, "--at", 9], "length differs"),
        ([BATCHES[0], SNAPSHOTS / "steady.pickle.gz", "--sizes", "3,6", "--at", 9], "not the same job"),
        (
            [BATCHES[0], SNAPSHOTS / "oom_capacity.pickle.gz", "--sizes", "3,6", "--at", 9],
            "ran out of memory",
        ),
    ],
)
def test_fit_refuses_with_the_cause(arguments, cause):
    result = tidemark("fit", *arguments, status=2)
    assert cause in result.stderr and not result.stdout
