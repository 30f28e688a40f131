"""What an audit shows, in sentences."""

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.cohorts.uncertainty import Uncertainty
from trustskin_core.errors import counted
from trustskin_core.output.table import p_text
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAPS, PARITY


def standing(evidence: Evidence) -> str:
    """The verdict in a few words."""
    if evidence.p_value is None:
        return "Undefined"
    if evidence.significant:
        return "To be confirmed" if evidence.exploratory else "More than chance"
    return "Too few faces" if evidence.too_few_faces else "Could be chance"


def the_model(result: CohortAudit) -> str:
    """How a sentence that gives its accuracy begins, since it may be quoted on its own."""
    if result.cohort.unfinished:
        return f"The run is unfinished, so this is not final. So far, the model {result.model!r}"
    return f"The model {result.model!r}"


def model_sentence(result: CohortAudit) -> str:
    return (
        f"{the_model(result)} has an accuracy of {result.overall.accuracy:.3f} on "
        f"{counted(int(result.overall.n), 'face')}{result.cohort.headcount.of_people} in the "
        f"split {result.split!r}."
    )


def all_gaps_sentences(uncertainty: Uncertainty) -> list[str]:
    """Every gap with p < 0.05, shown or not, and what is left of it among so many."""
    every, adjusted = uncertainty.gaps | uncertainty.other_gaps, uncertainty.p_all_gaps
    real: list[str] = []
    doubtful: list[str] = []
    for name, each in every.items():
        if each.significant and (pair := each.headline):
            where = f" on {pair.class_name}" if pair.class_name and name != PARITY else ""
            (real if adjusted[name] < ALPHA else doubtful).append(
                f"the {GAPS[name].noun} gap{where} ({each.ranking(pair)}, {p_text(pair.p_value)}, "
                f"adjusted {p_text(adjusted[name])})"
            )
    tested = f"after allowing for the {counted(len(adjusted), 'gap')} tested"
    return [
        f"{outcome} {tested}: {'; '.join(found)}."
        for outcome, found in (
            ("More than chance even", real),
            ("Stands out, but could be chance", doubtful),
        )
        if found
    ]


def worst_group_sentence(uncertainty: Uncertainty) -> str:
    worst = uncertainty.worst_group
    if worst is None or worst.ci is None:
        return "No group has audited faces."
    return (
        f"Worst-group accuracy is {worst.accuracy:.3f}, in {worst.group} "
        f"({counted(worst.n, 'face')}). Whichever group is truly worst, its 95% interval is "
        f"{worst.ci[0]:.3f} to {worst.ci[1]:.3f}."
    )
