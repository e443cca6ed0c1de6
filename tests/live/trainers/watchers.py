"""Calls new models under everything that can watch a program, and prints what each saw."""

import sys
import warnings

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

x = torch.ones(2, 4)


def new_model():
    model = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4))
    model[0].weight.grad = torch.zeros(4, 4)
    return model


class Functions(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), keywords=None):
        print(getattr(function, "__name__", ""))
        return function(*arguments, **keywords or {})


class Operators(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        print(function)
        return function(*arguments, **keywords or {})


class Nosy(nn.Linear):
    def __getattribute__(self, name):
        asked.append(name)
        return super().__getattribute__(name)


print([node.kind() for node in torch.jit.trace(new_model(), x).inlined_graph.nodes()])
print(torch.fx.symbolic_trace(new_model()).code)
for mode in (Functions, Operators):
    model = new_model()
    with mode():
        model(x)

asked = []
Nosy(4, 4)(x)
print(asked)

model, functions = new_model(), []
sys.setprofile(lambda frame, *_: functions.append(frame.f_code.co_name))
model(x)
sys.setprofile(None)
print(functions)

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always", UserWarning)
    torch.compile(new_model(), backend=lambda graph, _: print(graph.code) or graph, fullgraph=True)(x)
print([str(warning.message) for warning in caught if warning.category is UserWarning])

for tool in range(6) if hasattr(sys, "monitoring") else ():
    sys.monitoring.use_tool_id(tool, "the trainer's")
