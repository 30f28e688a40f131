"""A data set's labels by group, and its splits, as tables and a picture."""

from trustskin_core.errors import counted
from trustskin_core.output.style import (
    WITH_LEGEND,
    Figure,
    figure,
    group_colour,
    literal,
    named_axis,
    side_by_side,
    whiskers,
)
from trustskin_core.output.table import Cell, Estimate, PValue, Table, p_text, percent
from trustskin_core.questions.dataset.finding import DataFinding
from trustskin_core.questions.dataset.skew import USABLE, LabelCell, Skew
from trustskin_core.questions.dataset.splits import Splits
from trustskin_core.stats.draws import ALPHA

_MOST_CELLS = 24
_MOST_LABELS = 12


def label_table(found: DataFinding, name: str, *, brief: bool) -> Table:
    """A brief one has no intervals or p-values and, of many cells, only the most unusual."""
    skew, rows = found.skew, list[list[Cell]]()
    every = [(group, label) for group, row in skew.cells.items() for label in row]
    ranked = sorted(every, key=lambda at: _rank(skew.cells[at[0]][at[1]]))
    shown = set(ranked[:_MOST_CELLS] if brief else every)
    for group, cells in skew.cells.items():
        share = percent(skew.group_shares[group])
        lacks = sum(each.lacks for each in cells.values())
        rows.append([group, "(all)", skew.faces[group], share, "", "", lacks, ""])
        for label, cell in cells.items():
            if (group, label) in shown:
                share = percent(skew.shares[group][label], None if brief else cell.ci)
                score = Estimate(cell.npmi, signed=True, form=".2f")
                figures = cell.faces, share, score, _standing(cell), cell.lacks
                rows.append([group, label, *figures, PValue(cell.p_value)])
    columns = ["Group", "Label", "Faces", "Share", "NPMI", "Stands out", "Lacks", "p"]
    if brief:
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    note = _note(found, brief)
    if len(shown) < len(every):
        note += f" These are the most unusual {len(shown)} of {len(every):,} cells."
    return Table(name, f"Labels by {skew.title}", columns, rows, note)


def _rank(cell: LabelCell) -> tuple[float, int]:
    return min(cell.p_value or ALPHA, ALPHA), -cell.lacks


def _standing(cell: LabelCell) -> str:
    if cell.p_value is None or cell.p_value >= ALPHA:
        return ""
    return "common" if (cell.npmi or 0) > 0 else "rare"


def _note(found: DataFinding, brief: bool) -> str:
    skew, said = found.skew, []
    if skew.cramers_v is not None and skew.p_value is not None:
        said.append(
            f"Cramér's V is {skew.cramers_v:.3f} ({p_text(skew.p_value)}), where 0 means that "
            "every group has the same mix of labels, and 1 that none overlap."
        )
    said.append(
        "A label's share is of its group. NPMI (normalised pointwise mutual information) runs "
        "from −1 to 1, and is above 0 where a label is more common in a group than overall. A "
        "cell stands out if that is beyond chance, allowing for all cells and for repeated "
        f"people. Lacks is how many more faces it needs to have {USABLE}, which give a recall to "
        "within about 18 points if they are of different people."
    )
    said += [] if brief else ["Ranges are 95% intervals."]
    said += [skew.coverage.note] if skew.coverage else []
    outside = [f"{counted(n, 'face')} in {group}" for group, n in skew.ungrouped.items()]
    if found.unmeasured:
        outside.append(f"{counted(found.unmeasured, 'labelled image')} with no usable colour")
    if outside:
        said.append(f"Outside these groups: {', '.join(outside)}.")
    return " ".join(said)


def split_table(found: DataFinding, splits: Splits) -> Table:
    labels, rows = _commonest(found.skew), list[list[Cell]]()
    for group in next(iter(splits.faces.values())):
        for split, faces in splits.faces.items():
            shares = [splits.shares[split][group].get(label) for label in labels]
            of_split = percent(splits.group_shares[split][group])
            row = [of_split, *map(percent, shares)]
            rows.append([group, split, faces[group], *row])
    return Table(
        f"splits-{found.basis.by}",
        f"Splits by {found.skew.title}",
        ["Group", "Split", "Faces", "Share of the split", *labels],
        rows,
        "These are the labelled faces of every split. A label's share is of the group's faces in "
        "that split." + (" The counts are estimates from ratings." if found.skew.coverage else ""),
    )


def _commonest(skew: Skew) -> list[str]:
    labels = list(next(iter(skew.cells.values())))
    ranked = sorted(labels, key=lambda label: -sum(row[label].faces for row in skew.cells.values()))
    return [label for label in labels if label in (*ranked[:_MOST_LABELS], skew.label)]


def label_shares(skew: Skew, height: int) -> Figure:
    labels, traces = _commonest(skew), []
    groups = [group for group, n in skew.faces.items() if n]
    for place, group in enumerate(groups):
        at, width = side_by_side(len(labels), place, len(groups))
        bars = {
            "type": "bar",
            "name": f"{literal(group)} ({skew.faces[group]:,})",
            "x": at.tolist(),
            "y": [skew.shares[group][label] for label in labels],
            "width": width,
            "marker_color": group_colour(group, list(skew.faces)),
            "hovertemplate": "%{y:.1%}",
        }
        traces += [bars, whiskers(at, [skew.cells[group][each].ci for each in labels], width / 6)]
    return figure(
        traces,
        f"Labels by {skew.title}",
        "Without skew, a label's bars are level. Lines are 95% intervals",
        height,
        xaxis=named_axis(labels),
        yaxis={"title": "Share of the group", "tickformat": ".0%", "rangemode": "tozero"},
        **WITH_LEGEND | {"margin": {"l": 10, "r": 10, "t": 70, "b": 55}},
    )
