"""Whole trainers on the oldest and the newest CUDA build of PyTorch that install, against its counters."""

import json
import os
import shutil
import signal
import socket
import subprocess

import pytest
from gpu import BUILDS, RealGpu, StandinGpu
from program import summary, tidemark
from recorder import (
    ATTACHABLE,
    MIB,
    TRAINERS,
    advance,
    allocations,
    attached,
    gpus,
    last_json,
    line_of,
    modules_of,
    record,
    running,
)

JOBS = TRAINERS / "cuda_jobs.py"
TWO_CARDS = {"STANDIN_CARDS": "2"}
ASYNC = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
EXPANDABLE = "expandable_segments:True"


@pytest.fixture(scope="module", params=["real"] if "TIDEMARK_REAL_GPU" in os.environ else BUILDS)
def gpu(request, tmp_path_factory):
    return RealGpu() if request.param == "real" else StandinGpu(request.param, tmp_path_factory.mktemp("gpu"))


@pytest.fixture
def run(gpu, out):
    """Records a job, and returns PyTorch's counters for each card."""

    def run(job, **variables):
        return last_json(record(out, [gpu.python, JOBS, job], env=gpu.environment(**variables)).stdout)

    return run


def assert_equal(path, counters, *keys):
    for device, expected in zip(gpus(path), counters, strict=True):
        expected = {key: expected[key] for key in keys or expected}
        assert {key: device[key] for key in expected} == expected


def whatif(path, *options):
    return json.loads(tidemark("whatif", path, *options, "--json").stdout)


@pytest.mark.parametrize(
    ("job", "variables"),
    [
        *((job, {}) for job in ("amp", "graphs", "pools", "compiled", "settings_in_code", "oom_caught")),
        ("streams", {"STANDIN_LAGGING_EVENTS": "1"}),
        ("graphs", {"PYTORCH_CUDA_ALLOC_CONF": EXPANDABLE}),
        ("varying", {"PYTORCH_CUDA_ALLOC_CONF": EXPANDABLE}),
        ("varying", {"PYTORCH_CUDA_ALLOC_CONF": "max_split_size_mb:32,roundup_power2_divisions:4"}),
        ("fsdp2", {}),
        ("two_devices", TWO_CARDS),
    ],
    ids=str,
)
def test_counters_are_exact_and_the_run_replays(run, out, job, variables):
    counters = run(job, **variables)
    [path] = out.parent.iterdir()
    assert_equal(path, counters)
    assert all("NVML" in note for note in summary(path)["notes"])
    assert whatif(path, "--device", 0)["as_recorded"]["peak_reserved"] == counters[0]["peak_reserved"]


def test_growth_beside_the_allocator_fails_the_check(run, out, tmp_path_factory):
    run("leak_outside", STANDIN_USAGE_FOLDER=str(tmp_path_factory.mktemp("usage")))
    assert [entry["where"] for entry in summary(out)["host_growth"]] == ["gpu_outside_allocator"]
    tidemark("check", out, "--no-leaks", status=1)
    run("leak_on_cpu")
    assert line_of(JOBS, "on the CPU") in tidemark("check", out, "--no-leaks", status=1).stdout
    assert "No leaks" not in tidemark("summary", out).stdout
    tidemark("check", out, "--no-leaks", "--device", 0)


def test_pinned_memory_has_its_line(run, out):
    run("leak_pinned")
    [growth] = summary(out)["host_growth"]
    assert growth["site"] == line_of(JOBS, "pinned")
    # The line also keeps each tensor's small objects, and a sample of one of those counts as 128 KiB.
    assert 4 * MIB <= growth["bytes_per_step"] <= 1.02 * 4 * MIB


def test_each_replay_of_a_graph_is_a_step(run, out):
    run("graphs")
    warm_up, capture, replays, afterwards = 3, 1, 20, 3
    assert len(gpus(out)[0]["steps"]) == warm_up + capture + replays + afterwards


def test_finds_a_leak_and_passes_a_healthy_job(run, out):
    run("leak")
    assert [(leak["site"], leak["bytes_per_step"]) for leak in gpus(out)[0]["leaks"]] == [
        (line_of(JOBS, "the leak"), 4 * MIB)
    ]
    run("plain")
    tidemark("check", out, "--no-leaks", "--max-peak", "1GiB")


