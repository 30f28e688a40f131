"""A backdrop that all photos share, used as a grey card. Light is counted in stops throughout."""

from dataclasses import dataclass

import numpy as np

from trustskin_core.errors import InputError
from trustskin_core.tone.colour import LINEAR_TO_XYZ, Colours, linear_to_srgb, srgb_to_linear

TIGHT = "the photo shows too little beside the head"
BUSY = "what surrounds the head is not one plain surface"
CLIPPED = "the backdrop is clipped to white or black"
OTHER = "the backdrop is unlike the others"
FAULTS = (TIGHT, BUSY, CLIPPED, OTHER)

FEWEST_PHOTOS = 5
USABLE = 0.8
PLAIN = 0.4
MOST_CLIPPED = 0.25
# Under this sRGB level, a channel is mostly noise. A green screen has no red to judge by.
DIMMEST = 16
# No change of light within one studio moves a backdrop's tint or its level further than this.
FURTHEST_TINT, FURTHEST_LEVEL = 1.5, 2.5
# A change of light moves the face with the backdrop, and a different wall does not. So a face must
# move by at least this share of the backdrop's change.
FOLLOWS = 0.5
# That is checked where one photo's tint, all tints, or all levels vary by more than these.
ODD_TINT, VARIED_TINT, VARIED_LEVEL = 0.5, 0.15, 0.5
# The prior for the response is 1. This is the prior's weight against the photos, in stops².
PRIOR, RESPONSES = 0.5, (0.5, 1.25)
# If one person's backdrops vary by less than this, that is mostly noise, which no face follows.
VARIED_WITHIN = 0.2


@dataclass(frozen=True, eq=False)
class Backdrops:
    """Each photo's backdrop in sRGB, and the shares of it that are `plain` and `clipped`."""

    rgb: np.ndarray
    plain: np.ndarray
    clipped: np.ndarray


@dataclass(frozen=True, eq=False)
class GreyCard:
    """`colours` are the faces' as if each backdrop looked like `anchor`, the median one in sRGB.

    They are NaN where `faults`, which index into `FAULTS`, are not -1. A face brightens by
    `response` stops for each stop of its backdrop.
    """

    colours: Colours
    faults: np.ndarray
    anchor: np.ndarray
    response: float


def grey_card(
    skin: np.ndarray, backdrops: Backdrops, people: np.ndarray, *, level_only: bool = False
) -> GreyCard:
    """Correct faces by their backdrops, or raise InputError with the reason why that would mislead.

    `skin` is in linear light. `people` numbers each photo's person. `level_only` is for faces whose
    white balance is already corrected.
    """
    faults = np.select(
        [
            np.isnan(backdrops.plain),
            backdrops.plain < PLAIN,
            (backdrops.clipped > MOST_CLIPPED) | (backdrops.rgb.min(axis=1) < DIMMEST),
        ],
        [FAULTS.index(fault) for fault in (TIGHT, BUSY, CLIPPED)],
        -1,
    )
    _check_enough(faults)
    face, wall = (np.log2(np.maximum(each, 1e-4)) for each in (skin, srgb_to_linear(backdrops.rgb)))
    face_tint = _tint(face - _typical(face[faults < 0]))
    off = wall - _typical(wall[faults < 0])
    stray = np.linalg.norm(_tint(off), axis=1)
    # Skin has a tint of its own, so faces are grouped by the tint of their backdrop.
    like = np.unique(np.nan_to_num(_tint(off) / ODD_TINT).round() @ (1, 1j), return_inverse=True)[1]
    lead = np.where(faults < 0, (face_tint * _tint(off)).sum(axis=1) - FOLLOWS * stray**2, 0)
    followed = level_only | (np.bincount(like, lead)[like] > 0)
    odd = (stray > np.where(followed, FURTHEST_TINT, ODD_TINT)) | (
        np.abs(_level(off)) > FURTHEST_LEVEL
    )
    faults[odd & (faults < 0)] = FAULTS.index(OTHER)
    _check_enough(faults)

    usable = faults < 0
    anchor = _typical(wall[usable])
    off = np.where(usable[:, None], wall - anchor, np.nan)
    if not level_only:
        _check_followed(_tint(face[usable]), _tint(off[usable]), VARIED_TINT, "colour")
    levels = _level(face[usable]), _level(off[usable])
    _check_followed(*levels, VARIED_LEVEL, "brightness")
    response = _response(*levels, people[usable])
    corrected = face - response * (_level(off)[:, None] if level_only else off)
    colours = Colours.from_rgb(linear_to_srgb(2**corrected))
    return GreyCard(colours, faults, linear_to_srgb(2**anchor), response)


def _typical(stops: np.ndarray) -> np.ndarray:
    """The median level with the median tint. Each channel's median has the middle photo's tint."""
    green = stops[:, [1]]
    return np.median(green) + np.median(stops - green, axis=0)


def _tint(stops: np.ndarray) -> np.ndarray:
    return stops[:, [0, 2]] - stops[:, [1]]


def _level(stops: np.ndarray) -> np.ndarray:
    return np.log2(2**stops @ LINEAR_TO_XYZ[1])


def _check_enough(faults: np.ndarray) -> None:
    if len(faults) < FEWEST_PHOTOS:
        raise InputError(f"it takes {FEWEST_PHOTOS} photos to tell that they share a backdrop.")
    if np.mean(faults < 0) < USABLE:
        counts = np.bincount(faults[faults >= 0])
        causes = [f"in {counts[at]:,}, {FAULTS[at]}" for at in np.argsort(-counts) if counts[at]]
        raise InputError(
            f"only {np.sum(faults < 0):,} of {len(faults):,} photos share a usable backdrop "
            f"({'; '.join(causes)})."
        )


def _check_followed(face: np.ndarray, wall: np.ndarray, varied: float, what: str) -> None:
    face, wall = face - face.mean(axis=0), wall - wall.mean(axis=0)
    squares = np.sum(wall**2)
    if squares > varied**2 * len(wall) and np.sum(face * wall) < FOLLOWS * squares:
        raise InputError(
            f"the photos share no backdrop. Its {what} varies and the faces' does not vary with "
            "it, as it would if only the light had changed."
        )


def _response(face: np.ndarray, wall: np.ndarray, people: np.ndarray) -> float:
    """Cameras depart from the sRGB curve. Photos of the same person show by how much."""
    wall = wall - (np.bincount(people, wall) / np.maximum(np.bincount(people), 1))[people]
    if wall @ wall <= VARIED_WITHIN**2 * (len(people) - len(np.unique(people))):
        return 1.0
    return float(np.clip((face @ wall + PRIOR) / (wall @ wall + PRIOR), *RESPONSES))
