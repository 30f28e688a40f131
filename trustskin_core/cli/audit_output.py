"""How each command that looks at an audit begins its output."""

from typing import TYPE_CHECKING, Any

from trustskin_core.errors import counted
from trustskin_core.output.terminal import print_line
from trustskin_core.version import __version__

if TYPE_CHECKING:
    from trustskin_core.fairness.audit import Audit


def print_heading(result: "Audit", model: str | None = None) -> None:
    """What every result must name. `model` stands in for the audit's own."""
    from trustskin_core.tone.swapped import SWAPPED

    study = result.cohort.study
    print_line(
        f"Study    {study.name}: {int(study.measured.sum()):,} of "
        f"{counted(len(study), 'image')} measured{reasons(result.cohort.study_exclusions)}"
    )
    if study.unfinished:
        print_line(f"         UNFINISHED: {counted(study.unfinished, 'more image')} to measure")
    if study.manifest.note:
        print_line(f"         {' '.join(study.manifest.note.split())}")
    print_line(f"Model    {model or result.model or 'none'}")
    print_line(f"Split    {result.split}")
    rules = " ".join(result.rules.changes()) or "the paper's"
    print_line(f"Rules    {rules}{' (exploratory)' if result.exploratory else ''}")
    if result.cohort.swapped:
        print_line(f"Warning  {SWAPPED}")


def reasons(excluded: dict[str, int]) -> str:
    return f" ({', '.join(f'{n:,} {why}' for why, n in excluded.items())})" if excluded else ""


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
