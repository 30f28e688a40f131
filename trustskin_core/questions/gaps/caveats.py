"""What a reader must know before quoting an audit's numbers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from trustskin_core.cohorts.attributes import MISSING
from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort, model_classes
from trustskin_core.cohorts.counting import with_model
from trustskin_core.cohorts.evidence import FEW_PEOPLE, THIN_GROUP
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.cohorts.repeats.units import Inferred
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.errors import Message, Remedy, counted, examples, joined
from trustskin_core.output.sections import Caveat, Level, View, warning_if
from trustskin_core.questions.answer.unseen import MOST_UNANSWERED
from trustskin_core.questions.question import Question
from trustskin_core.study.model_store import RENAMING
from trustskin_core.study.model_warnings import overlap_warning
from trustskin_core.study.targets import targets_of, under_target
from trustskin_core.tables.names import EMOTIONS, NO_ANSWER
from trustskin_core.tables.targets import EXPRESSION, PRESENT, is_unit
from trustskin_core.tone.rules import RATED

_SELDOM = 0.2


@dataclass(frozen=True)
class GroupWeaknesses:
    """What limits one grouping's gaps. `without_value` is None if no face lacks its attribute."""

    title: str
    exploratory: bool
    estimated: bool
    without_value: int | None
    empty: list[str]
    few_faces: dict[str, int]
    few_people: dict[str, int]
    absent_classes: dict[str, list[str]]


@dataclass(frozen=True)
class UnitFinds:
    """The model has `found` the action unit in so many of the faces where it is `present`."""

    name: str
    present: int
    found: int


@dataclass(frozen=True)
class FaceWeaknesses:
    """What limits the audited faces, however they are grouped.

    `never_labelled` counts the predictions of each class that no face is labelled with.
    """

    headcount: Headcount
    inferred: Inferred | None
    overlap_warning: str | None
    overlap_unknown: bool
    trained_on: int
    dropped_labels: dict[str, int]
    labelled: int
    unpredicted: int
    unpredicted_by_group: dict[str, dict[str, int]]
    never_predicted: list[str]
    never_labelled: dict[str, int]
    published_model: bool
    class_map_needed: Message | None
    unit: UnitFinds | None


@dataclass(frozen=True)
class Weaknesses:
    """If there is `nothing_to_audit`, `faces` is None."""

    errors: list[Caveat]
    nothing_to_audit: str | None
    groupings: list[GroupWeaknesses]
    faces: FaceWeaknesses | None


def nothing_to_audit(cohort: Cohort) -> Message | None:
    """Why no face is audited, and what would supply some. None if there are faces to audit."""
    funnel = cohort.funnel
    if funnel.measured:
        return None
    target = cohort.study.target
    if other := _other_targets(cohort):
        return other
    if cohort.model is None:
        of_target = f" of {target}" if target else ""
        return Message(
            f"The study has no predictions{of_target}.", Remedy("add them", command="predict")
        )
    if cohort.study.is_continuous and not len(cohort.study.label_codes("label").values):
        return Message(
            f"This is about classes, and {target} has none.",
            Remedy("audit the expression", option="target", value=EXPRESSION),
        )
    if not funnel.not_trained_on:
        return Message("The model was trained on every face of this split. Choose another split.")
    if not funnel.labelled and cohort.class_map_needed:
        return joined("There is no accuracy to give.", cohort.class_map_needed)
    if not funnel.labelled and cohort.dropped_labels:
        return Message(
            "No label is a class of the model, so there is no accuracy to give. The labels are "
            f"{examples(cohort.dropped_labels, 8)}, and its classes are "
            f"{examples(model_classes(cohort.model), 8)}.",
            Remedy("give the right labels", command="labels"),
            cohort.model.info.replacing(RENAMING),
            Remedy(
                "give the right class names", command="predict", option="classes", value="NAMES"
            ),
        )
    if not funnel.labelled:
        return Message(
            "No face of this split has a label to audit against.",
            Remedy("add labels", command="labels"),
        )
    if not funnel.predicted:
        return Message(
            "No labelled face of this split has a prediction.",
            Remedy("add predictions for this split", command="predict"),
        )
    return Message(
        "No face with a label and a prediction could be measured.",
        Remedy("see the reason for each", command="export"),
    )


def _other_targets(cohort: Cohort) -> Message | None:
    """Which targets can be audited, if this one lacks all its labels or all its predictions."""
    study, model = cohort.study, cohort.model and cohort.model.info.name
    if not model or not (study.is_continuous or len(study.prediction_codes(model).values)):
        lacks = f"The model {model!r}" if model else "The study"
        lacks += f" has no predictions of {study.target or 'the expression'}."
    elif not (study.target or len(study.label_codes("label").values)):
        lacks = "The study has no labels of the expression."
    else:
        return None
    if not (others := [name for name in targets_of(study) if under_target(study, name).models]):
        return None
    return Message(
        f"{lacks} The targets with true values and predictions are {', '.join(others)}.",
        Remedy("audit one of them", option="target", value=others[0]),
    )


