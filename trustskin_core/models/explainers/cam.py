"""Grad-CAM (Selvaraju et al., 2017) and Grad-CAM++ (Chattopadhay et al., 2018)."""

from typing import Any

import numpy as np

from trustskin_core.errors import InputError, Remedy, unknown
from trustskin_core.models.classifier import Differentiable, Layer
from trustskin_core.models.explainers import Options, token_grid
from trustskin_core.models.model import Model, Predicted

_MINPLUS = Remedy(
    "make maps without gradients", command="explain", option="method", value="minplus"
)


class GradCam:
    """Maps from the last layer with a height and a width, or from a transformer's last tokens."""

    def __init__(self, model: Model, options: Options) -> None:
        if not isinstance(model.classifier, Differentiable):
            raise InputError(
                f"Grad-CAM needs gradients, which {model.classifier.name} does not give.",
                _MINPLUS,
                Remedy("import your own maps", command="explain", option="maps", value="FILE"),
            )
        self._model, self._network = model, model.classifier
        self.layer = self._find_layer(model.prepared(model.noise(1)), options.layer)
        rows, columns = self._grid(self.layer) or (0, 0)
        self.about = f"Maps of {rows} by {columns}, from the layer {self.layer.name!r}."

    def __call__(
        self, pixels: np.ndarray, landmarks: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        outputs, signs = self._model.outputs_for(targets, pixels)
        found = self._network.gradients(self.layer, self._model.prepared(pixels), outputs)
        return self._maps(*found, signs)

    def with_predictions(
        self, pixels: np.ndarray, labels: np.ndarray
    ) -> tuple[Predicted, np.ndarray]:
        """The predictions, and the evidence for each prediction and label, from one pass."""
        found: dict[str, Any] = {}

        def choose(scores: np.ndarray) -> np.ndarray:
            found["predicted"] = predicted = self._model.from_scores(scores, len(pixels))
            targets = np.column_stack([predicted.codes, labels])
            outputs, found["signs"] = self._model.outputs_for(targets, pixels, scores)
            return outputs

        both = self._network.scored_gradients(self.layer, self._model.prepared(pixels), choose)
        return found["predicted"], self._maps(*both, found["signs"])

    def _maps(self, features: np.ndarray, gradients: np.ndarray, signs: np.ndarray) -> np.ndarray:
        features, gradients = self._patches(self.layer, features, gradients)
        if (signs < 0).any():
            gradients = gradients * signs[..., None, None]
        maps = self.weights(features[:, None], gradients) @ features.transpose(0, 2, 1)
        return maps.reshape(*signs.shape, *(self._grid(self.layer) or ()))

    @staticmethod
    def weights(features: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        """Each channel's weight, from arrays of [face, target, place, channel]."""
        return gradients.mean(axis=2)

    def _find_layer(self, probe: np.ndarray, name: str | None) -> Layer:
        spatial = [layer for layer in self._network.layers(probe) if self._grid(layer)]
        if name is not None:
            named = {layer.name: layer for layer in reversed(spatial)}
            if name not in named:
                raise unknown("layer", name, named)
            return named[name]
        images = [layer for layer in spatial if len(layer.shape) == 3]
        tokens = [layer for layer in spatial if len(layer.shape) == 2 and layer.is_layer_norm]
        if tokens and (not images or spatial.index(images[-1]) < spatial.index(tokens[-1])):
            # After the last attention, a class token no longer depends on the patches.
            for layer in reversed(tokens):
                found = self._network.gradients(layer, probe, np.zeros((1, 1), int))
                if self._patches(layer, *found)[1].any():
                    return layer
            return tokens[-1]
        if not any(layer.has_weights for layer in images):
            raise InputError(
                f"Grad-CAM needs a convolutional layer or a transformer's patches, and finds none "
                f"in {self._network.name}.",
                _MINPLUS,
            )
        return images[-1]

    def _grid(self, layer: Layer) -> tuple[int, int] | None:
        if len(layer.shape) == 2:
            return token_grid(layer.shape[0], self._model.input.size)
        spatial = len(layer.shape) == 3 and min(layer.shape[:2]) > 1
        return (layer.shape[0], layer.shape[1]) if spatial else None

    def _patches(
        self, layer: Layer, features: np.ndarray, gradients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Features [face, place, channel] and their gradients [face, target, place, channel]."""
        places, channels = int(np.prod(self._grid(layer) or ())), layer.shape[-1]
        return (
            features.reshape(len(features), -1, channels)[:, -places:],
            gradients.reshape(*gradients.shape[:2], -1, channels)[:, :, -places:],
        )


class GradCamPlusPlus(GradCam):
    @staticmethod
    def weights(features: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        """The closed form for an exponential score, with the squared gradient cancelled."""
        rising = gradients.clip(0)
        below = 2 + features.sum(axis=2, keepdims=True) * rising
        # This is under 2 only for negative features, which the method does not allow for.
        return (rising / np.maximum(below, 2)).sum(axis=2)
