"""Who was left out, and whether that falls more on some groups than on others."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from trustskin_core.cohorts.attributes import MISSING, MOST_VALUES, attribute_grouping
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort, Funnel
from trustskin_core.cohorts.counting import with_model
from trustskin_core.cohorts.signals import column_title
from trustskin_core.cohorts.subjects import identifies
from trustskin_core.compute import cached
from trustskin_core.errors import Remedy, counted, examples
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import (
    Caveat,
    Item,
    Missing,
    Note,
    Plot,
    Verdict,
    View,
    warning_if,
)
from trustskin_core.output.style import figure, guide, named_axis
from trustskin_core.output.table import Table
from trustskin_core.output.units import in_percent
from trustskin_core.questions.measurement.measuring_notes import MANY
from trustskin_core.questions.question import Question
from trustskin_core.stats.draws import ALPHA
from trustskin_core.study.numbers import table_columns
from trustskin_core.study.schema import REASONS, Status
from trustskin_core.study.study import Study
from trustskin_core.tone.groups import Grouping

if TYPE_CHECKING:
    import plotly.graph_objects as go


_COLOURS = ("#0072b2", "#999999", "#e69f00", "#f0e442", "#d55e00", "#56b4e9", "#cc79a7", "#009e73")

BANDS = 5
# In a large set, any difference is beyond chance. A warning also needs this ratio.
TIMES_THE_REST = 1.25


@dataclass(frozen=True)
class Uneven:
    """A group that lost a larger share of its images than the others did."""

    column: str
    group: str
    left_out: int
    images: int
    share_of_rest: float

    def __str__(self) -> str:
        return (
            f"{self.left_out / self.images:.1%} of the images whose {self.described} were left out "
            f"({self.left_out:,} of {self.images:,}), against {self.share_of_rest:.1%} of the "
            "others."
        )

    @property
    def described(self) -> str:
        return f"{column_title(self.column)} is {self.group!r}"


@dataclass(frozen=True, eq=False)
class Exclusion:
    """For each column that makes groups: each image's group, and groups by statuses as `counts`."""

    groups: dict[str, Grouping]
    counts: dict[str, pd.DataFrame]
    uneven: list[Uneven]


@dataclass(frozen=True)
class LeftOut:
    """`lost` images of the `scope` have no colour. `accuracy` is that on the measured faces."""

    scope: str
    funnel: Funnel
    lost: int
    accuracy: float
    uneven: list[Uneven]


@dataclass(frozen=True, eq=False)
class LeftOutDetails:
    """`statuses` counts each in the study and in the split. `implausible` faces were measured."""

    left_out: LeftOut
    statuses: dict[str, tuple[int, int]]
    implausible: int
    ita_sets_aside: bool
    filtered: bool
    counts: dict[str, pd.DataFrame] = not_in_json()


def count_exclusion(study: Study, rows: np.ndarray) -> Exclusion:
    statuses = pd.Index([Status.OK.value, *REASONS])
    status = statuses.get_indexer(pd.Index(study.column("status").iloc[rows]))
    groups, counts = {}, {}
    for column, values in study.labels[table_columns(study)].items():
        if grouping := _grouping(str(column), values.iloc[rows]):
            if identifies(study.labels, str(column)):
                grouping = _anonymous(grouping)
            groups[str(column)] = replace(grouping, codes=grouping.codes.astype(np.int8))
            shape = (len(grouping.names), len(statuses))
            cells = np.bincount(grouping.codes * shape[1] + status, minlength=shape[0] * shape[1])
            counts[str(column)] = pd.DataFrame(cells.reshape(shape), grouping.names, statuses)
    return Exclusion(groups, counts, _uneven(counts))


@cached()
def exclusion_of(cohort: Cohort) -> Exclusion:
    return count_exclusion(cohort.study, np.flatnonzero(cohort.chosen))


@cached(slow=True, meanwhile=lambda cohort: [], stored=True)
def _uneven_groups(cohort: Cohort) -> list[Uneven]:
    return exclusion_of(cohort).uneven


def _left_out(audit: CohortAudit, *, test_groups: bool = True) -> LeftOut:
    cohort = audit.cohort
    lost = cohort.funnel.in_split - len(cohort.rows)
    uneven = _uneven_groups(cohort) if lost and test_groups else []
    funnel = with_model(audit).cohort.funnel
    return LeftOut(cohort.scope, funnel, lost, float(audit.overall.accuracy), uneven)