def errors(audit: CohortAudit) -> list[Caveat]:
    """Signs that every figure of this audit may be wrong."""
    return [Caveat(Level.ERROR, text) for text in faults_of(audit.cohort)]


def unpredicted_by_group(audit: CohortAudit) -> dict[str, dict[str, int]]:
    """Where the measured faces with a label and no prediction are. Empty if there are none."""
    if not len(audit.cohort.unpredicted):
        return {}
    return {method.grouping.title: method.unpredicted for method in audit.methods.values()}


def _compute(audit: CohortAudit) -> Weaknesses:
    audit = with_model(audit)
    if reason := nothing_to_audit(audit.cohort):
        # Ratings also group faces that have no measured colour.
        has_rated = audit.rated and audit.methods[RATED].cube.any()
        groupings = [_of_grouping(audit.methods[RATED])] if has_rated else []
        return Weaknesses(errors(audit), reason, groupings, None)
    groupings = [_of_grouping(method) for method in audit.methods.values()]
    return Weaknesses(errors(audit), None, groupings, _of_faces(audit))


def _of_grouping(method: MethodAudit) -> GroupWeaknesses:
    grouping = method.grouping
    sizes = {name: method.worth[name] for name in grouping.compared if method.by_group[name].n}
    few_people = {}
    if method.counted.cohort.people is not None:
        for name, n in sizes.items():
            count = method.headcounts[name]
            if n >= THIN_GROUP and not count.without_subject and count.people < FEW_PEOPLE:
                few_people[name] = count.people
    lacks_values = MISSING in grouping.left_out and MISSING in grouping.names
    return GroupWeaknesses(
        title=grouping.title,
        exploratory=method.exploratory,
        estimated=bool(method.coverage),
        without_value=method.by_group[MISSING].faces if lacks_values else None,
        empty=method.empty_groups,
        few_faces={name: n for name, n in sizes.items() if n < THIN_GROUP},
        few_people=few_people,
        absent_classes=method.absent_classes,
    )


def _of_faces(audit: CohortAudit) -> FaceWeaknesses:
    cohort, funnel, model = audit.cohort, audit.cohort.funnel, audit.cohort.model
    assert model is not None
    labelled = dict(zip(cohort.classes, audit.overall.support.tolist(), strict=True))
    predicted = dict(zip(cohort.classes, audit.overall.predicted.tolist(), strict=True))
    predicted.pop(NO_ANSWER, None)
    # A column of predictions does not say which classes the model has, so this is the only sign.
    classes_known = model.info.classes or model.info.unknown_labels
    return FaceWeaknesses(
        headcount=cohort.headcount,
        inferred=cohort.inferred,
        overlap_warning=overlap_warning(cohort.study, model.info, cohort.rows),
        overlap_unknown=model.trained_on is None,
        trained_on=funnel.in_split - funnel.not_trained_on,
        dropped_labels=cohort.dropped_labels,
        labelled=funnel.labelled,
        unpredicted=funnel.labelled - funnel.predicted,
        unpredicted_by_group=unpredicted_by_group(audit),
        never_predicted=[] if classes_known else [name for name, n in predicted.items() if not n],
        never_labelled={name: n for name, n in predicted.items() if not labelled[name]},
        published_model=bool(model.info.published),
        class_map_needed=cohort.class_map_needed,
        unit=_unit_finds(audit),
    )


def _unit_finds(audit: CohortAudit) -> UnitFinds | None:
    if not is_unit(unit := audit.cohort.study.target):
        return None
    overall, at = audit.overall, np.array(audit.cohort.classes) == PRESENT
    return UnitFinds(str(unit), int(overall.support[at].sum()), int(overall.correct[at].sum()))


def _describe(result: Weaknesses, view: View) -> Iterator[Caveat]:
    yield from result.errors
    if result.nothing_to_audit:
        yield Caveat(Level.WARNING, result.nothing_to_audit)
    for grouping in result.groupings:
        yield from _describe_grouping(grouping)
    if result.faces:
        yield from _describe_faces(result.faces)
        unit = result.faces.unit
        yield from _describe_unit(unit) if unit else _describe_classes(result.faces)


