"""The log of marks and ratings. Each process appends to its own file, so it needs no lock."""

import errno
import json
import os
import secrets
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from trustskin_core.compute import remember
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.home import make_private, review_folders
from trustskin_core.study.study import Study, stored_folder

FORMAT = 1
RATINGS = "ratings"
_FIELDS = {
    "marks": {
        "image",
        "digest",
        "time",
        "reviewer",
        "kind",
        "note",
        "label",
        "model",
        "prediction",
    },
    RATINGS: {"image", "digest", "time", "rater", "subject", "queue", "monk"},
}

Value = TypeVar("Value")

_WRITER = secrets.token_hex(8)
_WRITING = threading.Lock()


def append(study: Study, entries: Iterable[dict[str, Any]], part: str = "") -> None:
    """They are on the disk when this returns. `part` is a folder for one kind of entry."""
    # The line end comes first, so that a line cut short by a full disk spoils no other.
    lines = "".join(f"\n{json.dumps({'format': FORMAT, **entry})}" for entry in entries)
    inside, own = review_folders(stored_folder(study))
    if inside.parent != DEMO:
        try:
            return _append(inside, part, lines)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
    make_private(own.parent)
    return _append(own, part, lines)


def _append(root: Path, part: str, lines: str) -> None:
    for folder in (root, root / part):
        folder.mkdir(exist_ok=True)
    with _WRITING, (root / part / f"{_WRITER}-{os.getpid()}.jsonl").open("ab") as file:
        file.write(lines.encode())
        file.flush()
        os.fsync(file.fileno())


def files(study: Study, part: str = "") -> list[tuple[Path, int]]:
    """The log's files with their sizes. A file only grows, so its size shows new entries."""
    folders = review_folders(stored_folder(study))
    found = [sorted((folder / part).glob("*.jsonl")) for folder in folders]
    return [(file, file.stat().st_size) for each in found for file in each]


def kept(read: Callable[[Path], Value], file: Path, version: int) -> Value:
    """What `read` makes of the file, which is read again only when it has changed."""
    return remember(_owner(file), read, version, lambda: read(file))


@lru_cache(maxsize=1024)
def _owner(file: Path) -> SimpleNamespace:
    return SimpleNamespace()


def entries(file: Path, kind: str) -> list[dict[str, Any]]:
    """The readable entries of a file of `marks` or `ratings`. `damage` reports the others."""
    return [entry for entry in _lines(file, kind).values() if entry is not None]


def damage(study: Study) -> str | None:
    """A sentence about the lines that cannot be read, if there are any."""
    if study.folder is None:
        return None
    damaged = [
        f"{file.name}, line {number}"
        for part in ("", RATINGS)
        for file, size in files(study, part)
        for number in kept(_damaged_lines, file, size)
    ]
    if not damaged:
        return None
    return (
        f"The saved marks and ratings have {counted(len(damaged), 'damaged line')} "
        f"({examples(damaged)}), so some of them are missing. Restore the reviews folder from a "
        "copy, or repair or delete each such line."
    )


def _damaged_lines(file: Path) -> list[int]:
    lines = _lines(file, RATINGS if file.parent.name == RATINGS else "marks")
    return [number for number, entry in lines.items() if entry is None]


def _lines(file: Path, kind: str) -> dict[int, dict[str, Any] | None]:
    """The entry on each line that is not blank, by its number. A damaged line has None."""
    found: dict[int, dict[str, Any] | None] = {}
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        found[number] = None
        try:
            stored = json.loads(line)
            newer = stored["format"] > FORMAT
        except (ValueError, TypeError, KeyError):
            continue
        if newer:
            raise InputError(
                f"{file} holds {kind} in a newer format. Upgrade TrustSkin to read it."
            )
        if stored.keys() >= _FIELDS[kind]:
            found[number] = stored
    return found
