"""The appendix by the paper's method. Only what follows that method has the paper's numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, Plot, View
from trustskin_core.output.table import Table
from trustskin_core.questions.face_grids import faces_section
from trustskin_core.questions.gaps import sections as fairness
from trustskin_core.questions.gaps.figures import method_figures
from trustskin_core.questions.gaps.tables import gap_table, group_table
from trustskin_core.questions.measurement.tones import tones_section
from trustskin_core.tone.groups import SWEPT_MEASURES
from trustskin_core.tone.rules import PHOTO

_TABLES = {"overall": "i", "precision-ita-hl": "ii", "recall-ita-hl": "iii", "f1-ita-hl": "iv"}
_FIGURES = {
    **{"ita": 1, "hue-lightness": 2, "faces-ita": 3, "faces-hl": 4, "emotions-ita": 5},
    **{"emotions-hl": 5, "gaps": 6, "recall-ita": 7, "recall-hl": 7, "gradcam": 8},
}
# This figure of the paper's shows no groups, so it has its number under any rules.
_PIPELINE = "pipeline"


def numbered(item: Item, by_paper: bool = True) -> Item:
    """A counterpart of one of the paper's tables or figures takes its number into its name."""
    if isinstance(item, Plot) and item.name == _PIPELINE:
        return replace(item, name=f"fig-9-{_PIPELINE}")
    if not by_paper:
        return item
    if isinstance(item, Table) and item.name in _TABLES:
        return replace(item, name=f"table-{_TABLES[item.name]}-{item.name}")
    if isinstance(item, Plot) and item.name in _FIGURES:
        return replace(item, name=f"fig-{_FIGURES[item.name]}-{item.name}")
    return item


def by_the_paper(result: CohortAudit, view: View) -> Iterator[Item]:
    """The groups and gaps, and the paper's tables and figures unless the audit's own are those."""
    if not len(result.cohort.under(PHOTO).rows):
        return
    paper = result.under_paper_rules
    rest = (
        "The rest of this report has the same groups, and holds the paper's tables and figures."
        if result.follows_paper
        else "The rest of this report groups the faces differently, as its departures say."
    )
    yield (
        f"This section groups the faces of {result.cohort.scope} by the paper's rules exactly, on "
        f"the photos' own colours. The intervals and tests are ours. {rest}"
    )
    for name in SWEPT_MEASURES:
        method = method_figures(paper, name)
        for table in [group_table(method), *([gap_table(method)] if paper.overall.n else [])]:
            yield _marked(replace(table, name=f"paper-{table.name}"))
    if not result.follows_paper:
        yield from map(_marked, _counterparts(paper, view))


def _counterparts(paper: CohortAudit, view: View) -> Iterable[Item]:
    found = tones_section(paper, view)
    if view.chosen.get("faces"):
        found += faces_section(paper, view)
    if paper.overall.n:
        for question in (
            *(fairness.overall_section, fairness.groups_section),
            *(fairness.gap_plots, fairness.heatmaps_section, fairness.class_tables_section),
        ):
            found += question(paper, view)
    kept = [named for each in found if (named := numbered(each)) is not each]
    return sorted(kept, key=lambda each: isinstance(each, Plot))


def _marked(item: Item) -> Item:
    """A table is also saved as a file of its own, where no heading says which rules it follows."""
    if isinstance(item, Table):
        return replace(item, title=f"{item.title}, under the paper's rules")
    return item
