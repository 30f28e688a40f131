"""From colours to groups. Fast enough to run on every move of a slider."""

from dataclasses import dataclass, field

import numpy as np

from trustskin_core.compute import cached, lazy
from trustskin_core.tone.colour import DECIMALS, Colours
from trustskin_core.tone.rules import (
    CANNOT_TELL,
    MONK_STEPS,
    TONES,
    ItaRule,
    LightnessRule,
    Override,
    Plausibility,
    Rules,
)
from trustskin_core.tone.scales import IMPLAUSIBLE, SWATCH, Scale

SWEPT_MEASURES = {"ita": "ita", "hl": "lightness"}

THIRDS = ("Darkest third", "Middle third", "Lightest third")

NO_OVERRIDE = -1
METHOD_TITLES = {"ita": "ITA", "hl": "H*-L*"}
RATED_TITLE = "rated tone"
UNRATED = "Unrated"


@dataclass(frozen=True, eq=False)
class Grouping:
    """One method's group for each face: `codes` index into `names`.

    `unmeasured` are the codes of further faces, which have a rating and no colour.
    """

    title: str
    names: tuple[str, ...]
    codes: np.ndarray
    left_out: tuple[str, ...] = (IMPLAUSIBLE,)
    unmeasured: np.ndarray = field(default_factory=lambda: np.array([], dtype=np.int16))
    by_colour: bool = field(default=False, kw_only=True)

    @lazy
    def sizes(self) -> dict[str, int]:
        sizes = np.bincount(self.codes, minlength=len(self.names))
        sizes += np.bincount(self.unmeasured, minlength=len(self.names))
        return dict(zip(self.names, sizes.tolist(), strict=True))

    @property
    def compared(self) -> tuple[str, ...]:
        """The groups that take part in gaps."""
        return tuple(name for name in self.names if name not in self.left_out)

    def tally(self, faces: np.ndarray) -> dict[str, int]:
        """How many of these faces are in each group."""
        counts = np.bincount(self.codes[faces], minlength=len(self.names))
        return dict(zip(self.names, counts.tolist(), strict=True))

    def in_full(self, name: str) -> str:
        """A group's name where it stands among those of other groupings."""
        return name if name == UNRATED else f"{name} by {self.title}"

    def members(self, name: str) -> np.ndarray:
        return self.codes == self.names.index(name)

    def labels(self) -> np.ndarray:
        return np.array(self.names, dtype=object)[self.codes]


@dataclass(frozen=True, eq=False)
class Groups:
    """Every method's grouping of the same faces, and which of the rules' overrides caught each."""

    rules: Rules
    methods: dict[str, Grouping]
    override: np.ndarray

    @lazy
    def implausible(self) -> np.ndarray:
        """The faces that the plausibility filter rejects, whether or not a method keeps them."""
        if not self.methods:
            return np.zeros(len(self.override), dtype=bool)
        return self.methods["hl"].members(IMPLAUSIBLE)

    @lazy
    def caught(self) -> dict[str, int]:
        return {
            override.name: int(np.count_nonzero(self.override == index))
            for index, override in enumerate(self.rules.overrides)
        }

    def held(self, method: str) -> np.ndarray:
        """The faces of `ita` or `hl` that no threshold moves."""
        if method == "hl":
            return self.implausible | (self.override != NO_OVERRIDE)
        return self.implausible & self.rules.ita.plausible

    def override_names(self) -> np.ndarray:
        names = [override.name for override in self.rules.overrides]
        return np.array([*names, None], dtype=object)[self.override]


def assign_groups(colours: Colours, rules: Rules) -> Groups:
    """Group measured faces. For H*-L* the order is: implausible, first matching override, L*."""
    by_lightness = _by_thresholds(colours.lightness, rules.hl)
    implausible, caught_by = _held(colours, rules.plausible, rules.overrides)
    for index, override in enumerate(rules.overrides):
        by_lightness[caught_by == index] = TONES.index(override.group)

    def grouping(title: str, names: tuple[str, ...], codes: np.ndarray, filtered: bool) -> Grouping:
        if filtered:
            codes[implausible] = len(names)
        return Grouping(title, (*names, IMPLAUSIBLE) if filtered else names, codes, by_colour=True)

    by_angle = _by_thresholds(colours.ita(rules.ita.formula), rules.ita)
    methods = {
        "ita": grouping(METHOD_TITLES["ita"], TONES, by_angle, rules.ita.plausible),
        "hl": grouping(METHOD_TITLES["hl"], TONES, by_lightness, True),
    }
    for scale in rules.scales:
        codes = _by_scale(colours, scale, rules)
        methods[scale.name] = grouping(scale.title, scale.groups, codes, rules.filters(scale))
    return Groups(rules, methods, caught_by)


