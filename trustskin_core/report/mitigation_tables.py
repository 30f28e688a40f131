"""The tables of a comparison of strategies."""

from trustskin_core.errors import counted
from trustskin_core.mitigation.mitigation import Mitigation
from trustskin_core.mitigation.strategies import Result
from trustskin_core.output.table import Estimate, Table
from trustskin_core.stats.gaps import GAP_TITLES


def gap_table(result: Mitigation, method: str, gap: str, *, intervals: bool = True) -> Table:
    return Table(
        f"mitigation-{method}-{gap}",
        f"Accuracy and the {GAP_TITLES[gap]} gap between {result.title(method)} groups",
        ["Strategy", "Accuracy", "Change", "Gap", "Change in gap"],
        [
            [each.title, *_cells(each.accuracy), *_cells(each.gaps[gap])]
            for each in result.outcomes(method, intervals=intervals).values()
        ],
        "Figures are taken over all seeds. Changes are from None, paired by face and seed. The 95% "
        "intervals allow for the test people and the seeds. Each holds on its own, so among this "
        "many a lone change may be chance.",
    )


def group_table(result: Mitigation, method: str, *, intervals: bool = True) -> Table:
    grouping = result.groupings[method]
    named = [f"{name} ({grouping.sizes[name]:,})" for name in grouping.compared]
    sizes = "; ".join(
        f"{name} has {counted(grouping.sizes[name], 'face')}"
        + result.runs.headcount(grouping.members(name)).of_people
        for name in grouping.compared
    )
    return Table(
        f"mitigation-{method}-groups",
        f"Accuracy by {result.title(method)} group",
        ["Strategy", *(heading for name in named for heading in (name, "Change"))],
        [
            [each.title, *(cell for one in each.groups.values() for cell in _cells(one))]
            for each in result.outcomes(method, intervals=intervals).values()
        ],
        f"A gap also closes when the best group gets worse, so look at who gains. {sizes}.",
    )


def _cells(result: Result) -> tuple[Estimate, Estimate]:
    return Estimate(result.value, result.ci), Estimate(result.change, result.change_ci, signed=True)
