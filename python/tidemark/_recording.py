"""Records this process, and marks its phases and steps."""

from __future__ import annotations

import contextlib
import importlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from . import _agent
from ._program import TidemarkError, message_in, options_of, program


class Collector:
    """A `tidemark attach` on this process. Being another, it keeps the file whole if this one dies."""

    def __init__(self, path: Path, options: list[str], quiet: bool) -> None:
        importlib.import_module("torch")
        agent = _agent.load()
        if agent.is_recording():
            raise TidemarkError("This process is being recorded already.")
        agent.name_cells()
        # In a session of its own, Ctrl+C reaches only the program, which then ends the recording.
        self._process = subprocess.Popen(
            [program(), "attach", str(os.getpid()), f"--output={path}", *options],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self._last_message = ""
        self._quiet = True
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        try:
            while not agent.is_ready() and self._process.poll() is None:
                time.sleep(0.001)
        except BaseException:
            self._process.terminate()
            raise
        if self._process.poll() is not None:
            self.stop()
        self._quiet = quiet

    def _listen(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in lines:
                self._last_message = message_in(line)
                if not self._quiet:
                    sys.stderr.write(line)

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()
        self._listener.join()
        # The agent takes its hooks out a moment later, and only then can another recording start.
        agent, deadline = _agent.load(), time.monotonic() + 5
        while agent.is_recording() and time.monotonic() < deadline:
            time.sleep(0.001)
        if self._process.returncode != 0:
            raise TidemarkError(self._last_message or "The recorder was killed.")


def _rank() -> int | None:
    """None unless this is one process of several."""
    distributed = importlib.import_module("torch.distributed")
    if distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank()) if distributed.get_world_size() > 1 else None
    return int(os.environ["RANK"]) if "RANK" in os.environ and os.environ.get("WORLD_SIZE") != "1" else None


@contextlib.contextmanager
def record(
    path: str | os.PathLike[str],
    *,
    steps: str | None = None,
    ranks: Collection[int] | None = None,
    stacks: Literal["python", "all"] | None = None,
    max_size: int | str | None = None,
    report_every: int | None = None,
    log_peaks: bool = False,
    live: bool = False,
    quiet: bool = False,
) -> Iterator[Path | None]:
    """Records this process while the block runs, with the options of `tidemark run`.

    It gives the file's path, which for one rank of several is `run.rank3.tidemark`, or None for a rank
    that is left out. The file is whole when the block ends, also on an exception.
    """
    rank, output = _rank(), Path(path).absolute()
    if ranks is not None and (rank or 0) not in ranks:
        yield None
        return
    if rank is not None:
        output = output.with_name(f"{output.stem}.rank{rank}{output.suffix}")
    options = {"steps": steps, "stacks": stacks, "max_size": max_size, "report_every": report_every}
    collector = Collector(output, options_of({**options, "log_peaks": log_peaks, "live": live}), quiet)
    try:
        yield output
    except BaseException:
        with contextlib.suppress(TidemarkError):  # the program's own error matters more
            collector.stop()
        raise
    collector.stop()


class phase(contextlib.ContextDecorator):
    """A named band above the timeline, as a `with` block or a decorator. It does nothing unless recorded."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        if agent := _agent.present():
            agent.api.start_phase(self._name.encode())

    def __exit__(self, *error: object) -> None:
        if agent := _agent.present():
            agent.api.end_phase(self._name.encode())


def end_step() -> None:
    """Ends a step. A loop that calls one of PyTorch's optimizers does not need it."""
    if agent := _agent.present():
        agent.api.end_step()
