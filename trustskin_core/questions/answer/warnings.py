"""What a reader must know beside the answer. A warning could change it, and a note could not."""

from collections.abc import Iterable
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.counting import with_model
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.cohorts.usual_attributes import usual_attributes
from trustskin_core.errors import Message, Remedy, counted, examples
from trustskin_core.output.sections import Caveat, Item, Level, Note, View
from trustskin_core.questions.answer.basis import basis_of
from trustskin_core.questions.answer.target_reading import reading_caveats
from trustskin_core.questions.gaps.caveats import caveats
from trustskin_core.questions.gaps.copies import copy_caveats
from trustskin_core.questions.gaps.pair_sections import pair_caveats
from trustskin_core.questions.measurement.exclusion import exclusion_caveats
from trustskin_core.questions.measurement.measuring_notes import choice_caveats, measuring_caveats
from trustskin_core.questions.question import Question
from trustskin_core.questions.review.corrections import correction_caveats
from trustskin_core.study import journal
from trustskin_core.tone.rules import RATED

MOST_WARNINGS = 3
LIMITS = (
    "A photo's colour depends on the light and the camera as well as the skin. Groups are of "
    "apparent tone, and say nothing about race or ethnicity.",
    "Labels and colours are taken as true, so no interval covers biased labels.",
    "A gap shows that groups differ, not that skin tone is the cause: they may also differ in "
    "age, pose or image quality.",
    "A large p-value does not show that a model is fair. The top of the interval says what "
    "may remain.",
    "Each p-value allows for testing accuracy and every class's recall together. Nothing corrects "
    "for looking at several groupings or models.",
    "A facial expression's label is not the person's emotion.",
)
_LIMITS_WITHOUT_COLOURS = (
    "The groups are as the table gives them. No colour was measured.",
    "Labels and groups are taken as true, so no interval covers biased labels.",
    "A gap shows that groups differ, and not why: they may also differ in pose or image quality.",
    LIMITS[3],
    "Each p-value allows for testing accuracy and every class's recall together, and for the "
    "number of attributes. Nothing corrects for looking at several models.",
    LIMITS[5],
)
_OF_CLASSES = "accuracy and every class's recall"
_MAIN_LIMITS = 4


def warnings(audit: CohortAudit, view: View) -> list[Caveat]:
    """Every warning and note, the most serious first."""
    # These take long to import and to compute, so the short audit does without them.
    from trustskin_core.questions.dataset.sections import skew_note
    from trustskin_core.questions.measurement.sections import measurement_notes
    from trustskin_core.questions.mitigation.mitigation import mitigation_caveats

    found = _on_the_answer(audit, view)
    said = {each.text for each in found}
    of_tone = [*measurement_notes(audit), mitigation_caveats] if audit.groups.methods else []
    notes = _asked([skew_note, *of_tone], audit, view)
    return found + [Caveat(Level.NOTE, each.text) for each in notes if each.text not in said]


def serious_warnings(audit: CohortAudit, view: View) -> list[Caveat]:
    """The warnings that the answer does not give itself, the most serious first."""
    faces = with_model(audit)
    in_answer = faults_of(faces.cohort)[:1] if faces.overall.n else []
    return [
        each
        for each in _on_the_answer(audit, view)
        if each.level < Level.NOTE and each.text not in in_answer
    ]


def main_warnings(audit: CohortAudit, view: View) -> list[Item]:
    """The first few of them."""
    found = serious_warnings(audit, view)
    more = len(found) - MOST_WARNINGS
    rest = [Note(f"The full audit has {counted(more, 'more warning')}.")] if more > 0 else []
    return [*found[:MOST_WARNINGS], *rest]


def _on_the_answer(audit: CohortAudit, view: View) -> list[Caveat]:
    asked: list[Question[Any]] = [caveats, correction_caveats]
    if has_colours := audit.cohort.study.has_colours:
        asked += [choice_caveats, exclusion_caveats]
    if len(audit.cohort.rows):
        asked += [measuring_caveats, pair_caveats] if has_colours else [pair_caveats]
    if basis_of(audit).by == RATED:
        from trustskin_core.questions.ratings.raters import agreement_caveat

        asked.append(agreement_caveat)
    found = _asked([reading_caveats, *asked, copy_caveats], audit, view)
    if audit.unasked and (rest := usual_attributes(audit.cohort)[len(audit.by) :]):
        cause = f"Only {len(audit.by)} attributes were tested, and not {examples(rest, 8)}."
        remedy = Remedy("choose others", option="by", value="NAME")
        found.append(Caveat(Level.WARNING, Message(cause, remedy)))
    if damage := journal.damage(audit.cohort.study):
        found.insert(0, Caveat(Level.WARNING, damage))
    return sorted(found, key=lambda each: each.level)


def _asked(questions: Iterable[Question[Any]], audit: CohortAudit, view: View) -> list[Caveat]:
    return [item for ask in questions for item in ask(audit, view) if isinstance(item, Caveat)]


def main_limits(audit: CohortAudit) -> list[str]:
    return limits(audit)[:_MAIN_LIMITS]


def limits(audit: CohortAudit) -> list[str]:
    """What no audit can show."""
    found = list(LIMITS if audit.cohort.study.has_colours else _LIMITS_WITHOUT_COLOURS)
    if audit.cohort.study.is_continuous:
        found = [each.replace(_OF_CLASSES, "RMSE and mean error") for each in found]
    if with_model(audit).cohort.headcount.without_subject:
        found.append(
            "Where nothing shows that two images are of one person, they count as two people. If "
            "people repeat, the intervals are too narrow and the p-values too small."
        )
    return found
