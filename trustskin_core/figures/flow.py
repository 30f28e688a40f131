"""Who moves between groups from ITA to H*-L*."""

import numpy as np
import plotly.graph_objects as go

from trustskin_core.errors import counted
from trustskin_core.output.marks import band, words
from trustskin_core.output.style import GROUP_COLOURS, figure
from trustskin_core.tone.agreement import Agreement

_SPACE = 0.06
_POST = 0.03


def flow_diagram(both: Agreement) -> go.Figure:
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
