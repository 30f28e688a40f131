"""A model is shown no padding unless that is asked for, or it was trained so."""

import io
import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import trustskin_core as ts
from tests.fairness.faces import caveats
from tests.models.stand_ins import files_in
from trustskin_core.datasets.model_files import ModelFile
from trustskin_core.datasets.named_models import NAMED_MODELS
from trustskin_core.faces.decode import GREY, decode
from trustskin_core.models.backend import keras
from trustskin_core.models.origin import Origin
from trustskin_core.report.prose import methods_paragraph
from trustskin_core.study.box import Box, Framing
from trustskin_core.study.experiments import deletion_shards, probe_shards
from trustskin_core.study.model_store import ModelInput

SKIN = (120, 70, 40)
RUN = {"classes": "clean,padded", "size": (32, 32), "scale": (0, 255), "model_name": "spy"}
boxes = st.builds(Box, *[st.floats(-20, 60)] * 2, *[st.floats(25, 130)] * 2)


def grey_share(images):
    share = ((images[..., 2] - SKIN[2]) / (GREY[2] - SKIN[2])).mean(axis=(1, 2)).clip(0, 1)
    return np.column_stack([1 - share, share])


@pytest.fixture
def crops(tmp_path):
    """Photos that are already face crops, with boxes that reach their edges and beyond."""
    (tmp_path / "photos").mkdir()
    for level, name in enumerate("ab"):  # equal files would count as copies of one photo
        photo = Image.new("RGB", (90, 100), SKIN)
        photo.save(tmp_path / "photos" / f"{name}.png", compress_level=level)
    labels = pd.DataFrame(
        [("a.png", "clean", 2, 1, 86, 98), ("b.png", "clean", -9, 10, 80, 99)],
        columns=["image", "label", *"xywh"],
    )
    return ts.measure(tmp_path / "photos", tmp_path / "s", labels=labels, detector="none")


def padding(study):
    return study.predictions("spy").probabilities[:, 1]


@pytest.mark.parametrize("crop", [None, "face", "box", "none"])
def test_a_face_crop_is_not_padded(crops, crop):
    assert not padding(ts.predict(crops, grey_share, crop=crop, **RUN)).any()


def test_padding_can_be_asked_for_and_is_then_stated(crops, capsys):
    study = ts.predict(crops, grey_share, crop="padded", **RUN | {"size": (118, 118)})
    assert padding(study) == pytest.approx([1 - 9000 / 117.6**2, 1 - 8991 / 118.8**2], abs=0.01)
    assert "padded with grey in 2 photos" in capsys.readouterr().err
    result = ts.audit(study)
    assert "padded with grey in 2 photos" in " ".join(caveats(result))
    assert "padded with grey beyond the photo" in methods_paragraph(result)


def test_the_methods_paragraph_states_crop_size_and_scaling(crops):
    study = ts.predict(crops, grey_share, **RUN | {"scale": (-1, 1), "std": 2, "channels": "bgr"})
    paragraph = methods_paragraph(ts.audit(study))
    for words in ("1.2 times the face's box", "32 × 32", "BGR", "from -1 to 1", "divided by 2"):
        assert words in paragraph


def as_1_0_0_stored(study):
    file = ts.predict(study, grey_share, crop="padded", **RUN).model_store("spy").path
    stored = json.loads((file / "model.json").read_text())
    del stored["input"]["padded"], stored["given"]
    (file / "model.json").write_text(json.dumps(stored | {"tools": {"trustskin": "1.0.0"}}))
    return file / "model.json"


@pytest.mark.parametrize("crop", [None, "face"])
def test_the_padded_predictions_of_1_0_0_are_redone_once(crops, crop, capsys):
    as_1_0_0_stored(crops)
    assert padding(crops).all()
    assert not padding(ts.predict(crops, grey_share, crop=crop, **RUN)).any()
    assert "padded" not in " ".join(caveats(ts.audit(crops)))
    capsys.readouterr()
    ts.predict(crops, grey_share, crop=crop, **RUN)
    assert "redone" not in capsys.readouterr().err


@pytest.mark.parametrize(("release", "stays"), [("1.0.0", False), ("1.1.0", True)])
def test_padding_that_1_1_0_recorded_stays_only_if_it_was_asked_for(crops, release, stays):
    file = as_1_0_0_stored(crops)
    stored = json.loads(file.read_text()) | {"tools": {"trustskin": release}}
    stored["input"]["padded"] = True
    file.write_text(json.dumps(stored))
    assert padding(ts.predict(crops, grey_share, **RUN)).any() == stays


def test_padding_that_is_asked_for_stays(crops):
    as_1_0_0_stored(crops)
    ts.predict(crops, grey_share, crop="padded", **RUN)
    assert padding(ts.predict(crops, grey_share, **RUN)).all()


