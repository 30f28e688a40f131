"""Random changes to a training face. Colour is never changed, because it is what we audit."""

import numpy as np
from PIL import Image, ImageFilter

from trustskin_core.faces.decode import GREY


def jittered(face: np.ndarray, random: np.random.Generator, strength: float = 1) -> np.ndarray:
    """Mirror, turn, zoom and shift a little."""
    height, width = face.shape[:2]
    angle = strength * np.radians(random.uniform(-8, 8))
    zoom = 1 + strength * random.uniform(-0.12, 0.05)
    turn = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn[:, 0] *= random.choice((-1, 1))
    centre = np.array([width, height]) / 2
    shift = centre * (1 + strength * random.uniform(-0.08, 0.08, 2)) - turn @ centre
    moved = Image.fromarray(face).transform(
        (width, height),
        Image.Transform.AFFINE,
        np.column_stack([turn, shift]).ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=GREY,
    )
    return np.asarray(moved)


def augmented(face: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A new example from an old one: jittered 1.5 times as far, then blurred and made grainy."""
    blur = ImageFilter.GaussianBlur(random.uniform(0, 0.004) * len(face))
    moved = np.asarray(Image.fromarray(jittered(face, random, 1.5)).filter(blur))
    # The grain is proportional to brightness. Otherwise it would hide more of a dark face.
    grain = random.standard_normal((*face.shape[:2], 1), np.float32) * random.uniform(0, 0.03)
    return (moved * (1 + grain)).round().clip(0, 255).astype(np.uint8)
