"""Leaks through the kind of holder that its argument names."""

import collections
import ctypes
import dataclasses
import functools
import gc
import logging
import queue
import sys
import threading
import warnings

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

STEPS = 40
layers = collections.OrderedDict(body=nn.Linear(64, 256), act=nn.ReLU(), head=nn.Linear(256, 1024))
model = nn.Sequential(layers)
optimizer = torch.optim.Adam(model.parameters())
HISTORY = []


def batch():
    return torch.randn(64, 64)


def train():
    for _ in range(STEPS):
        out = model(batch())
        out.square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        yield out.detach()


class Meter:
    def __init__(self):
        self.values = []


class Trainer:
    def __init__(self):
        self.meter = Meter()


def view():
    trainer = Trainer()
    for out in train():
        trainer.meter.values.append(out[0])


def global_list():
    for out in train():
        HISTORY.append(out)


def several_lines():
    records = []
    for out in train():
        doubled = out * 2
        signs = out.sign()
        records.append((out, doubled, signs))


def dictionary():
    by_patient = {}
    for step, out in enumerate(train()):
        by_patient[f"secret_{step}"] = out


def made_up_attributes():
    store = Meter()
    for step, out in enumerate(train()):
        setattr(store, f"secret_{step}", out)


@dataclasses.dataclass(slots=True)
class Result:
    logits: torch.Tensor


def slots():
    results = collections.deque()
    for out in train():
        results.append(Result(out))


def in_queue():
    pending = queue.Queue()
    for out in train():
        pending.put(out)


def closure():
    def later(kept):
        return lambda: kept.sum()

    callbacks = []
    for out in train():
        callbacks.append(later(out))


def partial():
    callbacks = []
    for out in train():
        callbacks.append(functools.partial(torch.sum, out))


def generator():
    def rows(matrix):
        yield from range(len(matrix))

    readers = []
    for out in train():
        readers.append(rows(out))
        next(readers[-1])


def traceback():
    def validate(out):
        scaled = out * 2
        raise ValueError(len(scaled))

    errors = []
    for out in train():
        try:
            validate(out.sum(0).expand(64, -1))
        except ValueError as error:
            errors.append(error)


def hook():
    def watch(kept):
        model.head.register_forward_hook(lambda *_: None if len(kept) else 0)

    for out in train():
        watch(out)


@functools.cache
def mask_for(length):
    return torch.ones(256, 256 + length)


def cache():
    for step, _ in enumerate(train()):
        mask_for(step)


def gradient():
    inputs = []
    for _ in train():
        image = torch.zeros(1).expand(1024, 64).requires_grad_()
        torch.autograd.backward(model(image).sum(), inputs=[image])
        inputs.append(image)


def graph():
    total = 0
    for _ in train():
        total = total + model(batch()).square().mean()


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.square().sum()

    @staticmethod
    def backward(ctx, gradient):
        return 2 * gradient * ctx.saved_tensors[0]


def custom_function():
    losses = []
    for out in train():
        losses.append(Square.apply(out.requires_grad_() + 1))


def checkpointed():
    losses = []
    for _ in train():
        losses.append(checkpoint(lambda x: model(x).sum(), torch.randn(1024, 64), use_reentrant=False))


def array():
    arrays = []
    for out in train():
        arrays.append(np.tile(out.numpy(), 4))


def tensor_as_array():
    arrays = []
    for out in train():
        arrays.append(out.numpy())


def objects():
    rows = []
    for out in train():
        rows.extend(out[:16].tolist())


class Link:
    def __init__(self, previous, value):
        self.previous, self.value = previous, value


def linked_list():
    newest = None
    for out in train():
        newest = Link(newest, out)


def cycle():
    gc.disable()
    for out in train():
        link = Link(None, out)
        link.previous = link


def other_thread():
    def work():
        outputs = []
        for out in train():
            outputs.append(out)

    worker = threading.Thread(target=work)
    worker.start()
    worker.join()


def thread_local():
    local = threading.local()
    local.outputs = []
    for out in train():
        local.outputs.append(out)


class Registry:
    seen = []  # noqa: RUF012


def class_attribute():
    for out in train():
        Registry.seen.append(out)


def library_global():
    logging.kept_for_later = []
    for out in train():
        logging.kept_for_later.append(out)


def comprehension():
    return [out for out in train()]  # noqa: C416


def concatenated():
    history = torch.empty(0, 1024)
    for out in train():
        history = torch.cat([history, out])


def frozen():
    outputs = []
    for out in train():
        outputs.append(out)
        gc.freeze()


def native():
    signature = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
    rename = signature(("PyCapsule_SetName", ctypes.pythonapi))
    for out in train():
        # A capsule that has been renamed counts as taken, so nothing ever frees its tensor.
        rename(torch.to_dlpack(out * 2), b"used_dltensor")


class Touchy:
    """Ends the process if anything asks it a question."""

    def __init__(self, value):
        object.__setattr__(self, "value", value)

    def refuse(self, *_):
        warnings.warn("the program's code was run", stacklevel=1)
        sys.exit(3)

    __getattribute__ = __eq__ = __hash__ = __len__ = __iter__ = __repr__ = __bool__ = refuse
    __class__ = property(refuse)


def touchy():
    boxes = []
    for out in train():
        boxes.append(Touchy(out))


def huge_heap():
    gc.disable()
    HISTORY.extend([] for _ in range(5_000_000))
    view()


globals()[sys.argv[1]]()
