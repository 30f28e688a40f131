"""Which faces a model may be trained on. Nobody in its audit is among them."""

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, counted, examples
from trustskin_core.progress import notice
from trustskin_core.study.study import Study

DEFAULT_HOLDOUT = 0.3


def training_rows(study: Study, holdout: float | None, seed: int) -> np.ndarray:
    """The split `train`; or, in a study with no splits, all but a share of its people."""
    usable = study.measured & study.labels["label"].notna().to_numpy()
    if not usable.any():
        raise InputError("No measured face has a label to learn. Add them with `trustskin labels`.")
    if study.splits and "train" not in study.splits:
        raise InputError(
            f"The study has no split named train, only {examples(study.splits, 8)}. Mark the faces "
            "to train on in a split column, with `trustskin labels`."
        )
    if study.splits and holdout is not None:
        raise InputError("The study has its own splits, which are kept. Leave out --holdout.")
    people = _people(study)
    if study.splits:
        chosen = usable & study.in_split("train")
        elsewhere = study.labels["split"].notna().to_numpy() & ~study.in_split("train")
        shared = chosen & np.isin(people, people[elsewhere])
        if shared.any():
            notice(
                f"Leaving out {counted(int(shared.sum()), 'training photo')} of people who are "
                "also in another split."
            )
        return np.flatnonzero(chosen & ~shared)
    if study.labels["subject"][usable].isna().any():
        notice(
            "Photos with no subject count as different people. If they are not, add that column."
        )
    share = DEFAULT_HOLDOUT if holdout is None else holdout
    if not 0 <= share < 1:
        raise InputError(f"--holdout is a share of the people, from 0 to below 1, not {share:g}.")
    lightness = pd.Series(study.colours.lightness[usable]).groupby(people[usable]).mean()
    held_out = _spread_over(lightness.sort_values().index.to_numpy(), share, seed)
    return np.flatnonzero(usable & ~np.isin(people, held_out))


def _people(study: Study) -> np.ndarray:
    """A number for each person. Photos are of one person if they share a subject or their bytes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    photo, _ = pd.factorize(study.faces["digest"].replace("", None).fillna(study.faces["image"]))
    subject, _ = pd.factorize(study.labels["subject"])
    named, size = subject >= 0, len(study)
    links = (np.ones(named.sum()), (photo[named], size + subject[named]))
    return connected_components(coo_array(links, shape=(2 * size,) * 2), directed=False)[1][photo]


def _spread_over(ordered: np.ndarray, share: float, seed: int) -> np.ndarray:
    """One person from each run of similar tone, so that a rare tone is on both sides."""
    random = np.random.default_rng(seed)
    count = min(int(np.ceil(share * len(ordered))), len(ordered) - 1)
    if not count:
        return ordered[:0]
    return np.array([random.choice(run) for run in np.array_split(ordered, count)])
