"""Stored runs whose truth is known, without training anything."""

import numpy as np
import pandas as pd

import trustskin_core as ts
from trustskin_core.study.mitigation import Experiment, MitigationStore

CLASSES = ("neutral", "happy", "sad")
RECIPE = {"backbone": "mobilenet", "weights": None, "epochs": 0, "groups": "hl", "rules": []}


def answers(random, true, chance, ease):
    """A face with a low `ease` is right in more runs, so runs agree as real ones do."""
    drawn = np.where(random.random(len(true)) < 0.7, ease, random.random(len(true)))
    return np.where(drawn < chance, true, (true + 1) % len(CLASSES))


def study_with_runs(folder, n, accuracies, seeds=3):
    """`accuracies` gives each strategy's on dark faces and on the others."""
    random = np.random.default_rng(0)
    lightness, true = random.uniform(20, 85, n), random.integers(len(CLASSES), size=n)
    table = pd.DataFrame({"lab_l": lightness, "label": np.array(CLASSES)[true]})
    table = table.assign(
        image=table.index.astype(str), subject=table.index // 2, lab_a=10, lab_b=25
    )
    study, ease = ts.import_table(table, folder), random.random(n)
    store = MitigationStore(study.folder.mitigation)
    experiment = Experiment("", RECIPE, CLASSES, {"Light": 9}, (*accuracies,), (*range(seeds),))
    store.begin(experiment, study.faces)
    for name, (dark, others) in accuracies.items():
        for seed in range(seeds):
            chance = np.where(lightness < 37, dark, others)
            store.write(name, seed, answers(random, true, chance, ease))
    return study
