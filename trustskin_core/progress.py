"""Notices and progress bars. Both go to standard error, which leaves standard output to results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as bars
from rich.console import Console

SECONDS_BETWEEN_LOG_LINES = 10


def notice(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show progress and the time left. Yields a function that takes the number just finished."""
    if not total:
        yield lambda finished: None
        return
    if not sys.stderr.isatty():
        yield _log_lines(title, total)
        return
    with bars.Progress(
        bars.TextColumn(title, markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda finished: bar.advance(task, finished)


def _log_lines(title: str, total: int) -> Callable[[int], None]:
    """In a batch job's log, a redrawn bar would show nothing until the end."""
    started = shown = time.monotonic()
    done = first = 0
    notice(f"{title}: 0/{total:,}")

    def advance(finished: int) -> None:
        nonlocal done, first, started, shown
        done += finished
        now = time.monotonic()
        if not first:  # the first step also pays for starting up, so it says little about the rest
            first, started, shown = done, now, now
        elif first < done < total and now - shown >= SECONDS_BETWEEN_LOG_LINES:
            left = timedelta(seconds=round((now - started) / (done - first) * (total - done)))
            notice(f"{title}: {done:,}/{total:,}, {left} left")
            shown = now

    return advance
