"""Skin masks: which pixels of a portrait are skin. Every face is measured under each."""

from collections.abc import Callable

import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.faces.masks.landmarks import landmarks_mask
from trustskin_core.faces.masks.paper import paper_mask
from trustskin_core.study.manifest import Settings

MASKS: dict[str, Callable[[Portrait, Settings], np.ndarray]] = {
    "landmarks": lambda portrait, settings: landmarks_mask(portrait),
    "paper": lambda portrait, settings: paper_mask(portrait, settings.paper_ranges),
}
