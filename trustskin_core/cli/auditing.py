"""The commands that read a study under some rules."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import trustskin_core as ts
from trustskin_core.cli import options, reviewing
from trustskin_core.cli.terminal import print_json, printable
from trustskin_core.errors import InputError, counted
from trustskin_core.files import new_file
from trustskin_core.progress import notice

if TYPE_CHECKING:
    from trustskin_core.fairness.audit import Audit
    from trustskin_core.tone.rules import Rules

GAP_TOO_LARGE = 1

By = Annotated[
    list[str] | None,
    Option(
        metavar="ATTRIBUTE", help="Also group by a column, or a crossing as hl+gender. Repeatable."
    ),
]
GapName = Annotated[str, Option("--gap", metavar="f1|accuracy|tpr|eod", help="Which gap.")]


def audit(
    study: options.StudyPath,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: By = None,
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
    """Print each skin-tone group's metrics, the gaps between groups, and whether they are real."""
    from trustskin_core.cli.audit_text import print_audit
    from trustskin_core.fairness.gate import check_gaps
    from trustskin_core.review.without import without_marked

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


def export(
    study: options.StudyPath,
    output: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="A .csv or .parquet file.")
    ],
    model_name: options.ModelName = None,
    split: options.OnlySplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Save one row for every image: its colour, groups, label and prediction."""
    from trustskin_core.tables.write import write_table

    file = new_file(output, overwrite=overwrite)
    opened = ts.Study.open(study)
    table = ts.export(opened, rules=read_rules(rules_file, settings), model=model_name, split=split)
    write_table(table, file)
    if opened.unfinished:
        notice(f"Measuring is unfinished: {counted(opened.unfinished, 'image')} not yet listed.")
    model = f", with the predictions of {model_name or opened.models[0]!r}" if opened.models else ""
    print(f"Saved {counted(len(table), 'row')} to {file}{model}.")


def read_rules(rules_file: str | None, settings: list[str] | None) -> "Rules":
    rules = ts.Rules() if rules_file is None else ts.Rules.load(rules_file)
    return rules.set(*settings or ())


def run_audit(
    study: str,
    model_name: str | None,
    split: str | None,
    rules_file: str | None,
    settings: list[str] | None,
    seed: int,
    by: list[str] | None = None,
) -> "Audit":
    rules = read_rules(rules_file, settings)
    opened = ts.Study.open(study)
    return ts.audit(opened, rules=rules, model=model_name, split=split, by=by or (), seed=seed)
