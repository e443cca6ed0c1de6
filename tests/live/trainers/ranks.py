"""Starts two ranks that learn which they are only once they run. Each keeps a tensor that tells it apart."""

import os
import sys

import torch


def run(rank, way, store):
    if way != "at once":
        torch.ones(1)
    if way == "group":
        torch.distributed.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=2)
    else:
        os.environ.update(RANK=str(rank), WORLD_SIZE="2")
    torch.empty(1_000_000 + rank, dtype=torch.uint8)


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.ones(1)
    torch.multiprocessing.spawn(run, sys.argv[1:], nprocs=2)
