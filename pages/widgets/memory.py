"""Handing freed memory back to the system. After work on a large study, that is a third of it."""

import ctypes
import gc
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

# After quicker work there is little to hand back, and the next redraw would need it again.
_HEAVY_SECONDS = 0.5
# A collection holds up every thread, so it waits until there has been no work for this long.
_IDLE_SECONDS = 1.0
_WORTH_COLLECTING_SECONDS = 0.2
_waiting: list[threading.Timer] = []
_choosing = threading.Lock()


@contextmanager
def handed_back() -> Iterator[None]:
    start, owed = time.thread_time(), _put_off(again=False)
    try:
        yield
    finally:
        spent = time.thread_time() - start
        if spent > _HEAVY_SECONDS:
            hand_back()
        if owed or spent > _WORTH_COLLECTING_SECONDS:
            _put_off(again=True)


def _put_off(*, again: bool) -> bool:
    """Cancel the collection that is waiting, and say whether there was one."""
    with _choosing:
        owed = any(timer.is_alive() for timer in _waiting)
        while _waiting:
            _waiting.pop().cancel()
        if again:
            _waiting.append(timer := threading.Timer(_IDLE_SECONDS, collect))
            timer.daemon = True
            timer.start()
    return owed


def collect() -> None:
    """An audit and its cached results refer to each other, so only a collection frees them."""
    gc.collect()
    hand_back()


def hand_back() -> None:
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
