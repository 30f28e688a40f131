"""Precision, recall, F1 and accuracy from confusion matrices. What is undefined is NaN, never 0."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

METRIC_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def defined(value: np.ndarray | float) -> float | None:
    return None if np.isnan(value) else float(value)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


class Rates:
    """What follows from each class's true examples, predictions and hits."""

    support: np.ndarray
    predicted: np.ndarray
    correct: np.ndarray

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
        # Only sign-flipped counts can be negative, and they must not bring the divisor to 0.
        either = np.where(self.support > 0, self.support, np.nan) + np.maximum(self.predicted, 0)
        return 2 * self.correct / either

    def behind(self, metric: str) -> np.ndarray:
        """Precision rests on the faces predicted as a class, the others on those labelled so."""
        return self.predicted if metric == "precision" else self.support

    def macro(self, per_class: np.ndarray) -> np.ndarray:
        """The mean over the classes that have true examples."""
        present = self.support > 0
        return ratio(np.where(present, per_class, 0).sum(axis=-1), present.sum(axis=-1))

    def weighted(self, per_class: np.ndarray) -> np.ndarray:
        """The mean with each class weighted by its true examples."""
        return ratio((np.nan_to_num(per_class) * self.support).sum(axis=-1), self.n)


@dataclass(frozen=True, eq=False)
class Metrics(Rates):
    """The metrics of `counts[..., true, predicted]`: one matrix, a cube, or a stack of cubes.

    >>> Metrics(np.array([[3, 1], [0, 0]])).recall.tolist()
    [0.75, nan]
    """

    counts: np.ndarray

    def __post_init__(self) -> None:
        vars(self).update(
            support=self.counts.sum(axis=-1),
            predicted=self.counts.sum(axis=-2),
            correct=np.diagonal(self.counts, axis1=-2, axis2=-1),
        )


@dataclass(frozen=True, eq=False)
class Margins(Rates):
    """The three counts without their matrices, which would be too bulky in their thousands."""

    support: np.ndarray
    predicted: np.ndarray
    correct: np.ndarray
