"""Which face a piece of people's work is about, and which corrections apply.

People judge a photo, not a file name, so their work follows the photo's digest. If the study loses
that photo, the work is kept but counts for no face. A label that a reviewer corrected overrides
every table.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trustskin_core.study import journal
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.shards import read_frame, write_parquet
from trustskin_core.study.study import Study

_PHOTO = ["image", "digest"]


def timestamp(seconds: float | None = None) -> str:
    """A moment, by default the present one, as text that sorts in the order of time."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="microseconds")


def rows_named(study: Study, images: Sequence[str] | pd.Series) -> np.ndarray:
    """The study's row for each name, or -1 where it has none."""
    # Looking them up in `study.images` itself would keep every name as a Python string.
    known, asked = pa.array(study.images), pa.array(pd.Index(images, dtype=str))
    rows = np.flatnonzero(pc.is_in(known, asked))
    places = pc.index_in(asked, known.take(rows)).fill_null(-1)
    return np.append(rows, -1)[places]


def rows_of(study: Study, records: pd.DataFrame) -> np.ndarray:
    """The study's row for each record's `image`, `digest` and `time`, or -1 where it has none."""
    if not len(study) or records.empty:
        return np.full(len(records), -1)
    given, digests = records[[*_PHOTO, "time"]].fillna(""), study.column("digest").fillna("")
    rows = rows_named(study, given["image"])
    rows[given["digest"].to_numpy() != digests.iloc[rows].to_numpy()] = -1
    if (lost := (rows < 0) & (given["digest"] != "").to_numpy()).any():
        rows[lost] = _renamed(study, given[lost])
    if study.folder is not None and study.folder.changed_faces.exists():
        changed = read_frame(study.folder.changed_faces).groupby(_PHOTO)["time"].max()
        since = changed.reindex(pd.MultiIndex.from_frame(given[_PHOTO])).fillna("")
        rows[(given["time"] != "").to_numpy() & (given["time"].to_numpy() < since.to_numpy())] = -1
    return rows


def _renamed(study: Study, records: pd.DataFrame) -> np.ndarray:
    """The rows of photos that the study holds under exactly one other name."""

    def content(photos: pd.DataFrame) -> pd.Series:
        # A photo's further faces share its digest, and differ in the end of their names.
        return photos["digest"] + photos["image"].str.extract(r"(#\d+)$")[0].fillna("")

    photos = study.columns(*_PHOTO)
    held = content(photos[photos["digest"].isin(records["digest"])]).drop_duplicates(keep=False)
    rows = pd.Series(held.index, index=held.to_numpy())
    return rows.reindex(content(records)).fillna(-1).to_numpy(dtype=int)


def note_changed_faces(folder: StudyFolder, photos: pd.DataFrame) -> None:
    """Record that another person is now the face in these photos, so earlier work expires."""
    known = read_frame(folder.changed_faces, [*_PHOTO, "time"])
    write_parquet(pd.concat([known, photos[_PHOTO].assign(time=timestamp())]), folder.changed_faces)


COLUMNS = ["image", "digest", "time", "label", "was"]


def applied_corrections(study: Study) -> pd.DataFrame:
    """The `row`, `image`, `label` and earlier label (`was`) of each correction in force."""
    known = all_corrections(study)
    return known.loc[known["row"] >= 0, ["row", "image", "label", "was"]].reset_index(drop=True)


def all_corrections(study: Study) -> pd.DataFrame:
    """Every stored correction with its `row`, which is -1 while the study lacks its photo.

    A reviewer's label that reached the study in any other way is a correction too.
    """
    if study.folder is None:
        return located(study, pd.DataFrame(columns=COLUMNS, dtype=str))
    stored = located(study, read_frame(study.folder.corrections, COLUMNS))
    proposed = proposed_corrections(study)
    taken = proposed["label"].to_numpy() == study.labels["label"].iloc[proposed["row"]].to_numpy()
    others = proposed[taken & ~proposed["row"].isin(stored["row"])].drop_duplicates("row")
    return pd.concat([stored, others], ignore_index=True)


def proposed_corrections(study: Study) -> pd.DataFrame:
    """Return every label that a reviewer proposed for a face of the study, oldest first."""
    marks = journal.marks(study).rename(columns={"label": "was", "right_label": "label"})
    marks = marks[marks["label"].notna() & (marks["label"] != marks["was"])]
    proposed = located(study, marks[COLUMNS].reset_index(drop=True))
    return proposed[proposed["row"] >= 0].sort_values("time", kind="stable")


def located(study: Study, corrections: pd.DataFrame) -> pd.DataFrame:
    """The corrections with the `row` and the name that each one's photo has now."""
    found = corrections.assign(row=rows_of(study, corrections))
    present = found["row"] >= 0
    found.loc[present, "image"] = study.images[found["row"][present]]
    return found
