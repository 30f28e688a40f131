"""Attention rollout weighted by gradients (Chefer, Gur and Wolf, 2021), for vision transformers."""

import numpy as np

from trustskin_core.errors import InputError, Remedy
from trustskin_core.models.classifier import Differentiable
from trustskin_core.models.explainers import Options, token_grid
from trustskin_core.models.model import Model

# Every block's attention is held at once, with its gradients.
FACES_AT_ONCE = 4


class Rollout:
    def __init__(self, model: Model, options: Options) -> None:
        self._model, network = model, model.classifier
        blank = model.prepared(np.zeros((1, *model.input.size, 3)))
        blocks = []
        if isinstance(network, Differentiable):
            self._network, blocks = network, network.attention(blank, np.zeros((1, 1), int))
        shapes = {(len(weights), *weights.shape[2:]) for weights, _ in blocks}
        tokens = blocks[0][0].shape[-1] if blocks else 0
        grid = token_grid(tokens, model.input.size)
        if grid is None or shapes != {(1, tokens, tokens)}:
            raise InputError(
                "Rollout needs a Keras or Hugging Face transformer whose every block attends to "
                f"all patches, and {network.name} is not one.",
                Remedy("use Grad-CAM instead", option="method", value="gradcam"),
            )
        self._grid = grid
        self.about = f"Maps of {grid[0]} by {grid[1]}, through {len(blocks)} blocks of attention."

    def __call__(
        self, pixels: np.ndarray, landmarks: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        parts = [slice(at, at + FACES_AT_ONCE) for at in range(0, len(pixels), FACES_AT_ONCE)]
        return np.concatenate([self._maps(pixels[part], targets[part]) for part in parts])

    def _maps(self, pixels: np.ndarray, targets: np.ndarray) -> np.ndarray:
        outputs, signs = self._model.outputs_for(targets, pixels)
        blocks = self._network.attention(self._model.prepared(pixels), outputs)
        tokens, patches = blocks[0][0].shape[-1], self._grid[0] * self._grid[1]
        relevance = start = np.eye(tokens)
        for weights, gradients in blocks:
            evidence = weights[:, None] * gradients * signs[..., None, None, None]
            relevance = relevance + evidence.clip(0).mean(axis=2) @ relevance
        added = relevance - start
        # The class token's row, or with no such token, the mean of all.
        of_class = added[:, :, 0] if tokens > patches else added.mean(axis=2)
        return of_class[..., -patches:].reshape(*targets.shape, *self._grid)
