"""Handing freed memory back to the system. After work on a large study, that is a third of it."""

import ctypes
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

# After quicker work there is little to hand back, and the next redraw would need it again.
_HEAVY_SECONDS = 0.5


@contextmanager
def handed_back() -> Iterator[None]:
    start = time.thread_time()
    try:
        yield
    finally:
        if time.thread_time() - start > _HEAVY_SECONDS:
            hand_back()


def hand_back() -> None:
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
