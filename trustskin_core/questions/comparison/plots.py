"""Pictures of models side by side, with a named row for each."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle

from trustskin_core.errors import counted
from trustskin_core.output.dots import dots
from trustskin_core.output.style import Figure
from trustskin_core.output.table import Estimate

_COLOURS = ("#cc79a7", "#2a93a4", "#e69f00", "#d55e00", "#0072b2", "#8a9a00")
_LONGEST_LINE = 22


@dataclass(frozen=True)
class GroupScores:
    """Each model's `metric` in each group. `sizes` counts the groups' faces, in the same order."""

    metric: str
    grouping: str
    sizes: dict[str, int]
    by_model: dict[str, list[Estimate]]
    reading: str


def model_dots(
    by_model: Mapping[str, Estimate], title: str, subtitle: str, axis: str, line_at: float | None
) -> Figure:
    rows = {textwrap.fill(name, _LONGEST_LINE): each for name, each in by_model.items()}
    colours = [colour for _, colour in zip(rows, cycle(_COLOURS))]
    return dots(rows, colours, title, subtitle, axis, line_at=line_at)


def group_dots(found: GroupScores) -> Figure:
    """Each group's figure, since a gap also closes when the best group gets worse."""
    rows, colours = {}, []
    for at, (group, n) in enumerate(found.sizes.items()):
        for (model, own), colour in zip(found.by_model.items(), cycle(_COLOURS)):
            if n:
                rows[f"{group} ({counted(n, 'face')}): {model}"] = own[at]
                colours.append(colour)
    title = f"{found.metric} in each group, by {found.grouping}"
    return dots(rows, colours, title, found.reading, found.metric, height=130 + 42 * len(rows))
