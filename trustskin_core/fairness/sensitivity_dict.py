"""Threshold sensitivity and smooth curves as plain JSON values. What is undefined is None."""

from dataclasses import asdict
from typing import Any

import numpy as np

from trustskin_core.fairness.audit import Audit
from trustskin_core.thresholds.sensitivity import GapSurface, Thresholds
from trustskin_core.thresholds.smooth import REACH, SmoothCurves, smooth_curves


def thresholds_dict(thresholds: Thresholds) -> dict[str, Any]:
    return {
        "dark": thresholds.dark,
        "light": thresholds.light,
        "searched": {gap: asdict(each) for gap, each in thresholds.searched.items()},
        "curves": {name: _surface(curve) for name, curve in thresholds.curves.items()},
        "map": _surface(thresholds.map),
    }


def smooth_dict(result: Audit) -> dict[str, Any]:
    return {measure: _smooth(smooth_curves(result, measure)) for measure in REACH}


def _surface(surface: GapSurface) -> dict[str, Any]:
    fields = ("dark", "light", "sizes", "gaps", "chance", "chance_high")
    return plain_arrays({name: getattr(surface, name) for name in fields})


def _smooth(curves: SmoothCurves) -> dict[str, Any]:
    return plain_arrays(asdict(curves))


def plain_arrays(value: Any) -> Any:
    """Arrays as lists, with None for NaN."""
    if isinstance(value, dict):
        return {name: plain_arrays(each) for name, each in value.items()}
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), np.array(None), value).tolist()
    return value