def _details(audit: CohortAudit) -> LeftOutDetails:
    cohort, left_out = audit.cohort, _left_out(audit, test_groups=False)
    found = exclusion_of(cohort) if left_out.lost else Exclusion({}, {}, [])
    in_split = cohort.study.column("status")[cohort.chosen].value_counts()
    return LeftOutDetails(
        left_out=replace(left_out, uneven=found.uneven),
        counts=found.counts,
        statuses={
            status: (n, int(in_split.get(status, 0)))
            for status, n in cohort.study_exclusions.items()
        },
        implausible=int(audit.groups.implausible.sum()),
        ita_sets_aside=audit.rules.ita.plausible,
        filtered=bool(cohort.where),
    )


def _grouping(column: str, values: pd.Series) -> Grouping | None:
    """Numbers with many values, such as ages, are put into bands of about equal size."""
    codes, distinct = pd.factorize(values)
    if len(distinct) <= MOST_VALUES:
        return attribute_grouping(column, values) if len(distinct) > 1 else None
    if column == "subject" or (parsed := pd.to_numeric(distinct, errors="coerce")).isna().any():
        return None
    numbers = pd.Series(np.append(parsed, np.nan)[codes])
    bands = pd.qcut(numbers, BANDS, labels=False, duplicates="drop")
    names = [f"{band.min():g} to {band.max():g}" for _, band in numbers.groupby(bands)]
    codes = bands.rank(method="dense").fillna(len(names) + 1).to_numpy(dtype=int) - 1
    return Grouping(column, (*names, MISSING)[: codes.max() + 1], codes, (MISSING,))


def _anonymous(grouping: Grouping) -> Grouping:
    """Losing one person's photos is worth a warning, but a report must not say whose they are."""
    names = (
        name if name == MISSING else f"anonymous {at}" for at, name in enumerate(grouping.names, 1)
    )
    return replace(grouping, names=tuple(names))


def _uneven(counts: dict[str, pd.DataFrame]) -> list[Uneven]:
    """Each group against the rest by Fisher's exact test, with Bonferroni over all the groups."""
    known = {name: table.drop(index=MISSING, errors="ignore") for name, table in counts.items()}
    tests = sum(map(len, known.values()))
    found = []
    for column, table in known.items():
        images = table.sum(axis=1)
        lost = images - table[Status.OK.value]
        rest = (lost.sum() - lost) / (images.sum() - images)
        often = table.index[(lost > 0) & (lost / images >= TIMES_THE_REST * rest)]
        found += [
            Uneven(column, group, int(lost[group]), int(images[group]), float(rest[group]))
            for group in often
            if _chance(lost[group], images[group], lost.sum(), images.sum()) < ALPHA / tests
        ]
    return sorted(found, key=lambda each: each.share_of_rest - each.left_out / each.images)


def _chance(lost: int, images: int, all_lost: int, all_images: int) -> float:
    """The hypergeometric tail. Importing scipy.stats for it would take longer than the audit."""
    from scipy.special import gammaln

    def ways(of: int, chosen: np.ndarray | int) -> np.ndarray:
        return gammaln(of + 1) - gammaln(chosen + 1) - gammaln(of - chosen + 1)

    tail = np.arange(lost, min(images, all_lost) + 1)
    logs = ways(all_lost, tail) + ways(all_images - all_lost, images - tail)
    return float(np.exp(logs - ways(all_images, images)).sum())


def _describe_caveats(found: LeftOut, view: View) -> Iterator[Caveat]:
    funnel, lost = found.funnel, found.lost
    if not lost:
        return
    if found.uneven:
        worst, *rest = found.uneven
        others = [f"{column_title(each.column)}: {each.group}" for each in rest]
        also = f" Likewise for {examples(others)}." if others else ""
        serious = worst.left_out >= MANY * worst.images
        effect = ", which can bias the audit" if serious else ""
        yield warning_if(serious, f"Exclusion is uneven{effect}: {worst}{also}")
    text = (
        f"{lost:,} of the {counted(funnel.in_split, 'image')} in {found.scope} "
        f"({lost / funnel.in_split:.1%}) could not be measured, so their skin tone is unknown."
    )
    if funnel.excluded_accuracy is not None and funnel.measured:
        text += (
            f" The model's accuracy is {in_percent(funnel.excluded_accuracy)} on the "
            f"{sum(funnel.excluded.values()):,} of them that it predicted, and "
            f"{in_percent(found.accuracy)} on the measured faces."
        )
    yield warning_if(lost >= MANY * funnel.in_split, text)


