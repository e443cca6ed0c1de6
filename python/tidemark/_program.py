"""Finds and runs the `tidemark` program."""

from __future__ import annotations

import functools
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path


class TidemarkError(Exception):
    """What the command line would have printed."""


@functools.cache
def prefix() -> Path:
    """The folder with `bin` and `lib`: this package's own in a wheel, and otherwise one above it."""
    for folder in Path(__file__).absolute().parents:
        if (folder / "bin/tidemark").is_file():
            return folder
    raise TidemarkError("The tidemark program is missing from this installation.")


def program() -> Path:
    return prefix() / "bin/tidemark"


def options_of(values: Mapping[str, object]) -> list[str]:
    """`--max-size=1GiB` for `max_size="1GiB"`. A list repeats its option, and None or False leaves it out."""
    words = []
    for name, value in values.items():
        option = "--" + name.replace("_", "-")
        for each in value if isinstance(value, (list, tuple)) else [value]:
            if each is not None and each is not False:
                words.append(option if each is True else f"{option}={each}")
    return words


def message_in(errors: str) -> str:
    return "\n".join(line.removeprefix("tidemark: ") for line in errors.splitlines())


def run(*words: str | os.PathLike[str], data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([program(), *words], input=data, capture_output=True, check=False)


def output_of(*words: str | os.PathLike[str], data: bytes = b"") -> str:
    result = run(*words, data=data)
    if result.returncode != 0:
        raise TidemarkError(message_in(result.stderr.decode(errors="replace")))
    return result.stdout.decode(errors="replace")
