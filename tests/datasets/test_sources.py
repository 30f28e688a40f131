"""Folders, archives and Parquet files as sources of photos."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.datasets.dataset import open_dataset
from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import open_source
from trustskin_core.models.inputs import batches
from trustskin_core.study.model_store import ModelInput

SKINS = {"a.png": (200, 150, 120), "b.png": (90, 60, 45)}


def png(colour):
    noise = np.random.default_rng(0).integers(-12, 13, (64, 64, 3))
    saved = io.BytesIO()
    Image.fromarray((noise + colour).astype(np.uint8)).save(saved, "PNG")
    return saved.getvalue()


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", ["zip", "parquet"])
def test_a_model_reads_the_same_photos_that_were_measured(tmp_path, kind):
    photos = tmp_path / f"faces.{kind}"
    files = {name: png(colour) for name, colour in SKINS.items()} | {"c.png": b""}
    if kind == "zip":
        zipped(photos, files)
    else:
        images = [{"bytes": content, "path": name} for name, content in files.items()]
        pd.DataFrame({"image": images}).to_parquet(photos)
    study = ts.measure(photos, tmp_path / "study", detector="none", workers=1)
    table = ts.export(study)
    assert [image[-5:] for image in table["image"]] == list(files)
    assert table["status"].tolist() == ["ok", "ok", "unreadable"]
    assert np.allclose(table[["r", "g", "b"]][:2], list(SKINS.values()), atol=2)
    wanted = ModelInput((8, 8), (0, 1), "none")
    (batch,) = batches(study, np.arange(2), find_photos(study, None), wanted, workers=2)
    assert np.allclose(batch.pixels.mean(axis=(1, 2)), list(SKINS.values()), atol=2)


def test_each_listed_face_and_each_other_photo_is_exported_once(tmp_path):
    pair = np.hstack([Image.open(io.BytesIO(png(colour))) for colour in SKINS.values()])
    saved = io.BytesIO()
    Image.fromarray(pair).save(saved, "PNG")
    listed = "two.png 0 0 0 64 64 9 3\ntwo.png 1 0 64 128 64 9 4\n"
    listed += "gone.png 0 0 0 9 9 9 0\nempty.png 0 0 0 9 9 9 0\n"
    files = {"two.png": saved.getvalue(), "empty.png": b"", "more.png": png((150, 110, 90))}
    photos = zipped(tmp_path / "expw.zip", files | {"label.lst": listed})
    table = ts.export(ts.measure(photos, tmp_path / "study", detector="none", workers=1))
    assert table[["image", "status", "label"]].fillna("").to_numpy().tolist() == [
        ["empty.png", "unreadable", "anger"],
        ["image/origin/gone.png", "missing", "anger"],
        ["more.png", "ok", ""],
        ["two.png", "ok", "happy"],
        ["two.png#1", "ok", "sad"],
    ]
    assert np.allclose(table[["r", "g", "b"]][3:], list(SKINS.values()), atol=2)


def test_a_parquet_file_s_label_column_can_be_chosen(tmp_path):
    image = {"bytes": b"photo", "path": None}
    table = pd.DataFrame({"image": [image], "emotion": "sad", "expression": "frown"})
    table.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(ts.InputError, match="--column label="):
        open_dataset(tmp_path)
    assert open_dataset(tmp_path, columns={"label": "emotion"}).labels["label"].tolist() == ["sad"]


def test_zip_names_from_windows_and_macos_are_read(tmp_path):
    path = zipped(tmp_path / "a.zip", {"x\\1.jpg": b"one", "cafXX.jpg": b"two"})
    path.write_bytes(path.read_bytes().replace(b"cafXX", "café".encode()))
    source = open_source(path)
    assert source.listing()[0] == ["café.jpg", "x/1.jpg"]
    assert source.read("café.jpg") == b"two"


def test_one_damaged_member_costs_only_itself(tmp_path):
    path = zipped(tmp_path / "a.zip", {"1.jpg": b"first photo", "2.jpg": b"second"})
    path.write_bytes(path.read_bytes().replace(b"first", b"FIRST"))
    with pytest.raises(OSError, match="damaged"):
        open_source(path).read("1.jpg")
    assert open_source(path).read("2.jpg") == b"second"


def test_an_unfinished_download_is_named(tmp_path):
    path = zipped(tmp_path / "a.zip", {"1.jpg": b"photo" * 100})
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ts.InputError, match="incomplete ZIP"):
        open_source(path).listing()


@pytest.mark.parametrize("image", ["../outside.jpg", "%2E%2E/outside.jpg", "../outside.jpg#1"])
def test_an_id_never_leads_out_of_the_folder(tmp_path, image):
    (tmp_path / "photos").mkdir()
    (tmp_path / "outside.jpg").write_bytes(b"private")
    assert open_source(tmp_path / "photos").stamp(image) is None


def test_a_file_whose_name_looks_like_a_further_face_is_itself(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"one")
    (tmp_path / "a.jpg#2").write_bytes(b"two")
    assert [open_source(tmp_path).read(f"a.jpg#{n}") for n in (1, 2)] == [b"one", b"two"]
