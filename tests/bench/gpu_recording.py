"""What recording costs a CUDA trainer, beside the history that PyTorch keeps. It downloads a CUDA build."""

import os
import sys
import tempfile
from pathlib import Path

from recording import overhead


def run(bench):
    if not (bench.bin.parent / "lib/tidemark").exists():
        return
    os.environ["TIDEMARK_BIN"] = str(bench.bin)
    sys.path += [str(Path(__file__).parents[1] / name) for name in ("cli", "live")]
    from gpu import RealGpu, StandinGpu

    with tempfile.TemporaryDirectory() as folder:
        gpu = RealGpu() if "TIDEMARK_REAL_GPU" in os.environ else StandinGpu("2.10", Path(folder))
        overhead(bench, Path(folder) / "bench.tidemark", gpu)
