"""All of a model's action units in one table, with p-values that allow for their number."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.compute import cached
from trustskin_core.errors import Message
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Item, Missing, Plot, Verdict, View
from trustskin_core.output.style import CHANCE_COLOUR, GUIDE_COLOUR, Figure
from trustskin_core.output.table import (
    THIN_CELL,
    Cell,
    Estimate,
    PValue,
    Table,
    p_text,
    percent,
    points,
)
from trustskin_core.questions.answer.basis import PHOTOS, SLOPE, Basis, basis_of
from trustskin_core.questions.answer.finding import (
    CHANCE,
    GAP,
    TOO_FEW,
    WITHHELD,
    Finding,
    Lead,
    compute_finding,
    finer_p_value,
    outcome_of,
)
from trustskin_core.questions.answer.wording import answer_values, finding, finding_groups
from trustskin_core.questions.gaps.tables import WORTH_NOTE
from trustskin_core.questions.measurement.skin_or_light import STEP
from trustskin_core.questions.question import Question, Topic
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import true_positives
from trustskin_core.stats.metrics import defined
from trustskin_core.stats.significance import holm
from trustskin_core.study.targets import targets_of, under_target
from trustskin_core.tables.targets import PRESENT, is_unit

# The usual draws cannot give a p-value small enough to pass among many units. So one that is under
# `_SMALL` is drawn again, with enough draws for the smallest to be a tenth of what must be beaten.
_SMALL, _DRAWS_FOR_EACH_UNIT = 0.01, 400
_VERDICTS = {GAP: "gap", CHANCE: "could be chance", TOO_FEW: "too few", WITHHELD: "withheld"}


@dataclass(frozen=True)
class UnitGroup:
    """`f1` is that of the class `present`, and `n_present` counts the faces behind it."""

    f1: float | None = None
    n_present: int = 0


@dataclass(frozen=True)
class Unit:
    """One unit on its `n` audited faces, of which the share `present` have it.

    `gap` has the p-value of the unit's own audit. `p_adjusted` and the `verdict` allow for all
    units. `by` is the evidence, and `reason` says why a verdict is withheld or faces are too few.
    """

    n: int
    present: float | None
    groups: dict[str, UnitGroup]
    by: str
    gap: Lead | None
    p_adjusted: float | None
    verdict: str
    reason: str


@dataclass(frozen=True)
class Units:
    """`title` names the grouping. After guided rating, its sizes are `estimated`."""

    units: dict[str, Unit]
    title: str
    of_photos: bool
    estimated: bool


def units_beside(audit: CohortAudit) -> list[str]:
    """The units that have true values and this model's predictions, if a unit is the target."""
    study = audit.cohort.study
    if not is_unit(study.target) or audit.model is None:
        return []
    units, models = filter(is_unit, targets_of(study)), {*audit.cohort.models}
    return [name for name in units if models <= {*under_target(study, name).models}]


def compute_units(audit: CohortAudit) -> Units | None:
    """None unless there are several units."""
    return _units(audit) if len(units_beside(audit)) > 1 else None


@cached(slow=True)
def _units(audit: CohortAudit) -> Units:
    names, own = units_beside(audit), compute_finding(audit)
    basis = own.choice.basis if own else basis_of(audit)
    units = judged_together({name: _under(audit, name) for name in names}, basis)
    method = audit.methods[basis.method]
    return Units(units, method.title, basis.about == PHOTOS, bool(method.coverage))


def judged_together(audits: Mapping[str, CohortAudit], basis: Basis) -> dict[str, Unit]:
    """Each unit's row, from its own audit."""
    found = [_unit(each, basis, len(audits)) for each in audits.values()]
    adjusted = holm(np.array([each.p_adjusted or 1 for each in found])).tolist()
    return dict(zip(audits, map(_among_all, found, adjusted), strict=True))


