import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax

import trustskin_core as ts
from trustskin_core.models.backend import keras
from trustskin_core.models.card import Card
from trustskin_core.study.mitigation import STRATEGIES
from trustskin_core.training.balanced_list import balanced_list
from trustskin_core.training.head import fit_head
from trustskin_core.training.jitter import augmented

# By lightness and label. The last two are green, and so in no tone group.
TRAINING = {(75, "happy"): 30, (75, "sad"): 12, (30, "happy"): 4, (30, "sad"): 2}


def faces(tested=((75, "happy"), (30, "sad"))):
    rows = [(*cell, 10, "train") for cell, count in TRAINING.items() for _ in range(count)]
    rows += 2 * [(50, "sad", -20, "train")] + [(*cell, 10, "test") for cell in tested]
    table = pd.DataFrame(rows, columns=["lab_l", "label", "lab_a", "split"])
    return table.assign(
        lab_b=15, image=[f"{split}-{at}" for at, split in enumerate(table["split"])]
    )


@pytest.mark.parametrize(
    ("strategy", "each", "implausible"),
    [("oversample", 30, 2), ("augment", 30, 2), ("undersample", 2, 0), ("reweight", 12, 2)],
)
def test_every_cell_ends_with_the_same_weight(strategy, each, implausible):
    listed = balanced_list(ts.Study.from_table(faces()), strategy)
    totals = listed.groupby(["group", "label"])["weight"].sum()
    assert totals[["Light", "Dark"]].tolist() == pytest.approx([each] * 4)
    assert totals.get(("Implausible", "sad"), 0) == implausible
    assert listed["augment"].equals(listed["image"].duplicated() & (strategy == "augment"))
    assert (listed.groupby("cell")["image"].agg(lambda x: np.ptp(x.value_counts())) <= 1).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_test_split_neither_enters_nor_sways_the_list(strategy):
    listed = balanced_list(ts.Study.from_table(faces()), strategy)
    assert listed["image"].str.startswith("train").all()
    assert listed.equals(balanced_list(ts.Study.from_table(faces(50 * [(30, "fear")])), strategy))


def test_the_command_follows_the_rules_and_needs_no_photos(trustskin, tmp_path):
    study, file = tmp_path / "study", tmp_path / "list.csv"
    ts.import_table(faces(), study)
    assert trustskin("balance", study, "-o", file, "--set", "hl.dark=20").code == 0
    listed = pd.read_csv(file).groupby(["group", "label"])["weight"].first()
    assert (listed["Medium", "sad"], listed["Light", "happy"]) == pytest.approx((6, 0.4))
    again = ("balance", study, "-o", file)
    assert trustskin(*again).refused("--overwrite")
    assert trustskin(*again, "--overwrite", "--groups", "monk").refused("grouping", "'hl'")
    assert trustskin(*again, "--overwrite", "--balance", "smote").refused("'oversample'")
    monk = trustskin(*again, "--overwrite", "--groups", "monk", "--set", "scale.monk=true")
    assert monk.code == 0 and "No face to balance with" in monk.err


def test_those_held_out_of_a_study_without_splits_can_be_marked_in_it(trustskin, tmp_path):
    study, file, splits = (tmp_path / name for name in ("study", "list.csv", "splits.csv"))
    ts.import_table(faces().drop(columns="split").assign(subject=np.arange(52) // 2), study)
    assert trustskin("balance", study, "-o", file, "--splits", splits).code == 0
    marked = ts.add_labels(study, splits)
    assert set(marked.faces["image"][marked.in_split("train")]) == set(pd.read_csv(file)["image"])
    assert marked.in_split("test").sum() == 16


def test_group_dro_gives_the_worst_cell_less_loss_than_equal_weights_do():
    random = np.random.default_rng(0)
    targets, hard = np.arange(2000) % 2, np.arange(2000) < 1000
    # The first feature serves the easy group alone, and misleads in the hard one.
    signal = np.where(hard[:, None], [-0.3, 0.6], [2.0, 0.6]) * (2 * targets[:, None] - 1)
    features, cells = (
        (signal + random.normal(size=(2000, 2))).astype(np.float32),
        hard * 2 + targets,
    )

    def worst(head):
        losses = -log_softmax(head.logits(features), axis=1)[np.arange(2000), targets]
        return pd.Series(losses).groupby(cells).mean().max()

    plain, robust = (fit_head(features, targets, np.ones(2000), each) for each in (None, cells))
    assert worst(robust) < worst(plain) - 0.05


def test_augmenting_changes_the_picture_and_not_the_skins_colour():
    face = np.full((96, 96, 3), (60, 40, 30), dtype=np.uint8)
    face[:20, :40] = 200
    for seed in range(5):
        changed = augmented(face, np.random.default_rng(seed))
        assert not np.array_equal(changed, face)
        assert changed[40:60, 38:58].mean(axis=(0, 1)) == pytest.approx((60, 40, 30), abs=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("epochs", [0, 3])
def test_each_strategy_trains_its_own_model_on_the_training_split(stripes, tiny, tmp_path, epochs):
    heads, options = set(), {"backbone": "vit", "weights": tiny["vit"], "epochs": epochs}
    for strategy in STRATEGIES:
        file = ts.train(stripes, tmp_path / f"{strategy}.keras", balance=strategy, **options)
        assert set(Card.read(file).trained_on) == set(
            stripes.faces["digest"][stripes.in_split("train")]
        )
        heads.add(keras.saving.load_model(file).layers[-1].get_weights()[0].tobytes())
    # Nine light people are three times three dark ones, so to a head copies equal weights.
    assert len(heads) >= len(STRATEGIES) - (not epochs)
