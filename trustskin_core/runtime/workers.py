"""Worker processes. If one item fails, crashes or hangs, the other items are still done."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from itertools import chain, islice, starmap
from typing import Generic, Protocol, TypeVar

import loky

from trustskin_core.errors import InputError, Remedy

ITEMS_PER_BATCH = 8
SECONDS_PER_BATCH = 180.0
# Each worker has this many batches queued, so that none waits for a slow batch or for the disk.
BATCHES_AHEAD = 3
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
        raise InputError(
            f"The number of workers must be 1 or more, not {workers}.",
            Remedy("use a single worker", option="workers", value="1"),
        )
    return workers or loky.cpu_count()


def new_pool(workers: int, idle_seconds: float | None = None) -> loky.ProcessPoolExecutor:
    """Freshly spawned processes. Unlike the standard pool, they never re-run the user's script."""
    return loky.ProcessPoolExecutor(
        workers,
        timeout=idle_seconds,
        initializer=start_worker,
        initargs=(os.getpid(),),
        env=_ENVIRONMENT,
    )


def in_parallel(
    function: Callable[..., Result], calls: Iterator[tuple], *, fewest: int, most: int
) -> list[Result]:
    """The function's result for each tuple of arguments, from at `most` so many processes.

    They start once there are `fewest` calls, and work while `calls` makes the later ones.
    """
    first, workers = list(islice(calls, fewest)), min(loky.cpu_count(), most)
    calls = chain(first, calls)
    # A daemon may start no process.
    if len(first) < fewest or workers < 2 or multiprocessing.current_process().daemon:
        return list(starmap(function, calls))
    from threadpoolctl import threadpool_limits

    pool = new_pool(workers)
    try:
        # The workers fill the cores, where NumPy's other threads would only spin.
        with threadpool_limits(1):
            return [each.result() for each in [pool.submit(function, *given) for given in calls]]
    finally:
        pool.shutdown(kill_workers=True)


class WorkerPool(Generic[Item, Result]):
    """The processes that run one task. They start when needed, and again after a crash."""

    def __init__(
        self, task: Task[Item, Result], size: int, idle_seconds: float | None = None
    ) -> None:
        self._task, self._size, self._idle_seconds = task, size, idle_seconds
        self._pool: loky.ProcessPoolExecutor | None = None

    def run(self, batches: Iterator[Sequence[Item]], seconds: float) -> Iterator[list[Result]]:
        ahead: deque[Sequence[Item]] = deque()
        running: deque[Future[list[Result]]] = deque()
        while True:
            ahead.extend(islice(batches, BATCHES_AHEAD * self._size - len(ahead)))
            if not ahead:
                return
            try:
                running.extend([self._submit(batch) for batch in list(ahead)[len(running) :]])
                results = running[0].result(seconds)
            except (loky.BrokenProcessPool, TimeoutError):
                self.close()
                # Any item in flight may be to blame, so each now gets a turn by itself.
                yield from ([self._alone(item, seconds)] for batch in ahead for item in batch)
                ahead.clear()
                running.clear()
                continue
            ahead.popleft()
            running.popleft()
            yield results

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                pool.shutdown(wait=True, kill_workers=True)

    def _alone(self, item: Item, seconds: float) -> Result:
        try:
            return self._submit([item]).result(seconds)[0]
        except (loky.BrokenProcessPool, TimeoutError) as error:
            self.close()
            cause = "took too long" if isinstance(error, TimeoutError) else "crashed"
            return self._task.failed(item, f"reading it {cause}")

    def _submit(self, batch: Sequence[Item]) -> Future[list[Result]]:
        if self._pool is None:
            self._pool = new_pool(self._size, self._idle_seconds)
            _prepare(self._pool, self._task, self._size)
        return self._pool.submit(_run_batch, self._task, batch)


def _prepare(pool: loky.ProcessPoolExecutor, task: Task[Item, Result], workers: int) -> None:
    try:
        for started in [pool.submit(_run_batch, task, []) for _ in range(workers)]:
            started.result()
    except loky.BrokenProcessPool:
        raise InputError(
            "A worker process crashed as it started, before it read any photo. The machine may be "
            "out of memory, or a library may not suit it.",
            Remedy("use less memory", option="workers", value="1"),
            Remedy("try another library", option="detector"),
        ) from None


def _run_batch(task: Task[Item, Result], batch: Sequence[Item]) -> list[Result]:
    task.prepare()
    if not len(batch):
        gc.freeze()  # the libraries stay loaded, so the garbage collector can skip their objects
    results = []
    for item in batch:
        try:
            results.append(task.run(item))
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else None
            results.append(task.failed(item, cause or f"{type(error).__name__}: {error}"))
    return results


def start_worker(parent: int) -> None:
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
