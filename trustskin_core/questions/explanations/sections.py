"""The sections of the explanations question, by their titles."""

from collections.abc import Callable, Iterable

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, Verdict, View
from trustskin_core.questions.explanations.attention import attention_section
from trustskin_core.questions.explanations.faithfulness import faithfulness_section
from trustskin_core.questions.explanations.probe import probe_section
from trustskin_core.questions.measurement.skin_or_light import cause_beside_probe


def _probes(audit: CohortAudit, view: View) -> list[Item]:
    """The statement that reconciles the probes with the slopes comes before either probe's own."""
    found = probe_section(audit, view)
    return [*cause_beside_probe(audit, view), *found] if isinstance(found[0], Verdict) else found


SECTIONS: dict[str, Callable[[CohortAudit, View], Iterable[Item]]] = {
    "Attention": attention_section,
    "Faithfulness": faithfulness_section,
    "Skin-colour probe": _probes,
}
