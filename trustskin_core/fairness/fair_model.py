"""What a fair model could have given on the same faces: the same errors, blind to the group.

Each result is a stack whose first entry is what was observed.
"""

from collections.abc import Iterable

import numpy as np

from trustskin_core.fairness.metrics import Margins, Metrics


def shuffled(cube: np.ndarray, rng: np.random.Generator, draws: int) -> Margins:
    """Shuffle group membership within each true class, by hypergeometric draws on the counts."""
    observed = Metrics(cube)
    predicted, correct = np.zeros((2, draws + 1, *observed.support.shape))
    predicted[0], correct[0] = observed.predicted, observed.correct
    # urn[predicted, draw, true] holds the outcomes that are still to be dealt.
    urn = np.repeat(cube.sum(axis=0).T[:, None], draws, axis=1)
    for group in np.flatnonzero(observed.n):
        wanted = np.tile(observed.support[group], (draws, 1))
        later = urn.sum(axis=0)
        for answer, left in enumerate(urn):
            later -= left
            dealt = rng.hypergeometric(left, later, wanted)
            left -= dealt
            wanted -= dealt
            predicted[1:, group, answer] = dealt.sum(axis=1)
            correct[1:, group, answer] = dealt[:, answer]
    return Margins(observed.support, predicted, correct)


def sign_flipped(cube: np.ndarray, signed_cubes: Iterable[np.ndarray]) -> Margins:
    """Flip each person's residuals from the pooled P(predicted | true), and re-centre in class."""
    observed = Metrics(cube)
    totals = np.maximum(observed.support.sum(axis=0), 1)
    pooled = cube.sum(axis=0) / totals[:, None]
    shares = (observed.support / totals)[..., None]
    expected = observed.support[..., None] * pooled
    predicted, correct = [observed.predicted[None]], [observed.correct[None]]
    for signed in signed_cubes:
        residuals = signed - signed.sum(axis=-1, keepdims=True) * pooled
        batch = Metrics(expected + residuals - shares * residuals.sum(axis=1, keepdims=True))
        predicted.append(batch.predicted)
        correct.append(batch.correct.copy())
    return Margins(observed.support, np.concatenate(predicted), np.concatenate(correct))
