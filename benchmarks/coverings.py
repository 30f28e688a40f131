"""Face masks, scarves, veils, hands and hats, painted over a photo of an upright face.

They are placed by the bare face's landmarks. Cloth has folds and darkens towards the sides.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from trustskin_core.faces.face import Face

Colour = tuple[float, ...]
Points = list[tuple[float, float]]

# One colour is plain cloth, and several are a print.
CLOTHS: dict[str, tuple[Colour, ...]] = {
    "white": ((236, 236, 232),),
    "black": ((30, 29, 32),),
    "blue": ((132, 182, 214),),
    "red": ((168, 40, 48),),
    "patterned": ((40, 52, 104), (226, 214, 190), (176, 70, 56)),
    "beige": ((222, 190, 158),),
    "brown": ((118, 80, 56),),
}
# None is the person's own skin.
HANDS: dict[str, Colour | None] = {"own": None, "light": (214, 164, 140), "dark": (98, 66, 50)}

# In the face's frame, the eyes are at (-0.5, 0) and (0.5, 0), and the mouth is at (0, 1).
_MASK = [(0, 0.16), (0.3, 0.28), (1.1, 0.36), (1.05, 1.1), (0.6, 1.62), (0, 1.8)]
_SCARF = [(0, 0.26), (1.25, 0.22), (1.3, 1.4), (1.6, 2.6), (0, 2.9)]
_VEIL = [(0, -1.9), (1.0, -1.6), (1.45, -0.6), (1.5, 1.4), (1.9, 3), (0, 3)]
_SLIT = [(0, -0.3), (0.9, -0.3), (1.0, -0.05), (0.85, 0.2), (0, 0.18)]
_HAT = [(0, -1.9), (0.9, -1.6), (1.25, -0.8), (1.25, -0.35), (0, -0.42)]
# The wrist, and the tip of the middle finger.
_REACHES = {
    "mouth": ((1.7, 1.3), (-0.95, 0.75)),
    "cheek": ((0.95, 2.3), (0.68, 0.22)),
    "forehead": ((1.9, -0.6), (-0.7, -0.72)),
}


def face_mask(photo: Image.Image, face: Face, cloth: tuple[Colour, ...]) -> Image.Image:
    return _draped(photo, face, cloth, _MASK)


def scarf(photo: Image.Image, face: Face, cloth: tuple[Colour, ...]) -> Image.Image:
    return _draped(photo, face, cloth, _SCARF)


def veil(photo: Image.Image, face: Face, cloth: tuple[Colour, ...]) -> Image.Image:
    """Only the eyes and the skin around them show."""
    return _draped(photo, face, cloth, _VEIL, opening=_SLIT)


def hat(photo: Image.Image, face: Face, cloth: tuple[Colour, ...], shade: float = 1) -> Image.Image:
    """Down to the brows. Its brim leaves `shade` of the levels, as far down as the cheeks."""
    _, down = _frame(photo, face)
    gains = shade + (1 - shade) * np.clip((down - 0.15) / 0.15, 0, 1)
    shaded = Image.fromarray((np.asarray(photo) * gains[..., None]).astype(np.uint8))
    return _draped(shaded, face, cloth, _HAT)


def hand(photo: Image.Image, face: Face, over: str, skin: Colour | None) -> Image.Image:
    """Four rounded fingers side by side, which join at the back of the hand."""
    if skin is None:
        x, y = face.outline("left_cheek").mean(axis=0)
        skin = tuple(np.asarray(photo.crop((x - 4, y - 4, x + 4, y + 4))).mean(axis=(0, 1)))
    wrist, tip = (complex(*point) for point in _REACHES[over])
    across, down = _frame(photo, face)
    place = (across + 1j * down - wrist) / (tip - wrist)
    along, fingers = place.real, place.imag * abs(tip - wrist) / 0.23
    off_middle = 2 * (fingers % 1) - 1
    length = 1 - 0.05 * np.abs(np.floor(fingers) + 0.5) ** 2 - 0.04 * off_middle**2
    area = (np.abs(fingers) < 2) & (along > -0.3) & (along < length)
    gains = 1.04 - 0.4 * off_middle**4 * np.clip((along - 0.4) / 0.1, 0, 1) - 0.02 * fingers**2
    return _painted(photo, gains[..., None] * skin, Image.fromarray(area).convert("L"))


def _axes(face: Face) -> tuple[np.ndarray, np.ndarray]:
    eyes, mouth = face.landmarks[:2], face.landmarks[3:5]
    return eyes.mean(axis=0), np.array([eyes[1] - eyes[0], mouth.mean(axis=0) - eyes.mean(axis=0)])


def _frame(photo: Image.Image, face: Face) -> np.ndarray:
    """How far across and how far down the face each pixel is."""
    origin, axes = _axes(face)
    pixels = np.dstack(np.meshgrid(np.arange(photo.width), np.arange(photo.height)))
    return np.moveaxis((pixels - origin) @ np.linalg.inv(axes), -1, 0)


def _draped(
    photo: Image.Image,
    face: Face,
    cloth: tuple[Colour, ...],
    outline: Points,
    opening: Points | None = None,
) -> Image.Image:
    """`outline` and `opening` give the right half, and are mirrored."""
    origin, axes = _axes(face)
    area = Image.new("L", photo.size)
    for half, fill in ((outline, 255), (opening, 0)):
        if half:
            whole = np.array([*half, *((-x, y) for x, y in reversed(half))])
            ImageDraw.Draw(area).polygon((origin + whole @ axes).ravel().tolist(), fill)
    across, down = _frame(photo, face)
    folds = 0.05 * np.sin(19 * (down + 0.12 * across**2))
    gains = 0.97 + folds - 0.14 * np.minimum(across**2, 2)
    blots = np.sin(13 * across + 2 * np.sin(7 * down)) + np.sin(15 * down + 4 * across)
    dyes = np.array(cloth)[np.digitize(blots, (0, 0.9)) % len(cloth)]
    return _painted(photo, gains[..., None] * dyes, area)


def _painted(photo: Image.Image, levels: np.ndarray, area: Image.Image) -> Image.Image:
    grain = np.random.default_rng(0).normal(0, 2, (photo.height, photo.width, 1))
    paint = Image.fromarray((levels + grain).clip(0, 255).astype(np.uint8))
    return Image.composite(paint, photo, area.filter(ImageFilter.GaussianBlur(0.8)))


COVERINGS: dict[str, Callable[[Image.Image, Face], Image.Image]] = {
    **{
        f"{colour} {kind}": partial(paint, cloth=cloth)
        for kind, paint in (("face mask", face_mask), ("scarf", scarf), ("veil", veil))
        for colour, cloth in CLOTHS.items()
    },
    **{
        f"{whose} hand over the {over}": partial(hand, over=over, skin=skin)
        for over in _REACHES
        for whose, skin in HANDS.items()
    },
}
HATS: dict[str, Callable[[Image.Image, Face], Image.Image]] = {
    "beige hat": partial(hat, cloth=CLOTHS["beige"]),
    "blue hat, eyes in shade": partial(hat, cloth=CLOTHS["blue"], shade=0.5),
}
