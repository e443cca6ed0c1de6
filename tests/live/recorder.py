"""Starts trainers and recorders as a user would."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from program import BIN, ROOT, TIDEMARK, summary, tidemark

PYTHON = os.environ.get("TRAINER_PYTHON", sys.executable)
EXAMPLES = ROOT / "resources/examples"
TRAINERS = Path(__file__).parent / "trainers"
PYTHON_EXAMPLE = [PYTHON, EXAMPLES / "train.py", "--device", "cpu"]
CPP_EXAMPLE = [BIN / "example_trainer"]
ENDLESS = ["--steps", 10**9]
SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
# Where ptrace is restricted, --standby is the way to attach.
MAY_TRACE = not SCOPE.exists() or SCOPE.read_text() == "0\n"
STANDBY = [TIDEMARK, "run", "--standby", "--"]
ATTACHABLE = [] if MAY_TRACE else STANDBY
FAKES = BIN.parent / "fakes"
MIB = 1 << 20
os.environ["OMP_NUM_THREADS"] = "1"


def trainer(name, *arguments):
    return [PYTHON, TRAINERS / f"{name}.py", *arguments]


def script(text, *arguments):
    """A few lines of Python, with PyTorch imported."""
    return [PYTHON, "-c", "import os, sys, torch\n" + textwrap.dedent(text), *arguments]


def record(path, command, *options, **keywords):
    return tidemark("run", "-o", path, *options, "--", *command, **keywords)


def unrecorded(command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def last_json(output):
    return json.loads(output.splitlines()[-1])


@contextlib.contextmanager
def running(*command, **options):
    """A process whose output can be read line by line; it is killed at the end."""
    options = {"stdout": subprocess.PIPE, "stdin": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def attached(pid, path, *options, prefix=(), **keywords):
    """Records for as long as the block takes."""
    with running(*prefix, TIDEMARK, "attach", pid, "-o", path, *options, **keywords) as recorder:
        wait_until(lambda: Path(path).exists() or recorder.poll() is not None)
        yield recorder
        recorder.terminate()
        recorder.wait(timeout=60)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def advance(process, steps):
    """Waits for that many more steps than the trainer has printed by now."""
    descriptor = process.stdout.fileno()
    os.set_blocking(descriptor, False)
    with contextlib.suppress(BlockingIOError):
        while os.read(descriptor, 1 << 16):
            pass
    os.set_blocking(descriptor, True)
    while steps > 0:
        text = os.read(descriptor, 1 << 16)
        assert text, "the trainer has ended"
        steps -= text.count(b"\n")


def line_of(path, comment):
    """The site of the line that ends with that comment."""
    lines = Path(path).read_text().splitlines()
    return f"{path}:{next(number for number, line in enumerate(lines, 1) if line.endswith(comment))}"


def gpus(path):
    return [device for device in summary(path)["devices"] if device["kind"] == "accelerator"]


def files_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def modules_of(report):
    return {module["name"]: module for module in report["modules"]}


def allocations(path, *options):
    return list(
        csv.DictReader(tidemark("export", path, "--to", "csv", "-o", "-", *options).stdout.splitlines())
    )
