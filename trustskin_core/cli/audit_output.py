"""How each command that looks at an audit begins its output."""

from typing import TYPE_CHECKING, Any

from trustskin_core.errors import InputError
from trustskin_core.version import __version__

if TYPE_CHECKING:
    from trustskin_core.fairness.audit import Audit


def with_faces(result: "Audit") -> "Audit":
    from trustskin_core.fairness.caveats import nothing_to_audit

    if reason := nothing_to_audit(result.cohort):
        raise InputError(reason)
    return result


def print_heading(result: "Audit", model: str | None = None) -> None:
    from trustskin_core.cli import audit_text

    audit_text.print_heading(result, model)


def about(result: "Audit") -> dict[str, Any]:
    return {
        "version": __version__,
        "model": result.model,
        "split": result.split,
        "seed": result.seed,
        "rules": result.rules.to_dict(),
        "exploratory": result.exploratory,
        "unfinished": result.cohort.study.unfinished,
    }
