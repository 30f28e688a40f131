"""Copies among the audited photos: how many were left out, and which of them disagree."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.errors import counted, examples
from trustskin_core.output.sections import Caveat, Level, View, warning_if
from trustskin_core.questions.question import Question
from trustskin_core.study.copies import copies_of

# A smaller share of the photos cannot change the answer.
_MATTERS = 0.001


@dataclass(frozen=True)
class CopiesFound:
    """`left_out` copies stand beside `photos` that count once.

    Each list in `two_labels` and `two_splits` names the images of one photo. `splits` counts, for
    each split, the photos that count under another and also occur in it.
    """

    left_out: int
    photos: int
    two_labels: list[list[str]]
    two_splits: list[list[str]]
    splits: dict[str, int]


@cached(stored=True)
def copies_in(cohort: Cohort) -> CopiesFound:
    study, copies = cohort.study, copies_of(cohort.study)
    answers = [study.prediction_codes(name) for name in cohort.models]
    if not len(copies.photo) or not copies.hold_for(answers):
        return CopiesFound(0, cohort.funnel.in_split, [], [], {})
    counts = cohort.chosen
    if cohort.model is not None and cohort.model.trained_on is not None:
        counts = counts & ~cohort.model.trained_on
    rows = np.flatnonzero(np.isin(copies.photo, copies.photo[counts]) & (copies.photo >= 0))
    images = study.labels[["label", "split"]].iloc[rows]
    images = images.assign(image=study.column("image").iloc[rows], photo=copies.photo[rows])

    def differing(column: str) -> list[list[str]]:
        mixed = images[images.groupby("photo")[column].transform("nunique") > 1]
        return sorted(mixed.groupby("photo")["image"].agg(sorted))

    own = pd.Series(images["split"][counts[rows]].array, index=images["photo"][counts[rows]])
    elsewhere = images[images["split"] != images["photo"].map(own)]
    splits = elsewhere.groupby("split")["photo"].nunique()
    return CopiesFound(
        left_out=cohort.funnel.copies,
        photos=cohort.funnel.in_split,
        two_labels=differing("label"),
        two_splits=(two_splits := differing("split")),
        splits={str(name): int(n) for name, n in splits.items() if two_splits},
    )


def _compute(audit: CohortAudit) -> CopiesFound:
    return copies_in(audit.cohort)


def _describe(found: CopiesFound, view: View) -> Iterator[Caveat]:
    """Files are named only where the reader asked, since a report may be passed on."""

    def such_as(photos: list[list[str]]) -> str:
        if not view.chosen.get("names"):
            return ""
        names = photos[0]
        listed = " and ".join(examples([name]) for name in names) if len(names) == 2 else None
        return f" ({'such as ' if len(photos) > 1 else ''}{listed or examples(names)})"

    said = []
    if photos := found.two_labels:
        has = "has" if len(photos) == 1 else "have"
        said.append(
            f"{counted(len(photos), 'photo')} {has} copies under two labels{such_as(photos)}. Only "
            "the first copy counts."
        )
    if photos := found.two_splits:
        verb, splits = "is" if len(photos) == 1 else "are", examples(found.splits)
        said.append(
            f"{counted(len(photos), 'photo')} {verb} also in the split {splits}{such_as(photos)}. "
            "A model does better on photos that it has seen."
        )
    if said:
        sizes = len(found.two_labels), len(found.two_splits)
        if max(sizes) > 1 or not view.chosen.get("names"):
            said.append("The audit's JSON lists the files.")
        yield warning_if(sum(sizes) >= _MATTERS * found.photos, " ".join(said))
    if found.left_out:
        copies = counted(found.left_out, "copy", "copies")
        yield Caveat(Level.NOTE, f"Left out: {copies}, so that each photo counts once.")


copy_caveats = Question(_compute, _describe)
