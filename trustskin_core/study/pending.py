"""What a run was asked to do. The study keeps it until it is done, so that the run can resume.

The faces' boxes, a table's predictions and the models that are still to run are known nowhere else.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from trustskin_core.runtime.files import atomic
from trustskin_core.study.folder import StudyFolder, remove
from trustskin_core.tables.table import TableFile


@dataclass(frozen=True)
class Measuring:
    """The arguments of `measure`. Paths are absolute."""

    photos: str
    labels: str | TableFile | None
    options: dict[str, Any]


@dataclass(frozen=True)
class Predicting:
    """The arguments of `run` for what follows the measuring. Paths are absolute."""

    models: list[str]
    predictions: list[str]
    options: dict[str, Any]


Step = TypeVar("Step", Measuring, Predicting)


def note_pending(folder: StudyFolder, step: Measuring | Predicting) -> None:
    try:
        content = msgspec.msgpack.encode(step)
    except TypeError:  # it holds an object of the caller's, so only the caller can repeat it
        clear_pending(folder, type(step))
        return
    with atomic(_file(folder, type(step))) as draft:
        draft.write_bytes(content)


def pending(folder: StudyFolder, kind: type[Step]) -> Step | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(_file(folder, kind).read_bytes(), type=kind)
    return None


def clear_pending(folder: StudyFolder, kind: type[Measuring | Predicting]) -> None:
    remove(_file(folder, kind))


def _file(folder: StudyFolder, kind: type[Measuring | Predicting]) -> Path:
    return folder.to_measure if kind is Measuring else folder.to_predict
