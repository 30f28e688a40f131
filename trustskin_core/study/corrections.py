"""The labels that reviewers corrected. They outrank every table, and stay with their photos."""

from pathlib import Path

import pandas as pd

from trustskin_core.study import journal
from trustskin_core.study.shards import read_frame
from trustskin_core.study.study import Study
from trustskin_core.study.ties import rows_of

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
    """Each right label that a reviewer ever gave to one of the study's faces, oldest first."""
    marks = [mark for file in journal.files(study) for mark in journal.kept(_proposals, *file)]
    proposed = located(study, pd.DataFrame(marks, columns=COLUMNS, dtype=str))
    return proposed[proposed["row"] >= 0].sort_values("time", kind="stable")


def located(study: Study, corrections: pd.DataFrame) -> pd.DataFrame:
    """The corrections with the `row` and the name that each one's photo has now."""
    found = corrections.assign(row=rows_of(study, corrections))
    present = found["row"] >= 0
    found.loc[present, "image"] = study.images[found["row"][present]]
    return found


def _proposals(file: Path) -> list[tuple[str, ...]]:
    return [
        (mark["image"], mark["digest"], mark["time"], mark["right_label"], mark["label"])
        for mark in journal.entries(file, "marks")
        if mark.get("right_label") not in (None, mark["label"])
    ]