def _under(audit: CohortAudit, unit: str) -> CohortAudit:
    study = audit.cohort.study
    if unit == study.target:
        return audit
    return audit.over(audit.cohort.chosen_from(under_target(study, unit)))


def _unit(audit: CohortAudit, basis: Basis, units: int) -> Unit:
    """Its `p_adjusted` does not allow for the other units yet."""
    method = audit.methods.get(basis.method)
    if method is None or not method.cube.any():
        return Unit(0, None, {}, basis.by, None, None, TOO_FEW, "no face is audited")
    basis, outcome = outcome_of(audit, basis)
    lead = outcome.lead if outcome.verdict == GAP else outcome.clearest or outcome.lead
    p_value = lead.p_value if lead else None
    if p_value and p_value <= _SMALL * method.among and basis.by != SLOPE:
        p_value = finer_p_value(method, finer_draws(method, units))
    whole, groups = method.everyone, _groups(method)
    present = whole.support[np.array(method.classes) == PRESENT].sum() / whole.n
    reason = Message(outcome.reason).cause
    return Unit(
        whole.faces, float(present), groups, basis.by, lead, p_value, outcome.verdict, reason
    )


def finer_draws(method: MethodAudit, units: int) -> int:
    return max(_DRAWS_FOR_EACH_UNIT * units * method.among, method.draws.count)


def _groups(method: MethodAudit) -> dict[str, UnitGroup]:
    names = [name for name in method.grouping.compared if method.by_group[name].n]
    if PRESENT not in method.classes:
        return dict.fromkeys(names, UnitGroup())
    at, rows = method.classes.index(PRESENT), map(method.grouping.names.index, names)
    f1, worth = method.metrics.f1, method.uncertainty.resamples.worth(true_positives)
    groups = (UnitGroup(defined(f1[row, at]), int(worth[row, at])) for row in rows)
    return dict(zip(names, groups, strict=True))


def _among_all(unit: Unit, p_adjusted: float) -> Unit:
    if unit.gap is None:
        return unit
    p_adjusted = max(p_adjusted, unit.gap.p_value)
    lost = unit.verdict == GAP and p_adjusted >= ALPHA
    return replace(unit, p_adjusted=p_adjusted, verdict=CHANCE if lost else unit.verdict)


def _describe(found: Units | None, view: View) -> Iterator[Item]:
    if found is None:
        yield Missing("This table needs true values and predictions of two action units or more.")
        return
    if not view.chosen.get("brief"):
        yield Verdict("action-units", [_in_short(found)])
        yield Plot("action-units", partial(_picture, found), wide=True)
    yield _table(found)


def _in_short(found: Units) -> str:
    verdicts = {name: each.verdict for name, each in found.units.items()}
    unjudged = sum(verdict in (TOO_FEW, WITHHELD) for verdict in verdicts.values())
    if unjudged == len(verdicts):
        return f"None of the {unjudged} action units can be judged."
    said = f"Of {len(verdicts)} action units, none shows a gap beyond chance"
    if real := [name for name, verdict in verdicts.items() if verdict == GAP]:
        shows = "shows" if len(real) == 1 else "show"
        said = f"Of {len(verdicts)} action units, {', '.join(real)} {shows} a gap beyond chance"
    said += " between groups of photos" * found.of_photos
    if unjudged:
        said += f", and {unjudged} cannot be judged"
    return f"{said}."


def _picture(found: Units) -> Figure:
    rows = {
        f"{name}. {_gap_name(unit)}" if unit.gap else name: _gap_size(unit)
        for name, unit in found.units.items()
    }
    colours = [
        CHANCE_COLOUR if each.verdict == GAP else GUIDE_COLOUR for each in found.units.values()
    ]
    title = f"Each action unit's clearest gap, by {found.title}"
    about = "Lines are 95% intervals for one unit. Orange is beyond chance, allowing for all units"
    axis = "Gap, in points"
    if any(each.by == SLOPE for each in found.units.values()):
        axis += f" (between darker and lighter people, for each {STEP} L*)"
    return dots(rows, colours, title, about, axis, line_at=0, height=125 + 40 * len(rows))


