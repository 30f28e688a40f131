"""Groupings beyond the paper's two: the published scales, and a user's own."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from trustskin_core.errors import InputError, counted
from trustskin_core.tone import values

IMPLAUSIBLE = "Implausible"
MEASURES = {"ita": (-180, 180), "lightness": (0, 100), "hue": (0, 360), "chroma": (0, 150)}
SWATCH = "swatch"
MOST_GROUPS = 30


@dataclass(frozen=True)
class Scale:
    """Bands of one measure, from its highest values down. A value on a cut is in the lower band.

    `hue_cuts` divide each band again, from the highest hue down. With the measure `swatch` there
    are no cuts, and a face goes to the swatch that is nearest in CIELAB.
    """

    name: str
    measure: str = "ita"
    cuts: tuple[float, ...] = ()
    groups: tuple[str, ...] = ()
    hue_cuts: tuple[float, ...] = ()
    swatches: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        key = f"scale.{values.name('scale', self.name)}"
        if self.name.casefold() in ("ita", "hl"):
            raise InputError(f"{key} would hide the paper's method of that name. Rename it.")
        measure = values.choice(f"{key}.measure", self.measure, (*MEASURES, SWATCH))
        if measure == SWATCH and (self.cuts or self.hue_cuts):
            raise InputError(f"{key} goes by nearest swatch, so it takes no cuts. Remove them.")
        if measure != SWATCH and self.swatches:
            raise InputError(f"{key} has swatches. Set {key}.measure to swatch, or remove them.")
        values.store(
            self,
            measure=measure,
            cuts=_cuts(f"{key}.cuts", self.cuts, MEASURES.get(measure, (0, 0))),
            hue_cuts=_cuts(f"{key}.hue_cuts", self.hue_cuts, MEASURES["hue"]),
            swatches=_swatches(f"{key}.swatches", self.swatches),
            groups=_groups(f"{key}.groups", self.groups),
        )
        bands = len(self.swatches) or (len(self.cuts) + 1) * (len(self.hue_cuts) + 1)
        if not 2 <= bands <= MOST_GROUPS:
            raise InputError(
                f"{key} has {counted(bands, 'group')}. Give it cuts or swatches for 2 to "
                f"{MOST_GROUPS}."
            )
        if len(self.groups) != bands:
            raise InputError(
                f"{key} has {bands} groups, and {key}.groups names {len(self.groups)}. Name each, "
                "from the highest values down."
            )

    @property
    def published(self) -> bool:
        """Whether it puts faces together as a preset does, under whatever names."""
        return any(
            replace(preset, name=self.name, groups=self.groups) == self
            for preset in PRESETS.values()
            if len(preset.groups) == len(self.groups)
        )

    @property
    def title(self) -> str:
        return PRESET_TITLES[self.name] if PRESETS.get(self.name) == self else self.name

    @property
    def uses_hue(self) -> bool:
        return self.measure == "hue" or bool(self.hue_cuts)


def _cuts(key: str, given: object, limits: tuple[float, float]) -> tuple[float, ...]:
    cuts = tuple(values.number(key, cut, *limits) for cut in values.several(given))
    if any(first <= second for first, second in pairwise(cuts)):
        raise InputError(
            f"{key} must run from the highest down, as the groups do, not {list(cuts)}."
        )
    return cuts


def _swatches(key: str, given: object) -> tuple[str, ...]:
    swatches = tuple(str(each).lower().removeprefix("#") for each in values.several(given))
    valid = all(re.fullmatch("[0-9a-f]{6}", swatch) for swatch in swatches)
    if not valid or len(set(swatches)) < len(swatches):
        raise InputError(f"{key} must be different sRGB colours such as a07e56, not {given!r}.")
    return swatches


def _groups(key: str, given: object) -> tuple[str, ...]:
    groups = tuple(" ".join(str(each).split()) for each in values.several(given))
    for group in groups:
        # These characters would not survive being written as a KEY=VALUE setting.
        if not group or re.search(r"""[,\[\]"'“”\u2018’−]""", group):
            raise InputError(f"{key}: name {group!r} without commas, quotes or square brackets.")
    if len({*groups, IMPLAUSIBLE}) <= len(groups):
        raise InputError(f"{key} must all differ, and none can be {IMPLAUSIBLE!r}.")
    return groups


PRESETS = {
    scale.name: scale
    for scale in (
        Scale(
            "del_bino",
            cuts=(55, 41, 28, 10, -30),
            groups=("Very light", "Light", "Intermediate", "Tan", "Brown", "Dark"),
        ),
        Scale(
            "kinyanjui",
            cuts=(55, 48, 41, 34.5, 28, 19, 10),
            groups=(
                "Very light",
                *(f"{band} {step}" for band in ("Light", "Intermediate", "Tan") for step in (2, 1)),
                "Dark",
            ),
        ),
        # Not the cuts in the authors' notebook, which are 45, 28, 17, 5 and -20.
        Scale("groh", cuts=(40, 23, 12, 0, -25), groups=("I", "II", "III", "IV", "V", "VI")),
        Scale(
            "thong",
            "lightness",
            cuts=(60,),
            hue_cuts=(55,),
            groups=("Light yellow", "Light red", "Dark yellow", "Dark red"),
        ),
        Scale(
            "monk",
            SWATCH,
            groups=tuple(f"Monk {step}" for step in range(1, 11)),
            swatches=(
                *("f6ede4", "f3e7db", "f7ead0", "eadaba", "d7bd96"),
                *("a07e56", "825c43", "604134", "3a312a", "292420"),
            ),
        ),
    )
}
PRESET_TITLES = {
    "del_bino": "Del Bino",
    "kinyanjui": "Kinyanjui",
    "groh": "Groh",
    "thong": "Thong",
    "monk": "Monk",
}
