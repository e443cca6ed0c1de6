"""Trains for ever as one stage of a pipeline, and prints its rank at each step."""

import os
import time

import torch
from torch import nn

rank = int(os.environ["RANK"])
model = nn.ModuleDict({"embedding": nn.Linear(64, 65536)} if rank == 0 else {"layer": nn.Linear(64, 64)})
optimizer = torch.optim.SGD(model.parameters(), 0.01)
kept = []
while True:
    for layer in model.values():
        layer(torch.randn(2, 64)).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    if rank == 2:
        kept.append(torch.ones(16384))
    os.write(1, b"%d\n" % rank)
    time.sleep(0.02)
