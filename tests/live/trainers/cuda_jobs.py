"""Whole training jobs on a GPU. It runs the one that its argument names, and prints PyTorch's counters."""

import atexit
import contextlib
import ctypes
import json
import os
import signal
import sys
import threading
import time

import torch
import torch.utils._triton
from network import Network

MIB = 1 << 20
COUNTERS = ("requested", "allocated", "active", "reserved")
kept = []


def build(model=None, **options):
    model = Network().cuda() if model is None else model
    kept.append((model, torch.optim.Adam(model.parameters(), **options)))
    return kept[-1]


def step(model, optimizer, rows=4096, batch=None):
    loss = model(torch.randn(rows, 32, device="cuda") if batch is None else batch).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss


def train(pair=None, steps=10, **options):
    pair = pair or build()
    for _ in range(steps):
        step(*pair, **options)
    return pair


def plain():
    train()


def killed():
    json.far_away = [torch.ones(1) for _ in range(100)]  # these use up a short run's one whole search
    train(steps=100)
    os.kill(os.getpid(), signal.SIGKILL)


def leak():
    pair = build()
    for _ in range(10):
        step(*pair)
        kept.append(torch.empty(MIB, device="cuda"))  # the leak


def leak_outside():
    pair = build()
    with open("/proc/self/maps") as maps:
        runtime = ctypes.CDLL(next(line.split()[-1] for line in maps if "libcudart" in line))
    allocate = getattr(ctypes.CDLL(None), "cudaMalloc", None) or runtime.cudaMalloc
    for _ in range(30):
        step(*pair)
        assert allocate(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(32 * MIB)) == 0
        time.sleep(0.1)


def leak_on_cpu():
    pair = build()
    for _ in range(10):
        step(*pair)
        kept.append(torch.empty(MIB))  # on the CPU


def leak_pinned():
    pair = build()
    for _ in range(20):
        step(*pair)
        kept.append(torch.empty(MIB, pin_memory=True))  # pinned


def amp():
    (model, optimizer), scaler = build(fused=True), torch.amp.GradScaler()
    for _ in range(10):
        with torch.autocast("cuda", torch.float16):
            loss = model(torch.randn(4096, 32, device="cuda")).square().mean()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()


def varying():
    pair = build()
    for number, rows in enumerate((20, 3, 45, 11, 70, 8, 33, 90, 5, 60)):
        step(*pair, rows=1000 * rows)
        if number == 5:
            torch.cuda.empty_cache()


def settings_in_code():
    torch.cuda.init()
    torch.cuda.memory._set_allocator_settings("max_split_size_mb:32,roundup_power2_divisions:4")
    varying()


def retries():
    torch.cuda.set_per_process_memory_fraction(1024 * MIB / torch.cuda.mem_get_info()[1])
    unlimited()


def unlimited():
    for mebibytes in (300, 400, 500, 600):
        torch.empty(mebibytes * MIB, dtype=torch.uint8, device="cuda")


def streams():
    pair, side = build(), torch.cuda.Stream()
    for number in range(10):
        with torch.cuda.stream(side):
            batch = torch.randn(65536, 32, device="cuda")
        torch.cuda.current_stream().wait_stream(side)
        batch.record_stream(torch.cuda.current_stream())
        loss = step(*pair, batch=batch)
        if number % 3 == 2:
            loss.item()


def graphs():
    pair, side, batch = build(capturable=True), torch.cuda.Stream(), torch.randn(4096, 32, device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        train(pair, 3, batch=batch)
    kept.append(graph := torch.cuda.CUDAGraph())
    with torch.cuda.graph(graph):
        kept.append(step(*pair, batch=batch))
    for _ in range(20):
        graph.replay()
    train(pair, 3)


def pools():
    pair = train(steps=3)
    kept.append(pool := torch.cuda.MemPool())
    with torch.cuda.use_mem_pool(pool):
        torch.empty(25 * MIB, device="cuda")
    torch.empty(25 * MIB, device="cuda")
    train(pair, 3)


def two_devices():
    model = Network().cuda(0)
    model.head.cuda(1).register_forward_pre_hook(lambda _, inputs: inputs[0].cuda(1))
    train(build(model))


def data_parallel():
    train(build(torch.nn.DataParallel(Network().cuda())), rows=2 * 4096)


def ddp():
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    torch.distributed.init_process_group("nccl")
    train(build(torch.nn.parallel.DistributedDataParallel(Network().cuda())))
    torch.distributed.destroy_process_group()


def sharded():
    from torch.distributed._composable.fsdp import fully_shard
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=8)
    model = Network().cuda()
    for part in (*model.blocks, model):
        fully_shard(part)
    return build(model)


def fsdp2():
    train(sharded())


def searched_while_gathered():
    def search(*_):
        with contextlib.suppress(RuntimeError):
            torch.empty(1 << 50)  # an OOM starts a search for holders

    model, optimizer = sharded()
    model.head.register_forward_hook(search)
    train((model, optimizer))


def compiled():
    backend = "inductor" if torch.utils._triton.has_triton_package() else "cudagraphs"
    train(build(torch.compile(Network().cuda(), backend=backend)))


def too_much():
    with contextlib.suppress(torch.cuda.OutOfMemoryError):
        torch.empty(1 << 40, dtype=torch.uint8, device="cuda")  # too much


def oom_first():
    too_much()
    train()


def oom_caught():
    pair = train(steps=3)
    torch.cuda.set_per_process_memory_fraction(1024 * MIB / torch.cuda.mem_get_info()[1])
    with contextlib.suppress(torch.cuda.OutOfMemoryError):
        step(*pair, rows=250_000)
    train(pair, 3)


def oom_absurd():
    with contextlib.suppress(torch.cuda.OutOfMemoryError):
        torch.empty(1 << 61, dtype=torch.uint8, device="cuda")


def pluggable():
    name = os.path.join(os.path.dirname(torch.__file__), "lib/libc10.so")
    # Nothing is allocated, so any two functions do.
    functions = ["_ZN3c109alloc_cpuEm", "_ZN3c108free_cpuEPv"]
    torch.cuda.memory.change_current_allocator(torch.cuda.memory.CUDAPluggableAllocator(name, *functions))
    torch.cuda.init()
    atexit.unregister(print_counters)


def endless():
    """Until its input ends. It works on every card, and leaks 4 MiB a step on the last."""
    pair = sharded() if "sharded" in sys.argv else build()
    (reader := threading.Thread(target=sys.stdin.read)).start()
    while reader.is_alive():
        step(*pair)
        kept.append(torch.empty(MIB, device=torch.cuda.device_count() - 1))
        print("step", flush=True)
        reader.join(0.01)


@atexit.register
def print_counters():
    cards = [torch.cuda.memory_stats(card) for card in range(torch.cuda.device_count())]
    names = [(when, key, name) for when, key in (("peak", "peak"), ("final", "current")) for name in COUNTERS]
    rows = [
        {f"{when}_{name}": card[f"{name}_bytes.all.{key}"] for when, key, name in names} for card in cards
    ]
    sys.stdout.write(json.dumps([row for row in rows if row["peak_reserved"]]) + "\n")


globals()[sys.argv[1]]()
