"""`tidemark diff` and `tidemark check`."""

import json

import pytest
from program import summary, tidemark
from trainer import MIB, SNAPSHOTS, frames_of, holding, load, of_size, save

LEAK = SNAPSHOTS / "leak.pickle.gz"
EARLY, LATE = (SNAPSHOTS / f"series/step{step}_rank0.pickle.gz" for step in (4, 12))


def diff(*arguments):
    return json.loads(tidemark("diff", *arguments, "--json").stdout)


def changed(result):
    return {site["site"]: site["at_peak"]["change"] for site in result["sites"] if site["at_peak"]["change"]}


def check(*arguments, status):
    return json.loads(tidemark("check", *arguments, "--json", status=status).stdout)["checks"]


def test_the_leak_comes_first():
    first = diff(EARLY, LATE)["sites"][0]
    assert first["site"].endswith("metrics.py:14")
    assert first["at_end"]["change"] == 32 * MIB
    assert diff(LATE, EARLY)["sites"][0]["at_end"]["change"] == -32 * MIB
    assert "metrics.py:14 (update) changed most" in tidemark("diff", EARLY, LATE).stdout


def test_sites_and_categories_add_up_to_the_counters():
    paths = [SNAPSHOTS / "steady.pickle.gz", SNAPSHOTS / "expandable.pickle.gz"]
    result = diff(*paths)
    for side, path in zip(("before", "after"), paths, strict=True):
        device = summary(path)["devices"][0]
        assert result[side]["peak_reserved"] == device["peak_reserved"]
        for rows in (result["sites"], result["categories"]):
            assert sum(row["at_end"][side] for row in rows) == device["final_requested"]
        for row in result["categories"]:
            assert row["at_peak"][side] == device["at_peak"][row["name"]]
    sizes = [abs(site["at_peak"]["change"]) for site in result["sites"]]
    assert sizes == sorted(sizes, reverse=True)


def test_two_steps_or_moments_of_one_recording():
    assert changed(diff(LEAK, "--from", "step:5", "--to", "step:9")) == {
        "/home/ml/lab/metrics.py:14": 16 * MIB
    }
    final = summary(LEAK)["devices"][0]["final_active"]
    assert diff(LEAK, "--from", "start", "--to", "end")["change"]["final_active"] == final


def test_an_unknown_peak_is_not_a_change():
    result = diff(SNAPSHOTS / "state_only.pickle", LEAK)
    assert result["before"]["peak_active"] is None
    assert result["change"]["peak_active"] is None
    assert result["notes"]


@pytest.mark.parametrize(
    "shift",
    [
        lambda line: line,
        lambda line: line + 1,
        lambda line: line + 10,  # onto the numbers of other sites
        lambda line: line + 3 * (line > 17) + 4 * (line > 29),
        lambda line: line + 100 * (line < 25),  # functions change places
    ],
)
def test_sites_match_in_another_checkout_with_shifted_lines(shift, tmp_path):
    snapshot = load("series/step12_rank0")
    for frame in frames_of(snapshot):
        if frame["filename"].startswith("/home/ml/lab/"):
            frame["filename"] = frame["filename"].replace("/home/ml/lab/", "C:\\ci\\checkout\\")
            frame["line"] = shift(frame["line"])
    result = diff(EARLY, save(tmp_path / "moved.pickle", snapshot))
    assert list(changed(result).values()) == [32 * MIB]
    assert result["sites"][0]["site_before"] == "/home/ml/lab/metrics.py:14"


def lines(path, sizes, function="forward", file="/app/model.py"):
    return save(path, holding([(size * MIB, (file, line, function)) for line, size in sizes.items()]))


def test_an_inserted_line_is_the_only_change(tmp_path):
    before = lines(tmp_path / "a", {10: 2, 11: 4, 12: 6})
    after = lines(tmp_path / "b", {10: 2, 11: 32, 12: 4, 13: 6})
    assert changed(diff(before, after)) == {"/app/model.py:11": 32 * MIB}


