"""Groups from a column of the user's table, alone or crossed with another grouping."""

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, examples
from trustskin_core.tone.groups import Grouping

MISSING = "(missing)"
CROSS = "+"
MOST_VALUES = 30
MOST_CROSSED = 120


def attribute_grouping(name: str, values: pd.Series) -> Grouping:
    """One group for each value. Faces without one are counted, and stay out of the gaps."""
    known = pd.Index(values.dropna().unique()).drop(MISSING, errors="ignore").sort_values()
    if len(known) > MOST_VALUES:
        raise InputError(
            f"{name!r} has {len(known):,} different values ({examples(known)}), and at most "
            f"{MOST_VALUES} can be compared. Put them into bands, and add that column with "
            "`trustskin labels`."
        )
    numbers = pd.to_numeric(known, errors="coerce")
    if not numbers.isna().any():
        known = known[np.argsort(numbers, kind="stable")]
    codes = known.get_indexer(pd.Index(values))
    names = (*known, MISSING) if (codes < 0).any() or known.empty else tuple(known)
    return Grouping(name, names, np.where(codes < 0, len(known), codes), (MISSING,))


def crossed(first: Grouping, second: Grouping) -> Grouping:
    """Every pairing of the two's groups. A face that either leaves out stays left out."""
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