def _table(found: Units) -> Table:
    units = found.units.values()
    groups = list(dict.fromkeys(name for each in units for name in each.groups))
    rows: list[list[Cell]] = []
    for name, unit in found.units.items():
        scores = [unit.groups.get(group, UnitGroup()) for group in groups]
        rows.append(
            [
                *(name, percent(unit.present), *map(_f1_cell, scores), _gap_name(unit)),
                *(_gap_size(unit), PValue(unit.p_adjusted), _VERDICTS[unit.verdict]),
            ]
        )
    columns = ["Unit", "Present", *(f"F1, {group}" for group in groups)]
    columns += ["Clearest gap", "Size", "p, all units", "Verdict"]
    note = (
        f"F1 is for finding the unit, with n where fewer than {THIN_CELL} faces have it. The "
        f"p-values and verdicts allow for testing all {len(units)} units (Holm's method). Each 95% "
        "interval is for its unit alone."
    )
    if any(each.by == SLOPE for each in units):
        note += f" A gap between darker and lighter people is for each {STEP} L* of their skin."
    if found.of_photos:
        note += " These groups describe photos, and not skin."
    if found.estimated:
        note += f" {WORTH_NOTE}"
    withheld = (name for name, each in found.units.items() if each.verdict == WITHHELD)
    note += "".join(f" {name}: {found.units[name].reason}" for name in withheld)
    return Table("action-units", f"All action units, by {found.title}", columns, rows, note)


def _f1_cell(group: UnitGroup) -> Estimate:
    return percent(group.f1, n=group.n_present if group.n_present < THIN_CELL else None)


def _gap_size(unit: Unit) -> Estimate:
    return points(unit.gap.value, unit.gap.ci) if unit.gap else points(None)


def _gap_name(unit: Unit) -> str | None:
    if (gap := unit.gap) is None:
        return None
    figure = "Accuracy" if gap.label is None else f"Recall of {gap.label}"
    worse, better = gap.worse, gap.better
    if unit.by == SLOPE:
        worse, better = f"{worse.lower()}er", f"{better.lower()}er people"
    relation = "below" if gap.value else "level with"
    return f"{figure}: {worse} {relation} {better}"


units_section = Question(compute_units, _describe)


def _answer(audit: CohortAudit) -> Finding | None:
    """The unit's own answer, which also says whether its gap is left among all units."""
    found = compute_finding(audit)
    if found is None or found.outcome.verdict != GAP or not (table := compute_units(audit)):
        return found
    own = table.units[str(found.unit)]
    assert own.p_adjusted is not None
    outcome = "is still beyond chance" if own.verdict == GAP else "could be chance"
    said = (
        f"Allowing for all {len(table.units)} action units, this gap {outcome} "
        f"({p_text(own.p_adjusted)})."
    )
    return replace(found, among_units=said)


def _tables(audit: CohortAudit, view: View) -> Iterator[Item]:
    """An output that is not brief has the table of units as a section."""
    yield from finding_groups(audit, view)
    if view.chosen.get("brief") and len(units_beside(audit)) > 1:
        yield from units_section(audit, view)


def _values(audit: CohortAudit) -> dict[str, Any]:
    table = compute_units(audit)
    units = {} if table is None else table.units
    return {
        "answer": answer_values(_answer(audit)),
        "units": {name: _unit_values(each) for name, each in units.items()} or None,
    }


def _unit_values(unit: Unit) -> dict[str, Any]:
    return plain_values(unit) | {"gap": unit.gap and plain_values(unit.gap.figures())}


UNITS = Topic(
    Question(_answer, finding.describe),
    _tables,
    {"Action units": units_section},
    _values,
    "Does the model find this action unit equally well on every skin tone?",
)
