"""The probe's edits: of the skin, of a control area beside it, and of the whole photo's light."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter, grey_closing

from trustskin_core.models.regions import Outlines, grown, outlines, painted
from trustskin_core.study.experiments import DIRECTIONS, LIGHTNESS_STEP, LIGHTS
from trustskin_core.tone.colour import lab_to_srgb, srgb_to_lab

# In shares of the face's width.
_SOFTNESS = 0.012
# The outline leaves out the top of the forehead and the ears.
_AROUND = 1.3
# A change of lightness fades out over this much L* before black or white, so nothing clips.
_SHOULDER = 2 * LIGHTNESS_STEP
# The sizes of edits are fitted and measured on about this many pixels.
_SAMPLED = 600
_STRONGEST_CONTROL = 5.0
_UNSEEN = 0.01
_LEVELS = {name: light.levels() for name, light in LIGHTS.items()}


@dataclass(frozen=True, eq=False)
class Edit:
    """`size` is the summed ΔE of all pixels, over the skin's area."""

    pixels: np.ndarray
    size: float


@dataclass(frozen=True, eq=False)
class _Area:
    """Some pixels of a crop, each with a weight for how fully it belongs to the area."""

    where: np.ndarray
    lab: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, lab: np.ndarray, weights: np.ndarray) -> "_Area":
        where = weights > _UNSEEN
        return cls(where, lab[where], weights[where][:, None])

    @property
    def few(self) -> slice:
        return slice(None, None, max(1, len(self.lab) // _SAMPLED))

    def pasted(self, pixels: np.ndarray, rgb: np.ndarray) -> np.ndarray:
        edited = pixels.copy()
        edited[self.where] = rgb.round()
        return edited

    def change(self, few_rgb: np.ndarray) -> float:
        """The summed ΔE of the whole area, estimated from a sample of its pixels."""
        distances = np.linalg.norm(srgb_to_lab(few_rgb) - self.lab[self.few], axis=1)
        return float(distances.sum()) * len(self.lab) / max(1, len(distances))


def edits(pixels: np.ndarray, landmarks: np.ndarray) -> dict[str, Edit]:
    """Every edit of one 8-bit crop, by the names in `EDITS`."""
    lab = srgb_to_lab(pixels)
    skin, control = (_Area.of(lab, each) for each in _weights(lab, outlines(landmarks)))
    area = max(float(skin.weights.sum()), 1)
    made = {}
    for direction, (lightness, hue) in DIRECTIONS.items():
        moves = _moves(skin.lab, lightness, hue) * skin.weights
        rgb = _in_gamut(skin.lab + moves)
        change = skin.change(rgb[skin.few])
        made[f"{direction}_skin"] = Edit(skin.pasted(pixels, rgb), change / area)
        rgb = lab_to_srgb(control.lab + _matched(control, moves.sum(axis=0) / area, change))
        size = control.change(rgb[control.few]) / area
        made[f"{direction}_control"] = Edit(control.pasted(pixels, rgb), size)
    return made


def relit(pixels: np.ndarray) -> dict[str, np.ndarray]:
    """The whole crop under each of `LIGHTS`."""
    return {name: levels[np.arange(3), pixels] for name, levels in _LEVELS.items()}


def _weights(lab: np.ndarray, parts: Outlines) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's weight as skin, and as part of the control, an equal area next to the skin."""
    size, face = (lab.shape[1], lab.shape[0]), parts["face"]
    softness = _SOFTNESS * np.ptp(face, axis=0)[0] * size[0]
    features = [(parts[name], 0) for name in ("left_eye", "right_eye", "mouth")]
    brows = [(grown(parts[name], 1.1), 0) for name in ("left_brow", "right_brow")]
    jaw, down = face[[6, 12]], face[9] - face[0]
    neck = np.vstack([jaw, jaw[::-1] + down / 2])
    sure = painted([(face, 1), *brows, *features], size).astype(bool)
    # Around the outline and under the brows, only the colour can tell skin from hair and clothes.
    perhaps = painted([(grown(face, _AROUND), 1), (neck, 1), *features], size)
    around, alike = painted([(face, 1)], size) == 0, _likeness(lab, sure)
    # Closing fills in highlights, but would fill in the brows too.
    alike = np.where(around, grey_closing(alike, 1 + round(4 * softness)), alike)
    skin = np.maximum(sure, perhaps * alike)
    free = around & (skin < 0.1)
    distance = distance_transform_edt(free)
    if free.sum() > skin.sum() >= 1:
        free &= distance <= np.sort(distance[free])[int(skin.sum())]
    soft = [gaussian_filter(each.astype(float), softness) for each in (skin, free)]
    # Softened edges must not reach back into the eyes and mouth, nor the control into the skin.
    return soft[0] * painted(features, size, 1), soft[1] * free


def _likeness(lab: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Similarity from 0 to 1. Shade scales L* + 16, a* and b* alike, so every limit is a ratio."""
    if not skin.any():
        return np.zeros(skin.shape)
    level = lab[..., 0] + 16
    tint = (lab[..., 1] + 1j * lab[..., 2]) / level
    usual = complex(np.median(tint[skin].real), np.median(tint[skin].imag))
    # Sheen makes dark skin vary far more in saturation than in hue.
    relative = tint * usual.conjugate() / max(abs(usual) ** 2, 1e-4)
    off_level = np.abs(np.log(level / np.median(level[skin])))
    margins = (relative.real - 0.35, 0.6 - np.abs(np.angle(relative)), 0.7 - off_level)
    return (np.minimum.reduce(margins) / 0.2).clip(0, 1)


def _moves(lab: np.ndarray, lightness: float, hue: float) -> np.ndarray:
    level = lab[:, 0]
    # Black stays black under lightening too, or nostrils and lashes would turn grey.
    room = (level if lightness < 0 else np.minimum(2 * level, 100 - level)) / _SHOULDER
    turn = (lab[:, 1] + 1j * lab[:, 2]) * (np.exp(1j * np.radians(hue)) - 1)
    return np.column_stack([lightness * room.clip(0, 1), turn.real, turn.imag])


def _in_gamut(lab: np.ndarray) -> np.ndarray:
    """Reduce the chroma of colours outside sRGB. Clipping would change their lightness and hue."""
    rgb = lab_to_srgb(lab)
    outside = np.flatnonzero(_clipped(rgb))
    if not len(outside):
        return rgb
    beyond, kept = lab[outside], np.zeros((len(outside), 1))
    for step in 0.5 ** np.arange(1, 7):
        trial = np.column_stack([beyond[:, 0], beyond[:, 1:] * (kept + step)])
        kept[~_clipped(lab_to_srgb(trial))] += step
    rgb[outside] = lab_to_srgb(np.column_stack([beyond[:, 0], beyond[:, 1:] * kept]))
    return rgb


def _clipped(rgb: np.ndarray) -> np.ndarray:
    return (rgb.min(axis=1) <= 0) | (rgb.max(axis=1) >= 255)


def _matched(control: _Area, move: np.ndarray, wanted: float) -> np.ndarray:
    """The control's edit: the skin's mean change, scaled until the total ΔE is the same.

    A white backdrop cannot be made lighter. If the change falls short, it is made in the opposite
    direction.
    """
    lab, weights = control.lab[control.few], control.weights[control.few]
    reached = {}
    for sign in (1, -1):
        strength = 1.0
        for _ in range(4):
            change = control.change(lab_to_srgb(lab + sign * strength * move * weights))
            tried, strength = strength, strength * wanted / max(change, 1e-9)
            strength = min(strength, _STRONGEST_CONTROL)
        reached[sign * tried] = change
        if change >= 0.9 * wanted:
            break
    return max(reached, key=reached.__getitem__) * move * control.weights
