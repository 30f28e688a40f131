"""A separate process that runs model files, so that a crash or a hang does not stop the command.

Unlike the workers that measure, it uses every core and any GPU. It stays alive between calls,
because a framework takes seconds to import.
"""

import os
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from loky.backend import get_context

from trustskin_core.errors import InputError
from trustskin_core.runtime.progress import noted, notice
from trustskin_core.runtime.workers import start_worker

IDLE_SECONDS = 300.0
Result = TypeVar("Result")


class HostLostError(Exception):
    """The message is `crashed` or `hung`."""


class Host:
    """One request at a time is sent, and then awaited. The process starts when it is needed."""

    def __init__(self) -> None:
        self._process: Any = None
        self.busy, self._used = False, 0.0

    @property
    def running(self) -> bool:
        # The margin keeps the process from timing out just as a request arrives.
        fresh = self.busy or time.monotonic() - self._used < 0.9 * IDLE_SECONDS
        return self._process is not None and fresh and self._process.is_alive()

    def send(self, function: Callable[..., Any], *arguments: Any) -> None:
        if not self.running:
            self.stop()
            context = get_context("loky")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs, os.getpid()), daemon=True)
            self._process.start()
            theirs.close()
        self.busy = True
        with suppress(OSError):  # `awaited` reports a dead process
            self._pipe.send((os.getcwd(), function, arguments))

    def awaited(self, seconds: float | None = None) -> Any:
        try:
            if not self._pipe.poll(seconds):
                self.stop()
                raise HostLostError("hung")
            said, result, error = self._pipe.recv()
        except (EOFError, OSError):
            self.stop()
            raise HostLostError("crashed") from None
        self.busy, self._used = False, time.monotonic()
        for line in said:
            notice(line)
        if error is not None:
            raise error
        return result

    def call(
        self, function: Callable[..., Result], *arguments: Any, seconds: float | None = None
    ) -> Result:
        self.send(function, *arguments)
        return self.awaited(seconds)

    def stop(self) -> None:
        process, self._process, self.busy = self._process, None, False
        if process is not None:
            process.terminate()
            process.join()
            self._pipe.close()


_idle: list[Host] = []
_lending = threading.Lock()


@contextmanager
def hosting() -> Iterator[Host]:
    """Borrow an idle host. If it is returned in the middle of a request, it is stopped."""
    with _lending:
        host = _idle.pop() if _idle else Host()
    try:
        yield host
    finally:
        if host.busy:
            host.stop()
        _idle.append(host)


def stop_hosts() -> None:
    """Stop the idle hosts to free their memory."""
    with _lending:
        while _idle:
            _idle.pop().stop()


def _serve(pipe: Any, parent: int) -> None:
    start_worker(parent)
    with suppress(EOFError):
        while pipe.poll(IDLE_SECONDS):
            folder, function, arguments = pipe.recv()
            os.chdir(folder)
            pipe.send(_outcome(function, arguments))
    os._exit(0)


def _outcome(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    with noted() as said:
        try:
            return said, function(*arguments), None
        except InputError as error:
            return said, None, InputError(error.message)
        except OSError as error:
            return said, None, error
        except Exception:
            return said, None, RuntimeError(traceback.format_exc())
