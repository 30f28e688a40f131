"""Strategies for a fairer model: what each does to a gap, and costs in accuracy."""

from collections.abc import Mapping

from trustskin_core.output.dots import dots
from trustskin_core.output.style import CHANCE_COLOUR, GUIDE_COLOUR, Figure
from trustskin_core.output.table import points
from trustskin_core.questions.mitigation.strategies import Result

_GAIN_COLOUR = "#2a93a4"


def change_plot(results: Mapping[str, Result], title: str, subtitle: str, good: int) -> Figure:
    """`good` is the direction of a gain. A change that could be chance is grey."""
    colours = {0: GUIDE_COLOUR, good: _GAIN_COLOUR, -good: CHANCE_COLOUR}
    return dots(
        {name: points(it.change, it.change_ci, signed=True) for name, it in results.items()},
        [colours[each.direction] for each in results.values()],
        title,
        subtitle,
        "Change from no balancing, in points",
        line_at=0,
        height=130 + 46 * len(results),
    )
