"""The library that records this process from within."""

from __future__ import annotations

import ctypes
import sys
import time

from ._program import prefix

_Mark = ctypes.PYFUNCTYPE(None, ctypes.c_char_p)


class _Api(ctypes.Structure):
    """AgentApi of tidemark.h."""

    _fields_ = (
        ("for_modules", ctypes.c_void_p * 3),
        ("start_phase", _Mark),
        ("end_phase", _Mark),
        ("end_step", ctypes.PYFUNCTYPE(None)),
    )


class Agent:
    """Its functions are called with the GIL held."""

    def __init__(self, library: ctypes.PyDLL) -> None:
        self.api = _Api.in_dll(library, "tidemark_agent_v1")
        self.is_recording = ctypes.PYFUNCTYPE(ctypes.c_bool)(("tidemark_is_recording_v1", library))
        self.is_ready = ctypes.PYFUNCTYPE(ctypes.c_bool)(("tidemark_is_ready_v1", library))
        self.name_file = library.tidemark_name_file_v1

    def name_cells(self) -> None:
        """IPython compiles a cell under a hash of its text."""
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        for path, number in getattr(getattr(shell, "compile", None), "_filename_map", {}).items():
            self.name_file(path.encode(), f"In[{number}]".encode())


_found: Agent | None = None
_next_look = 0.0


def _look() -> Agent | None:
    global _found
    process = ctypes.PyDLL(None)
    if hasattr(process, "tidemark_is_ready_v1"):
        _found = Agent(process)
    return _found


def present() -> Agent | None:
    """`tidemark attach` may load it at any time, and it is never unloaded."""
    global _next_look
    if _found or time.monotonic() < _next_look:
        return _found
    _next_look = time.monotonic() + 0.01
    return _look()


def load() -> Agent:
    if agent := _look():
        return agent
    library = ctypes.PyDLL(str(prefix() / "lib/tidemark/libtidemark_agent.so"), mode=ctypes.RTLD_GLOBAL)
    return _look() or Agent(library)
