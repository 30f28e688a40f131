"""From a command's options to its rules and its audit."""

from typing import TYPE_CHECKING

import trustskin_core as ts
from trustskin_core.errors import InputError

if TYPE_CHECKING:
    from trustskin_core.fairness.audit import Audit
    from trustskin_core.tone.rules import Rules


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


def with_faces(result: "Audit") -> "Audit":
    from trustskin_core.fairness.caveats import nothing_to_audit

    if reason := nothing_to_audit(result.cohort):
        raise InputError(reason)
    return result
