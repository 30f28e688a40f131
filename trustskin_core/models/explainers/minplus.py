"""MinPlus (Mery, "True Black-Box Explanation in Facial Analysis", 2022), which needs no gradients.

Soft patches are removed from the face, and added to a blank, first one by one and then greedily.
The map is the mean of those four. The paper's blank is black, which is closer to dark skin than to
light, so here it is each face's own mean colour.
"""

import math

import numpy as np

from trustskin_core.models.explainers import LARGEST_SIDE, Options, stored_form
from trustskin_core.models.inputs import BATCH
from trustskin_core.models.model import Model

FEWEST_PASSES, USUAL_PASSES, MOST_PASSES = 50, 400, 20_000
PASSES_PER_STEP, MOST_STEPS = 100, 10
# A patch's standard deviation, in steps of the grid.
PATCH_WIDTH = 0.6
# A change in probability under this is rounding.
NO_CHANGE = 1e-6


class MinPlus:
    def __init__(self, model: Model, options: Options) -> None:
        passes = options.passes or USUAL_PASSES
        self._model, self._steps = model, min(max(1, passes // PASSES_PER_STEP), MOST_STEPS)
        side = math.isqrt(passes // (2 * self._steps))
        self._patches = _gaussians(side, model.input.size)
        self._blobs = _gaussians(side, (LARGEST_SIDE, LARGEST_SIDE))
        self.about = (
            f"A grid of {side} by {side} patches, in up to "
            f"{2 * self._steps * (side * side + 1):,} passes of the model for each map."
        )

    def __call__(
        self, pixels: np.ndarray, landmarks: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        maps = np.zeros((*targets.shape, LARGEST_SIDE, LARGEST_SIDE))
        for face, at in np.argwhere(targets >= 0):
            image = pixels[face].astype(np.float32)
            blank = np.broadcast_to(image.mean(axis=(0, 1)), image.shape)
            minus = self._search(image, blank, landmarks[face], targets[face, at], sign=-1)
            plus = self._search(blank, image, landmarks[face], targets[face, at], sign=1)
            four = np.tensordot(np.concatenate([minus, plus]), self._blobs, axes=1)
            maps[face, at] = stored_form(four).mean(axis=0)
        return maps

    def _search(
        self, start: np.ndarray, goal: np.ndarray, landmarks: np.ndarray, target: int, sign: int
    ) -> np.ndarray:
        """Each patch's gain when it moves towards `goal`: alone, and in a greedy search."""

        def score(images: np.ndarray) -> np.ndarray:
            points = np.broadcast_to(landmarks, (len(images), *landmarks.shape))
            return sign * self._model.probabilities(images, points)[:, target]

        gains = np.zeros((2, len(self._patches)))
        now, reached = start, score(start[None])[0]
        for step in range(self._steps):
            parts = (self._patches[at : at + BATCH] for at in range(0, len(self._patches), BATCH))
            scores = np.concatenate([score(now + part[..., None] * (goal - now)) for part in parts])
            best = scores.argmax()
            if scores[best] - reached < NO_CHANGE:
                break
            if step == 0:
                gains[0] = (scores - reached).clip(0)
            gains[1, best] += scores[best] - reached
            now, reached = now + self._patches[best, ..., None] * (goal - now), scores[best]
        return gains


def _gaussians(side: int, size: tuple[int, int]) -> np.ndarray:
    """[patch, row, column], each with a peak of 1, on a grid of `side` by `side`."""
    centres = (np.arange(side)[:, None] + 0.5) / side
    down, across = (
        np.exp(-0.5 * (((np.arange(length) + 0.5) / length - centres) * side / PATCH_WIDTH) ** 2)
        for length in size
    )
    return np.einsum("ir,jc->ijrc", down, across).reshape(-1, *size).astype(np.float32)
