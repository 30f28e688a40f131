"""A model is shown no padding unless it asks, or was stored so."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import trustskin_core as ts
from tests.fairness.faces import caveats
from trustskin_core.faces.decode import GREY, decode
from trustskin_core.report.prose import methods_paragraph
from trustskin_core.study.box import Box
from trustskin_core.study.framing import Framing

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
    for name in "ab":
        Image.new("RGB", (90, 100), SKIN).save(tmp_path / "photos" / f"{name}.png")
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


@pytest.mark.parametrize("crop", [None, "face"])
def test_a_model_stored_by_1_0_0_keeps_its_padding_until_overwritten(crops, crop):
    study = ts.predict(crops, grey_share, crop="padded", **RUN)
    before, store = padding(study), study.model_store("spy")
    stored = json.loads((store.path / "model.json").read_text())
    del stored["input"]["padded"]
    (store.path / "model.json").write_text(json.dumps(stored))
    for shard in store.predictions.folder.iterdir():
        shard.unlink()
    assert np.array_equal(padding(ts.predict(study, grey_share, crop=crop, **RUN)), before)
    assert not padding(ts.predict(study, grey_share, crop="face", overwrite=True, **RUN)).any()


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
