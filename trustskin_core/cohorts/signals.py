"""The quality signals' names and units, and a study without the faces that fail them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.study.conditions import Condition
from trustskin_core.study.schema import Status
from trustskin_core.study.study import Study


@dataclass(frozen=True)
class Signal:
    """Values run from 0 to about `top`, once multiplied by `factor`."""

    title: str
    meaning: str
    unit: str
    top: int
    factor: int = 1
    high_is_good: bool = False
    digits: int = 1

    def text(self, value: float) -> str:
        return f"{value * self.factor:.{0 if self.factor > 1 else self.digits}f}{self.unit}"

    @property
    def open_limit(self) -> int:
        """The limit that lets every face through."""
        return 0 if self.high_is_good else self.top


SIGNALS = {
    "skin_share": Signal(
        "Skin share", "How much of the cheeks and forehead the mask kept.", "%", 100, 100, True
    ),
    "clipped_share": Signal(
        "Clipped", "Cheek and forehead pixels with a channel at black or white.", "%", 100, 100
    ),
    "left_right_l": Signal("Left-right difference", "Between the two cheeks, in L*.", "", 50),
    "colour_cast": Signal("Colour cast", "The chroma of the photo's whitest pixels.", "", 50),
}
# No limit on these marks a bad measurement, so they are shown but cannot be limited.
POSE_AND_DETAIL = {
    "yaw": Signal("Yaw", "How far the head is turned, to either side.", "°", 90),
    "pitch": Signal("Pitch", "How far the head is raised or lowered.", "°", 90),
    "roll": Signal("Roll", "How far the head leans, to either side.", "°", 90),
    "sharpness": Signal(
        "Sharpness", "About 0.7 if crisp, and under 0.4 if blurred.", "", 1, digits=2
    ),
    "face_size": Signal("Face size", "In pixels of the photo.", " px", 1000, digits=0),
}
# The columns whose names are ours, and not the user's.
_COLUMN_TITLES = {
    **{name: each.title.lower() for name, each in (SIGNALS | POSE_AND_DETAIL).items()},
    "vote_share": "share of votes",
    "ref_l": "reference L*",
    "ref_a": "reference a*",
    "ref_b": "reference b*",
    "exposure_ev": "exposure in EV",
    "kelvin": "colour temperature",
}
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}


def column_title(column: str) -> str:
    """A signal's name as people read it. A user's own column keeps its name.

    >>> column_title("left_right_l"), column_title("|yaw|"), column_title("my_column")
    ('left-right difference', 'yaw to either side', 'my_column')
    """
    if column.startswith("|") and column.endswith("|"):
        return f"{column_title(column[1:-1])} to either side"
    return _COLUMN_TITLES.get(column, column)


def filter_title(where: Iterable[str]) -> str:
    """Filters as people read them.

    >>> filter_title(["skin_share>=0.8", "10<|yaw|<=20", "my_site!=a,b"])
    'skin share ≥ 0.8 and 10 < yaw to either side ≤ 20 and my_site ≠ a,b'
    """
    return " and ".join(_condition_title(Condition.parse(each)) for each in where)


def _condition_title(condition: Condition) -> str:
    text = str(Condition(column_title(condition.column), condition.tests))
    signs = len(condition.tests)  # any later sign is part of a value
    return re.sub(
        "[<>!]?=|[<>]", lambda sign: f" {_SIGNS.get(sign[0], sign[0])} ", text, count=signs
    )


def failing(faces: pd.DataFrame, limits: Mapping[str, float]) -> np.ndarray:
    """The faces beyond any limit. A signal that a face lacks does not count against it."""
    fails = np.zeros(len(faces), dtype=bool)
    for name, limit in limits.items():
        signal = SIGNALS[name]
        if limit != signal.open_limit:
            values = faces[name].to_numpy(dtype=float) * signal.factor
            fails |= values < limit if signal.high_is_good else values > limit
    return fails


def without(study: Study, dropped: np.ndarray) -> Study:
    """The study as if these faces' skin had not been found. Nothing on disk changes."""
    status = study.column("status").mask(dropped & study.measured, Status.NO_SKIN.value)
    return study.with_columns(status=status)
