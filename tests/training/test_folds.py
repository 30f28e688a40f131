import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.models.card import Card
from trustskin_core.runtime.progress import noted
from trustskin_core.training.balanced_list import split_list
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


def clips(**columns):
    """Thirty clips of four frames, which only their names show."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"image": [f"clip{at // 4:02}/{at % 4:04}.jpg" for at in range(120)]})
    table = table.assign(lab_l=random.uniform(30, 80, 120), lab_a=10, lab_b=15, **columns)
    return ts.Study.from_table(table.assign(label=random.choice(["happy", "sad"], 120)))


def test_a_clip_with_no_subject_stays_on_one_side():
    study, clip = clips(), np.arange(120) // 4
    with noted() as notices:
        trained = training_rows(study, None, 0)
    assert pd.Series(clip[trained]).value_counts().tolist() == [4] * 21
    assert "By their file names, 120 photos with no subject" in notices[0]
    assert np.flatnonzero(split_list(study)["split"] == "train").tolist() == trained.tolist()
    folds = pd.Series(fold_numbers(study, np.arange(120), 5, 0))
    assert folds.groupby(clip).nunique().tolist() == [1] * 30
    split = ["train"] * 102 + ["test"] * 18
    assert training_rows(clips(split=split), None, 0).tolist() == list(range(100))
    named = clips(split=split, subject=np.arange(120))
    assert training_rows(named, None, 0).tolist() == list(range(102))


def test_no_fold_is_tested_on_a_resized_copy_of_its_photos_even_if_labelled_later(tmp_path):
    random, photos = np.random.default_rng(0), tmp_path / "photos"
    photos.mkdir()
    names = np.array([f"{each:012x}.png" for each in random.integers(1 << 48, size=36)])
    for own in names.reshape(12, 3):
        pixels = np.array([200, 160, 135]) * random.uniform(0.5, 1) + random.normal(0, 9, (8, 8, 1))
        pixels[:, 0], pixels[:, -1] = (40, 120, 220), (220, 60, 60)
        photo = Image.fromarray(pixels.astype(np.uint8)).resize((128, 128))
        for name, side in zip(own, (128, 112, 96), strict=True):
            photo.resize((side, side)).save(photos / name)
    labels = pd.DataFrame({"image": names, "label": np.repeat(["happy", "sad"], 18)})
    given = labels[labels.index % 3 > 0]
    study = ts.measure(photos, tmp_path / "study", labels=given, detector="none", workers=1)
    assert study.measured.all()
    folder = ts.train(study, tmp_path / "folds", backbone="handcrafted", folds=2, workers=1)
    for path in folder.iterdir():
        seen = study.seen_in(Card.read(path).trained_on)[study.images.get_indexer(names)]
        assert sorted(seen.reshape(12, 3).sum(axis=1)) == [0] * 6 + [3] * 6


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
    assert trustskin(*command, 1).refused("number of folds", "from 2")
    assert trustskin(*command, 13).refused("there are 12")
    assert trustskin(*command, 2, "--holdout", 0.2).refused("Leave out the holdout")


QUICK = {"backbone": "handcrafted", "folds": 2}


def test_overwrite_keeps_the_folds_until_a_new_one_is_ready(stripes, tmp_path):
    folder = ts.train(stripes, tmp_path / "folds", **QUICK)
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    photos = shutil.copytree(stripes.folder.path.with_name("photos"), tmp_path / "photos")
    for photo in photos.glob("train-*-sad.png"):
        photo.write_bytes(b"")
    with pytest.raises(ts.InputError, match="no photo of 'sad'"):
        ts.train(stripes, folder, seed=1, photos=photos, overwrite=True, **QUICK)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_folds_from_two_runs_are_refused_and_missing_ones_are_named(unsplit, tmp_path, trustskin):
    first = ts.train(unsplit, tmp_path / "first", **QUICK)
    second = ts.train(unsplit, tmp_path / "second", balance="undersample", **QUICK)
    (second / "fold-2.keras").replace(first / "fold-2.keras")
    predict = ("predict", unsplit.folder.path, "--model")
    assert trustskin(*predict, first).refused("not from one training run")
    assert "only 1 of its 2 folds" in trustskin(*predict, second).err


def test_people_who_turn_out_to_span_the_folds_leave_the_audit(unsplit, tmp_path):
    folder = ts.train(unsplit, tmp_path / "folds", **QUICK)
    ts.predict(unsplit, folder)
    seen = unsplit.seen_in(Card.read(folder / "fold-1.keras").trained_on)
    subjects = unsplit.labels["subject"]
    merged = subjects.replace(subjects[seen].iloc[0], subjects[~seen].iloc[0])
    ts.add_labels(unsplit, pd.DataFrame({"image": unsplit.images, "subject": merged}))
    assert ts.audit(unsplit).overall.n == 36
    assert ts.audit(ts.predict(unsplit, folder)).overall.n == 36


def test_overwrite_with_nothing_to_predict_keeps_the_predictions(own_stripes, tmp_path):
    model = ts.train(own_stripes, tmp_path / "model.keras", backbone="handcrafted")
    ts.predict(own_stripes, model)
    with pytest.raises(ts.InputError, match="No photo is left"):
        ts.predict(own_stripes, model, split="train", overwrite=True)
    assert ts.Study.open(own_stripes).predictions().predicted.notna().sum() == 16
