"""The summary and the report of a recording."""

from __future__ import annotations

import html
import json
import os
import pickle
from collections.abc import Mapping
from typing import Any, Union

from ._program import options_of, output_of

Source = Union[str, "os.PathLike[str]", Mapping[str, Any]]


class Report(str):
    """A whole HTML page. A notebook displays it, and it is text, which `wandb.Html` takes."""

    def _repr_html_(self) -> str:
        # In a frame, so that its styles and keys stay its own.
        style = "width:100%;height:900px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Tidemark report of {len(self):,} characters>"


def ask(words: list[str], source: Source) -> str:
    if isinstance(source, Mapping):
        return output_of(*words, "-", data=pickle.dumps(dict(source)))
    return output_of(*words, "--", source)


def summary(source: Source, **options: object) -> dict[str, Any]:
    """What `tidemark summary --json` prints, for a path or for `torch.cuda.memory._snapshot()`.

    The options are the command's: `filter="path:lab/"`, `device=0`, `own=["transformers/"]`.
    """
    found: dict[str, Any] = json.loads(ask(["summary", "--json", *options_of(options)], source))
    return found


def report(source: Source, **options: object) -> Report:
    """The page that `tidemark report` writes. It takes the same sources, and that command's options."""
    if isinstance(source, Mapping):
        options.setdefault("title", "Snapshot")
    return Report(ask(["report", "--output=-", *options_of(options)], source))
