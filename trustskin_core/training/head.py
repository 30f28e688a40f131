"""A linear classifier on fixed features, fitted with scikit-learn."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from trustskin_core.training.examples import NO_CELL

INVERSE_PENALTY = 0.01
DRO_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Head:
    """A linear classifier. `usual` is each feature's mean, which replaces a missing value."""

    kernel: np.ndarray
    bias: np.ndarray
    usual: np.ndarray

    def logits(self, features: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(features), self.usual, features) @ self.kernel + self.bias


def fit_head(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, cells: np.ndarray | None = None
) -> Head:
    """Every class needs a face. With `cells`, weight moves to the cells that fit worst."""
    known = ~np.isnan(features)
    usual = np.sum(features, axis=0, where=known, dtype=float) / np.maximum(known.sum(axis=0), 1)
    centred = np.nan_to_num(features - usual.astype(np.float32), copy=False)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    # A channel that almost never fires must not be blown up to the size of the others.
    scale = np.maximum(spread, spread.mean() or 1)
    centred /= scale
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=500, warm_start=True)
    if cells is None:
        kernel, bias = _fitted(model, centred, targets, weights)
    else:
        kernel, bias = _robust(model, centred, targets, weights, cells)
    kernel = kernel / scale[:, None]
    return Head(*(each.astype(np.float32) for each in (kernel, bias - usual @ kernel, usual)))


def _fitted(
    model: LogisticRegression, features: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    with warnings.catch_warnings():
        # In float32 the search can end on rounding, just short of its tolerance.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(features, targets, sample_weight=weights)
    kernel, bias = model.coef_.T.copy(), model.intercept_.copy()
    if kernel.shape[1] == 1:  # scikit-learn gives two classes one logit
        return np.hstack([-kernel, kernel]) / 2, np.hstack([-bias, bias]) / 2
    return kernel, bias


def _robust(
    model: LogisticRegression,
    features: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    cells: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Group DRO by exponentiated gradient. It keeps the fit whose worst cell has the least loss."""
    grouped, weights = cells != NO_CELL, weights.copy()
    _, cell, sizes = np.unique(cells[grouped], return_inverse=True, return_counts=True)
    total, shares = weights[grouped].sum(), np.ones(len(sizes))
    fits = []
    for done in range(DRO_ROUNDS):
        weights[grouped] = (total * shares / shares.sum() / sizes)[cell]
        kernel, bias = _fitted(model, features, targets, weights)
        losses = -log_softmax(features @ kernel + bias, axis=1)[np.arange(len(targets)), targets]
        by_cell = np.bincount(cell, losses[grouped]) / sizes
        fits.append((by_cell.max(), kernel, bias))
        shares *= np.exp(by_cell / (by_cell.max() or 1) / np.sqrt(done + 1))
    return min(fits, key=lambda fit: fit[0])[1:]
