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


def make_transformer_step():
    """It has the deep Python stacks of a real model."""
    model = nn.Transformer(64, 4, 2, 2, 128, batch_first=True).to(DEVICE)
    optimizer = torch.optim.AdamW(model.parameters())

    def step():
        tokens = torch.randn(2, 16, 64, device=DEVICE)
        model(tokens, tokens).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def in_turns(model, tool=""):
    """For each line of input, trains a little and prints the time of a step. `tool` is PyTorch's."""
    make, steps = {"layers": (make_step, 30), "transformer": (make_transformer_step, 8)}[model]
    step = make()
    if tool == "history":
        torch.cuda.memory._record_memory_history(stacks="python")
    for _ in sys.stdin:
        profiler = tool == "profile" and torch.profiler.profile(profile_memory=True, with_stack=True)
        with profiler or contextlib.nullcontext():
            step()  # the other trainers have emptied the processor's caches
            times = [seconds(step) for _ in range(steps)]
        print(statistics.mean(times), flush=True)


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
    globals()[sys.argv[1]](*sys.argv[2:])
