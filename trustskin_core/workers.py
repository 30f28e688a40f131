"""Worker processes, in which an item that fails, crashes or hangs costs only itself."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from typing import Protocol, TypeVar

import loky

from trustskin_core.errors import InputError

ITEMS_PER_BATCH = 8
SECONDS_PER_BATCH = 180.0
# The workers already fill the cores, and must not each claim a GPU.
_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
    "1",
) | {"CUDA_VISIBLE_DEVICES": "-1"}

Item = TypeVar("Item")
Item_contra = TypeVar("Item_contra", contravariant=True)
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Task(Protocol[Item_contra, Result_co]):
    def prepare(self) -> None:
        """Load what the work needs. A failure here stops the run."""

    def run(self, item: Item_contra, /) -> Result_co: ...

    def failed(self, item: Item_contra, cause: str, /) -> Result_co:
        """The result for an item that could not be run."""


def worker_count(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be 1 or more, not {workers}.")
    return workers or loky.cpu_count()


def new_pool(workers: int, idle_seconds: float | None = None) -> loky.ProcessPoolExecutor:
    """Freshly spawned processes. Unlike the standard pool, they never re-run the user's script."""
    return loky.ProcessPoolExecutor(
        workers, timeout=idle_seconds, initializer=_start, initargs=(os.getpid(),), env=_ENVIRONMENT
    )


def run_all(
    task: Task[Item, Result],
    items: Sequence[Item],
    workers: int,
    seconds_per_batch: float = SECONDS_PER_BATCH,
) -> Iterator[list[Result]]:
    """Yield a result for every item, a batch at a time."""
    waiting = deque(
        items[at : at + ITEMS_PER_BATCH] for at in range(0, len(items), ITEMS_PER_BATCH)
    )
    suspects: deque[Item] = deque()
    while waiting or suspects:
        size = 1 if suspects else min(workers, len(waiting))
        pool = new_pool(size)
        running: deque[tuple[Sequence[Item], Future[list[Result]]]] = deque()
        alone = bool(suspects)
        try:
            _prepare(pool, task, size)
            while suspects:
                yield pool.submit(_run_batch, task, [suspects[0]]).result(seconds_per_batch)
                suspects.popleft()
            while not alone and (waiting or running):
                while waiting and len(running) < 2 * size:
                    running.append((waiting[0], pool.submit(_run_batch, task, waiting[0])))
                    waiting.popleft()
                yield running[0][1].result(seconds_per_batch)
                running.popleft()
        except (loky.BrokenProcessPool, TimeoutError) as error:
            if alone:
                cause = "took too long" if isinstance(error, TimeoutError) else "crashed"
                yield [task.failed(suspects.popleft(), f"reading it {cause}")]
            # Any item in flight may be to blame, so each now gets a turn by itself.
            suspects.extend(item for batch, _ in running for item in batch)
        finally:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                pool.shutdown(wait=True, kill_workers=True)


def _prepare(pool: loky.ProcessPoolExecutor, task: Task[Item, Result], workers: int) -> None:
    try:
        for started in [pool.submit(_run_batch, task, []) for _ in range(workers)]:
            started.result()
    except loky.BrokenProcessPool:
        raise InputError(
            "A worker process crashed as it started, before it read any photo. The machine may be "
            "out of memory (try --workers 1), or a library may not suit it "
            "(try another --detector)."
        ) from None


def _run_batch(task: Task[Item, Result], batch: Sequence[Item]) -> list[Result]:
    task.prepare()
    results = []
    for item in batch:
        try:
            results.append(task.run(item))
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else None
            results.append(task.failed(item, cause or f"{type(error).__name__}: {error}"))
    return results


def _start(parent: int) -> None:
    # The main process decides what Ctrl-C does, and native libraries must not draw over its bar.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    if os.name == "posix":
        threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
