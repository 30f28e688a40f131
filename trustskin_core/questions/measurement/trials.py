"""The lighting experiment's data: the same faces, each under several lights."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.study.conditions import matching
from trustskin_core.study.experiments import RELIT, relit_shards
from trustskin_core.study.study import Study
from trustskin_core.tables.table import parse_numbers
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.light import D65_KELVIN, REFERENCE_LIGHT, Light

LIGHTING_SPLIT = "lighting"
RECORDED, SIMULATED = "recorded", "simulated"
# D65 is written as 6500 K as often as 6504 K.
_SAME_KELVIN = 10


@dataclass(frozen=True, eq=False)
class Trials:
    """Each trial is one face `before`, under the reference light, and `after`, under another.

    `after` is NaN where the face could no longer be measured. `light` indexes into `lights`.
    """

    source: str
    lights: tuple[Light, ...]
    light: np.ndarray
    face: np.ndarray
    person: np.ndarray
    before: Colours
    after: Colours


@cached(4)
def find_trials(study: Study, where: tuple[str, ...] = ()) -> dict[str, Trials]:
    """The experiments that the study holds, by source.

    A face is kept if its photo under the reference light passes the filters.
    """
    passes = matching(study, where)
    shots = {RECORDED: _recorded(study, passes), SIMULATED: _simulated(study, passes)}
    found = {source: _paired(source, each) for source, each in shots.items() if len(each)}
    return {source: trials for source, trials in found.items() if len(trials.light)}


def _recorded(study: Study, passes: np.ndarray) -> pd.DataFrame:
    """The split `lighting`, in which a subject's photos differ in `exposure_ev` or `kelvin`."""
    if LIGHTING_SPLIT not in study.splits:
        return pd.DataFrame()
    chosen = study.in_split(LIGHTING_SPLIT) & study.labels["subject"].notna().to_numpy()
    labels = study.labels[chosen]
    shots = study.columns("r", "g", "b")[chosen]
    shots = shots.assign(face=labels["subject"], person=labels["subject"], passes=passes[chosen])
    for name, usual in REFERENCE_LIGHT._asdict().items():
        shots[name] = parse_numbers(labels[name]) if name in labels else usual
    return shots.dropna(subset=list(Light._fields))


def _simulated(study: Study, passes: np.ndarray) -> pd.DataFrame:
    if study.folder is None:
        return pd.DataFrame()
    rows = relit_shards(study.folder).read(RELIT.names)
    faces = study.columns("image", "digest")[study.column("image").isin(rows["image"])]
    subjects = study.labels["subject"].iloc[faces.index]
    faces = faces.assign(face=faces["image"], person=subjects.fillna("/" + faces["image"]))
    faces = faces.assign(passes=passes[faces.index])
    latest = rows.drop_duplicates(["image", "digest", *Light._fields], keep="last")
    return faces.merge(latest, on=["image", "digest"])


def _paired(source: str, shots: pd.DataFrame) -> Trials:
    kelvin = shots["kelvin"].mask((shots["kelvin"] - D65_KELVIN).abs() < _SAME_KELVIN, D65_KELVIN)
    shots = shots.assign(kelvin=kelvin)
    reference = (shots["exposure_ev"] == 0) & (kelvin == D65_KELVIN)
    before = shots[reference & shots["passes"]].groupby("face")[["r", "g", "b"]].mean().dropna()
    after = shots[~reference & shots["face"].isin(before.index)]
    each = list(map(Light, after["exposure_ev"], after["kelvin"]))
    lights = sorted(set(each), key=lambda light: (light.kelvin != D65_KELVIN, light))
    return Trials(
        source,
        tuple(lights),
        np.array([lights.index(light) for light in each], dtype=int),
        pd.factorize(after["face"])[0],
        pd.factorize(after["person"])[0],
        Colours.from_rgb(before.loc[after["face"]]),
        Colours.from_rgb(after[["r", "g", "b"]]),
    )
