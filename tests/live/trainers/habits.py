"""Trains with the habit that its argument names. Each line that makes growing memory says so."""

import collections
import ctypes
import io
import mmap
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import nn

MIB = 1 << 20
random.seed(1)
model = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 64))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
kept = []


def train(steps, rows=lambda: 64):
    for step in range(steps):
        model(torch.randn(rows(), 64)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        yield step


def at_random():
    for _ in train(200):
        batch = torch.empty(MIB // 4)  # at_random
        if random.random() < 0.1:
            kept.append(batch)


def concatenated():
    history = torch.empty(0)
    for step in train(100):
        if step % 5 == 0:
            history = torch.cat([history, torch.empty(MIB // 4)])  # concatenated


def each_fold():
    for _ in range(6):
        kept.append(torch.empty(MIB))  # each_fold
        list(train(15))


def cycles():
    for _ in train(300):
        box = [torch.empty(MIB // 16), [[] for _ in range(20)]]  # cycles
        box.append(box)


def arrays():
    for _ in train(40):
        kept.append(torch.from_numpy(np.ones(MIB, np.uint8)))  # arrays


def objects():
    for step in train(100):
        kept.append([step + number / 2 for number in range(10_000)])  # objects


def summed_losses():
    deep, total = nn.Sequential(*[nn.Linear(4, 4) for _ in range(40)]), 0
    for _ in range(500):
        loss = deep(torch.ones(1, 4)).sum()  # summed_losses
        loss.backward()
        total += loss


def own_allocator():
    for _ in train(60):
        kept.append(mmap.mmap(-1, 4 * MIB, mmap.MAP_PRIVATE))
        ctypes.memset(ctypes.addressof(ctypes.c_char.from_buffer(kept[-1])), 1, 4 * MIB)
        time.sleep(0.03)


def fragments():
    """Each block shrinks in place, and leaves a hole that is just too small for the next."""
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    for _ in train(60):
        blocks = [libc.malloc(100_000) for _ in range(20)]
        for address in blocks:
            ctypes.memset(address, 1, 100_000)
            libc.realloc(ctypes.c_void_p(address), 200)
        time.sleep(0.03)


class Caching(torch.utils.data.Dataset):
    def __len__(self):
        return 60

    def __getitem__(self, index):
        if sys.argv[1] == "caching_workers":
            kept.append(np.ones(2 * MIB, np.uint8))
        return torch.ones(64)


def workers():
    for batch in torch.utils.data.DataLoader(Caching(), num_workers=2):
        model(batch).sum().backward()
        optimizer.step()
        time.sleep(0.04)


caching_workers = workers


def bounded():
    recent = collections.deque(maxlen=20)
    for step in train(120, lambda: random.randint(100, 2000)):
        recent.append((torch.empty(random.randint(1, MIB)), np.ones(random.randint(1, MIB // 8))))
        kept.append(step / 2)
        if step % 10 == 9:
            torch.save(model.state_dict(), io.BytesIO())


def mapped_dataset():
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(100 * MIB)
        rows = np.memmap(file.name, np.uint8, "r", shape=(100, MIB))
        for step in train(100):
            rows[step].sum()


def prepares():
    torch.empty(10 * MIB)
    list(train(10))


def evaluates():
    for step in train(20):
        if step % 5 == 4:
            with torch.no_grad():
                model(torch.randn(20_000, 64))


@torch.no_grad()
def generates():
    for _ in range(12):
        tokens = torch.randn(1, 64)
        for _ in range(random.randint(5, 20)):
            tokens = torch.cat([tokens, model(tokens[-1:])])
    torch.empty(10 * MIB)


def serves():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(torch.no_grad()(lambda _: model(torch.randn(512, 64)).sum().item()), range(100)))


globals()[sys.argv[1]]()
