"""Transfer learning on MobileNet: fit a head on frozen features, then tune the network."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

from trustskin_core.errors import InputError
from trustskin_core.faces.decode import GREY
from trustskin_core.models.backend import keras, tf
from trustskin_core.progress import progress

BATCH = 16
LEARNING_RATE = 3e-4
DROPOUT = 0.2
# The three blocks before this find edges, which suit faces as they are, and cost half the time.
FIRST_TUNED_LAYER = "conv_dw_4"
FACES_FOR_HEAD = 4000
# A small set gets more passes, up to a limit, so that it too is tuned for this many steps.
USUAL_EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 10, 25, 200


def default_epochs(faces: int) -> int:
    needed = math.ceil(FEWEST_STEPS / math.ceil(faces / BATCH))
    return min(MOST_EPOCHS, max(USUAL_EPOCHS, needed))


def finetune(
    pixels: np.ndarray, targets: np.ndarray, width: float, weights: Path, epochs: int, seed: int
) -> Any:
    """A classifier of 8-bit RGB faces. `pixels` is read by the batch, so it may be on disk."""
    keras.utils.set_random_seed(seed)
    random = np.random.default_rng(seed)
    backbone = keras.applications.MobileNet(
        input_shape=pixels.shape[1:], alpha=width, include_top=False, weights=None
    )
    try:
        backbone.load_weights(weights)
    except (OSError, ValueError):
        raise InputError(f"{weights} does not hold these MobileNet weights. Replace it.") from None
    first_tuned = backbone.layers.index(backbone.get_layer(FIRST_TUNED_LAYER))
    for at, layer in enumerate(backbone.layers):
        # Statistics from ImageNet are steadier than those of 16 faces.
        normalises = isinstance(layer, keras.layers.BatchNormalization)
        layer.trainable = at >= first_tuned and not normalises

    images = keras.Input(pixels.shape[1:])
    features = keras.layers.GlobalAveragePooling2D()(
        backbone(keras.layers.Rescaling(1 / 127.5, offset=-1)(images))
    )
    head = keras.layers.Dense(int(targets.max()) + 1, activation="softmax")
    outputs = head(keras.layers.Dropout(DROPOUT)(features))
    head.set_weights(_fit_head(keras.Model(images, features), pixels, targets, random))
    if epochs:
        _tune(keras.Model(images, outputs), pixels, targets, epochs, random)
    # A fresh wrapper around the same layers, so that the optimizer's state is not saved.
    return keras.Model(images, outputs, name="mobilenet")


def _fit_head(
    extractor: Any, pixels: np.ndarray, targets: np.ndarray, random: np.random.Generator
) -> list[np.ndarray]:
    """Tuning from a fitted head, not a random one, keeps early gradients from undoing ImageNet."""
    one_of_each = np.unique(targets, return_index=True)[1]
    rows = np.union1d(random.permutation(len(targets))[:FACES_FOR_HEAD], one_of_each)
    run = tf.function(extractor, input_signature=[tf.TensorSpec((None, *pixels.shape[1:]))])
    batches = np.array_split(rows, math.ceil(len(rows) / BATCH))
    features = np.concatenate([run(pixels[some].astype(np.float32)) for some in batches])
    fitted = LogisticRegression(C=0.01, max_iter=500).fit(features, targets[rows])
    kernel, bias = fitted.coef_.T, fitted.intercept_
    if kernel.shape[1] == 1:  # scikit-learn gives two classes one logit
        kernel, bias = np.hstack([-kernel, kernel]) / 2, np.hstack([-bias, bias]) / 2
    return [kernel, bias]


def _tune(
    model: Any, pixels: np.ndarray, targets: np.ndarray, epochs: int, random: np.random.Generator
) -> None:
    per_epoch = math.ceil(len(targets) / BATCH)
    steps = epochs * per_epoch
    warm_up = math.ceil(steps / 10)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm_up), warmup_target=LEARNING_RATE, warmup_steps=warm_up
    )
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    with progress("Training", steps) as advance:
        for _ in range(epochs):
            order = np.resize(random.permutation(len(targets)), (per_epoch, BATCH))
            for rows in order:
                model.train_on_batch(
                    np.stack([_jittered(pixels[row], random) for row in rows]), targets[rows]
                )
                advance(1)


def _jittered(face: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Mirror, turn, zoom and shift a little. Colour is left alone: it is what we audit."""
    height, width = face.shape[:2]
    angle, zoom = np.radians(random.uniform(-8, 8)), random.uniform(0.88, 1.05)
    turn = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn[:, 0] *= random.choice((-1, 1))
    centre = np.array([width, height]) / 2
    shift = centre * (1 + random.uniform(-0.08, 0.08, 2)) - turn @ centre
    moved = Image.fromarray(face).transform(
        (width, height),
        Image.Transform.AFFINE,
        np.column_stack([turn, shift]).ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=GREY,
    )
    return np.asarray(moved, dtype=np.float32)
