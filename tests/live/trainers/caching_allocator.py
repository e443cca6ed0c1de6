"""Drives PyTorch's real CUDA allocator, over a stub runtime, from two threads. It prints a line for each
step, and after its input ends, the allocator's own statistics. Then it runs out of memory."""

import ctypes
import json
import random
import subprocess
import sys
import threading
from pathlib import Path

import torch  # noqa: F401  (libc10_cuda needs its libraries)

path = sys.argv[1]
unstripped = Path(path).with_name("libc10_cuda.so")
library = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
symbols = {
    words[2]: int(words[0], 16)
    for words in map(
        str.split, subprocess.check_output(["nm", "--defined-only", unstripped], text=True).splitlines()
    )
}
VARIABLE = "_ZN3c104cuda20CUDACachingAllocator9allocatorE"
allocator = ctypes.c_void_p.in_dll(library, VARIABLE)
bias = ctypes.addressof(allocator) - symbols[VARIABLE]


def call(method, *arguments, result=()):
    prefix = f"_ZN3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocator{len(method)}{method}E"
    address = next(at for name, at in symbols.items() if name.startswith(prefix) and "." not in name)
    words = (*result, allocator.value, *arguments)
    function = ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * len(words))(bias + address)
    return function(*words)  # called


def statistics(device):
    words = (ctypes.c_int64 * 1024)()
    call("getDeviceStats", device, result=[ctypes.addressof(words)])
    # Each counter has three pools, the sum first, of four figures: current, peak, added, removed.
    counters = {"allocated": 4, "reserved": 5, "active": 6, "requested": 8}
    return {
        f"{when}_{name}": words[12 * place + offset]
        for name, place in counters.items()
        for offset, when in enumerate(("final", "peak"))
    }


def work(seed):
    chance, held = random.Random(seed), []
    ctypes.CDLL("libcudart.so.13").cudaSetDevice(seed % 2)
    while not done.is_set() or len(held) < 20:
        held.append(call("raw_alloc", int(2 ** chance.uniform(2, 23.5))))
        if len(held) > 30:
            call("raw_delete", held.pop(chance.randrange(len(held))))
        if chance.random() < 0.02:
            call("emptyCache", 0, 0)
            print("step", flush=True)


call("init", 2)
done = threading.Event()
threads = [threading.Thread(target=work, args=(seed,)) for seed in range(3)]
for thread in threads:
    thread.start()
sys.stdin.read()
done.set()
for thread in threads:
    thread.join()
call("emptyCache", 0, 0)
print(json.dumps([statistics(0), statistics(1)]), flush=True)
call("raw_alloc", 2 << 30)
