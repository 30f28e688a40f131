"""What a reader must know before quoting an audit's numbers."""

from collections.abc import Iterator

from trustskin_core.cohorts.attributes import MISSING
from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort, model_classes
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.errors import counted, examples
from trustskin_core.output.sections import Caveat, Level, warning_if
from trustskin_core.study.class_order import misordered
from trustskin_core.study.training_overlap import overlap_warning
from trustskin_core.tone.rules import RATED
from trustskin_core.tone.swapped import SWAPPED

_FEW_PEOPLE = 10


def nothing_to_audit(cohort: Cohort) -> str | None:
    """Why no face is audited, and what supplies some. None if there are faces to audit."""
    funnel = cohort.funnel
    if funnel.measured:
        return None
    if cohort.model is None:
        return "The study has no predictions. Add them with `trustskin predict`."
    if not funnel.not_trained_on:
        return "The model was trained on every face of this split. Choose another split."
    if not funnel.labelled and cohort.dropped_labels:
        return (
            "No label is a class of the model, so there is no accuracy to give. The labels are "
            f"{examples(cohort.dropped_labels, 8)}, and its classes are "
            f"{examples(model_classes(cohort.model), 8)}. Give the right labels with `trustskin "
            "labels`, or the right class names with --classes."
        )
    if not funnel.labelled:
        return (
            "No face of this split has a label to audit against. Add them with `trustskin labels`."
        )
    if not funnel.predicted:
        return "No labelled face of this split has a prediction. Run `trustskin predict` on it."
    return "No face with a label and a prediction could be measured. `trustskin export` says why."


def errors(result: CohortAudit) -> list[Caveat]:
    """Signs that every figure of this audit may be wrong."""
    cohort = result.cohort
    found: list[str | None] = [*cohort.unfinished]
    if result.overall.n:
        stated = cohort.model.info.output_classes if cohort.model else None
        found.append(misordered(result.overall.counts, cohort.classes, stated))
        if not result.overall.correct.any():
            found.append(
                "No prediction equals its label. Check that both use the same class names."
            )
    if cohort.swapped:
        found.append(SWAPPED)
    return [Caveat(Level.ERROR, text) for text in found if text]


def caveats(result: CohortAudit) -> Iterator[Caveat]:
    """What the counts themselves give away."""
    cohort, funnel = result.cohort, result.cohort.funnel
    yield from errors(result)
    if empty := nothing_to_audit(cohort):
        yield Caveat(Level.WARNING, empty)
        if result.rated and result.methods[RATED].cube.any():
            yield from _of_grouping(result.methods[RATED])
        return
    for method in result.methods.values():
        yield from _of_grouping(method)
    if cohort.headcount.without_subject:
        yield warning_if(cohort.names_like_people, _subjects_wanted(cohort))
    if cohort.model and (overlap := overlap_warning(cohort.study, cohort.model.info, cohort.rows)):
        yield Caveat(Level.WARNING, overlap)
    elif cohort.model and cohort.model.trained_on is None:
        yield Caveat(
            Level.NOTE, "It is unknown whether the model was trained on any of these faces."
        )
    if seen := funnel.in_split - funnel.not_trained_on:
        text = f"Left out: {counted(seen, 'photo')} of people the model was trained on."
        yield Caveat(Level.NOTE, text)
    for label, count in cohort.dropped_labels.items():
        faces = counted(count, "face")
        text = f"Left out: {faces} labelled {label!r}, which the model cannot predict."
        yield Caveat(Level.NOTE, text)
    if unpredicted := funnel.labelled - funnel.predicted:
        where = f" ({groups})" if (groups := unpredicted_by_group(result)) else ""
        yield Caveat(
            Level.WARNING,
            f"Left out: {counted(unpredicted, 'labelled image')} with no prediction{where}. If the "
            "model fails on one group more often, the gaps do not show it.",
        )
    for text in _never_predicted(result) + _never_labelled(result):
        yield Caveat(Level.WARNING, text)


