"""An audit's finding in three sentences."""

import numpy as np

from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit, MethodAudit
from trustskin_core.fairness.uncertainty import Uncertainty
from trustskin_core.output.table import p_text
from trustskin_core.tone.agreement import agreement


def finding(result: Audit, uncertainty: Uncertainty) -> list[str]:
    """What the model does, whether that is more than chance, and what ITA would have said.

    `uncertainty` is that of H*-L*. The gap is always accuracy's, so the most striking of the four
    is never picked after the fact.
    """
    method, evidence = result.methods["hl"], uncertainty.gaps["accuracy"]
    gap = evidence.gap
    first = (
        f"The model {result.model!r} reads the expression correctly in "
        f"{result.overall.accuracy:.0%} of {counted(int(result.overall.n), 'face')}"
        f"{result.cohort.headcount.of_people}"
    )
    if gap.value is None or evidence.p_value is None or evidence.ci is None:
        return [
            f"{first}.",
            "Fewer than two skin-tone groups have faces, so no gap can be measured.",
            _by_ita(result),
        ]
    first += f": {_accuracy(method, gap.best)}, and {_accuracy(method, gap.worst)}."
    low, high = (_points(bound) for bound in evidence.ci)
    if evidence.significant and (pair := evidence.headline):
        ends = "" if pair.value == gap.value else f" between {gap.best} and {gap.worst}"
        second = (
            f"{evidence.ranking(pair)} by more than chance explains ({p_text(pair.p_value)}), and "
            f"the gap of {_points(gap.value)} points{ends} may truly be from {low} to {high}"
        )
    elif evidence.too_few_faces:
        second = (
            f"With only {counted(evidence.n or 0, 'face')} at one end, that gap of "
            f"{_points(gap.value)} points could be chance ({p_text(evidence.p_value)}), or the "
            "true gap far larger"
        )
    else:
        second = (
            f"That gap of {_points(gap.value)} points could be chance "
            f"({p_text(evidence.p_value)}), though a true gap of up to {high} points "
            "is not ruled out"
        )
    if evidence.exploratory:
        second += "; the rules are exploratory, so confirm this on other faces"
    if evidence.provisional:
        second += " (provisional)"
    return [first, f"{second}.", _by_ita(result)]


def _by_ita(result: Audit) -> str:
    table = agreement(result.methods["ita"].grouping, result.methods["hl"].grouping)
    moved = 1 - np.trace(table.counts) / table.counts.sum()
    gap = result.methods["ita"].gaps["accuracy"].value
    then = "" if gap is None else f", and the gap would be {_points(gap)} points"
    return f"Grouped by ITA instead of H*-L*, {moved:.0%} of the faces would change group{then}."


def _accuracy(method: MethodAudit, group: str | None) -> str:
    return f"{method.by_group[str(group)].accuracy:.0%} in the {group} group"


def _points(share: float) -> str:
    return f"{100 * share:.1f}"
