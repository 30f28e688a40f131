"""Groups from a column of the user's table, alone or crossed with another grouping."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.tone.groups import Grouping

MISSING = "(missing)"
CROSS = "+"
CUTS = ":"
BANDS = 3
MOST_VALUES = 30
MOST_CROSSED = 120


def attribute_grouping(name: str, values: pd.Series) -> Grouping:
    """One group for each value. Faces without one are counted, and stay out of the gaps."""
    known = pd.Index(values.dropna().unique()).drop(MISSING, errors="ignore").sort_values()
    if len(known) > MOST_VALUES:
        raise InputError(
            f"{name!r} has {len(known):,} different values ({examples(known)}), and at most "
            f"{MOST_VALUES} can be compared. Put them into fewer kinds in a new column.",
            Remedy("add that column", command="labels"),
        )
    numbers = pd.to_numeric(known, errors="coerce")
    if not numbers.isna().any():
        known = known[np.argsort(numbers, kind="stable")]
    codes = known.get_indexer(pd.Index(values))
    names = (*known, MISSING) if (codes < 0).any() or known.empty else tuple(known)
    return Grouping(name, names, np.where(codes < 0, len(known), codes), (MISSING,))


def banded(name: str, values: np.ndarray, cuts: Sequence[float] | None = None) -> Grouping:
    """Bands that each include their upper end. By default about a third of the faces are in each.

    >>> banded("age", np.array([18, 25, 30, 31, 64, np.nan]), [25, 40]).sizes
    {'up to 25': 2, '25 to 40': 2, 'over 40': 1, '(missing)': 1}
    """
    missing = np.isnan(values)
    cuts = _even_cuts(values[~missing]) if cuts is None else sorted(set(cuts))
    ends = [f"{cut + 0:.12g}" for cut in cuts]
    names = [f"{low} to {high}" for low, high in pairwise(ends)]
    if ends:
        names = [f"up to {ends[0]}", *names, f"over {ends[-1]}"]
    elif not missing.all():
        names = [f"{values[~missing][0]:g}"]
    if len(names) > MOST_VALUES:
        raise InputError(f"At most {MOST_VALUES} bands of {name!r} can be compared.")
    codes = np.where(missing, len(names), np.searchsorted(cuts, values))
    if missing.any() or not names:
        names.append(MISSING)
    return Grouping(name, tuple(names), codes, (MISSING,))


def _even_cuts(values: np.ndarray) -> list[float]:
    """Rounded, so that a band's name says exactly who is in it. No band is empty."""
    if not len(values) or values.min() == values.max():
        return []
    cuts = np.quantile(values, np.arange(1, BANDS) / BANDS, method="lower")
    cuts = np.minimum(cuts, values[values < values.max()].max())
    wanted = np.unique(cuts)
    spread = np.ptp(wanted) or np.ptp(values)
    for digits in range(1 - int(np.floor(np.log10(spread))), 13):
        rounded = np.unique(wanted.round(digits))
        if np.bincount(np.searchsorted(rounded, values), minlength=len(wanted) + 1).all():
            return rounded.tolist()
    return wanted.tolist()


def crossed(first: Grouping, second: Grouping) -> Grouping:
    """A group for every pair of their groups. A face that either leaves out stays left out."""
    title = f"{first.title} × {second.title}"
    names = [f"{one} & {other}" for one in first.compared for other in second.compared]
    if len(names) > MOST_CROSSED:
        raise InputError(
            f"{title} gives {len(names):,} groups, and at most {MOST_CROSSED} can be compared. "
            "Cross groupings that have fewer."
        )
    left_out = tuple(
        dict.fromkeys(
            name for each in (first, second) for name in each.names if name in each.left_out
        )
    )
    names += left_out

    def code(one: str, other: str) -> int:
        if one in first.left_out:
            return names.index(one)
        return names.index(other if other in second.left_out else f"{one} & {other}")

    table = np.array([[code(one, other) for other in second.names] for one in first.names])
    return Grouping(title, tuple(names), table[first.codes, second.codes], left_out)
