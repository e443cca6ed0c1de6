"""`tidemark run`, on real trainers."""

import collections
import os
import re
import signal
import socket
import stat
import subprocess

import pytest
from program import TIDEMARK, summary, tidemark
from recorder import (
    CPP_EXAMPLE,
    EXAMPLES,
    MIB,
    PYTHON,
    PYTHON_EXAMPLE,
    TRAINERS,
    allocations,
    last_json,
    line_of,
    modules_of,
    record,
    running,
    script,
    trainer,
    unrecorded,
)


@pytest.mark.parametrize(
    ("command", "source", "rate"),
    [(PYTHON_EXAMPLE, "train.py", 8 * 64 * 128 * 4), (CPP_EXAMPLE, "train.cpp", 256 * 128 * 4)],
    ids=["python", "cpp"],
)
def test_finds_the_leak_and_changes_no_loss(out, command, source, rate):
    result = record(out, [*command, "--leak"])
    assert result.stdout == unrecorded([*command, "--leak"])
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    [device] = summary(out)["devices"]
    [leak] = device["leaks"]
    assert os.path.abspath(leak["site"]).endswith(
        line_of(EXAMPLES / source, "the leak").split("resources")[-1]
    )
    assert leak["bytes_per_step"] == rate
    assert len(device["steps"]) == 20


@pytest.mark.parametrize("command", [PYTHON_EXAMPLE, CPP_EXAMPLE], ids=["python", "cpp"])
def test_a_healthy_trainer_has_no_leak(out, command):
    record(out, command)
    tidemark("check", out, "--no-leaks")


def test_allocations_equal_the_profilers(out):
    expected = last_json(record(out, trainer("profiled")).stdout)
    recorded = [int(row["requested"]) for row in allocations(out, "--filter", "fn:train")]
    assert len(expected) > 300
    assert recorded == expected


def test_backward_allocations_name_their_forward_line(out):
    record(out, trainer("variants", "plain"))
    rows = allocations(out, "--filter", "fn:AddmmBackward0")
    assert line_of(TRAINERS / "network.py", "makes hidden") in {row["site"] for row in rows}


def test_native_stacks_on_request(out):
    record(out, trainer("variants", "plain"), "--stacks", "all")
    assert allocations(out, "--filter", "fn:empty_cpu")
    assert line_of(TRAINERS / "network.py", "makes hidden") in {row["site"] for row in allocations(out)}


@pytest.mark.parametrize(
    ("way", "status"), [("oom", 1), ("segfault", -signal.SIGSEGV), ("kill", -signal.SIGKILL)]
)
def test_holds_everything_up_to_a_death(out, way, status):
    told = record(out, trainer("endings", way), "--report-every", 100, status=status).stderr
    [device] = summary(out)["devices"]
    assert device["peak_requested"] == 3 * MIB
    assert [oom["size"] for oom in device["ooms"]] == ([1 << 47] if way == "oom" else [])
    assert out.with_name("run_crash_rank0.html").exists(), told


def test_input_output_and_status_pass_through(out):
    assert record(out, trainer("endings", "echo"), input="hello\n", status=7).stdout == "HELLO\n"


def test_signals_pass_through(out):
    with running(TIDEMARK, "run", "-o", out, "--", *trainer("endings", "signal")) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.terminate()
        assert recorder.wait() == 42


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_threads_workers_and_forks(out, start):
    record(out, trainer("loader", start))
    assert collections.Counter(row["requested"] for row in allocations(out))["12345"] == 2000
    [device] = summary(out)["devices"]
    assert device["tracks"]["worker_rss"]["peak"] > 0
    assert len(device["steps"]) == 8
    assert "evaluate" in tidemark("export", out, "--to", "perfetto", "-o", "-").stdout
    [child] = set(out.parent.iterdir()) - {out}
    assert summary(child)["devices"][0]["peak_requested"] >= 54321


def test_torchrun_names_files_by_rank(out):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [
        PYTHON,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=3",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    result = record(out, [*torchrun, *PYTHON_EXAMPLE[1:], "--steps", 2], "--ranks", "0,2", "--log-peaks")
    assert sorted(path.name for path in out.parent.iterdir()) == ["run.rank0.tidemark", "run.rank2.tidemark"]
    assert sorted(re.findall(r"step=(\d) rank=(\d)", result.stderr)) == [
        ("0", "0"),
        ("0", "2"),
        ("1", "0"),
        ("1", "2"),
    ]


def test_slurm_nodes_sharing_a_folder_do_not_collide(tmp_path):
    for rank in ("0", "8"):
        slurm = {"SLURM_PROCID": rank, "SLURM_NTASKS": "16", "SLURM_JOB_ID": "77", "SLURM_STEP_ID": "0"}
        tidemark("run", "--", *CPP_EXAMPLE, "--steps", 1, cwd=tmp_path, env=os.environ | slurm)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"tidemark-job77.0.rank{n}.tidemark" for n in (0, 8)
    ]


def test_a_window_of_steps_has_the_figures_of_the_whole(out):
    whole = out.with_name("whole.tidemark")
    logged = record(whole, [*CPP_EXAMPLE, "--leak"], "--log-peaks").stderr
    peaks = [step["peak_allocated"] for step in summary(whole)["devices"][0]["steps"]]
    assert [int(peak) for peak in re.findall(r"peak_allocated=(\d+)", logged)] == peaks
    record(out, [*CPP_EXAMPLE, "--leak"], "--steps", "10:12")
    assert [step["peak_allocated"] for step in summary(out)["devices"][0]["steps"]] == peaks[10:13]


