"""Spends its time in resetting gradients, during which PyTorch lets go of the GIL."""

import torch

parameters = [torch.nn.Parameter(torch.empty(100)) for _ in range(20)]
while True:
    for _ in range(50):
        for parameter in parameters:
            parameter.grad = torch.empty(100)
        for parameter in parameters:
            parameter.grad = None
    print("step", flush=True)