def test_lines_that_shifted_and_grew_still_match(tmp_path):
    result = diff(
        lines(tmp_path / "a", {10: 2, 11: 6, 15: 10}), lines(tmp_path / "b", {11: 4, 12: 12, 16: 20})
    )
    assert [site["site_before"][-2:] for site in result["sites"]] == ["15", "11", "10"]


def test_another_branch_of_the_same_code_is_another_site(tmp_path):
    result = diff(lines(tmp_path / "a", {5: 2, 10: 8, 20: 4}), lines(tmp_path / "b", {5: 2, 12: 16, 20: 4}))
    assert changed(result) == {"/app/model.py:12": 16 * MIB, "/app/model.py:10": -8 * MIB}


def test_files_of_one_name_are_kept_apart(tmp_path):
    def run(root, first, second):
        blocks = [
            (first * MIB, (f"{root}/text/utils.py", 3, "f")),
            (second * MIB, (f"{root}/vision/utils.py", 3, "f")),
        ]
        return save(tmp_path / root[1:], holding(blocks))

    assert changed(diff(run("/a", 2, 8), run("/b", 8, 8))) == {"/b/text/utils.py:3": 6 * MIB}


def test_the_peak_limit_is_exact_and_names_the_sites():
    device = summary(LEAK)["devices"][0]
    for counter in ("allocated", "reserved"):
        check(LEAK, "--counter", counter, "--max-peak", device[f"peak_{counter}"], status=0)
        check(LEAK, "--counter", counter, "--max-peak", device[f"peak_{counter}"] - 1, status=1)
    [verdict] = check(LEAK, "--max-peak", "1GiB", status=1)
    assert verdict["peak"] == device["peak_allocated"]
    assert verdict["sites"][0]["site"] == device["top_sites"][0]["site"]


def test_a_baseline_blames_what_grew():
    check(LATE, "--baseline", EARLY, status=0)
    [verdict] = check(LATE, "--baseline", EARLY, "--tolerance", "2%", status=1)
    assert [(site["site"], site["bytes"]) for site in verdict["sites"]] == [
        ("/home/ml/lab/metrics.py:14", 32 * MIB)
    ]


def test_a_baseline_may_have_run_on_another_card(tmp_path):
    baseline = save(tmp_path / "a", of_size(100, device=3))
    check(save(tmp_path / "b", of_size(105)), "--baseline", baseline, status=0)
    check(save(tmp_path / "c", of_size(106)), "--baseline", baseline, status=1)


def test_leaks_fail_unless_filtered_out():
    assert "metrics.py:14" in tidemark("check", LEAK, "--no-leaks", status=1).stdout
    check(LEAK, "--no-leaks", "--filter=-path:metrics.py", status=0)


@pytest.mark.parametrize(
    "arguments",
    [
        ["state_only.pickle", "--max-peak", "80GiB"],
        ["state_only.pickle", "--no-leaks"],
        ["reported/cut_short.pickle.gz", "--max-peak", "80GiB"],
        ["oom_capacity.pickle.gz", "--max-peak", "80GiB"],
        ["ranks/snapshot_2027-01-02-15-30_0.pickle.gz", "--no-leaks", "--max-peak", "80GiB"],
        ["leak.pickle.gz", "--no-leaks", "--filter", "path:mistyped/"],
        ["leak.pickle.gz", "--baseline", "state_only.pickle"],
        ["wrapped.pickle.gz", "--max-peak", "80GiB"],
    ],
)
def test_what_cannot_be_answered_never_passes(arguments):
    result = tidemark("check", *arguments, status=2, cwd=SNAPSHOTS)
    assert "unknown" in result.stdout


def test_a_partial_recording_still_answers_what_it_can():
    check(SNAPSHOTS / "state_only.pickle", "--max-peak", "1MiB", "--no-leaks", status=1)
    check(SNAPSHOTS / "wrapped.pickle.gz", "--max-peak", "1.15GiB", "--range", "all", status=0)


def test_a_small_cache_at_the_start_says_nothing_of_the_peak_before(tmp_path):
    snapshot = of_size(20)
    del snapshot["device_traces"][0][0]  # its segment is older than the trace, but no block is
    check(save(tmp_path / "tail.pickle", snapshot), "--max-peak", "1GiB", status=2)
