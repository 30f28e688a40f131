"""Precision, recall, F1 and accuracy from confusion matrices. What is undefined is NaN, never 0."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


@dataclass(frozen=True, eq=False)
class Metrics:
    """The metrics of `counts[..., true, predicted]`: one matrix, a cube, or a stack of cubes.

    >>> Metrics(np.array([[3, 1], [0, 0]])).recall.tolist()
    [0.75, nan]
    """

    counts: np.ndarray

    @cached_property
    def support(self) -> np.ndarray:
        """The true examples of each class."""
        return self.counts.sum(axis=-1)

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.counts.sum(axis=-2)

    @cached_property
    def correct(self) -> np.ndarray:
        return np.diagonal(self.counts, axis1=-2, axis2=-1)

    @cached_property
    def n(self) -> np.ndarray:
        return self.support.sum(axis=-1)

    @cached_property
    def accuracy(self) -> np.ndarray:
        return ratio(self.correct.sum(axis=-1), self.n)

    @cached_property
    def recall(self) -> np.ndarray:
        return ratio(self.correct, self.support)

    @cached_property
    def precision(self) -> np.ndarray:
        """0 for a class that has true examples and is never predicted."""
        missed = (self.predicted == 0) & (self.support > 0)
        return np.where(missed, 0.0, ratio(self.correct, self.predicted))

    @cached_property
    def f1(self) -> np.ndarray:
        harmonic = ratio(2 * self.correct, self.support + self.predicted)
        return np.where(self.support > 0, harmonic, np.nan)

    def macro(self, per_class: np.ndarray) -> np.ndarray:
        """The mean over the classes that have true examples."""
        present = self.support > 0
        return ratio(np.where(present, per_class, 0).sum(axis=-1), present.sum(axis=-1))

    def weighted(self, per_class: np.ndarray) -> np.ndarray:
        """The mean with each class weighted by its true examples."""
        return ratio((np.nan_to_num(per_class) * self.support).sum(axis=-1), self.n)
