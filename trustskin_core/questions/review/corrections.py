"""The right labels that reviewers gave, before and after they are applied to the study."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted, examples
from trustskin_core.output.sections import Caveat, View, warning_if
from trustskin_core.questions.question import Question
from trustskin_core.questions.review.marks import read_marks
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.progress import notice
from trustskin_core.study.study import Study, as_study
from trustskin_core.study.ties import applied_corrections


@dataclass(frozen=True)
class Corrected:
    """How many audited faces' `labels` were corrected, and how many now agree with the model."""

    labels: int = 0
    agreeing: int = 0


def unpredictable(study: Study, labels: pd.Series) -> dict[str, str]:
    """The labels that a model cannot predict, each with that model. Its audit would refuse them."""
    return {
        label: name
        for label in labels.unique()
        for name, info in study.all_models.items()
        if info.classes and not info.unknown_labels and label not in info.classes
    }


def corrections(marks: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each `image` and its new `label`, and the images on which reviewers disagree."""
    given = marks[marks["current"] & marks["right_label"].notna()]
    given = given[["image", "right_label"]].drop_duplicates().set_axis(["image", "label"], axis=1)
    disputed = given["image"].duplicated(keep=False)
    return given[~disputed].reset_index(drop=True), list(given["image"][disputed].unique())


def corrections_table(study: Study | StrPath) -> pd.DataFrame:
    """The labels that reviewers corrected, as `trustskin marks --corrections` saves them.

    `add_labels` applies the table. A face on which reviewers disagree is left out.

    Args:
        study: A study, or its folder.
    """
    agreed, disputed = corrections(read_marks(as_study(study)))
    if disputed:
        notice(f"Left out, since reviewers gave different labels: {examples(disputed)}.")
    return agreed


def _compute(audit: CohortAudit) -> Corrected:
    cohort = audit.cohort
    if cohort.model is None or cohort.study.target:  # only the expression's labels are corrected
        return Corrected()
    if (applied := applied_corrections(cohort.study)).empty:
        return Corrected()
    applied = applied[applied["row"].isin(cohort.rows[cohort.audited])]
    runs = [cohort.study.predictions(name) for name in cohort.runs] or [cohort.model]
    agreeing = [applied["label"] == each.predicted.iloc[applied["row"]].array for each in runs]
    return Corrected(len(applied), round(sum(each.sum() for each in agreeing) / len(runs)))


def _describe(found: Corrected, view: View) -> Iterator[Caveat]:
    if found.labels:
        agreeing = counted(found.agreeing, "new label agrees", "new labels agree")
        yield warning_if(
            found.agreeing,
            f"Reviewers, who saw a model's answers, corrected {counted(found.labels, 'label')}, "
            f"and {agreeing} with this model. Correcting mostly mistakes flatters it. "
            "The dashboard's Review page lists the old labels.",
        )


correction_caveats = Question(_compute, _describe)