def test_whatif_predicts_another_setting(run, out):
    [other] = run("varying", PYTORCH_CUDA_ALLOC_CONF=EXPANDABLE)
    run("varying", PYTORCH_CUDA_ALLOC_CONF="max_split_size_mb:32")
    assert whatif(out, "--conf", EXPANDABLE)["peak_reserved"] == other["peak_reserved"]


@pytest.mark.parametrize("model", ["transformer", "cnn"])
def test_advice_gives_the_peak_of_the_changed_job(gpu, out, model):
    job = [gpu.python, TRAINERS / "wasteful.py", model, "--width", "256", "--batch", "64", "--no-cudnn"]
    record(out, job, env=gpu.environment())
    best = json.loads(tidemark("advise", out, "--json").stdout)["advice"][0]
    changed = last_json(
        subprocess.check_output([*job, "--fix", best["kind"]], env=gpu.environment(), text=True)
    )
    assert best["peak_allocated"] == pytest.approx(changed["peak_allocated"], rel=0.05)


@pytest.mark.parametrize("conf", [EXPANDABLE, "max_split_size_mb:32", "roundup_power2_divisions:4"])
def test_whatif_predicts_another_setting_after_a_late_start(gpu, out, conf):
    job = [
        gpu.python,
        TRAINERS / "wasteful.py",
        "transformer",
        "--width",
        "640",
        "--length",
        "200",
        "--batch",
        "12",
    ]
    subprocess.run([*job, "--snapshot", out, "--late", "2"], env=gpu.environment(), check=True)
    other = last_json(
        subprocess.check_output(job, env=gpu.environment(PYTORCH_CUDA_ALLOC_CONF=conf), text=True)
    )
    assert whatif(out, "--conf", conf)["peak_reserved"] == pytest.approx(other["peak_reserved"], rel=0.03)


def test_whatif_tells_retries_from_emptying_the_cache(run, out):
    [unlimited] = run("unlimited")
    assert run("retries")[0]["peak_reserved"] < unlimited["peak_reserved"]
    assert whatif(out, "--conf", "", "--limit", "8GiB")["peak_reserved"] == unlimited["peak_reserved"]


@pytest.mark.parametrize("variables", [{}, ASYNC], ids=str)
def test_an_oom_of_the_first_request(run, out, variables):
    run("oom_first", **variables)
    assert [(oom["size"], oom["site"]) for oom in gpus(out)[0]["ooms"]] == [
        (1 << 40, line_of(JOBS, "too much"))
    ]


def test_an_oom_that_the_allocator_does_not_trace(run, out):
    run("oom_absurd")
    assert len(gpus(out)[0]["ooms"]) == 1


@pytest.mark.parametrize("variables", [{}, ASYNC], ids=str)
def test_a_caught_oom_is_mostly_activations(run, out, variables):
    run("oom_caught", **variables)
    [oom] = gpus(out)[0]["ooms"]
    assert max(oom["categories"], key=oom["categories"].get) == "activations"


@pytest.mark.parametrize("job", ["leak", "varying", "streams"])
def test_cuda_malloc_async(run, out, job):
    assert_equal(
        out, run(job, **ASYNC), "peak_allocated", "final_allocated", "peak_reserved", "final_reserved"
    )
    if job == "leak":
        tidemark("check", out, "--no-leaks", status=1)


