"""An audit as tables for the terminal. They are drawn from the values that `--json` prints."""

from typing import Any

from trustskin_core.cli.terminal import print_line, print_table
from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.gaps import GAP_TITLES

_METRICS = ("precision", "recall", "f1")


def print_audit(result: Audit) -> None:
    values = result.to_dict()
    for line in _heading(result, values):
        print_line(line)
    audited = values["funnel"]["measured"] > 0
    if audited:
        _print_overall(values["overall"])
    for name, method in values["methods"].items():
        _print_groups(result.methods[name].grouping.title, method["groups"], audited)
        if audited:
            _print_gaps(method["gaps"])
    print()
    for note in values["notes"]:
        print_line(f"Note: {note}")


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


def _print_overall(overall: dict[str, Any]) -> None:
    rows = [
        [name, each["n"], *(each[metric] for metric in _METRICS)]
        for name, each in overall["per_class"].items()
    ]
    rows += [
        [f"{mean} mean", overall["n"], *(overall[f"{mean}_{metric}"] for metric in _METRICS)]
        for mean in ("macro", "weighted")
    ]
    rows.append(["accuracy", overall["n"], "", "", overall["accuracy"]])
    print_table(["Overall", "n", "Precision", "Recall", "F1"], rows)


def _print_groups(title: str, groups: dict[str, Any], audited: bool) -> None:
    if not audited:
        print_table([title, "Faces"], ([name, each["faces"]] for name, each in groups.items()))
        return
    keys = ("faces", "n", "accuracy", *(f"macro_{metric}" for metric in _METRICS))
    print_table(
        [title, "Faces", "Audited", "Accuracy", "Precision", "Recall", "Macro F1"],
        ([name, *(each[key] for key in keys)] for name, each in groups.items()),
    )


def _print_gaps(gaps: dict[str, Any]) -> None:
    rows = []
    for name, title in GAP_TITLES.items():
        gap = gaps[name]
        which = f" ({gap['class']})" if gap.get("class") else ""
        ends = [gap["best"], gap["worst"]] if gap["value"] else [None, None]
        rows.append([title + which, gap["value"], *ends])
    print_table(["Gap", "Value", "Best", "Worst"], rows)
