"""Records a PyTorch process and explains its memory. Every analysis runs in the `tidemark` program."""

from ._analysis import Report, report, summary
from ._notebook import load_ipython_extension
from ._program import TidemarkError
from ._recording import end_step, phase, record

__all__ = [
    "Report",
    "TidemarkError",
    "end_step",
    "load_ipython_extension",
    "phase",
    "record",
    "report",
    "summary",
]
