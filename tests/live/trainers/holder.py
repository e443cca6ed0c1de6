"""Holds a model, its optimizer's state and 20 MiB of data in a function's locals, and trains for ever."""

import gc
import sys
import time

import torch
from torch import nn


def main(way):
    model = nn.Sequential(*[nn.Linear(512, 512) for _ in range(4)])
    data = torch.zeros(20 << 18)
    if way == "sharded":
        from torch.distributed.fsdp import fully_shard

        torch.distributed.init_process_group(
            "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
        )
        fully_shard(model, mesh=torch.distributed.device_mesh.init_device_mesh("cpu", (1,)))
    optimizer = torch.optim.Adam(model.parameters())
    for step in range(10**9):
        model(data[:512]).sum().backward()
        optimizer.step()
        if way == "frozen" and step == 0:
            gc.freeze()
        print(step, flush=True)
        time.sleep(0.01)


main(sys.argv[1])
