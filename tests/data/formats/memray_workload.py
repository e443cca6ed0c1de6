"""Allocates in the ways that memray records differently. The captures beside it are of this file."""

import mmap
import os
import sys
import threading
import time

kept = []


def on_a_thread():
    kept.append(bytearray(3_000_000))


def spike():
    buffer = bytearray(20_000_000)
    time.sleep(0.05)
    return len(buffer)


def mapped():
    kept.append(mmap.mmap(-1, 8_388_608))


thread = threading.Thread(target=on_a_thread)
thread.start()
thread.join()
mapped()
for size in range(1000, 3000):
    bytes(size)
spike()
if "kill" in sys.argv:
    os.kill(os.getpid(), 9)
