"""The commands that read a study under some rules."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.errors import counted
from trustskin_core.files import new_file
from trustskin_core.progress import notice

if TYPE_CHECKING:
    from trustskin_core.tone.rules import Rules


def audit(
    study: options.StudyPath,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Print each skin-tone group's metrics, and the gaps between groups."""
    from trustskin_core.cli.audit_text import print_audit

    rules = read_rules(rules_file, settings)
    result = ts.audit(ts.Study.open(study), rules=rules, model=model_name, split=split, seed=seed)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        print_audit(result)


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
