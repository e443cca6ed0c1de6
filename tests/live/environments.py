"""Other versions of PyTorch, installed once beside the project's environment."""

import os
import shutil
import subprocess
from pathlib import Path


def environment(name, *packages):
    cache = Path(os.environ["CONDA_PREFIX"]).parent
    prefix = cache / name
    if not (prefix / ".complete").exists():
        tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), cache / "micromamba")
        shutil.rmtree(prefix, ignore_errors=True)
        command = [
            tool,
            "create",
            "--yes",
            "--quiet",
            "--prefix",
            prefix,
            "--override-channels",
            "--channel",
            "conda-forge",
        ]
        subprocess.run([*command, *packages], check=True, env=os.environ | {"CONDA_OVERRIDE_CUDA": "13.0"})
        (prefix / ".complete").touch()
    return prefix


def python_with(torch, python):
    return environment(f"torch-{torch}", f"python={python}", f"pytorch={torch}.*=cpu_generic*") / "bin/python"
