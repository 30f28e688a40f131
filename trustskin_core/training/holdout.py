"""Choosing the training faces, so that nobody who is audited is among them."""

import numpy as np
import pandas as pd

from trustskin_core.cohorts.repeats.links import linked
from trustskin_core.cohorts.repeats.units import inferred_in, people_in
from trustskin_core.errors import InputError, Message, Remedy, counted, examples
from trustskin_core.runtime.progress import notice
from trustskin_core.study.study import Study
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import Rules

DEFAULT_HOLDOUT = 0.3


def training_rows(study: Study, holdout: float | None, seed: int) -> np.ndarray:
    """The rows of the split `train`. With no splits, those of everyone who is not held out."""
    usable = study.measured & study.labels["label"].notna().to_numpy()
    if not usable.any():
        raise InputError(
            "No measured face has a label to learn.", Remedy("add labels", command="labels")
        )
    if study.splits and "train" not in study.splits:
        raise InputError(
            f"The study has no split named train, only {examples(study.splits, 8)}.",
            Remedy("mark the faces to train on in a split column", command="labels"),
        )
    if study.splits and holdout is not None:
        raise InputError("The study has its own splits, which are kept. Leave out the holdout.")
    people = _people(study)
    if inferred := inferred_in(study, np.flatnonzero(usable)):
        cause = (
            f"By their {inferred.evidence}, {counted(inferred.faces, 'photo')} with no subject "
            "seem to repeat a person or a clip. Each one's photos stay on one side of a split."
        )
        notice(Message(cause, Remedy("name the subjects yourself", command="labels")))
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
    unnamed = int(study.labels["subject"][usable].isna().sum())
    if unnamed > (inferred.faces if inferred else 0):
        which = "The other photos" if inferred else "Photos"
        notice(f"{which} with no subject count as different people. If not, add that column.")
    share = DEFAULT_HOLDOUT if holdout is None else holdout
    if not 0 <= share < 1:
        raise InputError(f"The holdout is a share of the people, from 0 to below 1, not {share:g}.")
    held_out = _spread_over(_by_stratum(study, np.flatnonzero(usable), people), share, seed)
    return np.flatnonzero(usable & ~np.isin(people, held_out))


def unshared_rows(study: Study, tested: Study, test_rows: np.ndarray) -> np.ndarray:
    """A second study's training faces, without the people among the first study's test faces."""
    rows = training_rows(study, None if study.splits else 0, 0)
    subjects = tested.labels["subject"].iloc[test_rows].dropna()
    shared = study.seen_in(tested.column("digest").iloc[test_rows])
    shared = shared | study.labels["subject"].isin(subjects).to_numpy()
    people = _people(study)
    left_out = np.isin(people[rows], people[shared])
    if left_out.all():
        raise InputError(
            f"Every training face of {study.name!r} shares its photo or its subject with a test "
            f"face of {tested.name!r}. Train on other people, with other names as subjects."
        )
    if left_out.any():
        notice(
            f"Leaving out {counted(int(left_out.sum()), 'training photo')} of people who are also "
            f"among the test faces of {tested.name!r}."
        )
    return rows[~left_out]


def fold_numbers(study: Study, rows: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """The fold, from 0, that holds out each face. Similar people go to different folds."""
    people = _people(study)
    ordered = _by_stratum(study, rows, people)
    if folds > len(ordered):
        raise InputError(
            f"{folds:,} folds need as many people, and there are {len(ordered):,}. Use fewer folds."
        )
    turns = np.tile(np.arange(folds), (len(ordered) // folds + 1, 1))
    dealt = np.random.default_rng(seed).permuted(turns, axis=1).ravel()[: len(ordered)]
    return pd.Series(dealt, index=ordered)[people[rows]].to_numpy()


def of_same_people(study: Study, rows: np.ndarray) -> np.ndarray:
    """Mark every image of these rows' people, also those with no label or no measured face."""
    people = _people(study)
    return np.isin(people, people[rows])


def seen_digests(study: Study, rows: np.ndarray) -> tuple[str, ...]:
    """The photos that a model trained on these rows must never be audited on.

    A study finds a subject's other photos by itself, but not those of a person who was inferred.
    """
    digests = study.column("digest")
    others = of_same_people(study, rows) & ~study.seen_in(digests.iloc[rows])
    return tuple(sorted({*digests.iloc[rows], *digests[others].dropna()} - {""}))


def _people(study: Study) -> np.ndarray:
    """A number for each person, as an audit knows or infers them. A file's faces go together."""
    photo, _ = pd.factorize(study.column("digest").replace("", None).fillna(study.column("image")))
    size = len(study)
    return linked(2 * size, photo, size + people_in(study, np.arange(size)))[photo]


def _by_stratum(study: Study, rows: np.ndarray, people: np.ndarray) -> np.ndarray:
    """These faces' people, by the tone group and class of their rarest photo, then by lightness.

    The groups are the paper's H*-L*, so that a split stays the same under any rules.
    """
    colours = study.colours[rows]
    faces = pd.DataFrame(
        {
            "person": people[rows],
            "group": assign_groups(colours, Rules.paper()).methods["hl"].codes,
            "label": study.labels["label"].to_numpy()[rows],
            "lightness": colours.lightness,
        }
    )
    faces["alike"] = faces.groupby(["group", "label"])["person"].transform("size")
    rarest = faces.sort_values(["alike", "group", "label"]).drop_duplicates("person")
    return rarest.sort_values(["group", "label", "lightness"])["person"].to_numpy()


def _spread_over(ordered: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Pick one of each run of similar people, so that rare tones and classes are on both sides."""
    count = min(int(np.ceil(share * len(ordered))), len(ordered) - 1)
    if not count:
        return ordered[:0]
    edges = np.arange(count + 1) * len(ordered) // count
    return ordered[np.random.default_rng(seed).integers(edges[:-1], edges[1:])]
