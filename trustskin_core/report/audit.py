"""The public audit: the counts, with every question's answer to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.compute import cached, lazy
from trustskin_core.output.sections import Caveat, Section, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.table_files import as_frame
from trustskin_core.questions.answer.attributes import tested_attributes
from trustskin_core.questions.answer.basis import basis_of
from trustskin_core.questions.answer.warnings import warnings
from trustskin_core.questions.comparison.comparison import Comparison, shared_cohorts
from trustskin_core.questions.continuous.topic import VALUES, errors_in_groups
from trustskin_core.questions.dataset.finding import basis_for
from trustskin_core.questions.gaps.figures import method_figures, model_sentence
from trustskin_core.questions.gaps.pairs import checked_adjust, checked_contrast
from trustskin_core.questions.gaps.tables import group_table
from trustskin_core.questions.thresholds.sensitivity import Thresholds, thresholds_of
from trustskin_core.report.topics import finding_of, no_answer, topic_of
from trustskin_core.runtime.files import StrPath
from trustskin_core.stats.continuous import VALUE_METRICS
from trustskin_core.stats.draws import DRAWS
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.study.conditions import conditions
from trustskin_core.study.runs import pool_name
from trustskin_core.study.study import Study, as_study
from trustskin_core.study.targets import under_target
from trustskin_core.tone import values
from trustskin_core.tone.rules import Rules, as_rules


class Audit(CohortAudit, Shown):
    """A model's results by skin tone. `methods` has those of each grouping, such as `hl`."""

    @lazy
    def sections(self) -> list[Section]:
        from trustskin_core.report.sections import audit_sections

        return audit_sections(self)

    @property
    def leading(self) -> str:
        """The grouping that the answer is by."""
        if not tested_attributes(self):
            return basis_of(self).method
        found = finding_of(self)
        return (found.basis if found else basis_for(self)).method

    @property
    def warnings(self) -> list[Caveat]:
        """All that the study knows that bears on the finding, the most serious first."""
        return warnings(self, View())

    def thresholds(self, method: str) -> Thresholds:
        """How a method's gaps depend on its two thresholds.

        Args:
            method: `ita` or `hl`.
        """
        return thresholds_of(self, method)

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin audit --json` prints."""
        from trustskin_core.report.audit_json import audit_dict

        return audit_dict(self)

    def to_frame(self, table: str | None = None) -> pd.DataFrame:
        """A row for each method and group, or else one of `tables`."""
        if table is not None:
            return super().to_frame(table)
        frames = {
            name: as_frame(
                errors_in_groups(self, name)
                if topic_of(self) is VALUES
                else group_table(method_figures(self, name, gaps=False))
            )
            for name in self.methods
        }
        whole = pd.concat(frames, names=["method"]).reset_index("method").reset_index(drop=True)
        return whole.rename(columns=lambda name: name.lower().replace(" ", "_"))

    def _summary(self) -> str:
        if self.overall.n:
            return model_sentence(self)
        return str(no_answer(self) or super()._summary())


def audit(
    study: Study | StrPath,
    *,
    rules: Rules | StrPath | None = None,
    model: str | Sequence[str] | None = None,
    target: str | None = None,
    split: str | None = None,
    by: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    adjust: str | Sequence[str] = (),
    contrast: str | Sequence[str] | None = None,
    seed: int = 0,
    draws: int = DRAWS,
) -> Audit:
    """Audit a model across skin tones.

    Args:
        study: A study, its folder, or `demo`.
        rules: Rules, their TOML file, or `paper` for the paper's method exactly.
        model: Which of the study's models. By default the first. Several names, or a pattern such
            as `cnn-r*`, pool them as runs of one model.
        target: `valence`, `arousal`, or an action unit such as `AU12`. By default the expression.
        split: A split, or `all`. By default test, else validation, else all.
        by: Further groupings: an attribute such as `gender`, or a crossing such as `hl+gender`.
            A signal such as `yaw` is cut into thirds, or as in `yaw:10,25`.
        where: Keeps the faces that pass all of these, such as `yaw<20` or `gender=female`.
        adjust: Also compares tones among faces alike in these, such as `yaw,sharpness`.
        contrast: Two groups chosen in advance, such as `Dark,Light`: the first less the second.
        seed: The same seed gives the same intervals and p-values.
        draws: How many resamples stand behind them.

    >>> result = audit("demo", rules=Rules().set("hl.dark=40"))
    >>> result.to_frame()[["method", "group"]].values.tolist()[:2]
    [['ita', 'Light'], ['ita', 'Medium']]
    """
    study = under_target(as_study(study), target)
    cohort = _cohort(study, pool_name(model), split, where=conditions(study, where))
    result = Audit.of(cohort, as_rules(rules), seed, by=by, draws=draws)
    return replace(
        result,
        contrast=checked_contrast(result, contrast),
        adjust=checked_adjust(result.cohort, adjust),
    )


# A loop over rules then shares the faces, and all that was worked out from them.
_cohort = cached(4)(select_cohort)


def compare(
    study: Study | StrPath,
    first: str,
    second: str,
    *further: str,
    gap: str = "f1",
    target: str | None = None,
    rules: Rules | StrPath | None = None,
    split: str | None = None,
    by: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    seed: int = 0,
    draws: int = DRAWS,
) -> Comparison:
    """Compare a study's models, on the faces that all of them predicted.

    A face that any is known to have been trained on is left out.

    Args:
        study: A study, its folder, or `demo`.
        first: The model that changes are measured from.
        second: The model that they are measured to.
        further: Any number of others. They make the result one table of accuracy against gap.
        gap: Which gap that table shows: `f1`, `accuracy`, `tpr` or `eod`. Under valence or
            arousal, the gaps in CCC, RMSE and mean error are all shown.
        target, rules, split, by, where, seed, draws: As for `audit`.
    """
    study, models = under_target(as_study(study), target), (first, second, *further)
    if not study.is_continuous:
        gap = values.choice("gap", gap, tuple(GAP_TITLES))
    elif gap != "f1":
        gap = values.choice(f"gap in {study.target}", gap, VALUE_METRICS)
    cohorts, rules = shared_cohorts(study, models, split, where), as_rules(rules)
    old, new, *rest = (Audit.of(cohort, rules, seed, by=by, draws=draws) for cohort in cohorts)
    return Comparison(old, new, tuple(rest), gap=gap)
