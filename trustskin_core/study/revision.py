"""The one way in which a command changes a study's photos, labels or subjects.

A command checks everything before it changes anything, and it removes ratings, marks, corrections,
labels or another model only when the user asked for that very thing. So it opens a `Revision`,
which changes nothing on disk until `save`. Saving first ties people's work to the photos that they
saw, and no method here deletes that work.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from trustskin_core.errors import Message, Remedy, counted, examples
from trustskin_core.runtime.progress import notice
from trustskin_core.study import journal
from trustskin_core.study.earlier_releases import label_sources_of
from trustskin_core.study.folder import StudyFolder, remove
from trustskin_core.study.label_sources import LabelSources
from trustskin_core.study.ratings.store import ratings_of, tie_ratings_to_photos
from trustskin_core.study.shards import write_parquet
from trustskin_core.study.study import Study, stored_folder
from trustskin_core.study.ties import (
    COLUMNS,
    all_corrections,
    located,
    proposed_corrections,
    rows_of,
    timestamp,
)


@dataclass
class Revision:
    """Pending changes to a study. `study` is its earlier state. The caller holds the lock."""

    study: Study
    sources: LabelSources
    corrections: pd.DataFrame

    @classmethod
    def of(cls, folder: StudyFolder) -> Self:
        study = Study.open(folder.path)
        corrections = all_corrections(study)
        if folder.label_sources.exists():
            sources = LabelSources.read(folder)
        else:
            sources = label_sources_of(folder, corrections[corrections["row"] >= 0])
        revision = cls(study, sources, corrections)
        if not folder.labels.exists():  # it was damaged, and the user deleted it
            revision.study = study.with_labels(revision.labels_of(study))
        return revision

    def add_labels(self, cells: pd.DataFrame, *, undo_corrections: bool = False) -> None:
        """Add cells by image. A label that a reviewer proposed is recorded as a correction."""
        if "label" in cells:
            given = cells["label"].dropna()
            cells = cells.assign(label=cells["label"].drop(self._correct(given, undo_corrections)))
        self.sources.add(cells)

    def _correct(self, given: pd.Series, undo: bool) -> pd.Index:
        """Update the corrections for these new labels, and return the images that have one."""
        known = self.corrections
        new = known["image"].map(given).where(known["row"] >= 0)
        # A table that still has the wrong label was written before the review.
        repeated = (new == known["was"]) & (not undo)
        if repeated.any():
            notice(
                Message(
                    f"Kept {counted(int(repeated.sum()), 'label')} that reviewers corrected "
                    f"({examples(known['image'][repeated])}). You can undo them on Review.",
                    Remedy("undo them all", command="labels STUDY TABLE", option="overwrite"),
                )
            )
        known = known[new.isna() | repeated | (new == known["label"])]
        proposed = proposed_corrections(self.study)
        chosen = proposed["image"].map(given) == proposed["label"]
        proposed = proposed[chosen & ~proposed["row"].isin(known["row"])].drop_duplicates("row")
        self.corrections = pd.concat([known, proposed.assign(time=timestamp())], ignore_index=True)
        return given.index.intersection(self.corrections["image"][self.corrections["row"] >= 0])

    def undo_corrections(self, images: Collection[str]) -> None:
        undone = self.corrections["image"].isin(images) & (self.corrections["row"] >= 0)
        earlier = self.corrections[undone].set_index("image")["was"]
        self.corrections = self.corrections[~undone]
        now = self.labels_of(self.study).reindex(index=earlier.index, columns=["label"])["label"]
        self.sources.add(earlier[earlier != now].to_frame("label"))

    def labels_of(self, study: Study, *, folder_names: bool = True) -> pd.DataFrame:
        """The labels and attributes of a study's images, with the corrections that apply."""
        labels = self.sources.combined(digests_of(study), folder_names=folder_names)
        corrections = located(study, self.corrections)
        corrections = corrections[corrections["row"] >= 0].drop_duplicates("row", keep="last")
        if corrections.empty:
            return labels
        order = list(dict.fromkeys(["label", *labels.columns]))
        return corrections.set_index("image")[["label"]].combine_first(labels)[order]

    def save(self, folder: StudyFolder | None = None, study: Study | None = None) -> None:
        """Store the labels. By default they go into the study's own folder, for its own faces."""
        tie_ratings_to_photos(self.study)
        own = stored_folder(self.study)
        if len(self.corrections) or own.corrections.exists():
            write_parquet(self.corrections[COLUMNS], own.corrections)
        folder = folder or own
        self.sources.write(folder)
        folder.write_labels(self.labels_of(self.study if study is None else study))
        remove(*folder.earlier_label_records)


def digests_of(study: Study) -> pd.Series:
    return study.column("digest").set_axis(study.images)


def report_changes(before: Study, after: Study) -> None:
    """Say which of a study's values a command has changed or removed."""
    rows = after.images.get_indexer(before.images)
    for column in before.labels.columns:
        was = before.labels[column][rows >= 0]
        now = after.labels.reindex(columns=[column])[column].astype(str)
        now = now.iloc[rows[rows >= 0]].set_axis(was.index)
        removed = was.notna() & now.isna()
        changed = was.notna() & now.notna() & (was != now)
        for verb, which in (("Changed", changed), ("Removed", removed)):
            if which.any():
                images, values = counted(int(which.sum()), "image"), examples(was[which].unique())
                notice(f"{verb} {column!r} for {images}. The study had {values}.")


def judged_rows(study: Study) -> np.ndarray:
    """The faces that people have rated, marked or corrected."""
    rows = [
        ratings_of(study).rated_rows(),
        rows_of(study, journal.marks(study)),
        all_corrections(study)["row"],
    ]
    return np.setdiff1d(np.concatenate(rows).astype(int), [-1])


def report_lapsed(judged: int, after: Study) -> None:
    """Report judged faces that the study lost. `judged` is their number before the command."""
    if (lapsed := judged - len(judged_rows(after))) > 0:
        notice(
            f"The study no longer has {counted(lapsed, 'face')} that people rated, marked or "
            "corrected. Their work is kept, and counts again if the same photos return."
        )
