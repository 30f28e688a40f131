"""An audit as tables for the terminal. They are drawn from the values that `--json` prints."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.gaps import GAP_TITLES

UNDEFINED = "-"
_METRICS = ("precision", "recall", "f1")


def print_audit(result: Audit) -> None:
    values = result.to_dict()
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 120
    for line in _heading(result, values):
        console.print(_plain(line))
    audited = values["funnel"]["measured"] > 0
    if audited:
        console.print(_overall(values["overall"]))
    for name, method in values["methods"].items():
        console.print(_groups(result.methods[name].grouping.title, method["groups"], audited))
        if audited:
            console.print(_gaps(method["gaps"]))
    for note in values["notes"]:
        console.print(_plain(f"Note: {note}"))


def _heading(result: Audit, values: dict[str, Any]) -> list[str]:
    counts, funnel = values["counts"], values["funnel"]
    lines = [
        f"Study    {result.cohort.study.name}: {counts['measured']:,} of "
        f"{counted(counts['images'], 'image')} measured{_reasons(counts['excluded'])}",
        f"Model    {result.model or 'none'}",
        f"Split    {result.split}",
        "Rules    " + (" ".join(result.rules.changes()) or "the paper's"),
    ]
    lines += [
        f"         the override {name} catches {counted(caught, 'face')}"
        for name, caught in counts["overrides"].items()
    ]
    if result.model is None:
        return lines
    steps = ("found", "in_split", "not_trained_on", "labelled", "predicted", "measured")
    if values["training_overlap"] == "unknown":
        steps = tuple(step for step in steps if step != "not_trained_on")
    grouped = " / ".join(f"{count:,}" for count in funnel["grouped"].values())
    flow = [f"{funnel[step]:,} {step.replace('_', ' ')}" for step in steps]
    lines.append("Funnel   " + " > ".join([*flow, f"{grouped} grouped"]))
    if funnel["excluded"]:
        lines.append(
            f"         accuracy on the {counted(sum(funnel['excluded'].values()), 'excluded face')}"
            f"{_reasons(funnel['excluded'])}: {funnel['excluded_accuracy']:.3f}"
        )
    return lines


def _reasons(excluded: dict[str, int]) -> str:
    return f" ({', '.join(f'{n:,} {why}' for why, n in excluded.items())})" if excluded else ""


def _overall(overall: dict[str, Any]) -> Table:
    rows = [
        [name, each["n"], *(each[metric] for metric in _METRICS)]
        for name, each in overall["per_class"].items()
    ]
    rows += [
        [f"{mean} mean", overall["n"], *(overall[f"{mean}_{metric}"] for metric in _METRICS)]
        for mean in ("macro", "weighted")
    ]
    rows.append(["accuracy", overall["n"], "", "", overall["accuracy"]])
    return _table(["Overall", "n", "Precision", "Recall", "F1"], rows)


def _groups(title: str, groups: dict[str, Any], audited: bool) -> Table:
    if not audited:
        return _table([title, "Faces"], ([name, each["faces"]] for name, each in groups.items()))
    keys = ("faces", "n", "accuracy", *(f"macro_{metric}" for metric in _METRICS))
    return _table(
        [title, "Faces", "Audited", "Accuracy", "Precision", "Recall", "Macro F1"],
        ([name, *(each[key] for key in keys)] for name, each in groups.items()),
    )


def _gaps(gaps: dict[str, Any]) -> Table:
    rows = []
    for name, title in GAP_TITLES.items():
        gap = gaps[name]
        which = f" ({gap['class']})" if gap.get("class") else ""
        ends = [gap["best"], gap["worst"]] if gap["value"] else [None, None]
        rows.append([title + which, gap["value"], *ends])
    return _table(["Gap", "Value", "Best", "Worst"], rows)


def _table(headings: list[str], rows: Iterable[list[Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for at, heading in enumerate(headings):
        table.add_column(_plain(heading), justify="right" if at else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    return table


def _cell(value: object) -> Text:
    if isinstance(value, float):
        return Text(f"{value:.3f}")
    if isinstance(value, int):
        return Text(f"{value:,}")
    return _plain(UNDEFINED if value is None else str(value))


def _plain(text: str) -> Text:
    """Labels are users' text, and must not be able to steer the terminal."""
    return Text("".join(c if c.isprintable() else "?" for c in text))
