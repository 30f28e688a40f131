"""Photos of one person move together, so resampling draws one weight or sign for each person."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import TYPE_CHECKING, Self

import numpy as np

from trustskin_core.stats.metrics import ratio

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BATCH_VALUES = 4_000_000
# Each batch walks every person, so with fewer draws in it, time would grow faster than the study.
_FEWEST_DRAWS = 32
MOST_POOLS = 5_000
# Above this share of entries, a dense product is the quicker.
_CROWDED = 0.05


@dataclass(frozen=True, eq=False)
class People:
    """Who is in each cell of a cube whose first axis is the group. A person may span groups.

    `repeated()[cell, person]` counts the photos of those who have several. The others are only
    counted, in `singles`, since the sum of their weights can be drawn in one go. `effective` is
    each group's (Σ photos)² / Σ photos²: its effective number of people.
    """

    repeated: Callable[[], "csr_array"]
    singles: np.ndarray
    effective: np.ndarray

    @classmethod
    def count(
        cls,
        people: np.ndarray,
        cells: np.ndarray,
        shape: tuple[int, ...],
        weights: np.ndarray | None = None,
    ) -> Self:
        """From each face's person, and its cell's position in the flattened cube.

        With `weights`, a face may be in several cells, and has an entry for each.
        """
        several = np.bincount(people) > 1
        if weights is not None:
            several[people[weights != 1]] = True
        shared = several[people]
        columns = (np.cumsum(several, dtype=np.int32) - 1)[people[shared]]
        width, values = int(several.sum()), None if weights is None else weights[shared]
        singles = np.bincount(cells[~shared], minlength=prod(shape)).reshape(shape)
        by_group = tally(cells[shared] // prod(shape[1:]), columns, (shape[0], width), values)
        alone = singles.reshape(shape[0], -1).sum(axis=1)
        effective = ratio(
            (by_group.sum(axis=1) + alone) ** 2, by_group.power(2).sum(axis=1) + alone
        )
        if weights is not None:
            summed = tally(cells[shared].astype(np.int32), columns, (prod(shape), width), values)
            kept = summed.copy()  # with no room left for the entries that were summed
            return cls(kept.copy, singles, effective)
        # Every viewer's audit keeps one, and the cells take far less room than their tally.
        small = cells.astype(np.min_scalar_type(prod(shape)))
        return cls(partial(_photos, people, several, small, prod(shape)), singles, effective)

    def without_labels(self) -> Self:
        """The same people, with each group's true classes merged into one row."""
        singles, cells = self.singles.sum(axis=1, keepdims=True), np.arange(self.singles.size)
        group, _, said = np.unravel_index(cells, self.singles.shape)
        merged = tally(group * singles.shape[-1] + said, cells, (singles.size, len(cells)))
        return replace(self, repeated=lambda: merged @ self.repeated(), singles=singles)

    def reweighted(
        self, rng: np.random.Generator, draws: int, sums: "csr_array | None" = None
    ) -> Iterator[np.ndarray]:
        """Batches of cubes in which each person counts with an Exp(1) weight."""
        return self._batches(draws, rng.standard_exponential, rng.standard_gamma, sums)

    def flipped(
        self,
        rng: np.random.Generator,
        draws: int,
        groups: np.ndarray | slice = slice(None),
        sums: "csr_array | None" = None,
    ) -> Iterator[np.ndarray]:
        """Batches of cubes in which each person counts with a random sign, to compare `groups`."""
        return replace(self, repeated=partial(self._unshrunk, groups))._batches(
            draws,
            lambda size: 2 * rng.integers(2, size=size, dtype=np.int8) - 1,
            lambda faces, size: 2 * rng.binomial(faces, 0.5, size) - faces,
            sums,
        )

    def _unshrunk(self, groups: np.ndarray | slice) -> "csr_array":
        """Each person's counts over 1 - h, where h is their share of the true class.

        A person pulls the pooled rates towards their own, which shrinks their residuals by that
        factor. Uncorrected, one person with many photos could make a whole group's gap look real.
        """
        entries, n_classes = self.repeated().tocoo(), self.singles.shape[1]
        group, true, _ = np.unravel_index(entries.row, self.singles.shape)
        photos = entries.data * np.isin(group, np.arange(len(self.singles))[groups])
        totals = np.bincount(true, photos, n_classes) + self.singles[groups].sum(axis=(0, 2))
        key = entries.col.astype(np.int64) * n_classes + true
        entries.data *= totals[true] / np.maximum(totals[true] - np.bincount(key, photos)[key], 1)
        return entries.tocsr()

    def _batches(
        self,
        draws: int,
        weights: Callable[[tuple[int, ...]], np.ndarray],
        of_singles: Callable[[np.ndarray, tuple[int, int]], np.ndarray],
        sums: "csr_array | None" = None,
    ) -> Iterator[np.ndarray]:
        """With `sums[sum, cell]`, a batch is `[sum, draw]`, which is far smaller than its cubes."""
        pooled = _pooled(self.repeated())
        step = max(_FEWEST_DRAWS, _BATCH_VALUES // max(pooled.shape))
        cells = np.flatnonzero(self.singles)
        # Person by person, the weights are read once and in order, which is four times quicker.
        repeated = (pooled if sums is None else sums @ pooled).tocsc()
        if repeated.nnz > _CROWDED * prod(repeated.shape):
            repeated = repeated.toarray()
        summed = None if sums is None else sums.tocsc()[:, cells]
        for start in range(0, draws, step):
            size = min(step, draws - start)
            totals = repeated @ weights((repeated.shape[1], size))
            singles = of_singles(self.singles.reshape(-1, 1)[cells], (len(cells), size))
            if summed is None:
                totals[cells] += singles
                yield totals.T.reshape(size, *self.singles.shape)
            else:
                yield totals + summed @ singles


def _photos(people: np.ndarray, several: np.ndarray, cells: np.ndarray, size: int) -> "csr_array":
    """How many photos each cell holds of each person who has `several`."""
    shared = several[people]
    columns = (np.cumsum(several, dtype=np.int32) - 1)[people[shared]]
    return tally(cells[shared].astype(np.int32), columns, (size, int(several.sum())))


def _pooled(repeated: "csr_array") -> "csr_array":
    """If there are very many people, they are put in random pools that each share a weight.

    A standard error then varies by a further 1%, where 1,000 draws make it vary by 2.2%.
    """
    if (people := repeated.shape[1]) <= MOST_POOLS:
        return repeated
    pool = np.random.default_rng(0).permutation(people) % MOST_POOLS
    return repeated @ tally(np.arange(people), pool, (people, MOST_POOLS))


def tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], values: np.ndarray | None = None
) -> "csr_array":
    """How often each pair of a row and a column occurs, or the sum of its `values`."""
    from scipy.sparse import csr_array

    values = np.ones(len(rows)) if values is None else values
    return csr_array((values, (rows, columns)), shape=shape)


