"""Making a study in a process of its own, for a caller that watches it and may cancel it."""

import _thread
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import trustskin_core.progress as progress
from trustskin_core.errors import InputError
from trustskin_core.study.from_tables import add_predictions, import_table

_STEP = re.compile(r"(.+): ([0-9,]+)/([0-9,]+)(?:, (.+ left))?")
_REFUSED, _CANCELLED = 2, 130


@dataclass(frozen=True)
class Request:
    """Measure `photos`, or else import `labels` as colours; then add any `predictions`."""

    output: str
    photos: str | None = None
    labels: str | None = None
    predictions: str | None = None
    classes: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    unknown_labels: str | None = None
    measuring: dict[str, Any] = field(default_factory=dict)


class Step(NamedTuple):
    title: str
    done: int
    total: int
    time_left: str


class Job:
    def __init__(self, request: Request) -> None:
        self.request = request
        self._folder = tempfile.TemporaryDirectory(prefix="trustskin-", ignore_cleanup_errors=True)
        self._log, self._stop = (Path(self._folder.name) / name for name in ("log", "stop"))
        # -P keeps whatever lies in the working folder from being imported.
        command = [
            sys.executable,
            "-P",
            "-m",
            __name__,
            json.dumps(asdict(request)),
            str(self._stop),
        ]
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
        return self._stop.exists() and not self.succeeded

    def cancel(self) -> None:
        """Stop as Ctrl-C would: what was measured is kept, and the same request resumes."""
        self._stop.touch()

    def step(self) -> Step | None:
        found = next(filter(None, map(_STEP.fullmatch, reversed(self._lines()))), None)
        if found is None:
            return None
        done, total = (int(found[at].replace(",", "")) for at in (2, 3))
        return Step(found[1], done, total, found[4] or "")

    def notices(self) -> list[str]:
        lines = [line for line in self._lines() if not _STEP.fullmatch(line)]
        return lines[:-1] if self._process.poll() == _REFUSED else lines

    def error(self) -> str | None:
        if self.running or self.succeeded or self.cancelled:
            return None
        if self._process.returncode == _REFUSED:
            return self._lines()[-1]
        return "Measuring stopped unexpectedly. What it had finished is kept: start it again."

    def _lines(self) -> list[str]:
        return self._log.read_text(encoding="utf-8", errors="replace").splitlines()


def _carry_out(request: Request) -> None:
    from trustskin_core.faces.run import measure

    first, second = dict(request.columns), dict(request.columns)
    if request.labels and request.predictions:
        # With two tables, `prediction` names a column of the second, and other roles the first's.
        second = {"prediction": first.pop("prediction")} if "prediction" in first else {}
    elif request.predictions:
        first = {}
    shared: dict[str, Any] = {"classes": request.classes, "unknown_labels": request.unknown_labels}
    if request.photos:
        options = shared | request.measuring
        measure(request.photos, request.output, labels=request.labels, columns=first, **options)
    elif request.labels:
        import_table(request.labels, request.output, columns=first, **shared)
    if request.predictions:
        split = request.measuring.get("split")
        add_predictions(request.output, request.predictions, columns=second, split=split, **shared)


def _interrupt_when_told(stop: Path) -> None:
    """A file, since Windows cannot send Ctrl-C to one process. Its folder goes with the caller."""
    while stop.parent.exists() and not stop.exists():
        time.sleep(0.2)
    if os.name == "posix":
        os.kill(os.getpid(), signal.SIGINT)
    else:
        _thread.interrupt_main()


def _main(request: str, stop: str) -> int:
    progress.SECONDS_BETWEEN_LOG_LINES = 1
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=_interrupt_when_told, args=(Path(stop),), daemon=True).start()
        _carry_out(Request(**json.loads(request)))
    except (InputError, OSError) as error:
        progress.notice(" ".join(str(error).splitlines()))
        return _REFUSED
    except KeyboardInterrupt:
        return _CANCELLED
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
