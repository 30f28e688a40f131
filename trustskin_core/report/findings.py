"""What an audit shows, in sentences."""

from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.evidence import Evidence, p_text
from trustskin_core.fairness.sweep import SWEPT_MEASURES
from trustskin_core.fairness.uncertainty import Uncertainty
from trustskin_core.tone.agreement import agreement


def standing(evidence: Evidence) -> str:
    """The verdict in a few words."""
    if evidence.p_value is None:
        return "Undefined"
    if evidence.significant:
        return "To be confirmed" if evidence.exploratory else "More than chance"
    return "Too few faces" if evidence.too_few_faces else "Could be chance"


def model_sentence(result: Audit) -> str:
    return (
        f"The model {result.model!r} has an accuracy of {result.overall.accuracy:.3f} on "
        f"{counted(int(result.overall.n), 'face')} of the split {result.split!r}."
    )


def exploratory_sentences(result: Audit, method: str, gap: str) -> list[str]:
    """What must stand beside a verdict on `ita` or `hl` under rules that nobody published."""
    if not result.methods[method].exploratory or method not in SWEPT_MEASURES:
        return []
    paper = result.under_paper_rules.methods[method].uncertainty.gaps[gap]
    return [result.thresholds(method).searched[gap].sentence, paper_rules_sentence(paper)]


def paper_rules_sentence(evidence: Evidence) -> str:
    """For the same gap under the paper's rules, to stand beside an exploratory verdict."""
    if evidence.ci is None or evidence.p_value is None:
        return "Under the paper's rules this gap is undefined."
    low, high = evidence.ci
    return (
        f"Under the paper's rules this gap is {evidence.gap.value:.3f} (95% interval {low:.3f} to "
        f"{high:.3f}, {p_text(evidence.p_value)}{', provisional' if evidence.provisional else ''})."
    )


def worst_group_sentence(uncertainty: Uncertainty) -> str:
    worst = uncertainty.worst_group
    if worst is None or worst.ci is None:
        return "No group has audited faces."
    return (
        f"Worst-group accuracy is {worst.accuracy:.3f}, in {worst.group} "
        f"({counted(worst.n, 'face')}). Whichever group is truly worst, its 95% interval is "
        f"{worst.ci[0]:.3f} to {worst.ci[1]:.3f}."
    )


def agreement_sentence(result: Audit) -> str:
    both = agreement(result.groups.methods["ita"], result.groups.methods["hl"])
    if both.share is None:
        return "No face has a group under both ITA and H*-L*."
    kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
    aside = len(result.cohort.rows) - both.n
    return (
        f"ITA and H*-L* put {both.share:.1%} of {counted(both.n, 'face')} in the same group "
        f"(Cohen's kappa {kappa})."
    ) + (f" That leaves out {aside:,} with an implausible colour." if aside else "")
