"""Uses the corners of PyTorch that a recorder could disturb, and prints each result."""

import copy
import os
import pickle
import subprocess
import time
import warnings

import torch
from network import Network, train
from torch import nn

warnings.simplefilter("ignore")
torch.manual_seed(0)
model, x = Network(), torch.randn(4, 32)


def show(tensor):
    print(tensor.detach().double().sum().item())


class Fails(nn.Module):
    def forward(self, x):
        raise KeyError("from forward")


class Twice(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x, None)
        return 2 * x

    @staticmethod
    def backward(ctx, gradient):
        raise KeyError("from backward")


class Apply(nn.Module):
    def forward(self, function, *arguments):
        return function(*arguments)


apply, leaf = Apply(), torch.randn(4, 4, requires_grad=True)
show(torch.func.vmap(torch.func.grad(lambda row: model(row).sum()))(x))
show(torch.func.jvp(model, (x,), (x,))[1])
show(torch.autograd.functional.hessian(lambda row: model(row).square().sum(), x[0]))
with torch.autocast("cpu"):
    show(model(x))
with torch.inference_mode():
    show(model(x))
with torch.autograd.graph.save_on_cpu():
    model(x).sum().backward()
with torch.device("meta"):
    print(Network()(torch.empty(4, 32)).shape)
with torch._subclasses.FakeTensorMode():
    print(Network()(torch.empty(4, 32)).shape)
show(apply(torch.sparse.mm, torch.eye(4).to_sparse(), leaf))
show(apply(torch.sparse.mm, torch.eye(4).to_sparse_csr(), leaf))
show(apply(torch.sin, torch.nested.as_nested_tensor([leaf, leaf[:2]], layout=torch.jagged)).values())
show(apply(torch.relu, leaf.to_mkldnn()).to_dense())
show(apply(torch.mul, torch.from_numpy(x.numpy().copy())[:, :4], leaf))
show(torch.jit.trace(model.head, torch.zeros(64))(torch.ones(64)))
show(torch.export.export(model, (x,)).module()(x))
show(pickle.loads(pickle.dumps(copy.deepcopy(model)))(x))
lazy = nn.LazyLinear(3)
show(lazy(x))
show(nn.utils.parametrizations.weight_norm(nn.Linear(32, 2))(x))
for _ in range(300):
    nn.Sequential(nn.Linear(32, 1), nn.ReLU())(x)
for fails in (lambda: nn.Sequential(Fails())(x), lambda: Twice.apply(leaf).sum().backward()):
    try:
        fails()
    except KeyError as error:
        print(error)
print(subprocess.check_output(["echo", "child"]))
print(train(model.share_memory(), 3))
os.closerange(3, 1024)
time.sleep(1)
print(train(model, 3))
