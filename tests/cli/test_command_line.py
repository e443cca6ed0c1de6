"""What every reading command shares: options, errors and exit statuses."""

import gzip
import json
import os
import subprocess

import pytest
from program import DATA, TIDEMARK, summary, tidemark
from trainer import MIB, SNAPSHOTS, holding, save

LEAK = SNAPSHOTS / "leak.pickle.gz"
NO_DISPLAY = {
    name: value
    for name, value in os.environ.items()
    if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
}


def test_help_lists_the_commands():
    words = tidemark("--help").stdout.split()
    assert {"summary", "report", "diff", "check", "export"} <= set(words)
    assert tidemark("--version").stdout.startswith("tidemark ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["summary"], "FILE is required"),
        (["summary", "absent.pickle"], "Cannot open absent.pickle"),
        (["summary", LEAK, "--sample"], "excludes"),
        (["summary", LEAK, "--jsno"], "--jsno"),
        (["summary", LEAK, "--device", "7"], "no device '7'. It has: 0"),
        (["summary", LEAK, "--capacity", "lots"], "'lots' is not a size"),
        (["summary", LEAK, "--filter", "size>big"], "big"),
        (["report", LEAK], "--output is required"),
        (["report", LEAK, "-o", "-", "--range", "step:12"], "no step 12"),
        (["report", LEAK, "-o", "-", "--range", "step:5-2"], "not a range"),
        (["report", LEAK, "-o", "-", "--source-root", "absent"], "not a folder"),
        (["report", LEAK, "-o", "absent/page.html"], "Cannot write absent/page.html"),
        (["diff", LEAK], "two recordings"),
        (["diff", LEAK, "absent.pickle"], "Cannot open absent.pickle"),
        (["check", LEAK], "Say what to check"),
        (["check", LEAK, "--tolerance", "5%", "--no-leaks"], "requires --baseline"),
        (["check", LEAK, "--baseline", LEAK, "--tolerance", "0.05"], "not a tolerance"),
        (["check", LEAK, "--baseline", "", "--max-peak", "9G"], "empty"),
        (["export", LEAK, "--to", "xml", "-o", "-"], "xml"),
        ([LEAK, "--tab", "nothing"], "nothing"),
    ],
)
def test_unusable_arguments_are_status_2_with_the_cause(arguments, cause, tmp_path):
    result = tidemark(*arguments, status=2, cwd=tmp_path)
    assert cause in result.stderr
    assert result.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_standard_input_and_the_sample_read_like_a_file():
    with LEAK.open("rb") as file:
        assert json.loads(tidemark("summary", "-", "--json", stdin=file).stdout) == summary(LEAK)
    assert summary("--sample")["devices"][0]["leaks"]


def test_filter_own_and_capacity_reach_the_analyses():
    device = summary(LEAK, "--filter", "path:metrics.py", "--capacity", "2GiB")["devices"][0]
    assert all("metrics.py" in site["site"] for site in device["top_sites"])
    assert device["steps_until_full"] > 0
    sites = summary(LEAK, "--own", "optim/adam.py")["devices"][0]["top_sites"]
    assert any("adam.py" in site["site"] for site in sites)


def test_device_picks_one_of_several(tmp_path):
    first, second = (holding([(size * MIB, ("a.py", 1, "f"))], device=i) for i, size in enumerate((2, 4)))
    second["segments"] += first["segments"]
    second["device_traces"][0] = first["device_traces"][0]
    path = save(tmp_path / "two.pickle", second)
    assert [device["peak_active"] for device in summary(path)["devices"]] == [2 * MIB, 4 * MIB]
    assert [device["index"] for device in summary(path, "--device", "cuda:1")["devices"]] == [1]
    tidemark("check", path, "--max-peak", "3MiB", status=1)
    tidemark("check", path, "--max-peak", "3MiB", "--device", "0")


def test_names_cannot_steer_the_terminal(tmp_path):
    hostile = [(MIB * size, ("\x1b[2Ja.py", 1, "\x1b]0;f\x07")) for size in (1, 8)]
    paths = [save(tmp_path / f"\x1b[31m_rank{i}.pickle", holding([block])) for i, block in enumerate(hostile)]
    for arguments, status in [
        (["summary", paths[0]], 0),
        (["summary", tmp_path], 0),
        (["diff", *paths], 0),
        (["check", paths[1], "--max-peak", "1"], 1),
        (["summary", tmp_path / "\x1b[2J"], 2),
    ]:
        result = tidemark(*arguments, status=status)
        assert "\\x1b" in result.stdout + result.stderr
        assert "\x1b" not in result.stdout + result.stderr


@pytest.mark.parametrize("path", [LEAK, SNAPSHOTS / "ranks"])
def test_with_no_display_the_summary_stands_in_for_the_window(path):
    result = tidemark(path, env=NO_DISPLAY)
    assert "no display" in result.stderr
    assert result.stdout == tidemark("summary", path).stdout


def test_with_no_display_and_no_file_there_is_nothing_to_do():
    assert "no display" in tidemark(status=2, env=NO_DISPLAY).stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_result_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        assert subprocess.run([TIDEMARK, "summary", LEAK], stdout=full, check=False).returncode == 2


@pytest.mark.parametrize("command", [["report"], ["export", "--to", "pickle"]])
def test_the_input_is_never_overwritten(command, tmp_path):
    path = tmp_path / "run.pickle"
    path.write_bytes(recording := gzip.decompress(LEAK.read_bytes()))
    (tmp_path / "link").symlink_to(path)
    assert "being read" in tidemark(*command, path, "-o", tmp_path / "link", status=2).stderr
    assert path.read_bytes() == recording


@pytest.mark.parametrize(
    "command", [["report"], *(["export", "--to", kind] for kind in ("csv", "pickle", "perfetto"))], ids=str
)
@pytest.mark.parametrize(
    "name",
    [
        "snapshots/oom_fragmented.pickle",
        "snapshots/libtorch.pickle.gz",
        "recorded/version1.tidemark",
        "formats/reported/backslashes.pt.trace.json",
        "formats/survivors.html",
        "formats/trainer.log",
    ],
)
def test_no_recording_is_overwritten_but_an_earlier_output_is(command, name, tmp_path):
    (kept := tmp_path / "kept").write_bytes((DATA / name).read_bytes())
    assert "name another file" in tidemark(*command, "--sample", "-o", kept, status=2).stderr
    assert kept.read_bytes() == (DATA / name).read_bytes()
    for _ in range(2):
        tidemark(*command, "--sample", "-o", tmp_path / "output")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept", "output"]


def test_standard_input_is_not_overwritten(tmp_path):
    tidemark("export", "--sample", "--to", "pickle", "-o", path := tmp_path / "own.pickle")
    before = path.read_bytes()
    with path.open() as file:
        tidemark("export", "-", "--to", "pickle", "--filter", "size>1MiB", "-o", path, stdin=file, status=2)
    assert path.read_bytes() == before