def test_max_size_keeps_some_steps_exactly_and_judges_all(out):
    command = [*PYTHON_EXAMPLE, "--leak", "--steps", 300, "--width", 4, "--length", 2]
    logged = record(out, command, "--max-size", "1MiB", "--log-peaks").stderr
    assert out.stat().st_size <= MIB
    report = summary(out)
    [device] = report["devices"]
    truth = [int(peak) for peak in re.findall(r"peak_allocated=(\d+)", logged)]
    peaks = {step["index"]: step["peak_allocated"] for step in device["steps"]}
    assert {298, 299} < peaks.keys() < set(range(300))
    assert peaks == {index: truth[index] for index in peaks}
    assert device["peak_allocated"] == max(truth)
    assert device["leaks"][0]["site"] == line_of(EXAMPLES / "train.py", "the leak")
    assert modules_of(report)["blocks.3.attn"]["calls"] == 1
    dropped = min(set(range(300)) - peaks.keys())
    told = tidemark("check", out, "--max-peak", "1GiB", "--range", f"step:{dropped}", status=2).stderr
    assert "are left out of this long recording" in told


def test_reports_during_training(out):
    record(out, CPP_EXAMPLE, "--report-every", 8)
    assert sorted(path.name for path in out.parent.glob("*.html")) == [
        "run_step16_rank0.html",
        "run_step8_rank0.html",
    ]


def test_a_full_disk_ends_only_the_recording(out):
    command = [*CPP_EXAMPLE, "--steps", 200]
    result = record("/dev/full", command)
    assert "No space left" in result.stderr
    assert result.stdout == unrecorded(command)


@pytest.mark.parametrize(
    "options",
    [
        ["--steps", "5:2"],
        ["--ranks", "x"],
        ["--max-size", "3"],
        ["--stacks", "some"],
        ["--standby", "--log-peaks"],
    ],
)
def test_options_are_checked_before_the_trainer_starts(tmp_path, options):
    tidemark("run", *options, "--", "touch", tmp_path / "ran", status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_output_never_replaces_another_kind_of_file(tmp_path):
    script = tmp_path / "train.py"
    script.write_text("print(1)")
    assert "not a recording" in record(script, CPP_EXAMPLE, status=2).stderr
    assert script.read_text() == "print(1)"


def test_says_why_nothing_was_recorded(out):
    assert "allocated no tensor" in record(out, ["true"]).stderr
    assert "Cannot start" in record(out, ["no-such-trainer"], status=127).stderr


def test_standard_input_and_every_command_open_a_recording(out):
    record(out, CPP_EXAMPLE)
    with out.open("rb") as file:
        piped = subprocess.run(
            [TIDEMARK, "summary", "-", "--json"], stdin=file, capture_output=True, check=True
        )
    assert piped.stdout.decode() == tidemark("summary", out, "--json").stdout
    tidemark("diff", out, out)
    tidemark("report", out, "-o", out.with_suffix(".html"))
    tidemark("export", out, "--to", "pickle", "-o", out.with_suffix(".pickle"))
    peaks = [summary(path)["devices"][0]["peak_requested"] for path in (out, out.with_suffix(".pickle"))]
    assert peaks[0] == peaks[1]


def test_says_when_another_accelerator_is_in_use(out):
    assert "other than CUDA" in record(out, trainer("endings", "xpu")).stderr
    assert [device["kind"] for device in summary(out)["devices"]] == ["host"]
    tidemark("check", out, "--max-peak", "1GiB", status=2)


def test_unusual_uses_of_pytorch_are_unchanged(out):
    result = record(out, trainer("unusual"))
    assert result.stdout == unrecorded(trainer("unusual"))
    [closed, recorded] = result.stderr.splitlines()
    assert "closed the recorder's socket" in closed
    assert recorded.startswith("tidemark: Recorded")
    assert modules_of(summary(out))["blocks.1"]["saved_bytes"] > 0


def test_a_constructor_is_no_site_of_its_own(out):
    text = """
        source = "class Box:\\n def __init__(self): self.tensor = torch.empty(256)"
        exec(compile(source, "site-packages/box.py", "exec"))
        boxes = [Box() for _ in range(100)]
    """
    record(out, script(text))
    assert [(site["site"], site["blocks"]) for site in summary(out)["devices"][0]["top_sites"]] == [
        ("<string>:5", 100)
    ]


def test_a_caught_oom_on_the_cpu_is_explained_truly(out):
    text = """
        class Greedy(torch.nn.Module):
            def forward(self, x):
                torch.empty(1 << 47 if len(x) > 512 else 1)
                return x
        from torch.nn import Linear, Tanh
        model = torch.nn.Sequential(Linear(8, 1024), Tanh(), Greedy(), Linear(1024, 1))
        optimizer = torch.optim.SGD(model.parameters(), 0.01)
        for rows in (16, 16, 16, 1024, 16, 16):
            try:
                model(torch.ones(rows, 8)).sum().backward()
            except RuntimeError:
                continue
            optimizer.step()
            optimizer.zero_grad()
    """
    record(out, script(text))
    [device] = summary(out)["devices"]
    assert device["ooms"][0]["categories"]["activations"] >= 4 * MIB
    assert "reserved" not in device["findings"][0]


def test_ever_new_evals_take_no_room_of_their_own(out):
    record(out, script("for _ in range(20000): torch.ones(1)"))
    plain = out.stat().st_size
    record(out, script("for _ in range(20000): eval('torch.ones(1)')"))
    assert len(allocations(out)) == 20000
    assert out.stat().st_size < 2 * plain
