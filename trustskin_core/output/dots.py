"""The dot-and-interval plot: one row for each estimate."""

from collections.abc import Mapping, Sequence
from typing import Any

from trustskin_core.output.style import PAPER, Figure, figure, guide, named_axis, scatter, words
from trustskin_core.output.table import POINTS, Estimate, lines, value_of

_ROW_HEIGHT, _REST_HEIGHT, _AXIS_TITLE = 52, 100, 25
# So that a gap of a point or two never fills the plot.
_LEAST_SPAN = 0.2


def dots(
    rows: Mapping[str, Estimate],
    colours: Sequence[str],
    title: str,
    subtitle: str,
    axis: str,
    *,
    line_at: float | None = None,
    height: int | None = None,
) -> Figure:
    """Each row's value stands above its dot, in the form that a table would show it.

    All rows must have the same form. A dashed line crosses the plot at `line_at`.
    """
    form = next(iter(rows.values())).form
    scale, is_rate = 100 if form == POINTS else 1, form.endswith("%")
    traces, notes, ends = [], [], [] if line_at is None else [line_at]
    # So that the dashed line never runs through a figure.
    backing = {} if line_at is None else {"bgcolor": PAPER, "borderpad": 0}
    for at, (each, colour) in enumerate(zip(rows.values(), colours, strict=True)):
        if each.value is None or value_of(each) is None:
            notes.append(words("cannot tell", 0.5, at, xref="paper") | backing)
            continue
        ends += [each.value, *(each.ci or ())]
        if each.ci:
            line = {"color": colour, "width": 3}
            bounds = [scale * bound for bound in each.ci]
            traces.append(scatter(bounds, [at, at], "lines", line=line, hoverinfo="skip"))
        x, marker = scale * each.value, {"color": colour, "size": 13}
        traces.append(scatter([x], [at], "markers", marker=marker, hoverinfo="skip"))
        notes.append(words(f"<b>{lines(each)[0]}</b>", x, at - 0.34, 13) | backing)
    low, high = min(ends, default=0), max(ends, default=1)
    spare = max(0.1 * (high - low), (_LEAST_SPAN - high + low) / 2 if is_rate else 0.005)
    low, high = low - spare, high + spare
    ticks: dict[str, Any] = {}
    if is_rate:
        low, high, ticks = max(low, -0.02), min(high, 1.02), {"tickformat": ".0%"}
    return figure(
        traces,
        title,
        subtitle,
        height or _REST_HEIGHT + _AXIS_TITLE * bool(axis) + _ROW_HEIGHT * len(rows),
        margin={"l": 10, "r": 25, "t": 70, "b": 20 + _AXIS_TITLE * bool(axis)},
        shapes=[] if line_at is None else [guide("x", scale * line_at)],
        annotations=notes,
        xaxis={"title": axis or None, "range": [scale * low, scale * high], "showgrid": True}
        | ticks,
        yaxis=named_axis(list(rows), range=[len(rows) - 0.55, -0.65], tickfont={"size": 13}),
    )
