"""The verdict on leaks covers the whole process, and says what it judged."""

import pytest
from program import BIN, summary, tidemark
from recorder import ATTACHABLE, FAKES, MIB, advance, attached, line_of, record, running, script, trainer

HABITS = trainer("habits")[-1]


def judge(out, habit, status):
    record(out, trainer("habits", habit))
    tidemark("check", out, "--no-leaks", status=status)
    report = summary(out)
    [device] = report["devices"]
    assert ("No leaks" in " ".join(device["findings"])) == (status == 0)
    return device, report["host_growth"]


@pytest.mark.parametrize(
    ("habit", "key", "rate"),
    [
        ("at_random", "leaks", MIB / 10),
        ("concatenated", "growing", MIB / 5),
        ("each_fold", "leaks", 4 * MIB / 15),
        ("cycles", "cycles", MIB / 4),
    ],
)
def test_tensors_that_grow(out, habit, key, rate):
    device, _ = judge(out, habit, 1)
    assert [trend["site"] for trend in device[key]] == [line_of(HABITS, habit)]
    assert device[key][0]["bytes_per_step"] == pytest.approx(rate, rel=0.4)


@pytest.mark.parametrize(("habit", "rate"), [("arrays", MIB), ("objects", 400_000), ("summed_losses", None)])
def test_a_heap_that_grows(out, habit, rate):
    device, growth = judge(out, habit, 1)
    assert device["leaks"] == []
    assert (growth[0]["where"], growth[0]["site"]) == ("heap", line_of(HABITS, habit))
    assert rate is None or growth[0]["bytes_per_step"] == pytest.approx(rate, rel=0.4)
    assert summary(out, "--device", "heap")["devices"][0]["leaks"][0]["site"] == growth[0]["site"]
    assert summary(out, "--filter", "path:elsewhere")["host_growth"] == []
    tidemark("check", out, "--no-leaks", "--device", "cpu")
    assert "in the host heap" in tidemark("check", out, "--no-leaks", status=1).stdout


@pytest.mark.parametrize(
    ("habit", "where", "rate"),
    [("caching_workers", "workers", 2 * MIB), ("own_allocator", "unexplained", 4 * MIB)],
)
def test_growth_that_has_no_line(out, habit, where, rate):
    device, growth = judge(out, habit, 1)
    assert len(device["steps"]) == 60
    assert [(entry["where"], entry["site"]) for entry in growth] == [(where, None)]
    assert growth[0]["bytes_per_step"] == pytest.approx(rate, rel=0.4)


def test_holes_in_the_heap_are_told_from_live_growth(out):
    _, growth = judge(out, "fragments", 1)
    assert [entry["where"] for entry in growth] == ["fragmentation"]


def test_the_heap_under_another_allocator(out, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(FAKES / "libown_new.so"))
    _, growth = judge(out, "summed_losses", 1)
    assert (growth[0]["where"], growth[0]["site"]) == ("heap", line_of(HABITS, "summed_losses"))
    judge(out, "bounded", 0)


def test_the_heap_after_an_attach(out):
    command = script("""
        import numpy, time
        model, kept = torch.nn.Linear(4, 4), []
        while True:
            model(torch.ones(4))
            kept.append(numpy.empty(1 << 20, "uint8"))
            print(flush=True)
            time.sleep(0.01)
    """)
    with running(*ATTACHABLE, *command) as process:
        advance(process, 1)
        with attached(process.pid, out):
            advance(process, 60)
    [growth] = summary(out)["host_growth"]
    assert (growth["where"], growth["site"]) == ("heap", "<string>:7")
    assert growth["bytes_per_step"] == pytest.approx(MIB, rel=0.1)


def test_the_heap_of_a_cpp_program_that_forks_and_has_threads(out):
    record(out, [BIN / "heap_user"])
    [growth] = summary(out)["host_growth"]
    assert (growth["where"], growth["function"]) == ("heap", "main")
    assert growth["bytes_per_step"] == pytest.approx(MIB / 4, rel=0.3)


@pytest.mark.parametrize("habit", ["bounded", "mapped_dataset", "workers"])
def test_healthy_habits(out, habit):
    device, growth = judge(out, habit, 0)
    assert growth == []
    assert "the host heap, down to" in device["findings"][-1]
    assert ("workers" in device["findings"][-1]) == (habit == "workers")


@pytest.mark.parametrize(
    ("habit", "steps", "place_of_peak"),
    [
        ("prepares", 10, "(set-up)"),
        ("evaluates", 20, "evaluation)"),
        ("generates", 12, "(after the loop)"),
        ("serves", 100, "(step"),
    ],
)
def test_a_step_is_a_turn_of_the_outermost_loop(out, habit, steps, place_of_peak):
    device, _ = judge(out, habit, 0)
    assert len(device["steps"]) == steps
    assert place_of_peak in device["findings"][0]


FIRST_LINE_STARTS_LATE = """
import torch
for turn in range(30):
    if turn >= 12:
        noise = torch.randn(4096)
    x = torch.ones(256, 256)
    y = x @ x
"""
FIRST_TURN_REPEATS_A_PART = """
import torch
for turn in range(30):
    x = torch.ones(256, 256)
    for _ in range(12 if turn == 0 else 1):
        y = x @ x
        z = y + 1
"""


@pytest.mark.parametrize("code", [FIRST_LINE_STARTS_LATE, FIRST_TURN_REPEATS_A_PART], ids=["late", "repeats"])
def test_early_turns_that_differ_are_one_step_each(out, code):
    record(out, script(code))
    [device] = summary(out)["devices"]
    assert len(device["steps"]) == 30
