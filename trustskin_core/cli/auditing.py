"""The command that prints an audit, and fails on a gap that is too large."""

import sys
from typing import Annotated

from typer import Exit, Option

from trustskin_core.cli import options, reviewing
from trustskin_core.cli.audit_input import run_audit
from trustskin_core.errors import InputError
from trustskin_core.output.terminal import print_json, printable
from trustskin_core.progress import notice

GAP_TOO_LARGE = 1


def audit(
    study: options.StudyPath,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: options.By = None,
    seed: options.Seed = 0,
    max_gap: Annotated[
        list[str] | None,
        Option(
            metavar="GAP=LIMIT",
            help="Exit 1 if a gap is larger or undefined, as in f1=0.05 or hl.f1=0.05. Repeatable.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        Option(
            metavar="value|lower|upper",
            help="What --max-gap judges: the gap (default), or a bound of its 95% interval.",
        ),
    ] = None,
    leave_out: reviewing.LeaveOut = None,
    full: Annotated[
        bool, Option("--full", help="Add each emotion, the other gaps and confusion matrices.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Print each group's metrics, and the gaps between groups.

    Each gap has an interval, and a verdict on whether it is real.
    """
    from trustskin_core.cli.audit_text import print_audit
    from trustskin_core.fairness.gate import check_gaps
    from trustskin_core.review.leave_out import without_marked

    if judge is not None and not max_gap:
        raise InputError(
            "--judge needs a limit to judge against. Add one, as in --max-gap f1=0.05."
        )
    result = run_audit(study, model_name, split, rules_file, settings, seed, by)
    gate = check_gaps(result, max_gap, "value" if judge is None else judge) if max_gap else None
    both = None if leave_out is None else without_marked(result, leave_out.split(","))
    if as_json:
        extras = {"gate": gate, "without_marked": both}
        print_json(
            result.to_dict() | {name: each.to_dict() for name, each in extras.items() if each}
        )
    else:
        print_audit(result, full=full)
        if both:
            reviewing.print_without_marked(both)
    if gate:
        sys.stdout.flush()
        for check in gate.checks:
            notice(printable(check.sentence))
        if not gate.passed:
            raise Exit(GAP_TOO_LARGE)
