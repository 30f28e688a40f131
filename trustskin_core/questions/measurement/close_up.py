"""One face: its skin mask over it, and why each method put it in its group."""

import io
from typing import NamedTuple

import numpy as np

from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import NO_OVERRIDE, assign_groups, measure_of
from trustskin_core.tone.rules import ItaRule, LightnessRule, Override, Rules
from trustskin_core.tone.scales import IMPLAUSIBLE, SWATCH

SIDE = 384
_OUTLINE = (0, 229, 255)


class Reason(NamedTuple):
    method: str
    group: str
    groups: tuple[str, ...]
    why: str


def close_up(portrait: np.ndarray, mask: np.ndarray | None = None, side: int = SIDE) -> bytes:
    """A JPEG of the face. Pixels in the mask keep their colour, and the rest turn pale grey."""
    from PIL import Image
    from scipy.ndimage import binary_dilation

    face = Image.fromarray(portrait).resize((max(side, SIDE),) * 2, Image.Resampling.BICUBIC)
    pixels = np.array(face)
    if mask is not None:
        inside = np.asarray(Image.fromarray(mask).resize(face.size, Image.Resampling.NEAREST))
        pixels[~inside] = (110 + np.asarray(face.convert("L")) // 2)[~inside, None]
        pixels[binary_dilation(inside) & ~inside] = _OUTLINE
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=92, subsampling=0)
    return jpeg.getvalue()


def reasons(colour: Colours, rules: Rules) -> list[Reason]:
    """For the one face in `colour`. The groups are the audit's own, put into words."""
    groups = assign_groups(colour, rules)
    ita = float(colour.ita(rules.ita.formula)[0])
    why = {
        "ita": f"Its ITA {_against(ita, rules.ita, '°')}.",
        "hl": _by_hue_and_lightness(colour, rules, int(groups.override[0])),
    }
    for scale in rules.scales:
        if scale.measure == SWATCH:
            why[scale.name] = "That is the swatch nearest to its colour in CIELAB."
        else:
            value = float(measure_of(colour, scale.measure, rules)[0])
            why[scale.name] = f"Its {scale.measure} is {_cut(value, scale.cuts)}."
            if scale.hue_cuts:
                why[scale.name] += f" Its hue is {_cut(float(colour.hue[0]), scale.hue_cuts)}."
    found = []
    for name, grouping in groups.methods.items():
        group = grouping.labels()[0]
        text = _implausible(colour, rules) if group == IMPLAUSIBLE else why[name]
        found.append(Reason(grouping.title, group, grouping.compared, text))
    return found


def _shown(value: float, *limits: float) -> str:
    """The value with enough decimals to tell it from any of the limits."""
    places = next((n for n in range(1, 9) if round(value, n) not in limits), 1)
    return f"{value:.{places}f}"


def _cut(value: float, cuts: tuple[float, ...]) -> str:
    return f"{_shown(value, *cuts)}, and the cuts are at {', '.join(f'{cut:g}' for cut in cuts)}"


def _against(value: float, rule: ItaRule | LightnessRule, unit: str = "") -> str:
    start = f"of {_shown(value, rule.dark, rule.light)}{unit} is"
    if value > rule.light:
        return f"{start} above {rule.light:g}{unit}"
    if value < rule.dark:
        return f"{start} below {rule.dark:g}{unit}"
    return f"{start} between {rule.dark:g}{unit} and {rule.light:g}{unit}"


def _implausible(colour: Colours, rules: Rules) -> str:
    hue, chroma, rule = float(colour.hue[0]), float(colour.chroma[0]), rules.plausible
    if chroma < rule.min_chroma:
        return f"Its chroma of {_shown(chroma, rule.min_chroma)} is below {rule.min_chroma:g}."
    return f"Its hue of {_shown(hue, *rule.hue)}° is outside {rule.hue[0]:g}° to {rule.hue[1]:g}°."


def _by_hue_and_lightness(colour: Colours, rules: Rules, caught_by: int) -> str:
    lightness = _against(float(colour.lightness[0]), rules.hl)
    if caught_by != NO_OVERRIDE:
        name = rules.overrides[caught_by].name
        return f"The {name} override catches it, whatever its L*. Its L* {lightness}."
    misses = [
        f" The {override.name} override does not apply: {_first_miss(colour, override)}."
        for override in rules.overrides
        if override.enabled
    ]
    return f"Its L* {lightness}.{''.join(misses)}"


def _first_miss(colour: Colours, rule: Override) -> str:
    r, g, b = colour.rgb[0].tolist()
    ranges = {
        "R": (r, rule.r),
        "G": (g, rule.g),
        "B": (b, rule.b),
        "hue": (colour.hue[0], rule.hue),
    }
    for name, (value, (low, high)) in ranges.items():
        if not low <= value <= high:
            return f"{name} of {_shown(value, low, high)} is outside {low:g} to {high:g}"
    if rule.descending and not r > g > b:
        return "R > G > B does not hold"
    name, value, limit = max(
        ("R − G", r - g, rule.max_r_minus_g),
        ("G − B", g - b, rule.max_g_minus_b),
        key=lambda step: step[1] - step[2],
    )
    return f"{name} of {_shown(value, limit)} is not below {limit:g}"
