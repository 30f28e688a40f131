"""The sections of the explanations question, by their titles."""

from collections.abc import Callable, Iterable

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, View
from trustskin_core.questions.explanations.attention import attention_section
from trustskin_core.questions.explanations.faithfulness import faithfulness_section

SECTIONS: dict[str, Callable[[CohortAudit, View], Iterable[Item]]] = {
    "Attention": attention_section,
    "Faithfulness": faithfulness_section,
}
