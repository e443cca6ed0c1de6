"""Holds 3 MiB in the end, and then ends in the way that its argument names."""

import ctypes
import os
import signal
import sys

import torch

kept = [torch.empty(1 << 20, dtype=torch.uint8) for _ in range(3)]
way = sys.argv[1]
if way == "oom":
    torch.empty(1 << 47, dtype=torch.uint8)
elif way == "segfault":
    ctypes.string_at(0)
elif way == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
elif way == "xpu":
    report = ctypes.CDLL(None)._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
    report(4096, 512, 512, 512, 12)
elif way == "echo":
    print(input().upper(), flush=True)
    sys.exit(7)
elif way == "signal":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(42))
    print("ready", flush=True)
    signal.pause()
