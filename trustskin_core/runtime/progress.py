"""Notices and progress bars. Both go to standard error, which leaves standard output to results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich import progress as bars
from rich.console import Console

SECONDS_BETWEEN_LOG_LINES = 10
# How a notice is written. A background job replaces this, to pass on the remedies as data.
as_line: Callable[[str], str] = str
_noted: ContextVar[list[str] | None] = ContextVar("noted", default=None)
_shared: ContextVar[bars.Progress | None] = ContextVar("display", default=None)


def notice(message: str) -> None:
    if (notices := _noted.get()) is None:
        print(as_line(message), file=sys.stderr, flush=True)
    else:
        notices.append(message)


@contextmanager
def noted() -> Iterator[list[str]]:
    """Keep this thread's notices in a list, and do not show them."""
    notices: list[str] = []
    token = _noted.set(notices)
    try:
        yield notices
    finally:
        _noted.reset(token)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show progress and the time left. Yields a function that takes the number just finished."""
    if not total:
        yield lambda finished: None
        return
    if _shared.get() is None and not sys.stderr.isatty():
        yield _log_lines(title, total)
        return
    with together(keep=False):
        display = _shared.get()
        assert display is not None
        task = display.add_task(title, total=total)
        yield lambda finished: display.advance(task, finished)


@contextmanager
def together(*, keep: bool = True) -> Iterator[None]:
    """On a terminal, give the steps inside one display, with a line for each."""
    if _shared.get() is not None or not sys.stderr.isatty():
        yield
        return
    with bars.Progress(
        bars.SpinnerColumn(finished_text="✓"),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        transient=not keep,
        redirect_stdout=False,
    ) as display:
        token = _shared.set(display)
        try:
            yield
        finally:
            _shared.reset(token)


@contextmanager
def waiting(title: str) -> Iterator[None]:
    """Show a step whose progress cannot be counted."""
    if not sys.stderr.isatty():
        notice(title)
        yield
        return
    with progress(title, 1) as advance:
        yield
        advance(1)


def _log_lines(title: str, total: int) -> Callable[[int], None]:
    """Report progress as lines of text, since a log file cannot show a redrawn bar."""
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
