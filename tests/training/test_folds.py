import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.models.card import Card
from trustskin_core.training.holdout import fold_numbers, training_rows


def uneven():
    cells = {(75, "happy"): 300, (75, "sad"): 40, (30, "happy"): 20, (30, "sad"): 10}
    table = pd.DataFrame(
        [cell for cell, count in cells.items() for _ in range(count)], columns=["lab_l", "label"]
    ).sample(frac=1, random_state=0, ignore_index=True)
    return table, ts.Study.from_table(table.assign(lab_a=10, lab_b=15))


@pytest.mark.parametrize("seed", range(3))
def test_splits_and_folds_keep_each_cells_share(seed):
    table, study = uneven()
    sizes = table.value_counts()
    trained = table.iloc[training_rows(study, 0.3, seed)].value_counts()
    assert (trained - 0.7 * sizes).abs().max() <= 1
    folds = fold_numbers(study, np.arange(len(table)), 5, seed)
    for fold in range(5):
        assert (table[folds == fold].value_counts() - sizes / 5).abs().max(skipna=False) == 0


@pytest.fixture
def unsplit(stripes, tmp_path):
    labels = stripes.labels[["label", "subject"]].assign(image=stripes.faces["image"])
    photos = stripes.folder.path.with_name("photos")
    return ts.measure(photos, tmp_path / "unsplit", labels=labels, detector="none", workers=1)


def test_each_person_is_new_to_exactly_one_fold_and_so_all_are_predicted(unsplit, tiny, tmp_path):
    options = {"backbone": "vit", "weights": tiny["vit"], "epochs": 0}
    folder = ts.train(unsplit, tmp_path / "folds", folds=3, **options)
    assert sorted(path.name for path in folder.iterdir()) == [f"fold-{n}.keras" for n in "123"]
    cards = [Card.read(path) for path in folder.iterdir()]
    assert len({(card.classes, card.input) for card in cards}) == 1
    assert (sum(~unsplit.seen_in(card.trained_on) for card in cards) == 1).all()
    assert ts.audit(ts.predict(unsplit, folder)).overall.n == 40


def test_finished_folds_are_kept_and_never_mixed_with_others(trustskin, stripes, tmp_path):
    folder = tmp_path / "folds"
    command = ("train", stripes.folder.path, "-o", folder, "--backbone", "handcrafted", "--folds")
    assert trustskin(*command, 3).code == 0
    tested = set(stripes.faces["digest"][stripes.in_split("test")])
    assert not any(tested & set(Card.read(path).trained_on) for path in folder.iterdir())
    (folder / "fold-2.keras").unlink()
    resumed = trustskin(*command, 3).err
    assert "Keeping 2 folds" in resumed and resumed.count(": training") == 1
    assert trustskin(*command, 2).refused("other faces or settings", "--overwrite")
    assert trustskin(*command, 2, "--overwrite").code == 0
    assert sorted(path.name for path in folder.iterdir()) == ["fold-1.keras", "fold-2.keras"]
    assert trustskin(*command, 1).refused("--folds", "from 2")
    assert trustskin(*command, 13).refused("there are 12")
    assert trustskin(*command, 2, "--holdout", 0.2).refused("Leave out --holdout")
