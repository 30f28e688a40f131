"""Training with each strategy over several seeds, and keeping every run's test predictions."""

from collections.abc import Sequence

import numpy as np

from trustskin_core.datasets.photos import find_photos
from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.models.inputs import check_photos_present
from trustskin_core.questions.mitigation.mitigation import Mitigation
from trustskin_core.questions.mitigation.stored_runs import StoredRuns
from trustskin_core.runtime.files import StrPath, digest
from trustskin_core.runtime.progress import notice
from trustskin_core.runtime.workers import worker_count
from trustskin_core.study.manifest import tool_versions
from trustskin_core.study.mitigation import (
    BASELINE,
    STRATEGIES,
    UNANSWERED,
    Experiment,
    MitigationStore,
)
from trustskin_core.study.study import Study, as_study, stored_folder
from trustskin_core.study.tone_choice import under_tone
from trustskin_core.tone import values
from trustskin_core.tone.rules import Rules, as_rules
from trustskin_core.training.examples import Examples
from trustskin_core.training.holdout import seen_digests, training_rows, unshared_rows
from trustskin_core.training.recipe import Recipe, whole
from trustskin_core.training.trainer import Trainer


def mitigate(
    study: Study | StrPath,
    *,
    train_on: Study | StrPath | None = None,
    strategies: str | Sequence[str] = tuple(STRATEGIES),
    seeds: int = 5,
    backbone: str = "mobilenet",
    weights: StrPath | None = None,
    epochs: int = 0,
    groups: str = "hl",
    rules: Rules | StrPath | None = None,
    split: str | None = None,
    holdout: float | None = None,
    seed: int = 0,
    photos: StrPath | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Mitigation:
    """Compare strategies on the same test faces. Runs that the study already has are kept.

    Each run is the model that `train` would give on those training faces.

    Args:
        study: The study that has the test faces, and keeps the runs.
        train_on: Another study to take the training faces from, less any photo or subject that is
            tested.
        strategies: Those to compare with `none`. By default all.
        seeds: How often each is trained.
        epochs: Fine-tunes each run. 0 fits heads on frozen features that all runs share.
        split: The test faces. By default the audit split, or the people held out.
        seed: The first run's seed. It also chooses who is held out of a study with no splits.
        overwrite: Replaces runs that had other faces or settings.
        backbone, weights, groups, rules, holdout, photos, workers: As for `train`.
    """
    folder, workers = stored_folder(study), worker_count(workers)
    names, first = _strategies(strategies), whole("The seed", seed, 0)
    numbers = tuple(range(first, first + whole("The number of seeds", seeds, 1, 100)))
    with folder.locked():
        tested = Study.open(folder.path)
        taught = tested if train_on is None else as_study(train_on)
        test_source = find_photos(tested, photos)
        source = test_source if train_on is None else find_photos(taught, None)
        rows, test_rows = _divided(tested, taught, split, holdout, first)
        rules = as_rules(rules)
        recipe = Recipe.of(taught, backbone, weights, epochs, rules, groups, len(rows))
        toned = under_tone(tested, rules.tone)
        examples = Examples.of(taught, rows, recipe.rules, groups)
        test_rows = _predictable(tested, test_rows, examples.classes)
        keys = tested.faces.iloc[test_rows]
        test_identity = digest("\0".join([*keys["image"], *keys["digest"]]).encode())
        experiment = Experiment(
            recipe.identity(examples.identity, test_identity),
            recipe.to_dict(),
            examples.classes,
            examples.grouping.sizes,
            names,
            numbers,
            tool_versions("tensorflow", "keras", "scikit-learn"),
        )
        store = MitigationStore(folder.mitigation)
        fresh = _is_fresh(store, experiment, overwrite)
        due = [(name, at) for at in numbers for name in names if fresh or not store.has(name, at)]
        if not due:
            store.begin(experiment, keys)
            return Mitigation(StoredRuns.read(toned), rules, first)

        if fresh and overwrite:
            check_photos_present(taught, rows, source)
            check_photos_present(tested, test_rows, test_source)
        examples.describe_cells()
        trainer = Trainer(recipe, folder.path, workers)
        faces = trainer.read(taught, source, rows)
        test_faces = trainer.read(tested, test_source, test_rows)
        # All checks come first, so that a refusal never loses the earlier results.
        examples.among(faces.rows).check_balanceable()
        store.path.mkdir(exist_ok=True)
        for number, (name, at) in enumerate(due, 1):
            notice(f"Run {number} of {len(due)}: {name}, seed {at}.")
            head = trainer.fit(faces, examples, name, at, store.checkpoint, overwrite=True)
            predicted = np.full(len(test_rows), UNANSWERED)
            predicted[np.isin(test_rows, test_faces.rows)] = trainer.predict(head, test_faces)
            if number == 1:  # delete the earlier runs only once a new one is ready
                if fresh:
                    store.clear()
                store.begin(experiment, keys)
            store.write(name, at, predicted)
            store.checkpoint.unlink(missing_ok=True)
    return Mitigation(StoredRuns.read(toned), rules, first)


def _strategies(asked: str | Sequence[str]) -> tuple[str, ...]:
    parts = asked.split(",") if isinstance(asked, str) else asked
    chosen = {values.choice("strategy", part.strip(), [*STRATEGIES]) for part in parts}
    if not chosen - {BASELINE}:
        raise InputError(
            "A comparison needs at least one strategy besides none.",
            Remedy("add one", option="strategies", value="reweight"),
        )
    return tuple(name for name in STRATEGIES if name in chosen | {BASELINE})


def _divided(
    tested: Study, taught: Study, split: str | None, holdout: float | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and those to test on."""
    usable = tested.measured & tested.labels["label"].notna().to_numpy()
    if taught is not tested:
        if holdout is not None:
            raise InputError(
                "The training faces come from another study, so nobody needs to be held out. "
                "Leave out the holdout."
            )
        test_rows = np.flatnonzero(usable & tested.in_split(split or tested.audit_split()))
        return unshared_rows(taught, tested, test_rows), test_rows
    if tested.splits and "train" not in tested.splits:
        raise InputError(
            f"The study has no split named train, only {examples(tested.splits, 8)}.",
            Remedy("train on another study", option="train-on", value="STUDY"),
            Remedy("mark the faces to train on", command="labels"),
        )
    rows = training_rows(tested, holdout, seed)
    usable &= tested.in_split(split or tested.audit_split())
    return rows, np.flatnonzero(usable & ~tested.seen_in(seen_digests(tested, rows)))


def _predictable(study: Study, rows: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    labels = study.labels["label"].iloc[rows]
    known = labels.isin(classes).to_numpy()
    if not known.any():
        raise InputError(
            f"No measured face is left to test on with a label among {examples(classes, 8)}.",
            Remedy("mark some as the split test", command="labels"),
            Remedy("hold more people out", option="holdout", value="0.5"),
        )
    if not known.all():
        notice(
            f"Leaving out {counted(int((~known).sum()), 'test face')} labelled "
            f"{examples(labels[~known].unique(), 8)}, because no training face has that label."
        )
    return rows[known]


def _is_fresh(store: MitigationStore, experiment: Experiment, overwrite: bool) -> bool:
    """Whether the study has no runs that this experiment can keep."""
    try:
        earlier = store.experiment()
    except InputError:
        if overwrite:
            return True
        raise
    if earlier is not None and earlier.identity != experiment.identity and not overwrite:
        raise InputError(
            "The study already holds a comparison with other faces or settings.",
            Remedy("replace it", option="overwrite"),
            Remedy("work on a copy", command="copy"),
        )
    return earlier is None or earlier.identity != experiment.identity
