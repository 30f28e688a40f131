"""Measuring workers that outlive a run, so that the next test need not wait for their imports."""

from concurrent.futures import Executor

from loky import ProcessPoolExecutor

_idle = {}


class KeptPool(Executor):
    """Takes the place of loky's pool. It keeps the real processes, apart for each detector.

    A pool that crashed or was stopped at work is not kept, nor is one that has no detector.
    """

    def __init__(self, size, **options):
        self._size, self._options = size, options
        self._pool, self._detector, self._futures = None, None, []

    def submit(self, function, task, *arguments):
        if self._pool is None:
            self._detector = task.measurer.detector if hasattr(task, "measurer") else None
            self._pool = _idle.pop((self._detector, self._size), None)
            self._pool = self._pool or ProcessPoolExecutor(self._size, **self._options)
        self._futures.append(self._pool.submit(function, task, *arguments))
        return self._futures[-1]

    def shutdown(self, **options):
        key = self._detector, self._size
        succeeded = all(future.done() and not future.exception() for future in self._futures)
        if self._detector and succeeded and key not in _idle:
            _idle[key] = self._pool
        elif self._pool is not None:
            self._pool.shutdown(**options)


def stop_kept_workers():
    while _idle:
        _idle.popitem()[1].shutdown(kill_workers=True)