def test_redoing_keeps_imported_maps_and_remakes_the_others(crops, tmp_path):
    as_1_0_0_stored(crops)
    np.savez(tmp_path / "maps.npz", images=["a.png"], maps=np.eye(4)[None])
    ts.explain(crops, maps=tmp_path / "maps.npz")
    ts.explain(crops, grey_share, method="minplus", passes=50)
    ts.faithfulness(crops, grey_share, method="imported")
    both = np.arange(2)
    imported = crops.maps(method="imported").fetch(both)[0]
    assert all(heat.box.x < 0 for heat in crops.maps(method="minplus").fetch(both))

    ts.predict(crops, grey_share, **RUN)
    kept = crops.maps(method="imported").fetch(both)[0]
    assert kept.box == imported.box and np.array_equal(kept.values, imported.values)
    assert all(heat.box.x >= 0 for heat in crops.maps(method="minplus").fetch(both))
    assert crops.model_store().map_options("minplus") == {"passes": 50}
    tested = deletion_shards(crops.model_store(), "imported").read(["unedited"])["unedited"]
    assert tested.iloc[0] < 0.9 and tested.iloc[-1] == 1


@pytest.mark.parametrize("fault", ["missing", "changed"])
def test_a_redo_that_cannot_finish_changes_nothing(crops, tmp_path, fault):
    as_1_0_0_stored(crops)
    before = files_in(crops.folder.models)
    (tmp_path / "photos" / "b.png").unlink()
    if fault == "changed":
        Image.new("RGB", (90, 100)).save(tmp_path / "photos" / "b.png")
    with pytest.raises(ts.InputError, match=r"b\.png.*trustskin measure"):
        ts.predict(crops, grey_share, **RUN)
    assert files_in(crops.folder.models) == before


@pytest.fixture
def released(tmp_path):
    stored = Path(__file__).parents[1] / "released" / "format-1" / "study"
    return ts.Study.open(shutil.copytree(stored, tmp_path / "released"))


def test_a_model_that_1_0_0_trained_keeps_its_padding(released):
    before = released.predictions("tiny").probabilities
    ts.predict(released, released.folder.path / "keras" / "tiny.keras")
    assert released.model_store("tiny").info.input.padded
    assert np.array_equal(released.predictions("tiny").probabilities, before, equal_nan=True)


def test_redoing_a_study_of_1_0_0_equals_a_fresh_run_and_loses_nothing(
    released, tmp_path, monkeypatch
):
    """Without its card, the stored model passes for a public one, whose crop is the square."""
    file, record = tmp_path / "tiny.keras", released.model_store("tiny").path / "model.json"
    keras.saving.load_model(released.folder.path / "keras" / "tiny.keras").save(file)
    public = replace(
        NAMED_MODELS["mini-xception"],
        file=ModelFile("tiny.keras", ModelFile.digests_of(file)[0]),
        classes=("happy", "sad"),
        input=ModelInput((64, 64), (0, 255), "square"),
    )
    monkeypatch.setitem(NAMED_MODELS, public.name, public)
    digest = {"digest": Origin.of(file).digest}
    record.write_text(json.dumps(json.loads(record.read_text()) | digest))
    before, padded = files_in(released.folder.path), released.predictions("tiny").probabilities
    mapped = {method: released.maps("tiny", method).available for method in ("gradcam", "minplus")}
    experiments = (probe_shards, partial(deletion_shards, method="gradcam"))
    tried = [each(released.model_store("tiny")).read(["image"])["image"] for each in experiments]

    ts.predict(released, file)
    del before[record]
    assert before.items() <= files_in(released.folder.path).items()
    ts.predict(released, file, model_name="fresh")
    had = ~np.isnan(padded[:, 0])
    redone, fresh = (released.predictions(name).probabilities[had] for name in ("tiny", "fresh"))
    assert redone == pytest.approx(fresh, abs=1e-5)
    assert redone != pytest.approx(padded[had], abs=1e-5)
    for method, available in mapped.items():
        assert np.array_equal(released.maps("tiny", method).available, available)
    for shards, images in zip(experiments, tried, strict=True):
        rows = shards(released.model_store("tiny")).read(["image"])["image"]
        assert set(rows[len(images) :]) == set(images)


@given(boxes, st.sampled_from(["face", "box"]), st.sampled_from([20, 45, 200]))
def test_no_grey_gets_in_and_padding_is_counted_rightly(face, crop, decoded):
    file = io.BytesIO()
    Image.new("RGB", (91, 103), SKIN).save(file, "PNG")
    picture = decode(file.getvalue(), decoded)
    region = Framing(crop, False).region(face, picture.whole)
    assert (picture.crop(region, (24, 24)) == SKIN).all()
    assert region.shared(face) >= face.shared(picture.whole) - 1e-6

    padded = Framing(crop, True)
    region = padded.region(face, picture.whole)
    row = pd.DataFrame([face.to_row() | {"width": 91, "height": 103}])
    assert padded.padding(row) == pytest.approx([1 - region.shared(picture.whole) / region.area])
