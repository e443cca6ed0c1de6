"""Allocates on three threads until its input ends, checking every result; each step keeps one more block."""

import sys
import threading

import torch
from network import Network

done = threading.Event()


def work():
    while not done.is_set():
        assert torch.ones(1000).sum() == 1000


threading.Thread(target=lambda: (sys.stdin.read(), done.set()), daemon=True).start()
threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads:
    thread.start()
model, batch, kept = Network(), torch.randn(16, 32), []
expected = model(batch).sum().item()
while not done.is_set():
    loss = model(batch).sum()
    loss.backward()
    assert loss.item() == expected
    kept.append(torch.empty(100_001 + len(kept), dtype=torch.uint8))  # numbered
    if len(kept) > 50:
        kept[-50] = None
    print(len(kept), flush=True)
assert all(thread.join() is None for thread in threads)
