"""The sections of the explanations question, by their titles."""

from typing import Any

from trustskin_core.questions.explanations.attention import attention_section
from trustskin_core.questions.explanations.faithfulness import faithfulness_section
from trustskin_core.questions.explanations.probe import probe_section
from trustskin_core.questions.question import Question

SECTIONS: dict[str, Question[Any]] = {
    "Attention": attention_section,
    "Faithfulness": faithfulness_section,
    "Skin-colour probe": probe_section,
}
