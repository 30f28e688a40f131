"""Ways to map the evidence for a class. A new one is a file here and a line in `METHODS`."""

import math
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

import numpy as np
from PIL import Image

from trustskin_core.models.model import Model

GRAD_CAM = "gradcam"
METHODS = {
    GRAD_CAM: "cam:GradCam",
    "gradcam++": "cam:GradCamPlusPlus",
    "lrp": "lrp:Lrp",
    "rollout": "rollout:Rollout",
    "minplus": "minplus:MinPlus",
}
# This method takes seconds for each face, so it runs one face at a time, by default on a sample.
SLOW_METHOD = "minplus"
LARGEST_SIDE = 28


@dataclass(frozen=True)
class Options:
    layer: str | None = None
    passes: int | None = None


class Explainer(Protocol):
    """It is made from a `Model` and `Options`. `about` tells the user how it will work."""

    about: str

    def __call__(
        self, pixels: np.ndarray, landmarks: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Evidence [face, target, row, column] for the classes `targets[face, target]`.

        Only what is above 0 is kept. A target of -1 needs no map, and whatever it gets is dropped.
        """


def explainer(method: str, model: Model, options: Options) -> Explainer:
    return resolve_name(f"{__name__}.{METHODS[method]}")(model, options)


def token_grid(tokens: int, size: tuple[int, int]) -> tuple[int, int] | None:
    """The rows and columns of the patches, which follow a few tokens that cover no patch."""
    height, width = size
    rows = math.isqrt(tokens * height // width)
    columns = round(rows * width / height)
    return (rows, columns) if min(rows, columns) > 1 and 0 <= tokens - rows * columns <= 8 else None


def stored_form(evidence: np.ndarray) -> np.ndarray:
    """The positive part of each [row, column], small, with a peak of 1, or all 0 if it is empty."""
    maps = np.nan_to_num(evidence.astype(np.float32), posinf=0).clip(0)
    if (shrink := LARGEST_SIDE / max(maps.shape[-2:])) < 1:
        rows, columns = (max(1, round(side * shrink)) for side in maps.shape[-2:])
        small = [
            Image.fromarray(each).resize((columns, rows), Image.Resampling.BOX)
            for each in maps.reshape(-1, *maps.shape[-2:])
        ]
        maps = np.array(small).reshape(*maps.shape[:-2], rows, columns)
    peaks = maps.max(axis=(-2, -1), keepdims=True)
    return np.divide(maps, peaks, out=np.zeros_like(maps), where=peaks > 0)
