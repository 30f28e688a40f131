"""Running a task over many items, on this machine or on a cluster."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing

from trustskin_core.runtime.cluster import run_on_cluster
from trustskin_core.runtime.workers import (
    ITEMS_PER_BATCH,
    SECONDS_PER_BATCH,
    Item,
    Result,
    Task,
    WorkerPool,
)


def run_all(
    task: Task[Item, Result],
    items: Sequence[Item],
    workers: int,
    seconds_per_batch: float = SECONDS_PER_BATCH,
    *,
    per_batch: int = ITEMS_PER_BATCH,
    scheduler: str | None = None,
) -> Iterator[list[Result]]:
    """Yield a result for every item, in order, a batch at a time.

    With a `scheduler`, the workers are those of that Dask cluster, however many it has.
    """
    if not len(items):
        return
    batches = (items[at : at + per_batch] for at in range(0, len(items), per_batch))
    if scheduler is not None:
        yield from run_on_cluster(task, batches, scheduler, seconds_per_batch)
        return
    with closing(WorkerPool(task, min(workers, math.ceil(len(items) / per_batch)))) as pool:
        yield from pool.run(batches, seconds_per_batch)
