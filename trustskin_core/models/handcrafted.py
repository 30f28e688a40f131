"""The handcrafted baseline: a linear model of HOG, LBP and the landmarks' geometry.

Its .keras file holds the linear model alone, which takes the features and not the image.
"""

from pathlib import Path
from typing import Any

import numpy as np
from skimage.feature import hog, local_binary_pattern

from trustskin_core.errors import InputError
from trustskin_core.models.classifier import Classifier, ModelSettings

SIZE = (96, 96)
HOG_CELL = 12
LBP_GRID, LBP_PATTERNS = 4, 59
_LUMA = np.array([0.299, 0.587, 0.114])


class Handcrafted(Classifier):
    stated = ModelSettings(size=SIZE, scale=(0.0, 255.0))
    tools = ("scikit-image", "keras")

    def __init__(self, name: str, usual: np.ndarray, kernel: np.ndarray, bias: np.ndarray) -> None:
        self.name, self._usual, self._kernel, self._bias = name, usual, kernel, bias

    @classmethod
    def load(cls, path: Path) -> "Handcrafted":
        from trustskin_core.models.backend import keras

        try:
            model = keras.saving.load_model(path, compile=False, safe_mode=True)
            usual = -np.array(model.get_layer("centred").get_config()["offset"])
            kernel, bias = model.get_layer("head").get_weights()
        except Exception:  # Keras raises many kinds
            raise InputError(f"{path} is damaged. Restore it, or train it again.") from None
        return cls(str(path), usual, kernel, bias)

    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """A landmark that the detector did not give counts as lying where it usually does."""
        return np.nan_to_num(features(images, landmarks) - self._usual) @ self._kernel + self._bias


def as_keras(usual: np.ndarray, kernel: np.ndarray, bias: np.ndarray) -> Any:
    from trustskin_core.models.backend import keras

    given = keras.Input(usual.shape)
    centre = keras.layers.Rescaling(1.0, offset=(-usual).tolist(), name="centred")
    dense = keras.layers.Dense(len(bias), activation="softmax", name="head")
    model = keras.Model(given, dense(centre(given)), name="handcrafted")
    dense.set_weights([kernel, bias + usual @ kernel])
    return model


def features(images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """[face, feature] from RGB between 0 and 255. Those of absent landmarks are NaN."""
    greys = (images @ _LUMA).round().clip(0, 255).astype(np.uint8)
    edges = [
        hog(grey, pixels_per_cell=(HOG_CELL, HOG_CELL), cells_per_block=(2, 2)) for grey in greys
    ]
    textures = [_texture(grey) for grey in greys]
    return np.hstack([edges, textures, geometry(landmarks)]).astype(np.float32)


def geometry(landmarks: np.ndarray) -> np.ndarray:
    """Each landmark's position, in tenths of the eyes' distance from their midpoint and line."""
    points = landmarks[..., 0] + 1j * landmarks[..., 1]
    left, right = points[:, :1], points[:, 1:2]
    with np.errstate(invalid="ignore"):
        placed = 10 * (points - (left + right) / 2) / np.where(left == right, np.nan, right - left)
    return np.hstack([placed.real, placed.imag])


def _texture(grey: np.ndarray) -> np.ndarray:
    """The square root of each uniform pattern's share, in each cell of a grid."""
    patterns = local_binary_pattern(grey, 8, 1, "nri_uniform").astype(int)
    rows, columns = (np.arange(side) * LBP_GRID // side for side in grey.shape)
    cells = rows[:, None] * LBP_GRID + columns
    counts = np.bincount(
        (cells * LBP_PATTERNS + patterns).ravel(), None, LBP_GRID**2 * LBP_PATTERNS
    )
    return np.sqrt(counts * LBP_GRID**2 / grey.size)
