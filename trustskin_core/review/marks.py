"""Reviewers' marks. Each process appends to a file of its own, so reviewers need no lock."""

import errno
import json
import os
import secrets
import threading
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from trustskin_core.bundle import DEMO
from trustskin_core.errors import InputError
from trustskin_core.files import digest
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import home, make_private
from trustskin_core.study.study import Study, stored_folder
from trustskin_core.tone import values

FORMAT = 1
MODEL_ERROR = "model_error"
KINDS = {
    "wrong_label": "Wrong label",
    "bad_mask": "Bad mask",
    "bad_lighting": "Bad lighting",
    MODEL_ERROR: "True model error",
}

_WRITER = secrets.token_hex(8)
_WRITING = threading.Lock()


@dataclass(frozen=True)
class Mark:
    """One reviewer's verdict on one face. `kind` is None for a note alone, or a withdrawn mark.

    `label`, `model` and `prediction` are what the reviewer was looking at.
    """

    image: str
    digest: str
    kind: str | None
    note: str
    reviewer: str
    time: str
    label: str | None
    model: str | None
    prediction: str | None


COLUMNS = [field.name for field in fields(Mark)]


def review_folders(study: Study) -> tuple[Path, Path]:
    """Where marks go: inside the study, or in the user's own data if the study is read-only."""
    path = stored_folder(study).path.resolve()
    name = "demo" if path == DEMO else f"{path.name}-{digest(os.fsencode(path))[:12]}"
    return StudyFolder(path).reviews, home() / "reviews" / name


def add_mark(
    study: Study,
    row: int,
    kind: str | None,
    *,
    reviewer: str,
    note: str = "",
    model: str | None = None,
) -> None:
    """Save at once. It replaces this reviewer's earlier mark on the face, and nobody else's."""
    if not reviewer.strip():
        raise InputError("A mark needs the reviewer's name.")
    seen = study.labels["label"][row], study.predictions(model).predicted[row] if model else None
    label, prediction = (each if isinstance(each, str) else None for each in seen)
    mark = Mark(
        **study.keys(np.array([row]))[0],
        kind=kind and values.choice("mark", kind, [*KINDS]),
        note=note.strip(),
        reviewer=reviewer.strip(),
        time=datetime.now(UTC).isoformat(timespec="microseconds"),
        label=label,
        model=model,
        prediction=prediction,
    )
    line = json.dumps({"format": FORMAT, **asdict(mark)})
    inside, own = review_folders(study)
    if inside.parent != DEMO:
        try:
            return _append(inside, line)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
    make_private(own.parent)
    return _append(own, line)


def _append(folder: Path, line: str) -> None:
    folder.mkdir(exist_ok=True)
    with _WRITING, (folder / f"{_WRITER}-{os.getpid()}.jsonl").open("ab") as file:
        # The line end comes first, so that a line cut short by a full disk spoils no other.
        file.write(f"\n{line}".encode())
        file.flush()
        os.fsync(file.fileno())


def read_marks(study: Study) -> pd.DataFrame:
    """Each reviewer's latest mark on each face, oldest first, with the face's `row` in the study.

    `current` is False once the photo has changed, or a label marked as wrong has been corrected.
    """
    files = [file for folder in review_folders(study) for file in sorted(folder.glob("*.jsonl"))]
    events = [mark for file in files for mark in _read(file, file.stat().st_size)]
    marks = pd.DataFrame(map(vars, events), columns=COLUMNS, dtype=str).sort_values(
        "time", kind="stable"
    )
    marks = marks.drop_duplicates(["image", "digest", "reviewer"], keep="last")
    marks = marks[marks["kind"].notna() | (marks["note"] != "")].reset_index(drop=True)
    if marks.empty or not len(study):
        return marks.assign(row=-1, current=False)
    rows = study.images.get_indexer(marks["image"])
    same_photo = (rows >= 0) & (study.faces["digest"].iloc[rows].to_numpy() == marks["digest"])
    relabelled = study.labels["label"].iloc[rows].fillna("").to_numpy() != marks["label"].fillna("")
    return marks.assign(
        row=rows, current=same_photo & ~(relabelled & (marks["kind"] == "wrong_label"))
    )


def own_mark(marks: pd.DataFrame, row: int, reviewer: str) -> tuple[str, str]:
    """The kind and note of this reviewer's current mark on a face, or empty text."""
    own = marks[marks["current"] & (marks["row"] == row) & (marks["reviewer"] == reviewer)]
    return (own["kind"].fillna("").iloc[0], own["note"].iloc[0]) if len(own) else ("", "")


def marks_table(study: Study) -> pd.DataFrame:
    """What `trustskin marks` saves."""
    return read_marks(study)[[*(name for name in COLUMNS if name != "digest"), "current"]]


@lru_cache(maxsize=256)
def _read(file: Path, size: int) -> tuple[Mark, ...]:
    """The files only grow, so their size tells whether there is anything new."""
    marks = []
    for line in file.read_bytes().splitlines():
        try:
            stored = json.loads(line)
        except ValueError:  # blank, or still being written
            continue
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise InputError(f"{file} holds marks in a newer format. Upgrade TrustSkin to read it.")
        marks.append(Mark(**{name: stored[name] for name in COLUMNS}))
    return tuple(marks)
