"""An audit as plain JSON values. What is undefined is None."""

from dataclasses import asdict
from typing import Any

import numpy as np

from trustskin_core.fairness.audit import Audit, MethodAudit
from trustskin_core.fairness.caveats import caveats
from trustskin_core.fairness.gaps import Gap
from trustskin_core.fairness.metrics import Metrics
from trustskin_core.version import __version__

CLASS_METRICS = ("precision", "recall", "f1")


def audit_dict(result: Audit) -> dict[str, Any]:
    cohort, study = result.cohort, result.cohort.study
    has_model = cohort.model is not None
    known_overlap = cohort.model is not None and cohort.model.trained_on is not None
    overall = _metrics(result.overall, cohort.classes)
    return {
        "version": __version__,
        "model": result.model,
        "split": result.split,
        "seed": result.seed,
        "rules": result.rules.to_dict(),
        "settings": study.manifest.settings and _lists(asdict(study.manifest.settings)),
        "counts": {
            "images": len(study),
            "measured": int(study.measured.sum()),
            "excluded": cohort.study_exclusions,
            "overrides": result.groups.caught,
        },
        "funnel": asdict(cohort.funnel)
        | {
            "grouped": {
                name: int(each.compared_cube.sum()) for name, each in result.methods.items()
            }
        },
        "training_overlap": "excluded" if known_overlap else "unknown",
        "overall": overall if has_model else overall | {"n": len(cohort.rows)},
        "methods": {name: _method(method, has_model) for name, method in result.methods.items()},
        "notes": caveats(result),
    }


def _method(method: MethodAudit, has_model: bool) -> dict[str, Any]:
    groups = {}
    for name, faces in method.grouping.sizes.items():
        groups[name] = _metrics(method.by_group[name], method.classes) | {"faces": faces}
        if not has_model:
            groups[name]["n"] = faces
    return {
        "groups": groups,
        "gaps": {name: _gap(name, gap) for name, gap in method.gaps.items()},
        "absent_classes": method.absent_classes,
    }


def _gap(name: str, gap: Gap) -> dict[str, Any]:
    plain: dict[str, Any] = {"value": gap.value, "best": gap.best, "worst": gap.worst}
    if name == "eod":
        plain |= {"class": gap.class_name, "per_class": gap.per_class}
    return plain


def _metrics(metrics: Metrics, classes: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(metrics, name) for name in CLASS_METRICS}
    return {
        "n": int(metrics.n),
        "accuracy": _number(metrics.accuracy),
        **{f"macro_{name}": _number(metrics.macro(each)) for name, each in values.items()},
        **{f"weighted_{name}": _number(metrics.weighted(each)) for name, each in values.items()},
        "per_class": {
            label: {"n": int(metrics.support[at])}
            | {name: _number(each[at]) for name, each in values.items()}
            for at, label in enumerate(classes)
        },
    }


def _number(value: np.ndarray) -> float | None:
    return None if np.isnan(value) else float(value)


def _lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _lists(each) for name, each in value.items()}
    return list(value) if isinstance(value, tuple) else value