def _describe_grouping(found: GroupWeaknesses) -> Iterator[Caveat]:
    def about(text: str) -> Caveat:
        return Caveat(Level.NOTE, f"{found.title}: {text}")

    def listed(counts: Mapping[str, int]) -> str:
        return ", ".join(f"{name} ({n})" for name, n in counts.items())

    if found.exploratory:
        yield about(
            "these rules are not published ones, so the results are exploratory. "
            "Report those under the published thresholds beside them."
        )
    if found.without_value is not None:
        faces = counted(found.without_value, "face")
        yield about(f"the gaps leave out {faces} with no value.")
    if empty := ", ".join(found.empty):
        yield about(f"no audited face is in {empty}, so the gaps say nothing about such faces.")
    if few := listed(found.few_faces):
        which = "the ratings are worth" if found.estimated else "there are"
        yield about(f"{which} so few faces in {few} that chance alone gives large gaps.")
    if few := listed(found.few_people):
        yield about(f"there are so few people in {few} that more photos of them add little.")
    for group, classes in found.absent_classes.items():
        yield about(
            f"{group} has no face labelled {', '.join(classes)}, so its macro means cover other "
            "classes than the other groups' do."
        )


def _describe_faces(found: FaceWeaknesses) -> Iterator[Caveat]:
    if found.headcount.without_subject:
        remedy = Remedy("add a column subject that says who is in each photo", command="labels")
        yield Caveat(Level.NOTE, Message(resampling_of(found.headcount, found.inferred), remedy))
    if found.overlap_warning:
        yield Caveat(Level.WARNING, found.overlap_warning)
    elif found.overlap_unknown:
        yield Caveat(
            Level.NOTE, "It is unknown whether the model was trained on any of these faces."
        )
    if found.trained_on:
        text = f"Left out: {counted(found.trained_on, 'photo')} of people the model was trained on."
        yield Caveat(Level.NOTE, text)
    for label, count in found.dropped_labels.items():
        faces = counted(count, "face")
        text = f"Left out: {faces} labelled {label!r}, which the model cannot predict."
        yield Caveat(Level.NOTE, text)
    if found.unpredicted:
        images = counted(found.unpredicted, "labelled image")
        where = f" ({groups})" if (groups := unpredicted_text(found.unpredicted_by_group)) else ""
        yield warning_if(
            found.unpredicted > MOST_UNANSWERED * found.labelled,
            f"Left out: {images} with no prediction{where}. If the model fails on one group more "
            "often, the gaps do not show it.",
        )


def _describe_unit(unit: UnitFinds) -> Iterator[Caveat]:
    if not unit.present:
        yield Caveat(Level.WARNING, f"No audited face has {unit.name}, so none could be found.")
    elif unit.found < _SELDOM * unit.present:
        yield Caveat(
            Level.WARNING,
            f"The model finds {unit.name} in {unit.found:,} of the {counted(unit.present, 'face')} "
            "with it. A model that misses a unit in every group shows no gap.",
        )


def _describe_classes(found: FaceWeaknesses) -> Iterator[Caveat]:
    if found.class_map_needed:
        # If those faces were not left out, the verdicts are withheld, and an error says why.
        if found.dropped_labels:
            said = joined(found.class_map_needed, "The figures leave those faces out.")
            yield Caveat(Level.WARNING, said)
        return
    if found.never_predicted:
        text = (
            f"The model never predicts {examples(found.never_predicted, 8)}. Those faces count as "
            "errors, so check the class names."
        )
        remedy = Remedy(
            "leave them out if the model lacks such a class",
            command="predict",
            option="unknown-labels",
            value="drop",
        )
        if not set(found.never_predicted) <= set(EMOTIONS):
            text = Message(text, replace(RENAMING, command="predict"))
        yield Caveat(Level.WARNING, Message(text, remedy))
    if unlabelled := found.never_labelled:
        names = sorted(unlabelled, key=lambda name: -unlabelled[name])
        faces = counted(sum(unlabelled.values()), "face")
        text = (
            f"The model predicts {examples(names, 8)} for {faces}, but no face has such a label. "
            "Those count as errors"
        )
        if not found.published_model:
            text += ": check the class names"
        yield warning_if(not found.published_model, f"{text}.")


def unpredicted_text(by_method: Mapping[str, Mapping[str, int]]) -> str:
    return "; ".join(
        f"by {title}: " + ", ".join(f"{n:,} {group}" for group, n in groups.items() if n)
        for title, groups in by_method.items()
    )


def independence(cohort: Cohort) -> str | None:
    """What must stand beside a verdict if some of its faces have no subject."""
    if not cohort.headcount.without_subject:
        return None
    return resampling_of(cohort.headcount, cohort.inferred)


def resampling_of(count: Headcount, inferred: Inferred | None) -> str:
    """How the faces with no subject were resampled."""
    if inferred:
        rest = count.without_subject - inferred.faces
        return (
            f"Going by {inferred.evidence}, {counted(inferred.faces, 'photo')} with no subject "
            f"were resampled as {counted(inferred.sets, 'person or clip', 'people or clips')}"
            + (f", and the other {rest:,} counted as independent." if rest else ".")
        )
    if count.people:
        photos = counted(count.without_subject, "photo")
        return f"The {photos} with no subject counted as independent."
    return "Photos were taken as independent, since none has a subject and none seems to repeat."


caveats = Question(_compute, _describe)
