"""Jobs of several ranks: attaching to their launcher, and judging their files together."""

import json
import os
import platform
import shutil
import socket

import pytest
from program import summary, tidemark
from recorder import (
    ATTACHABLE,
    PYTHON,
    TIDEMARK,
    TRAINERS,
    advance,
    files_in,
    record,
    running,
    script,
    wait_until,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three ranks. The first has layers of its own, and the last leaks."""
    folder = tmp_path_factory.mktemp("ranks")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [PYTHON, "-m", "torch.distributed.run", "--nproc-per-node=3", "--master-addr=127.0.0.1"]
    with running(*ATTACHABLE, *torchrun, f"--master-port={port}", TRAINERS / "stages.py") as job:
        try:
            started = set()
            while len(started) < 3:
                started.add(job.stdout.readline())
            with running(TIDEMARK, "attach", job.pid, "-o", folder / "run.tidemark") as recorder:
                wait_until(lambda: len(list(folder.glob("run.rank*"))) == 3 or recorder.poll() is not None)
                advance(job, 200)
                recorder.terminate()
                assert recorder.wait(timeout=60) == 0
        finally:
            job.terminate()
            job.wait(timeout=60)
    return folder


def test_a_launcher_stands_for_its_ranks(folder):
    assert files_in(folder) == [f"run.rank{rank}.tidemark" for rank in range(3)]
    process = summary(folder / "run.rank2.tidemark")["process"]
    assert (process["rank"], process["world_size"], process["host"]) == (2, 3, platform.node())
    assert process["torch"].startswith("2.")
    assert process["python"].startswith("3.")


def test_the_rank_that_leaks_leads_and_a_stage_is_no_outlier(folder):
    overview = summary(folder)
    assert overview["findings"][0].startswith("Rank 2 leaks 64.0 KiB a step")
    assert "`kept[*]`" in overview["findings"][0]
    assert overview["outlier"] is None or overview["outlier"]["rank"] == 2


def test_check_names_the_rank_whatever_its_file_is_called(folder, tmp_path):
    for rank, name in enumerate("abc"):
        shutil.copy(folder / f"run.rank{rank}.tidemark", tmp_path / name)
    checks = json.loads(tidemark("check", tmp_path, "--no-leaks", "--json", status=1).stdout)["checks"]
    outcomes = {(check["rank"], check["file"]): check["outcome"] for check in checks}
    assert outcomes == {(0, "a"): "passed", (1, "b"): "passed", (2, "c"): "failed"}
    assert "rank 2 (c)" in tidemark("check", tmp_path, "--no-leaks", status=1).stdout


def test_a_rank_that_cannot_be_read_passes_no_check(folder, tmp_path):
    shutil.copy(folder / "run.rank0.tidemark", tmp_path)
    (tmp_path / "notes.txt").write_text("no recording")
    tidemark("check", tmp_path, "--no-leaks")
    (tmp_path / "run.rank1.tidemark").touch()
    assert "rank 1" in tidemark("check", tmp_path, "--no-leaks", status=2).stdout


def test_the_first_rank_to_fail_leads(tmp_path):
    program = """
import sys, torch
model = torch.nn.Linear(8, 8)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(10):
    model(torch.ones(8)).sum().backward()
    optimizer.step()
exec(sys.argv[1])
"""
    for rank, ending in [(2, "pass"), (1, "1 / 0"), (0, "raise ConnectionError")]:
        variables = os.environ | {"RANK": str(rank), "WORLD_SIZE": "3"}
        path = tmp_path / f"{rank}.tidemark"
        record(path, script(program, ending), env=variables, status=int(ending != "pass"))
    assert summary(tmp_path)["findings"][0] == "Rank 1 was the first to fail, with ZeroDivisionError."
