"""The `%%tidemark` magic."""

from __future__ import annotations

import importlib
import tempfile
from pathlib import Path
from typing import Any

from ._analysis import report
from ._recording import record


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext tidemark` calls this."""

    def tidemark(line: str, cell: str) -> None:
        """Records the cell, and shows the report beneath it. `%%tidemark FILE` also keeps the file."""
        # The first line is the magic's own. With it, lines have the numbers that the notebook shows.
        source = "\n" + shell.transform_cell(cell)
        number = len(shell.history_manager.input_hist_raw) - 1
        name = shell.compile.cache(source, number)
        code = shell.compile(source, name, "exec")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(line.strip() or Path(folder, "cell.tidemark"))
            try:
                with record(path, quiet=True):
                    exec(code, shell.user_global_ns, shell.user_ns)
            finally:
                if path.exists():
                    importlib.import_module("IPython.display").display(report(path, title=f"In[{number}]"))

    shell.register_magic_function(tidemark, "cell")
