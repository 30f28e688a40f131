"""ITA against H*-L*: who moves between groups, and whose group a small error could change."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Caveat, Item, Level, Plot, Verdict, View
from trustskin_core.output.style import (
    GROUP_COLOURS,
    SHARE_SCALE,
    band,
    figure,
    literal,
    named_axis,
    share_cells,
    words,
)
from trustskin_core.output.table import Cell, Share, Table, percent
from trustskin_core.questions.question import Question
from trustskin_core.tone.agreement import MEASUREMENT_ERROR, Agreement, agreement, near_boundary
from trustskin_core.tone.groups import Grouping

if TYPE_CHECKING:
    import plotly.graph_objects as go


_SPACE = 0.06
_POST = 0.03
# Under this kappa, a finding by one method says little about the other.
_GOOD_KAPPA = 0.6


@dataclass(frozen=True, eq=False)
class MethodAgreement:
    """`near_boundary` has the assumed colour `error`, and each method's faces near a threshold."""

    agreement: dict[str, Any]
    near_boundary: dict[str, Any]
    table: Agreement = not_in_json()
    groupings: dict[str, Grouping] = not_in_json()


def compare_methods(audit: CohortAudit, error: float = MEASUREMENT_ERROR) -> MethodAgreement:
    table, near = _both_methods(audit), near_boundary(audit.cohort.colours, audit.groups, error)
    return MethodAgreement(
        table.to_dict(),
        {"error": error} | {name: each.by_group for name, each in near.items()},
        table,
        {name: audit.groups.methods[name] for name in near},
    )


def _both_methods(audit: CohortAudit) -> Agreement:
    return agreement(audit.groups.methods["ita"], audit.groups.methods["hl"])


def _choose_error(audit: CohortAudit, view: View) -> dict[str, float]:
    steps = [each / 2 for each in range(1, 21)]
    return {"error": view.number("error", "Colour error (ΔE*ab)", MEASUREMENT_ERROR, steps)}


def _describe_flow(both: Agreement, view: View) -> Iterator[Item]:
    yield Verdict(
        "agreement",
        _sentences(both),
        asides=[
            "ITA depends on yellowness as well as lightness, and H*-L* mostly on lightness. "
            "Agreement does not show that either is right."
        ],
    )
    yield Plot("flow", partial(flow_diagram, both))
    yield _agreement_table(both)


def _describe(found: MethodAgreement, view: View) -> Iterator[Item]:
    yield from _describe_flow(found.table, view)
    yield _boundary_table(found)


def _describe_caveat(both: Agreement, view: View) -> Iterator[Caveat]:
    if both.kappa is not None:
        weak = both.kappa < _GOOD_KAPPA
        advice = " Name the method whenever you quote a gap." if weak else ""
        yield Caveat(Level.NOTE, " ".join(_sentences(both)) + advice)


def flow_diagram(both: Agreement) -> "go.Figure":
    """Drawn from plain areas, since Plotly's Sankey reorders the groups to untangle them."""
    total = int(both.counts.sum())
    shares = both.counts / max(total, 1)
    left, right = _starts(shares.sum(axis=1)), _starts(shares.sum(axis=0))
    x = np.linspace(0, 1, 30)
    ease = x**2 * (3 - 2 * x)
    traces, labels = [], []
    for row, column in np.argwhere(both.counts):
        start = left[row] + shares[row, :column].sum()
        top = start + (right[column] + shares[:row, column].sum() - start) * ease
        moves = both.rows[row] != both.columns[column]
        colour = GROUP_COLOURS[both.rows[row]]
        traces.append(band(x, top, top + shares[row, column], colour, alpha=0.6 if moves else 0.2))
    for names, starts, sizes, edge, outward in (
        (both.rows, left, both.counts.sum(axis=1), 0, -1),
        (both.columns, right, both.counts.sum(axis=0), 1, 1),
    ):
        post = np.array([edge, edge + outward * _POST])
        for name, start, size in zip(names, starts, sizes, strict=True):
            if size:
                top, depth = np.full(2, start), size / total
                traces.append(band(post, top, top + depth, GROUP_COLOURS[name], alpha=1))
                at, side = edge + outward * 2 * _POST, "left" if edge else "right"
                labels.append(words(f"{name} {size:,}", at, start + depth / 2, xanchor=side))
    labels += [words("<b>ITA</b>", -_POST / 2, -0.05), words("<b>H*-L*</b>", 1 + _POST / 2, -0.05)]
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        traces,
        "From ITA groups to H*-L* groups",
        f"{counted(total, 'face')}. The stronger bands change group",
        420,
        annotations=labels,
        xaxis=hidden | {"range": [-0.45, 1.55]},
        yaxis=hidden | {"range": [1.05 + _SPACE * (len(both.columns) - 1), -0.1]},
    )