def _of_grouping(method: MethodAudit) -> Iterator[Caveat]:
    grouping = method.grouping

    def about(text: str, level: Level = Level.WARNING) -> Caveat:
        return Caveat(level, f"{grouping.title}: {text}")

    if method.exploratory:
        yield about(
            "these rules are not published ones, so the results are exploratory. "
            "Report those under the paper's rules beside them."
        )
    if MISSING in grouping.left_out and MISSING in grouping.names:
        faces = counted(int(method.by_group[MISSING].n), "face")
        yield about(f"the gaps leave out {faces} with no value.", Level.NOTE)
    sizes = {name: int(method.by_group[name].n) for name in grouping.compared}
    if empty := ", ".join(method.empty_groups):
        yield about(f"no audited face is in {empty}, so the gaps say nothing about such faces.")
    if thin := [f"{name} ({n})" for name, n in sizes.items() if 0 < n < THIN_GROUP]:
        yield about(f"so few faces in {', '.join(thin)} that chance alone gives large gaps.")
    repeated = method.counted.cohort.people is not None
    counts = {
        name: method.headcounts[name] for name in sizes if repeated and sizes[name] >= THIN_GROUP
    }
    if few := [
        f"{name} ({each.people})"
        for name, each in counts.items()
        if not each.without_subject and each.people < _FEW_PEOPLE
    ]:
        yield about(f"so few people in {', '.join(few)} that more photos add little.")
    for group, classes in method.absent_classes.items():
        yield about(
            f"{group} has no face labelled {', '.join(classes)}, so its macro means cover other "
            "classes than the other groups' do.",
            Level.NOTE,
        )


def independence(cohort: Cohort) -> str | None:
    """What must stand beside a verdict if some of its faces have no subject."""
    count, names = cohort.headcount, cohort.names_like_people
    if not count.without_subject:
        return None
    sentence = "Photos were taken as independent, since none has a subject"
    if count.people:
        photos = counted(count.without_subject, "photo")
        sentence = f"The {photos} with no subject counted as independent"
    if names:
        sentence += f", but their names suggest only {counted(names.people, 'person', 'people')}"
    return f"{sentence}."


def _subjects_wanted(cohort: Cohort) -> str:
    names = cohort.names_like_people
    hint = "If people repeat"
    if names:
        first, second = examples(names.example[:1]), examples(names.example[1:])
        hint = f"Names of the form {first} and {second} look like one person's. If so"
    return (
        f"{independence(cohort)} {hint}, the p-values are too small and the intervals too narrow. "
        "Put the columns image and subject in a table, and add it with `trustskin labels`."
    )


def unpredicted_by_group(result: CohortAudit) -> str:
    """Where the measured faces with a label and no prediction are. Empty if there are none."""
    if not len(result.cohort.unpredicted):
        return ""
    return "; ".join(
        f"by {method.grouping.title}: "
        + ", ".join(f"{n:,} {group}" for group, n in method.unpredicted.items() if n)
        for method in result.methods.values()
    )


def _never_labelled(result: CohortAudit) -> list[str]:
    overall = result.overall
    sizes = zip(result.cohort.classes, overall.support, overall.predicted, strict=True)
    unlabelled = {name: int(predicted) for name, labelled, predicted in sizes if not labelled}
    if not unlabelled:
        return []
    names = sorted(unlabelled, key=lambda name: -unlabelled[name])
    model = result.cohort.model
    advice = ": check the class names, and leave the cell empty where a prediction failed"
    return [
        f"The model predicts {examples(names, 8)} for {counted(sum(unlabelled.values()), 'face')}, "
        "but no face has such a label. Those count as errors"
        f"{'' if model and model.info.published else advice}."
    ]


def _never_predicted(result: CohortAudit) -> list[str]:
    """A column of predictions does not say what the model can predict, so this is the only sign."""
    model, overall = result.cohort.model, result.overall
    if model is None or model.info.classes or model.info.unknown_labels:
        return []
    sizes = zip(result.cohort.classes, overall.predicted, strict=True)
    unpredicted = [name for name, predicted in sizes if not predicted]
    if not unpredicted:
        return []
    return [
        f"The model never predicts {examples(unpredicted, 8)}. Those faces count as errors: "
        "check the class names, or give --unknown-labels drop if the model lacks such a class."
    ]
