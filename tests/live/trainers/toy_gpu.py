"""Uses the toy CUDA allocator in the way that its argument names, and prints the allocator's own counters."""

import ctypes
import json
import random
import sys
import threading

import torch  # noqa: F401  (the allocator reports through its libraries)

MIB = 1 << 20
toy = ctypes.CDLL(sys.argv[1])
toy.allocate.argtypes, toy.allocate.restype = [ctypes.c_size_t, ctypes.c_int], ctypes.c_void_p
toy.release.argtypes, toy.counter.restype = [ctypes.c_void_p], ctypes.c_int64


class Block:
    def __init__(self, size, device=0):
        self.release, self.handle = toy.release, toy.allocate(size, device)  # allocates

    def __del__(self):
        if self.handle:
            self.release(self.handle)


def churn(seed, done, kept):
    chance = random.Random(seed)
    while not done.is_set() or len(kept) < 10:
        kept.append(Block(chance.randrange(1, 9 * MIB), seed % 2))
        if len(kept) > 10:
            del kept[chance.randrange(len(kept))]
        if chance.random() < 0.02:
            toy.emptyCache()
            print("step", flush=True)


def threads():
    done, kept = threading.Event(), [[] for _ in range(3)]
    workers = [threading.Thread(target=churn, args=(seed, done, kept[seed])) for seed in range(3)]
    for worker in workers:
        worker.start()
    sys.stdin.read()
    done.set()
    for worker in workers:
        worker.join()
    return kept


def steps():
    for _ in range(12):
        torch.nn.Identity()(torch.ones(1))
        kept = [Block(3 * MIB), Block(5 * MIB)]
    return kept


def pluggable():
    toy.plugIn()
    return steps()


def first_fails():
    return Block(1 << 41), Block(MIB)


def pool():
    Block(4 * MIB)
    toy.usePool(7)
    return Block(4 * MIB)


def two_cards():
    kept = Block(10 * MIB, 0), Block(200 * MIB, 1)
    print("ready", flush=True)
    sys.stdin.read()
    return kept


def retry():
    Block(600 * MIB)
    return Block(800 * MIB)


kept = globals()[sys.argv[2]]()
names = ["final_allocated", "peak_allocated", "final_reserved", "peak_reserved"]
print(json.dumps([{name: toy.counter(card, at) for at, name in enumerate(names)} for card in (0, 1)]))
