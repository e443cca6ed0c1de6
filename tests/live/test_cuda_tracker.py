"""The recorder's CUDA side, on a toy allocator that behaves as PyTorch's. full_cuda.py has the real one."""

import json
import os
import pickle
import time

import pytest
from program import TIDEMARK, summary, tidemark
from recorder import (
    ATTACHABLE,
    FAKES,
    MIB,
    TRAINERS,
    advance,
    attached,
    gpus,
    last_json,
    line_of,
    record,
    running,
    trainer,
    wait_until,
)

MACHINE = os.environ | {"STANDIN_CARDS": "2", "STANDIN_CARD_MIB": "1024", "LD_LIBRARY_PATH": str(FAKES)}


def toy(way):
    return trainer("toy_gpu", FAKES / "libtoy_client.so", way)


def recorded(out, way, **variables):
    """The allocator's own counters, by card."""
    return last_json(record(out, toy(way), env=MACHINE | variables).stdout)


def finish(process):
    process.stdin.close()
    counters = last_json(process.stdout.read())
    assert process.wait() == 0
    return counters


def assert_equal(devices, counters, prefix=""):
    for device, expected in zip(devices, counters, strict=True):
        expected = {key: value for key, value in expected.items() if key.startswith(prefix)}
        assert {key: device[key] for key in expected} == expected


def exported(path):
    tidemark("export", path, "--to", "pickle", "-o", path.with_suffix(".pickle"))
    return pickle.loads(path.with_suffix(".pickle").read_bytes())


def test_launched_among_threads_on_two_cards(out):
    with running(TIDEMARK, "run", "-o", out, "--", *toy("threads"), env=MACHINE) as process:
        advance(process, 20)
        counters = finish(process)
    assert_equal(gpus(out), counters)
    assert gpus(out)[1]["top_sites"][0]["site"] == line_of(TRAINERS / "toy_gpu.py", "allocates")


def test_attached_among_threads_on_two_cards(out):
    with running(*ATTACHABLE, *toy("threads"), env=MACHINE | {"TOY_SLOW_SNAPSHOT": "1"}) as process:
        advance(process, 5)
        with attached(process.pid, out) as recorder:
            while len(gpus(out)) < 2:
                advance(process, 20)
            counters = finish(process)
            recorder.wait(timeout=60)
    assert_equal(gpus(out), counters, "final")
    assert all(device["final_requested"] for device in gpus(out))


def test_the_end_is_what_the_program_held(out):
    counters = recorded(out, "steps")
    assert_equal(gpus(out), counters[:1])


@pytest.mark.parametrize("variables", [{}, {"TOY_REFUSES_EARLY": "1"}, {"TOY_MALLOC_ASYNC": "1"}], ids=str)
def test_an_oom_of_the_first_request(out, variables):
    recorded(out, "first_fails", **variables)
    [oom] = gpus(out)[0]["ooms"]
    assert (oom["size"], oom["site"]) == (1 << 41, line_of(TRAINERS / "toy_gpu.py", "allocates"))


@pytest.mark.parametrize("variables", [{}, {"TOY_TRACE_WITHOUT_POOLS": "1"}], ids=str)
def test_segments_have_their_pool(out, variables):
    recorded(out, "pool", **variables)
    assert sorted(segment["segment_pool_id"] for segment in exported(out)["segments"]) == [(0, 0), (0, 7)]


def test_a_retry_is_told_from_emptying_the_cache(out):
    recorded(out, "retry")
    found = json.loads(tidemark("whatif", out, "--conf", "", "--limit", "2GiB", "--json").stdout)
    assert found["peak_reserved"] == 1400 * MIB


def test_the_allocators_settings(out):
    recorded(out, "steps", PYTORCH_CUDA_ALLOC_CONF="max_split_size_mb:64")
    assert "max_split_size_mb:64" in str(summary(out)["allocator_settings"])
    assert exported(out)["allocator_settings"]["max_split_size"] == 64 * MIB


def test_cuda_malloc_async(out):
    recorded(out, "steps", TOY_MALLOC_ASYNC="1")
    [device] = gpus(out)
    assert [device[key] for key in ("peak_allocated", "final_allocated", "peak_reserved")] == [
        16 * MIB,
        8 * MIB,
        32 * MIB,
    ]
    tidemark("check", out, "--no-leaks", "--max-peak", "16MiB")
    tidemark("check", out, "--max-peak", "15MiB", status=1)


def test_a_snapshot_that_does_not_add_up_leaves_the_totals(out):
    with running(*ATTACHABLE, *toy("threads"), env=MACHINE | {"TOY_OTHER_LAYOUT": "1"}) as process:
        advance(process, 5)
        with attached(process.pid, out) as recorder:
            while len(gpus(out)) < 2:
                advance(process, 20)
            counters = finish(process)
            recorder.wait(timeout=60)
    assert_equal(gpus(out), counters, "final_allocated")
    assert any("out of reach" in note for note in summary(out)["notes"])


@pytest.mark.parametrize(("way", "variables"), [("pluggable", {}), ("steps", {"TOY_NO_CACHING": "1"})])
def test_a_gpu_that_cannot_be_recorded_passes_no_check(out, way, variables):
    assert "GPU's memory is not recorded" in record(out, toy(way), env=MACHINE | variables).stderr
    assert "No leaks" not in tidemark("summary", out).stdout
    exported(out)
    for path in (out, out.with_suffix(".pickle")):
        tidemark("check", path, "--no-leaks", status=2)
        tidemark("check", path, "--max-peak", "1GiB", status=2)
    tidemark("check", out, "--max-peak", "1GiB", "--device", "cpu")


def test_each_card_has_its_own_figure_from_nvml(out, tmp_path_factory):
    usage = {"STANDIN_USAGE_FOLDER": str(tmp_path_factory.mktemp("usage"))}
    with running(TIDEMARK, "run", "-o", out, "--", *toy("two_cards"), env=MACHINE | usage) as process:
        process.stdout.readline()
        wait_until(lambda: out.exists() and sum("process_gpu" in card["tracks"] for card in gpus(out)) == 2)
        finish(process)
    assert [card["tracks"]["process_gpu"]["peak"] for card in gpus(out)] == [510 * MIB, 700 * MIB]
    assert summary(out)["notes"] == []


def test_says_when_nvml_does_not_know_the_process(out):
    with running(TIDEMARK, "run", "-o", out, "--", *toy("two_cards"), env=MACHINE) as process:
        process.stdout.readline()
        time.sleep(1)  # NVML is asked five times a second
        finish(process)
    assert any("NVML" in note for note in summary(out)["notes"])
