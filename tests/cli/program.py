"""Runs the built `tidemark` as a user would."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TIDEMARK_BIN", ROOT / "build/bin"))
TIDEMARK = BIN / "tidemark"
DATA = ROOT / "tests/data"
# A sanitizer's shadow memory is more than any cap.
SANITIZED = any(name in TIDEMARK.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


def tidemark(*arguments, status=0, **options):
    result = subprocess.run(
        [TIDEMARK, *map(str, arguments)], capture_output=True, text=True, timeout=300, check=False, **options
    )
    assert result.returncode == status, result.stderr
    return result


def summary(*arguments):
    return json.loads(tidemark("summary", *arguments, "--json").stdout)