def _opening(found: LeftOutDetails) -> str:
    lost, uneven, size = found.left_out.lost, found.left_out.uneven, found.left_out.funnel.in_split
    images, aside = counted(size, "image"), found.implausible
    said = f"Each of the {images} in {found.left_out.scope} was measured"
    if lost:
        said = f"{lost:,} of the {images} ({lost / size:.1%}) could not be measured"
    if uneven:
        said += f", most often those whose {uneven[0].described}"
    if aside:
        faces = counted(aside, "measured face has", "measured faces have")
        said += f", and {faces} a colour that is implausible for skin"
    return f"{said}."


def _describe(found: LeftOutDetails, view: View) -> Iterator[Item]:
    left_out = found.left_out
    yield Verdict("who-was-left-out", [_opening(found)])
    if left_out.lost:
        # The opening sentence has already given the number.
        *uneven, how_many = _describe_caveats(left_out, view)
        yield from uneven
        yield how_many.text
    if left_out.lost and not found.counts:
        yield Missing(
            "Without labels or attributes, there is no way to see whether this is uneven.",
            Remedy("add some", command="labels"),
        )
    elif left_out.lost:
        if not left_out.uneven:
            yield Note("No label or attribute is left out clearly more often than the others.")
        column = counted_by(found.counts, left_out.uneven, view)
        yield Plot("left-out", partial(_bars, found.counts[column], column), wide=True)
    if found.implausible:
        who = "H*-L* and ITA also set" if found.ita_sets_aside else "H*-L* also sets"
        faces = counted(found.implausible, "measured face")
        yield f"{who} aside {faces}, as implausible for skin."
    chosen = "In the split and the filter" if found.filtered else "In the split"
    yield Table(
        "exclusions",
        "Images whose skin colour was not measured",
        ["Status", "In the whole study", chosen, "With a label and a prediction"],
        [
            [REASONS[status], *counts, left_out.funnel.excluded.get(status, 0)]
            for status, counts in found.statuses.items()
        ],
        "Their tone is unknown, so they may not be a fair sample of the rest.",
    )


def counted_by(columns: Collection[str], uneven: list[Uneven], view: View) -> str:
    """The column that the reader chose. By default it is the most uneven one."""
    first = uneven[0].column if uneven else next(iter(columns))
    return view.one("count_by", "Count by", {name: column_title(name) for name in columns}, first)


def _bars(counts: pd.DataFrame, column: str) -> "go.Figure":
    """`counts` has groups down and statuses across."""
    import plotly.graph_objects as go

    images, lost = counts.sum(axis=1), counts[list(REASONS)].sum(axis=1)
    groups = [f"{group}  ({lost[group]:,} of {images[group]:,})" for group in counts.index]
    traces = [
        go.Bar(
            x=(counts[status] / images).tolist(),
            y=list(range(len(groups))),
            width=0.8,
            customdata=counts[status],
            name=title,
            orientation="h",
            marker_color=colour,
            hovertemplate="%{customdata:,} images, %{x:.1%}",
        )
        for (status, title), colour in zip(REASONS.items(), _COLOURS, strict=True)
        if counts[status].any()
    ]
    overall = lost.sum() / images.sum()
    return figure(
        traces,
        f"Share left out, by {column_title(column)}",
        f"The dashed line is the share of all images, {overall:.1%}",
        150 + 30 * len(groups),
        barmode="stack",
        showlegend=True,
        legend={"traceorder": "normal"},
        xaxis={"tickformat": ".1~%", "rangemode": "tozero"},
        yaxis=named_axis(groups, autorange="reversed"),
        shapes=[guide("x", overall)],
    )


exclusion_caveats = Question(_left_out, _describe_caveats)
exclusion_section = Question(_details, _describe)
