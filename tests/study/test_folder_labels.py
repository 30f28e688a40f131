"""A table's labels outrank folders' names, wherever the table is given."""

import shutil

import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts

IMAGES = [f"{folder}/{number}.png" for folder in ("plain", "smiling") for number in range(3)]
LABELS = ["neutral"] * 3 + ["happy"] * 3
TABLE = pd.DataFrame({"image": IMAGES, "label": LABELS, "prediction": ["happy", *LABELS[1:]]})


def measure(photos, study, **options):
    return ts.measure(photos, study, detector="none", workers=1, **options)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for at, image in enumerate(IMAGES):
        (folder / image).parent.mkdir(exist_ok=True)
        Image.new("RGB", (32, 32), (180 + at, 140, 120)).save(folder / image)
    return folder


@pytest.fixture(scope="module")
def measured(photos, tmp_path_factory):
    return measure(photos, tmp_path_factory.mktemp("studies") / "study").folder.path


@pytest.fixture
def study(measured, tmp_path):
    return ts.copy_study(measured, tmp_path / "study").folder.path


def labels(study):
    return ts.Study.open(study).labels["label"].fillna("").tolist()


@pytest.mark.parametrize("recorded", [True, False])
def test_a_table_of_predictions_outranks_the_folders(study, recorded, capsys):
    if not recorded:
        (study / "label_sources.parquet").unlink()
    ts.add_predictions(study, TABLE.assign(site="York"), classes="neutral,happy")
    assert ts.audit(study).overall.accuracy == pytest.approx(5 / 6)
    assert set(ts.export(study)["site"]) == {"York"}
    assert "'label' for 6 images. The study had 'plain', 'smiling'." in capsys.readouterr().err


def test_it_does_not_outrank_another_table_even_where_that_agreed_with_the_folders(study):
    ts.add_labels(study, TABLE[:1].assign(label="plain"))
    ts.add_predictions(study, TABLE)
    assert labels(study) == ["plain", *LABELS[1:]]
    ts.add_predictions(study, TABLE.assign(label="sad"), model_name="second")
    assert labels(study) == ["plain", *LABELS[1:]]


def test_nor_the_table_that_measure_was_given(photos, tmp_path):
    folders = ["plain"] * 3 + ["smiling"] * 3
    study = measure(photos, tmp_path / "study", labels=TABLE[["image"]].assign(label=folders))
    assert labels(ts.add_predictions(study, TABLE).folder.path) == folders


@pytest.mark.parametrize("command", ["labels", "predict", "measure"])
def test_a_name_that_was_no_class_is_not_left_on_an_unlabelled_row(photos, study, command):
    table = TABLE.assign(label=[None, *LABELS[1:]])
    if command == "measure":
        measure(photos, study, labels=table)
    else:
        (ts.add_labels if command == "labels" else ts.add_predictions)(study, table)
    assert labels(study) == ["", *LABELS[1:]]
    measure(photos, study)
    assert labels(study) == ["", *LABELS[1:]]


def test_one_correction_leaves_the_rest_of_its_folder(study):
    ts.add_labels(study, TABLE[:1])
    assert labels(study) == ["neutral", "plain", "plain", *["smiling"] * 3]


def test_a_refused_table_changes_no_label(study):
    before = labels(study)
    with pytest.raises(ts.InputError, match="cannot predict"):
        ts.add_predictions(study, TABLE.assign(prediction="happy"), classes="happy,sad")
    assert labels(study) == before


def test_a_link_that_loops_is_passed_over(photos, tmp_path):
    copied = shutil.copytree(photos, tmp_path / "photos")
    (copied / "plain" / "self.png").symlink_to("self.png")
    (copied / "plain" / "up").symlink_to("..")
    assert measure(copied, tmp_path / "study").images.tolist() == IMAGES
