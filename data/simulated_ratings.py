"""Ratings that no person gave, made from known skin colours."""

import numpy as np
import pandas as pd

from trustskin_core.study.ratings.store import SIMULATED
from trustskin_core.tone.rules import MONK_STEPS, LightnessRule, RatedRule

# In steps: how far raters differ in their habits, and how far one of them slips on one face.
HABIT, SLIP = 0.3, 0.8


def monk_step(lightness: np.ndarray) -> np.ndarray:
    """A straight line on which the usual cuts of `rated` meet the paper's thresholds of L*."""
    slope = (RatedRule.dark - RatedRule.light) / (LightnessRule.dark - LightnessRule.light)
    return RatedRule.light + slope * (lightness - LightnessRule.light)


def simulated_ratings(
    seen: pd.Series, rng: np.random.Generator, raters: int = 3, slip: float = SLIP
) -> pd.DataFrame:
    """A table for `labels`. `seen` is the L* that raters see, indexed by `subject` or `image`."""
    tables = []
    for number, habit in enumerate(rng.normal(0, HABIT, raters), 1):
        steps = monk_step(seen.to_numpy()) + habit + rng.normal(0, slip, len(seen))
        monk = steps.round().clip(MONK_STEPS[0], MONK_STEPS[-1]).astype(int)
        tables.append(pd.DataFrame({"rater": f"{SIMULATED} {number}", "monk": monk}, seen.index))
    return pd.concat(tables).reset_index()
