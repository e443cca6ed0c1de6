"""The same agent binary on older releases of PyTorch and Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from environments import python_with
from program import summary
from recorder import PYTHON_EXAMPLE, modules_of, record

HERE = Path(__file__).parent
CHOSEN = (
    "(python or profilers or forward_line or hook_counter or compiling or workers or idle or gradients"
    " or tracer or exception_from or already_holds or another_thread or levels_deep or scripted"
    " or holders)"
    " and not fsdp and not sharded"
)


@pytest.mark.parametrize(("torch", "python"), [("2.4", "3.11"), ("2.8", "3.12"), ("2.10", "3.10")])
def test_records_as_on_the_newest(torch, python):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "--tb=short",
        "-k",
        CHOSEN,
        HERE,
    ]
    result = subprocess.run(
        command, env=os.environ | {"TRAINER_PYTHON": str(python_with(torch, python))}, check=False
    )
    assert result.returncode == 0


def test_unknown_layouts_leave_the_allocations(tmp_path):
    out = tmp_path / "run.tidemark"
    told = record(out, [python_with("2.3", "3.9"), *PYTHON_EXAMPLE[1:], "--leak"]).stderr
    assert "layout of PyTorch 2.3" in told
    assert "layout of Python 3.9" in told
    report = summary(out)
    assert report["devices"][0]["peak_requested"] > 20 * 8 * 64 * 128 * 4
    assert modules_of(report)["head"]["saved_bytes"] is None
