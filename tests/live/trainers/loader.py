"""Feeds a model from DataLoader workers, allocates on other threads, and forks a child that allocates."""

import os
import sys
import threading
import time

import torch
from network import Network


def work():
    for _ in range(500):
        torch.empty(12345, dtype=torch.uint8)


if __name__ == "__main__":
    model = Network()
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    data = torch.utils.data.TensorDataset(torch.randn(64, 32))
    for (batch,) in torch.utils.data.DataLoader(data, 8, num_workers=2, multiprocessing_context=sys.argv[1]):
        with torch.profiler.record_function("evaluate"):
            model(batch)
        time.sleep(0.1)
    for thread in threads:
        thread.join()
    if os.fork() == 0:
        kept = torch.empty(54321, dtype=torch.uint8)
        os._exit(0)
    assert os.wait()[1] == 0
