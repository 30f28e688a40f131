"""The commands that print an audit, or look closer at one side of it."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import trustskin_core as ts
from trustskin_core.cli import options, reviewing
from trustskin_core.errors import InputError
from trustskin_core.output.terminal import print_items, print_json, print_sections, printable
from trustskin_core.runtime.progress import notice

if TYPE_CHECKING:
    from trustskin_core.report.questions import Answer

GAP_TOO_LARGE, CANNOT_TELL = 1, 3


def audit(
    study: options.StudyPath,
    given: options.FindingOptions,
    max_gap: Annotated[
        list[str] | None,
        Option(
            metavar="GAP=LIMIT",
            help="A limit, as in f1=0.05, hl.f1=0.05 or, for valence, rmse=0.05. Exit 1 if the gap "
            "is over it and beyond chance, and 3 if the audit cannot tell. Repeatable.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        Option(
            metavar="test|value|lower|upper",
            help="What --max-gap judges: the gap and its test (default), the gap alone, or a bound "
            "of its 95% interval.",
        ),
    ] = None,
    leave_out: reviewing.LeaveOut = None,
    full: Annotated[
        bool,
        Option("--full", help="Add every gap, grouping and note, and the checks on the tone."),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Say whether the model does worse on some skin tones.

    The answer uses the best evidence about skin that the study holds. If there is none, it says
    that it is about photos. A table of the groups and at most three warnings follow.
    """
    from trustskin_core.output.json_values import plain_values
    from trustskin_core.output.sections import View
    from trustskin_core.questions.gaps.gate import DEFAULT_JUDGE, check_gaps
    from trustskin_core.questions.review.leave_out import removal_section, without_marked
    from trustskin_core.report.short_audit import short_sections

    if judge is not None and not max_gap:
        raise InputError(
            "--judge needs a limit to judge against. Add one, as in --max-gap f1=0.05."
        )
    result = given.audit(study)
    gate = (
        check_gaps(result, max_gap, DEFAULT_JUDGE if judge is None else judge) if max_gap else None
    )
    kinds = [] if leave_out is None else leave_out.split(",")
    removal = removal_section.compute(result, kinds) if kinds else None
    if as_json:
        values = result.to_dict() | ({"gate": gate.to_dict()} if gate else {})
        if full and result.cohort.study.has_colours:
            values["tone_sources"] = ts.tone_sources(result).to_dict()
        if removal:
            from trustskin_core.report.audit_json import audit_dict

            after = audit_dict(without_marked(result, kinds))
            figures = {key: after[key] for key in ("overall", "methods")}
            values["without_marked"] = plain_values(removal) | figures
        print_json(values)
    else:
        print_sections(result.sections if full else short_sections(result), result.about)
        print_items(removal_section.describe(removal, View()) if removal else ())
    if gate:
        sys.stdout.flush()
        for check in gate.checks:
            notice(printable(check.sentence))
        if not gate.passed:
            raise Exit(GAP_TOO_LARGE if gate.failed else CANNOT_TELL)


def thresholds(
    study: options.StudyPath,
    given: Annotated[options.AuditOptions, options.without("by")],
    method: Annotated[str | None, Option(metavar="ita|hl|rated", help="Default: each.")] = None,
    gap: options.GapName = "f1",
    as_json: options.Json = False,
) -> None:
    """Show how a gap depends on the thresholds.

    Its p-value allows for searching them.
    """
    print_answer(ts.threshold_sensitivity(given.audit(study), method=method, gap=gap), as_json)


def faces_needed(
    study: options.StudyPath,
    given: options.AuditOptions,
    size: Annotated[float, Option(metavar="X", help="The gap to detect.")] = 0.1,
    gap: options.GapName = "accuracy",
    power: Annotated[float, Option(metavar="X", help="How often it must be found.")] = 0.8,
    as_json: options.Json = False,
) -> None:
    """Say how many more faces it takes to detect a gap.

    The count is for the smallest group.
    """
    print_answer(ts.faces_needed(given.audit(study), size, gap=gap, power=power), as_json)


def calibration(
    study: options.StudyPath,
    given: options.AuditOptions,
    as_json: options.Json = False,
) -> None:
    """Show whether confidence means the same in every group."""
    print_answer(ts.calibration(given.audit(study)), as_json)


def slices(
    study: options.StudyPath,
    given: options.AuditOptions,
    method: Annotated[
        str | None, Option(metavar="ita|hl", help="Whose groups. Default: hl.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find where the model fails most.

    It tries each tone by class, attribute and signal, and controls false discoveries.
    """
    print_answer(ts.slices(given.audit(study), method=method), as_json)


def agreement(
    study: options.StudyPath,
    given: Annotated[options.AuditOptions, options.without("model_name", "target", "by", "seed")],
    error: Annotated[
        float, Option(metavar="X", help="The colour error to allow for, in CIELAB units.")
    ] = 2.0,
    as_json: options.Json = False,
) -> None:
    """Show who ITA and H*-L* group differently.

    It also counts the faces that are near a threshold.
    """
    print_answer(ts.agreement(given.audit(study), error=error), as_json, Model="none needed")


def compare(
    study: options.StudyPath,
    given: Annotated[options.AuditOptions, options.without("model_name")],
    models: Annotated[
        list[str] | None,
        Argument(metavar="[MODEL…]", help="Two or more models, or `all`. Default: the first two."),
    ] = None,
    gap: options.GapName = "f1",
    as_json: options.Json = False,
) -> None:
    """Put two or more models side by side.

    The change in each gap from the first model has a paired interval.
    """
    from trustskin_core.questions.comparison.sections import one_model
    from trustskin_core.study.targets import under_target

    rules, opened = given.rules, under_target(ts.Study.open(study), given.target)
    if len(opened.models) < 2:
        raise InputError(one_model(opened))
    names = models or opened.models[:2]
    if models == ["all"]:
        names = opened.models
    elif not models and opened.models[2:]:
        notice(f"These are the first two of {len(opened.models)} models. Add `all` for every one.")
    if len(names) < 2:
        raise InputError(f"Name two models or more, as in: {' '.join(opened.models[:2])}")
    both = ts.compare(
        opened,
        *names,
        gap=gap,
        target=given.target,
        rules=rules,
        split=given.split,
        by=given.by or (),
        where=given.where or (),
        seed=given.seed,
    )
    if as_json:
        print_json(both.to_dict())
    else:
        print_sections(
            both.sections,
            both.first.about | {"Model": (", " if names[2:] else " and ").join(names)},
        )


def print_answer(answer: "Answer", as_json: bool, **about: str) -> None:
    if as_json:
        print_json(answer.to_dict())
    else:
        print_sections(answer.sections, answer.audit.about | about)
