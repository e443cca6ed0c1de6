"""Loops for the recording benchmark, which print what they measured."""

import contextlib
import statistics
import sys
import time

import torch
from torch import nn

torch.set_num_threads(1)
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def make_step():
    """Small tensors, so that a recorder's cost for each is not hidden by arithmetic."""
    layers = (nn.Sequential(nn.Linear(128, 128), nn.LayerNorm(128), nn.GELU()) for _ in range(8))
    model = nn.Sequential(*layers).to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters())

    def step():
        model(torch.randn(64, 128, device=DEVICE)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@contextlib.contextmanager
def history():
    torch.cuda.memory._record_memory_history(stacks="python")
    yield
    torch.cuda.memory._record_memory_history(None)


def on_request():
    """For each line of input, the median of some steps; the line may ask for one of PyTorch's own tools."""
    step = make_step()
    tools = {
        "profile": lambda: torch.profiler.profile(profile_memory=True, with_stack=True),
        "history": history,
        "": contextlib.nullcontext,
    }
    for line in map(str.strip, sys.stdin):
        with tools[line]():
            count = 40 if line == "profile" else 200  # the profiler is slow to stop
            print(statistics.median(seconds(step) for _ in range(count)), flush=True)


def longest_pause():
    step = make_step()
    step()
    print(flush=True)
    end, times = time.monotonic() + 3, []
    while time.monotonic() < end:
        times.append(seconds(step))
    print(max(times) - statistics.median(times), flush=True)


def flood():
    """Allocates and frees from C++, as fast as PyTorch can."""
    parts = [torch.zeros(1)] * 1000
    print(flush=True)
    while True:
        torch._foreach_neg(parts)


def endless():
    step = make_step()
    print(flush=True)
    while True:
        step()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
