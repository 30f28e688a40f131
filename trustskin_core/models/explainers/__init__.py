"""Ways to map the evidence for a class. A new one is a file here and a line in `METHODS`."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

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