def _starts(shares: np.ndarray) -> np.ndarray:
    return np.cumsum(shares + _SPACE) - shares - _SPACE


def _agreement_table(both: Agreement) -> Table:
    rows: list[list[Cell]] = [
        [group, *(Share(count, sum(row)) for count in row), sum(row)]
        for group, row in zip(both.rows, both.counts.tolist(), strict=True)
    ]
    title = "Faces by ITA group (down) and H*-L* group (across)"
    return Table("agreement", title, ["ITA", *both.columns, "n"], rows)


def _boundary_table(found: MethodAgreement) -> Table:
    rows: list[list[Cell]] = []
    for method, grouping in found.groupings.items():
        for group, n in found.near_boundary[method].items():
            size = grouping.sizes[group]
            rows.append([grouping.title, group, size, n, percent(n / size if size else None)])
    return Table(
        "near-boundary",
        f"Faces within {found.near_boundary['error']:g} ΔE*ab of a threshold",
        ["Method", "Group", "Faces", "Near a threshold", "Share"],
        rows,
        "A colour error of that size could put them in another group. The size is assumed, not "
        "measured, and a change of lighting moves skin further.",
    )


def _sentences(both: Agreement) -> list[str]:
    if both.share is None:
        return ["No face has a group under both ITA and H*-L*."]
    kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
    aside = int(both.counts.sum()) - both.n
    first = (
        f"ITA and H*-L* put {both.share:.1%} of {counted(both.n, 'face')} in the same group "
        f"(Cohen's kappa {kappa})."
    )
    return [first, f"That leaves out {aside:,} with an implausible colour."] if aside else [first]


def agreement_heatmap(
    table: Agreement, title: str, rows_title: str, columns_title: str
) -> "go.Figure":
    """Shaded by each row's shares, so a rare group's mistakes show as much as a common one's."""
    rows = table.counts.any(axis=1) | (np.array(table.rows) != "Implausible")
    columns = table.counts.any(axis=0) | (np.array(table.columns) != "Implausible")
    counts = table.counts[np.ix_(rows, columns)]
    subtitle = counted(int(counts.sum()), "face")
    if table.share is not None:
        kappa = "" if table.kappa is None else f", kappa {table.kappa:.2f}"
        subtitle = f"{table.share:.1%} of {counted(table.n, 'face')} agree{kappa}"
    cells = share_cells(
        z=(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).tolist(),
        text=[[f"{count:,}" for count in row] for row in counts],
        textfont={"size": 13},
        colorscale=SHARE_SCALE,
    )
    return figure(
        [cells],
        title,
        subtitle,
        150 + 36 * len(counts),
        xaxis=named_axis(np.array(table.columns)[columns].tolist(), title=literal(columns_title)),
        yaxis=named_axis(
            np.array(table.rows)[rows].tolist(), title=literal(rows_title), autorange="reversed"
        ),
    )


methods_section = Question(compare_methods, _describe, _choose_error)
flow_section = Question(_both_methods, _describe_flow)
boundary_section = Question(
    compare_methods, lambda found, view: [_boundary_table(found)], _choose_error
)
agreement_caveats = Question(_both_methods, _describe_caveat)
