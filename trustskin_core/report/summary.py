"""The report's first pages, for a reviewer who has neither TrustSkin nor the appendix."""

from collections.abc import Iterator
from dataclasses import replace

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import Message
from trustskin_core.output.sections import Caveat, Item, Note, Plot, Verdict, View
from trustskin_core.questions.answer.basis import SLOPE
from trustskin_core.questions.answer.finding import WITHHELD
from trustskin_core.questions.answer.warnings import main_limits
from trustskin_core.report.short_audit import answer_items
from trustskin_core.report.topics import finding_of
from trustskin_core.tone.rules import TONE_TITLES, Rules

# The answer may rest on ratings, and then the tone is only that of the appendix.
_HEADINGS = {"Where": "Filter", "Tone": "Measured tone"}


def summary_items(result: CohortAudit, view: View) -> Iterator[Item]:
    found = list(map(_without_commands, answer_items(result, view)))
    yield from (each for each in found if not isinstance(each, Plot))
    finding = finding_of(result)
    if finding and finding.outcome.verdict == WITHHELD:
        yield Note("The table shows what was counted. Do not quote it while there is no verdict.")
    else:
        if finding and finding.basis.by == SLOPE:
            yield Note(
                "The answer does not rest on these groups, since their colours still hold some of "
                "the light. They are shown only to describe the faces."
            )
        yield from (each for each in found if isinstance(each, Plot))
    yield Note(" ".join(main_limits(result)))


def about_in_words(result: CohortAudit) -> dict[str, str]:
    """What was audited. The appendix has the rules as settings."""
    rules = "the published thresholds"
    if result.rules == Rules.paper():
        rules = "the paper's"
    elif result.exploratory:
        rules = "exploratory, as given in the appendix"
    said = result.about
    if result.cohort.study.has_colours:
        said |= {"Rules": rules, "Tone": TONE_TITLES[result.cohort.tone].lower()}
    return {_HEADINGS.get(name, name): text for name, text in said.items()}


def _without_commands(item: Item) -> Item:
    if isinstance(item, Verdict):
        sentences, asides = (list(map(_worded, each)) for each in (item.sentences, item.asides))
        return replace(item, sentences=sentences, asides=asides)
    if isinstance(item, Caveat):
        return Caveat(item.level, _worded(item.text))
    return type(item)(_worded(item)) if isinstance(item, Message) else item


def _worded(text: str) -> str:
    """Each remedy gives its aim, and not the command that achieves it."""
    message = Message(text)
    if not message.remedies:
        return text
    aims = ", or to ".join(dict.fromkeys(each.aim for each in message.remedies))
    return f"{message.cause} The next step is to {aims}.".strip()