def margin_sums(
    places: tuple[np.ndarray, ...], shape: tuple[int, ...], columns: np.ndarray, width: int
) -> list["csr_array"]:
    """Tallies of the labelled, the predicted and the correct, by group and class, and by column.

    `places` are the group, true class and predicted class of each entry in a cube of that `shape`.
    """
    (group, true, said), (n_groups, rows, answers) = places, shape
    labelled, right = group * rows + true, true == said
    return [
        tally(labelled, columns, (n_groups * rows, width)),
        tally(group * answers + said, columns, (n_groups * answers, width)),
        tally(labelled[right], columns[right], (n_groups * rows, width)),
    ]


def few_people_variance(effective: np.ndarray) -> np.ndarray:
    """The factor by which Exp(1) weights on so few people understate a variance."""
    return (effective + 1) / _freedom(effective)


def few_people_stretch(effective: np.ndarray, tail: float) -> np.ndarray:
    """Student's quantile over the normal one, for a variance estimated from so few people."""
    from scipy.special import ndtri, stdtrit

    return stdtrit(_freedom(effective), tail) / ndtri(tail)


def design_effect(
    variance_ratio: np.ndarray, faces: np.ndarray, effective: np.ndarray
) -> np.ndarray:
    """How many photos are worth one independent face: at least 1, at most a whole person's."""
    stretched = np.fmax(variance_ratio, 1) * few_people_stretch(effective, 0.025) ** 2
    return np.fmax(np.fmin(stretched, faces / effective), 1)


def _freedom(effective: np.ndarray) -> np.ndarray:
    # One person says nothing about how people vary. The floor gives a large, finite quantile.
    return np.fmax(effective - 1, 0.25)
