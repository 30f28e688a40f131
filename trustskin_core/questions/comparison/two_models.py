"""Two models on the same faces: how accuracy and every gap change from one to the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from trustskin_core.output.sections import Item, Plot, Verdict
from trustskin_core.output.table import Cell, Table
from trustskin_core.questions.comparison.change import Change
from trustskin_core.questions.comparison.plots import GroupScores, group_dots
from trustskin_core.questions.comparison.standings import which_is_better


@dataclass(frozen=True)
class TwoModels:
    """The changes from one model to another under one method, on `n` faces.

    `tabled` are the changes for the table, by title. `untuned` has them under the published
    thresholds, if the rules were tuned.
    """

    method: str
    title: str
    n: int
    unmeasured: int
    asides: list[str]
    accuracy: Change
    gaps: dict[str, Change]
    accuracies: GroupScores
    tabled: dict[str, Change]
    untuned: list[Change]
    withheld: list[str]
    provisional: bool
    caution: str


def pair_items(found: TwoModels) -> Iterator[Item]:
    first, second = found.accuracies.by_model
    gap = f"accuracy gap by {found.title}"
    changes, overall = {second: found.gaps["accuracy"]}, {second: found.accuracy.direction}
    answer = which_is_better(first, gap, changes, overall, found.withheld)
    if found.provisional:
        answer += " This is provisional: photos of one person still count as independent."
    details = [] if found.withheld else [found.accuracy, *found.gaps.values()]
    yield Verdict(
        f"changes-{found.method}",
        [answer + found.caution, *(each.verdict for each in details)],
        asides=found.asides,
    )
    if any(found.accuracies.sizes.values()):
        yield Plot(f"two-models-{found.method}", partial(group_dots, found.accuracies))
    yield _change_table(found)


def _change_table(found: TwoModels) -> Table:
    columns = ["Figure", *found.accuracies.by_model, "Change"]
    rows: list[list[Cell]] = [
        [title, *each.figures, each.cell] for title, each in found.tabled.items()
    ]
    grey = (
        f", and for the gaps {found.unmeasured:,} more with no colour" if found.unmeasured else ""
    )
    if found.untuned:
        columns.append("Change under the published thresholds")
        for row, each in zip(rows, found.untuned, strict=True):
            row.append(each.cell)
    return Table(
        f"two-models-{found.method}",
        f"Two models, by {found.title}",
        columns,
        rows,
        f"On the {found.n:,} faces that both may be audited on{grey}. The change is the second "
        "minus the first, with a paired 95% interval.",
    )
