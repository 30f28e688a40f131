"""Measured colours against tones that people rated on the Monk or the Fitzpatrick scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.study.study import Study
from trustskin_core.tables.columns import key
from trustskin_core.tone.agreement import Agreement, agreement
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import Grouping, Groups, assign_groups
from trustskin_core.tone.rules import Rules
from trustskin_core.tone.scales import PRESETS


@dataclass(frozen=True)
class RatedScale:
    """`preset` is the published way to get the same steps from a colour."""

    title: str
    steps: tuple[str, ...]
    preset: str
    column_names: tuple[str, ...]


SCALES = (
    RatedScale(
        "Monk",
        tuple(map(str, range(1, 11))),
        "monk",
        ("monk", "mst", "monkskintone", "monkscale", "refmonk"),
    ),
    RatedScale(
        "Fitzpatrick",
        ("I", "II", "III", "IV", "V", "VI"),
        "del_bino",
        ("fitzpatrick", "fst", "fitzpatricktype", "fitzpatrickscale", "reffitzpatrick"),
    ),
)


@dataclass(frozen=True, eq=False)
class Ratings:
    """The measured faces that one column rates. `unread` counts cells that hold no step."""

    scale: RatedScale
    column: str
    rated: Grouping
    colours: Colours
    unread: int

    @property
    def rank_correlation(self) -> dict[str, float | None]:
        """Spearman's, of the rating with L* and ITA. Higher steps are darker, so -1 is perfect."""
        frame = pd.DataFrame(
            {
                "step": self.rated.codes,
                "lightness": self.colours.lightness,
                "ita": self.colours.ita(),
            }
        )
        found = frame.corr(method="spearman")["step"].drop("step")
        return {name: None if np.isnan(value) else float(value) for name, value in found.items()}

    def steps_within(self, steps: int) -> float:
        """The share of faces whose colour puts them within this many steps of their rating."""
        preset = PRESETS[self.scale.preset]
        measured = assign_groups(self.colours, Rules(scales=(preset,))).methods[preset.name]
        return float(np.mean(np.abs(measured.codes - self.rated.codes) <= steps))

    def against(self, rules: Rules) -> dict[str, Agreement]:
        """For each method, how the faces of each step (rows) spread over its groups (columns)."""
        groups: Groups = assign_groups(self.colours, rules)
        return {name: agreement(self.rated, found) for name, found in groups.methods.items()}


def find_ratings(study: Study, chosen: np.ndarray) -> list[Ratings]:
    rows = np.flatnonzero(chosen & study.measured)
    found = []
    for scale in SCALES:
        for column in [name for name in study.labels.columns if key(name) in scale.column_names]:
            cells = study.labels[column].iloc[rows]
            codes = _codes(cells, scale)
            rated = codes.notna().to_numpy()
            if rated.any():
                grouping = Grouping(scale.title, scale.steps, codes[rated].to_numpy(dtype=np.int16))
                unread = int(cells.notna().sum() - rated.sum())
                found.append(Ratings(scale, column, grouping, study.colours[rows[rated]], unread))
    return found


def _codes(cells: pd.Series, scale: RatedScale) -> pd.Series:
    """Reads 4, 4.0, IV, Type IV and MST-4 alike."""
    spellings = {
        spelling: code
        for code, step in enumerate(scale.steps)
        for spelling in (step, str(code + 1))
    }
    bare = cells.str.upper().str.replace(r"^(TYPE|MONK|MST|FST)[ _-]*|\.0+$", "", regex=True)
    return bare.map(spellings).astype(float)
