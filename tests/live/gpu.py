"""Runs PyTorch's real CUDA builds with no GPU, on the stand-in of standin/."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from environments import environment
from recorder import FAKES

HEADERS = ["cuda-cudart-dev_linux-64=12.9", "cuda-crt-dev_linux-64=12.9"]  # for Triton
BUILDS = {
    "2.5": ["python=3.11", "pytorch=2.5.1=cuda120*", "numpy"],
    "2.10": ["python=3.13", "pytorch=2.10.0=cuda129*", "numpy", *HEADERS],
}
REPLACED = ["libcudart.so.12", "libcublas.so.12", "libcublasLt.so.12", "libnccl.so.2", "libcupti.so.12"]
# These return text or a version, and work without a GPU.
KEPT = re.compile(r"(cublas|nccl).*(Version|String|Property|LastError)")
MAKES_AN_OBJECT = re.compile(
    r"cudaStreamCreate.*|cudaGraphInstantiate.*|cuModule(Load.*|GetFunction)|cublasCreate_v2|cublasLt.*Create"
)


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True)


def functions_in(path, *options):
    rows = map(str.split, output("nm", "--defined-only", *options, path).splitlines())
    return {row[2].split("@")[0] for row in rows if len(row) == 3 and row[1] in "TW"}


def link_standin(prefix, library):
    """One library in place of the runtime, the driver and the rest. What is not written just succeeds."""
    names = set()
    for path in filter(os.path.exists, (prefix / "lib" / name for name in REPLACED)):
        names |= {name for name in functions_in(path, "-D") if re.match("__cuda|cu|nccl", name)}
    # The driver is not installed, so its functions are known by who asks for them.
    users = [
        *prefix.glob("lib/lib*c10_cuda.so"),
        *prefix.glob("lib/lib*nvrtc.so"),
        prefix / "lib/libtorch_cuda.so",
    ]
    users += prefix.glob("lib/python*/site-packages/triton/backends/nvidia/driver.*")
    names |= set(output("grep", "-ahoE", r"\b(cu|nvml)[A-Z]\w+", *users).split())
    names |= {f"{name}_v2" for name in names if re.match("cu[A-Z]", name) and "_" not in name}
    archive = FAKES / "libstandin.a"
    options = [
        f"--defsym={name}={'standinMake' if MAKES_AN_OBJECT.fullmatch(name) else 'standinSucceed'}"
        for name in names - functions_in(archive)
        if not KEPT.match(name)
    ]
    options += [
        "-soname=libcuda.so.1",
        "--exclude-libs=libstdc++.a",
        "--whole-archive",
        archive,
        "--no-whole-archive",
    ]
    (listed := library.with_name("options")).write_text("\n".join(map(str, options)))
    subprocess.run(["g++", "-shared", "-static-libstdc++", "-o", library, f"-Wl,@{listed}"], check=True)


class StandinGpu:
    def __init__(self, version, folder):
        prefix = environment(f"torch-{version}-cuda", *BUILDS[version])
        link_standin(prefix, library := folder / "libcuda.so.1")
        for name in ("libcuda.so", "libnvidia-ml.so.1"):
            (folder / name).symlink_to(library)
        self.python, self.libraries = prefix / "bin/python", prefix / "lib"
        # Preloaded, because conda's libraries look beside themselves before LD_LIBRARY_PATH.
        self.variables = os.environ | {
            "LD_PRELOAD": str(library),
            "LD_LIBRARY_PATH": str(folder),
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "CPATH": str(prefix / "targets/x86_64-linux/include"),
            "TRITON_LIBCUDA_PATH": str(folder),
            "TRITON_CACHE_DIR": str(folder / "triton"),
            "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"),
        }

    def environment(self, **variables):
        return self.variables | variables


class RealGpu:
    """This machine's own GPU and PyTorch."""

    def __init__(self):
        import torch

        self.python, self.libraries = sys.executable, Path(torch.__file__).parent / "lib"
        self.cards = torch.cuda.device_count()

    def environment(self, **variables):
        cards = int(variables.get("STANDIN_CARDS", 1))
        if cards > self.cards:
            pytest.skip(f"needs {cards} GPUs")
        return os.environ | variables | {"CUDA_VISIBLE_DEVICES": ",".join(map(str, range(cards)))}