@pytest.mark.parametrize(
    ("job", "variables"), [("pluggable", {}), ("plain", {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"})]
)
def test_a_gpu_that_cannot_be_recorded_passes_no_check(gpu, out, job, variables):
    told = record(out, [gpu.python, JOBS, job], env=gpu.environment(**variables)).stderr
    assert "GPU's memory is not recorded" in told
    tidemark("check", out, "--max-peak", "1GiB", status=2)


def test_data_parallel_has_one_tree_with_each_cards_own_figures(run, out):
    def figures(*options):
        modules = modules_of(summary(out, *options))
        return {name: (module["calls"], module["forward_delta"]) for name, module in modules.items()}

    run("plain")
    alone = figures()
    assert_equal(out, run("data_parallel", **TWO_CARDS))
    assert figures("--device", 0) == figures("--device", 1) == alone


def test_ddp(gpu, out, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
        f"--log-dir={tmp_path}",
        "--redirects=1",
    ]
    record(out, [gpu.python, *torchrun, JOBS, "ddp"], env=gpu.environment(**TWO_CARDS))
    for rank in (0, 1):
        path = out.with_suffix(f".rank{rank}.tidemark")
        [printed] = tmp_path.glob(f"*/attempt_0/{rank}/stdout.log")
        assert_equal(path, last_json(printed.read_text()))
        assert [(card["index"], len(card["steps"])) for card in gpus(path)] == [(rank, 10)]


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        ([], {}),
        ([], TWO_CARDS),
        ([], {"PYTORCH_CUDA_ALLOC_CONF": EXPANDABLE}),
        ([], ASYNC),
        (["sharded"], {}),
    ],
    ids=str,
)
def test_attach(gpu, out, arguments, variables):
    environment = gpu.environment(**variables)
    with running(*ATTACHABLE, gpu.python, JOBS, "endless", *arguments, env=environment) as process:
        advance(process, 3)
        with attached(process.pid, out, env=environment) as recorder:
            advance(process, 30)
            process.stdin.close()
            counters = last_json(process.stdout.read())
            recorder.wait(timeout=60)
    assert_equal(out, counters, "final_allocated", "final_reserved")
    assert [leak["bytes_per_step"] for leak in gpus(out)[-1]["leaks"]] == [4 * MIB]
    if variables != ASYNC:
        held = gpus(out)[0]["at_peak"]
        assert held["optimizer_state"] == 2 * held["parameters"] > 0


def test_a_stripped_allocator_still_gives_its_totals(gpu, out, tmp_path):
    library = shutil.copy(gpu.libraries / "libc10_cuda.so", tmp_path)
    subprocess.run(["strip", library], check=True)
    # Loaded before PyTorch, the copy takes the place of the library of its name.
    (tmp_path / "sitecustomize.py").write_text(
        f"import ctypes; ctypes.CDLL('{gpu.libraries}/libc10.so'); ctypes.CDLL('{library}')"
    )
    environment = gpu.environment(PYTHONPATH=str(tmp_path))
    environment["LD_LIBRARY_PATH"] = f"{environment.get('LD_LIBRARY_PATH', '')}:{gpu.libraries}"
    counters = last_json(record(out, [gpu.python, JOBS, "varying"], env=environment).stdout)
    assert_equal(out, counters, "peak_allocated", "final_allocated", "peak_reserved")
    assert any("out of reach" in note for note in summary(out)["notes"])


def test_blocks_have_holders_and_identities(run, out):
    run("leak")
    [leak] = gpus(out)[0]["leaks"]
    assert (leak["held_by"][0]["path"], leak["dtype"], leak["shape"]) == ("kept[*]", "float32", f"[{MIB}]")
    rows = allocations(out, "--device", 0)
    assert any(row["op"] == "aten::addmm" and row["shape"].startswith("[4096, ") for row in rows)
    assert any(row["name"].startswith("exp_avg of ") for row in rows)
    assert gpus(out)[0]["at_peak"]["workspace"] > 0


def test_a_workspace_is_known_without_the_search_at_the_end(gpu, out):
    record(out, [gpu.python, JOBS, "killed"], env=gpu.environment(), status=-signal.SIGKILL)
    at_peak = gpus(out)[0]["at_peak"]
    assert at_peak["workspace"] > 10 * at_peak["other"]


def test_gathered_parameters_are_communication_even_if_a_search_names_them(run, out):
    run("searched_while_gathered")
    [path] = out.parent.iterdir()
    copies = [
        row for row in allocations(path, "--device", 0) if row["name"] == "head.weight" and row["freed_event"]
    ]
    assert {row["category"] for row in copies} == {"communication"}


def test_an_oom_has_holders(run, out):
    run("oom_caught")
    [oom] = gpus(out)[0]["ooms"]
    held = {holder["path"]: holder["bytes"] for holder in oom["held_by"]}
    assert held["forward():hidden"] >= 250_000 * 256 * 4
