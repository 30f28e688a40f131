"""Fine-tuning a pretrained network and its head, a batch at a time."""

import math
import time
import zipfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from trustskin_core.errors import InputError, Remedy
from trustskin_core.models.backend import keras, tf
from trustskin_core.runtime.files import atomic
from trustskin_core.runtime.progress import notice, progress
from trustskin_core.training.backbones.pretrained import Pretrained
from trustskin_core.training.examples import NO_CELL, Balanced
from trustskin_core.training.head import Head
from trustskin_core.training.jitter import augmented, jittered
from trustskin_core.training.recipe import BATCH

DROPOUT = 0.2
DRO_STEP = 0.01
SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True)
class Checkpoint:
    """The state of fine-tuning, saved from time to time so that a killed run can resume.

    `identity` is a digest of the faces and settings. `overwrite` discards any other state.
    """

    path: Path
    identity: str
    overwrite: bool = False

    def save(self, step: int, arrays: list[np.ndarray]) -> None:
        with atomic(self.path) as draft, draft.open("wb") as file:
            np.savez(file, *arrays, step=step, identity=self.identity)

    def load(self) -> tuple[int, list[np.ndarray]] | None:
        """The steps taken and the arrays, or None if training must start afresh."""
        if not self.path.exists():
            return None
        try:
            with np.load(self.path, allow_pickle=False) as stored:
                if stored["identity"] == self.identity:
                    arrays = [stored[f"arr_{at}"] for at in range(len(stored.files) - 2)]
                    return int(stored["step"]), arrays
            cause = "is from a training with other faces or settings. Run that again to finish it"
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            cause = "is damaged. Restore it"
        if self.overwrite:
            return None
        raise InputError(f"The checkpoint {self.path} {cause}, or delete it to start afresh.")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """One model's training data. `pixels[places[face]]` is a face's crop, and may be on disk."""

    pixels: np.ndarray
    places: np.ndarray
    targets: np.ndarray
    cells: np.ndarray
    shown: Balanced
    epochs: int
    seed: int

    @property
    def steps(self) -> int:
        """Every strategy gets the same number of steps, so none wins by training longer."""
        return self.epochs * math.ceil(len(self.targets) / BATCH)

    def order(self) -> np.ndarray:
        """[step, place in the batch], as positions in `shown`."""
        random, count = np.random.default_rng([self.seed, 0]), len(self.shown.faces)
        rounds = [random.permutation(count) for _ in range(math.ceil(self.steps * BATCH / count))]
        return np.resize(np.concatenate(rounds), (self.steps, BATCH))

    def batch(self, step: int, drawn: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Images and a dropout mask. They depend on the step, so a resumed run is identical."""
        random = np.random.default_rng([self.seed, 1, step])
        images = [
            (augmented if changed else jittered)(self.pixels[self.places[face]], random)
            for face, changed in zip(
                self.shown.faces[drawn], self.shown.changed[drawn], strict=True
            )
        ]
        kept = random.random((BATCH, width)) >= DROPOUT
        return np.array(images), (kept / (1 - DROPOUT)).astype(np.float32)


class Tuner:
    """Tunes one network again and again, since building its training step takes seconds."""

    def __init__(self, extractor: Pretrained, n_classes: int, workers: int) -> None:
        self._extractor, self._workers = extractor, workers
        self._width = extractor.network.output_shape[1]
        self._dense = keras.layers.Dense(n_classes)
        self._dense.build((None, self._width))
        self._tuned = [*extractor.network.trainable_variables, *self._dense.trainable_variables]
        self._optimizer = keras.optimizers.Adam(extractor.learning_rate)
        self._optimizer.build(self._tuned)
        self._variables = [*self._tuned, *self._optimizer.variables]
        self._pretrained = self._state()
        self._step = tf.function(self._take_step)

    def reset(self) -> None:
        self._restore(self._pretrained)

    def tune(self, head: Head, training_set: TrainingSet, checkpoint: Checkpoint) -> Head:
        """Fine-tune the network in place, starting from this head. Return the final head."""
        self._dense.set_weights([head.kernel, head.bias])
        present = np.unique(training_set.cells[training_set.cells != NO_CELL])
        start, summed = 0, np.zeros(len(present))
        if saved := checkpoint.load():
            start, (summed, *state) = saved
            self._restore(state)
            notice(f"Resuming from step {start:,} of {training_set.steps:,}.")
        saved_at = time.monotonic()
        device = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
        with progress(f"Fine-tuning on the {device}", training_set.steps - start) as advance:
            for step, drawn, (images, mask) in self._batches(training_set, start):
                faces, weights = training_set.shown.faces[drawn], training_set.shown.weights[drawn]
                robust = (training_set.cells[faces] != NO_CELL) & training_set.shown.robust
                cell = np.searchsorted(present, training_set.cells[faces][robust])
                if robust.any():
                    weights[robust] = len(present) * softmax(DRO_STEP * summed)[cell]
                rate = self._extractor.learning_rate * _schedule(step, training_set.steps)
                self._optimizer.learning_rate.assign(rate)
                given = images, mask, training_set.targets[faces], weights.astype(np.float32)
                losses = np.asarray(self._step(*given))
                if not np.isfinite(losses).all():
                    raise InputError(
                        "Fine-tuning diverged.",
                        Remedy("try another seed", option="seed", value="N"),
                        Remedy("train without fine-tuning", option="epochs", value="0"),
                    )
                # Cells are drawn equally often, so this adds each one's mean loss on average.
                np.add.at(summed, cell, losses[robust] * len(present) / BATCH)
                if time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                    checkpoint.save(step + 1, [summed, *self._state()])
                    saved_at = time.monotonic()
                advance(1)
        kernel, bias = self._dense.get_weights()
        return replace(head, kernel=kernel, bias=bias)

    def _batches(
        self, training_set: TrainingSet, start: int
    ) -> Iterator[tuple[int, np.ndarray, tuple[np.ndarray, np.ndarray]]]:
        """Prepare the batches in advance, so that a GPU does not wait for them."""
        order = training_set.order()
        ahead: deque[Future[tuple[np.ndarray, np.ndarray]]] = deque()
        with ThreadPoolExecutor(self._workers) as pool:
            for step in range(start, training_set.steps):
                while (
                    len(ahead) <= self._workers and (due := step + len(ahead)) < training_set.steps
                ):
                    ahead.append(pool.submit(training_set.batch, due, order[due], self._width))
                yield step, order[step], ahead.popleft().result()

    def _take_step(self, images: Any, mask: Any, targets: Any, weights: Any) -> Any:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch([variable.value for variable in self._tuned])
            features = self._extractor.network(tf.cast(images, tf.float32), training=False)
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(
                targets, self._dense(features * mask)
            )
            loss = tf.reduce_mean(losses * weights)
        self._optimizer.apply(tape.gradient(loss, self._tuned), self._tuned)
        return losses

    def _state(self) -> list[np.ndarray]:
        return [variable.numpy() for variable in self._variables]

    def _restore(self, state: list[np.ndarray]) -> None:
        for variable, value in zip(self._variables, state, strict=True):
            variable.assign(value)


def _schedule(step: int, steps: int) -> float:
    """The learning rate rises linearly for a tenth of the steps, and then falls along a cosine."""
    warm_up = math.ceil(steps / 10)
    if step < warm_up:
        return (step + 1) / warm_up
    return (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2
