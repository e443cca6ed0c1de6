"""PyTorch's real caching allocator over a stub CUDA runtime, against its own statistics."""

import json
import os
import shutil
import subprocess

import pytest
from environments import environment, python_with
from program import BIN, TIDEMARK, summary
from recorder import MAY_TRACE, TRAINERS, advance, attached, line_of, running

FAKES = BIN.parent / "fakes"
DRIVER = TRAINERS / "caching_allocator.py"


def symbols(path, *options):
    return [
        line.split()[-1] for line in subprocess.check_output(["nm", *options, path], text=True).splitlines()
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The allocator, and a runtime in which all that is not faked succeeds."""
    folder = tmp_path_factory.mktemp("cuda")
    package = environment("libtorch-2.10-cuda", "--no-deps", "libtorch=2.10.0=cuda130_mkl*")
    library = shutil.copy(package / "lib/libc10_cuda.so", folder)
    archive = FAKES / "libfake_cuda_runtime.a"
    wanted = {
        name.split("@")[0] for name in symbols(library, "-D", "--undefined-only") if "@libcudart" in name
    }
    faked = set(symbols(archive, "--defined-only", "--print-file-name"))
    (folder / "versions").write_text("libcudart.so.13 { global: *; };")
    link = [f"--defsym={name}=fakeSuccess" for name in wanted - faked]
    link += [f"--version-script={folder}/versions", "-soname=libcudart.so.13"]
    link += ["--whole-archive", str(archive), "--no-whole-archive"]
    subprocess.run(["g++", "-shared", "-o", folder / "libcudart.so.13", "-Wl," + ",".join(link)], check=True)
    return folder


def start(folder, *prefix, library="libc10_cuda.so"):
    command = [*prefix, python_with("2.10", "3.10"), DRIVER, folder / library]
    return running(*command, env=os.environ | {"LD_LIBRARY_PATH": str(folder)})


def finish(process):
    process.stdin.close()
    statistics = json.loads(process.stdout.read().splitlines()[-1])
    process.wait()
    return statistics


def gpus(path):
    return [device for device in summary(path)["devices"] if device["kind"] == "accelerator"]


def test_launched(folder, tmp_path):
    with start(folder, TIDEMARK, "run", "-o", tmp_path / "out", "--") as process:
        advance(process, 50)
        statistics = finish(process)
    devices = gpus(tmp_path / "out")
    for device, expected in zip(devices, statistics, strict=True):
        assert {key: device[key] for key in expected} == expected
        assert device["top_sites"][0]["site"] == line_of(DRIVER, "called")
    assert [(oom["size"], oom["cause"]) for oom in devices[0]["ooms"]] == [(2 << 30, "capacity")]


@pytest.mark.parametrize("attempt", range(5))
def test_attached_among_allocating_threads(folder, tmp_path, attempt):
    with start(folder, *([] if MAY_TRACE else [TIDEMARK, "run", "--standby", "--"])) as process:
        advance(process, 5 + attempt)
        nvml = {"LD_LIBRARY_PATH": str(FAKES), "FAKE_NVML_PID": str(process.pid)}
        with attached(process.pid, tmp_path / "out", env=os.environ | nvml) as recorder:
            while not any(device["tracks"].get("process_gpu") for device in gpus(tmp_path / "out")):
                advance(process, 50)
            statistics = finish(process)
            recorder.wait(timeout=60)
    for device, expected in zip(gpus(tmp_path / "out"), statistics, strict=True):
        finals = {key: value for key, value in expected.items() if key.startswith("final")}
        assert {key: device[key] for key in finals} == finals
        assert device["tracks"]["process_gpu"]["peak"] == 3 << 30


def test_a_stripped_allocator_still_gives_its_totals(folder, tmp_path):
    subprocess.run(["strip", "-o", folder / "stripped.so", folder / "libc10_cuda.so"], check=True)
    with start(folder, TIDEMARK, "run", "-o", tmp_path / "out", "--", library="stripped.so") as process:
        advance(process, 50)
        statistics = finish(process)
    for device, expected in zip(gpus(tmp_path / "out"), statistics, strict=True):
        for key in ("peak_allocated", "final_allocated", "peak_reserved"):
            assert device[key] == expected[key]
        assert device["peak_requested"] is None
    assert any("out of reach" in note for note in summary(tmp_path / "out")["notes"])
