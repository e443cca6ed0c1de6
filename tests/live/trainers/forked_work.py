"""Profiles an operator that runs on a pool's thread, with unprofiled runs in between."""

import torch


def elsewhere(x):
    return x.sin()


@torch.jit.script
def run(x):
    return torch.jit.wait(torch.jit.fork(elsewhere, x))


torch.set_num_interop_threads(1)
for _ in range(3):
    run(torch.ones(8))
    with torch.profiler.profile() as profiler:
        run(torch.ones(8))
        # PyTorch may crash if the profiler stops before the pool's thread has left its scopes. An unprofiled
        # task waits for that.
        torch.autograd._enable_record_function(False)
        run(torch.ones(8))
        torch.autograd._enable_record_function(True)
    threads = {event.name: event.thread for event in profiler.events()}
    count = sum(event.name == "aten::sin" for event in profiler.events())
    print(count, threads["aten::sin"] != threads["aten::ones"])