@cached()
def _held(
    colours: Colours, limits: Plausibility, overrides: tuple[Override, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The implausible faces, and each face's override. No threshold changes them."""
    implausible = ~plausible(colours, limits)
    caught_by = np.full(len(colours), NO_OVERRIDE, dtype=np.int16)
    for index, override in enumerate(overrides):
        if override.enabled:
            open_to = ~implausible & (caught_by == NO_OVERRIDE)
            caught_by[_matching(colours, override, open_to)] = index
    caught_by.flags.writeable = False
    return implausible, caught_by


def by_rating(steps: np.ndarray, rules: Rules) -> Grouping:
    """From each face's Monk step. It is NaN, or `CANNOT_TELL`, for a face that has none."""
    codes = (steps >= rules.rated.light).astype(np.int16) + (steps > rules.rated.dark)
    codes[~(steps > CANNOT_TELL)] = len(TONES)
    return Grouping(RATED_TITLE, (*TONES, UNRATED), codes, (UNRATED,))


def rated_steps(steps: np.ndarray) -> Grouping:
    """A group for each step. A face between two goes to the darker."""
    codes = np.where(steps > CANNOT_TELL, np.floor(steps - 0.5), len(MONK_STEPS)).astype(np.int16)
    return Grouping("Rated step", (*map(str, MONK_STEPS), UNRATED), codes, (UNRATED,))


def measure_of(colours: Colours, measure: str, rules: Rules) -> np.ndarray:
    """Each face's `ita`, `lightness`, `hue` or `chroma`."""
    return colours.ita(rules.ita.formula) if measure == "ita" else getattr(colours, measure)


def _by_scale(colours: Colours, scale: Scale, rules: Rules) -> np.ndarray:
    if scale.measure == SWATCH:
        swatches = Colours.from_rgb([list(bytes.fromhex(each)) for each in scale.swatches]).lab
        # The squared distance, less the face's own length, which is the same for every swatch.
        distances = (swatches**2).sum(axis=1) - 2 * colours.lab @ swatches.T
        return distances.argmin(axis=1).astype(np.int16)
    codes = _bands(measure_of(colours, scale.measure, rules), scale.cuts)
    if not scale.uses_hue:
        return codes
    return codes * (len(scale.hue_cuts) + 1) + _bands(colours.hue, scale.hue_cuts)


def _bands(values: np.ndarray, cuts: tuple[float, ...]) -> np.ndarray:
    codes = np.zeros(len(values), dtype=np.int16)
    for cut in cuts:
        codes += values <= cut
    return codes


def _by_thresholds(values: np.ndarray, rule: ItaRule | LightnessRule) -> np.ndarray:
    return (values <= rule.light).astype(np.int16) + (values < rule.dark)


def within(values: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return (bounds[0] <= values) & (values <= bounds[1])


def plausible(colours: Colours, rule: Plausibility) -> np.ndarray:
    if not rule.enabled:
        return np.ones(len(colours), dtype=bool)
    return within(colours.hue, rule.hue) & (colours.chroma >= rule.min_chroma)


def _matching(colours: Colours, rule: Override, open_to: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(
        open_to & within(colours.hue, rule.hue) & within(colours.rgb[:, 0], rule.r)
    )
    r, g, b = colours.rgb[rows].T
    matches = (
        within(g, rule.g)
        & within(b, rule.b)
        & ((r - g).round(DECIMALS) < rule.max_r_minus_g)
        & ((g - b).round(DECIMALS) < rule.max_g_minus_b)
    )
    if rule.descending:
        matches &= (r > g) & (g > b)
    return rows[matches]


def lightness_thirds(lightness: np.ndarray) -> dict[str, np.ndarray]:
    """Bands that no threshold moves. Equal faces stay together, and an empty third is left out."""
    if not len(lightness):
        return {}
    codes = np.searchsorted(np.quantile(lightness, (1 / 3, 2 / 3)), lightness)
    return {name: codes == at for at, name in enumerate(THIRDS) if (codes == at).any()}
