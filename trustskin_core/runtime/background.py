"""Slow work in a process of its own, for a caller that watches it and may cancel it."""

import _thread
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import trustskin_core.runtime.progress as progress
from trustskin_core.errors import InputError, Message, Remedy

_STEP = re.compile(r"(.+): ([0-9,]+)/([0-9,]+)(?:, (.+ left))?")
_REFUSED, _CANCELLED = 2, 130
_CALLS, _ANSWER, _STOP = "calls", "answer", "stop"
# The prefixes of log lines that hold a message as JSON.
_REFUSAL, _NOTICE = "Refused: ", "Notice: "


@dataclass(frozen=True)
class Call:
    """One call of a function of the package, such as `run` or `datasets.london:download_london`.

    With `answers`, what it returns is kept for the caller.
    """

    function: str
    arguments: tuple[Any, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    answers: bool = False


class Step(NamedTuple):
    title: str
    done: int
    total: int
    time_left: str


class Job:
    def __init__(self, *calls: Call, scratch: Path | None = None) -> None:
        """Start the calls. The job's files go in `scratch`, or else in the temporary folder."""
        self.calls = calls
        self._temporary = tempfile.TemporaryDirectory(
            prefix="trustskin-", dir=scratch, ignore_cleanup_errors=True
        )
        self._folder = Path(self._temporary.name)
        self._log, self._stop = self._folder / "log", self._folder / _STOP
        self._told_to_stop = False
        (self._folder / _CALLS).write_bytes(pickle.dumps([vars(call) for call in calls]))
        # -P keeps whatever lies in the working folder from being imported.
        command = [sys.executable, "-P", "-m", __name__, str(self._folder)]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def succeeded(self) -> bool:
        return self._process.poll() == 0

    @property
    def cancelled(self) -> bool:
        return self._told_to_stop and not self.succeeded

    def cancel(self) -> None:
        """Stop as Ctrl-C would: what was finished is kept, and the same calls resume."""
        self._told_to_stop = True
        with suppress(FileNotFoundError):  # another viewer has discarded it
            self._stop.touch()

    def wait(self) -> None:
        self._process.wait()

    def discard(self) -> None:
        """Delete its files, which also stops it."""
        self._temporary.cleanup()

    def step(self) -> Step | None:
        found = next(filter(None, map(_STEP.fullmatch, reversed(self._lines()))), None)
        if found is None:
            return None
        done, total = (int(found[at].replace(",", "")) for at in (2, 3))
        return Step(found[1], done, total, found[4] or "")

    def notices(self) -> list[str]:
        lines = [line for line in self._lines() if not _STEP.fullmatch(line)]
        return [_decoded(line, _NOTICE) for line in lines if not line.startswith(_REFUSAL)]

    def answer(self) -> Any:
        """What the call returned. Unpickling is safe, since only this user can write the file."""
        return pickle.loads((self._folder / _ANSWER).read_bytes())

    def error(self) -> str | None:
        if self.running or self.succeeded or self.cancelled:
            return None
        refusals = (line for line in self._lines() if line.startswith(_REFUSAL))
        crashed = "The work stopped unexpectedly. What it had finished is kept."
        return _decoded(next(refusals, crashed), _REFUSAL)

    def _lines(self) -> list[str]:
        try:
            return self._log.read_text(encoding="utf-8", errors="replace").splitlines()
        except FileNotFoundError:  # another viewer has discarded it
            return []


def _encoded(message: Message, prefix: str) -> str:
    return prefix + json.dumps([message.cause, *map(astuple, message.remedies)])


def _decoded(line: str, prefix: str) -> str:
    """The message on a line of the log. Libraries write there too, and their lines stay as text."""
    if line.startswith(f'{prefix}["'):
        with suppress(ValueError):  # the line is still being written
            cause, *remedies = json.loads(line.removeprefix(prefix))
            return Message(cause, *(Remedy(*fields) for fields in remedies))
    return line


def _log_line(notice: str) -> str:
    return _encoded(notice, _NOTICE) if isinstance(notice, Message) else notice


def _carry_out(call: Call, folder: Path) -> None:
    function = resolve_name(f"trustskin_core{'.' if ':' in call.function else ':'}{call.function}")
    answer = function(*call.arguments, **call.options)
    if call.answers:
        (folder / _ANSWER).write_bytes(pickle.dumps(answer))


def _interrupt_when_told(stop: Path) -> None:
    """Interrupt this process when the stop file appears, or when its folder is deleted.

    A file is used because Windows cannot send Ctrl-C to a single process.
    """
    while stop.parent.exists() and not stop.exists():
        time.sleep(0.2)
    if os.name == "posix":
        os.kill(os.getpid(), signal.SIGINT)
    else:
        _thread.interrupt_main()


def _main(folder: Path) -> int:
    progress.SECONDS_BETWEEN_LOG_LINES = 1
    progress.as_line = _log_line
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=_interrupt_when_told, args=(folder / _STOP,), daemon=True).start()
        for call in pickle.loads((folder / _CALLS).read_bytes()):
            _carry_out(Call(**call), folder)
    except (InputError, OSError) as error:
        progress.notice(_encoded(Message(str(error)), _REFUSAL))
        return _REFUSED
    except KeyboardInterrupt:
        return _CANCELLED
    return 0


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1])))
