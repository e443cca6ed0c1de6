"""Trains one model in one of the ways that people do, and prints its losses. With "count", it prints instead
what a saved_tensors_hooks counter gives for each module."""

import collections
import json
import sys

import torch
from network import Network, train

way = sys.argv[1]
torch.manual_seed(0)
model = bare = Network({"checkpoint": False, "reentrant": True}.get(way))
if way in ("ddp", "fsdp"):
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
if way == "frozen":
    model.blocks[1].requires_grad_(False)
elif way == "ddp":
    model = torch.nn.parallel.DistributedDataParallel(model)
elif way == "fsdp":
    mesh = torch.distributed.device_mesh.init_device_mesh("cpu", (1,))
    try:
        from torch.distributed.fsdp import fully_shard
    except ImportError:
        from torch.distributed._composable.fsdp import fully_shard
    for part in (*model.blocks, model):
        fully_shard(part, mesh=mesh)
elif way == "compile":
    model = torch.compile(model, backend="aot_eager", fullgraph=True)

if "count" in sys.argv:
    saved, calls = collections.Counter(), []

    def pack(tensor):
        if not isinstance(tensor, torch.nn.Parameter):
            saved.update(dict.fromkeys(calls, tensor.numel() * tensor.element_size()))
        return tensor

    for name, module in bare.named_modules():
        module.register_forward_pre_hook(lambda *_, name=name: calls.append(name))
        module.register_forward_hook(lambda *_: calls.pop() and None or None)
    with torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
        model(torch.randn(128, 32))
    print(json.dumps(saved))
else:
    losses = train(model, 4)
    graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"] if way == "compile" else 0
    print(json.dumps({"losses": losses, "graphs": graphs}))
