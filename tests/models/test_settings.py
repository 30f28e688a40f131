"""A setting that the user gives changes only itself, wherever the others come from."""

from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest

from trustskin_core.datasets.named_models import NAMED_MODELS
from trustskin_core.models.card import Card
from trustskin_core.models.classifier import ModelSettings
from trustskin_core.models.describe import describe, user_settings
from trustskin_core.models.frameworks.signature import Function
from trustskin_core.study.model_store import ModelInfo, ModelInput

HALF = (0.5, 0.5, 0.5)
CLASSES = ("happy", "sad")
# As a Hugging Face processor that cuts out the centre describes itself.
PROCESSOR = ModelInput((224, 224), (0, 1), "face", "rgb", HALF, HALF, False, "bicubic", (256,))
SETTINGS = {
    "scale": (0, 7),
    "mean": (1, 2, 3),
    "std": (4, 5, 6),
    "channels": "bgr",
    "crop": "none",
    "resample": "nearest",
}


def described(*, own=None, published=None, card=None, earlier=None, afresh=True, **given):
    classifier = Function(len, "model")
    classifier.stated = own or ModelSettings()
    origin = SimpleNamespace(cards=[card] if card else [], published=published)
    return describe(classifier, user_settings(**given), origin, earlier, afresh=afresh)


def stored(found):
    return ModelInfo("model", "", found.classes, found.input, given=found.given)


def known_models():
    yield from ({"published": model} for model in NAMED_MODELS.values())
    yield {"own": ModelSettings.of(CLASSES, PROCESSOR)}
    yield {"earlier": ModelInfo("model", "", CLASSES, replace(PROCESSOR, crop="box"))}
    model = NAMED_MODELS["mini-xception"]
    first = described(published=model, crop="box", resample="lanczos")
    yield {"published": model, "earlier": stored(first)}


@pytest.mark.parametrize("known", list(known_models()))
def test_each_setting_changes_only_itself(known):
    usual = described(**known)
    for name, value in SETTINGS.items():
        found = described(**known, **{name: value})
        assert (found.classes, asdict(found.input)) == (
            usual.classes,
            asdict(usual.input) | {name: value},
        )
    backwards = described(**known, classes=usual.classes[::-1], scale=usual.input.scale)
    assert (backwards.classes, backwards.input) == (usual.classes[::-1], usual.input)


def test_another_size_keeps_the_share_that_is_cut_from_the_centre():
    found = described(own=ModelSettings.of(CLASSES, PROCESSOR), size=112)
    assert found.input == replace(PROCESSOR, size=(112, 112), through=(128,))


def test_the_true_range_of_a_normalised_input_is_not_applied_twice():
    model = NAMED_MODELS["opencv-zoo"]
    assert described(published=model, scale="-1,1").input == model.input


def test_a_files_own_record_keeps_all_but_what_is_given():
    card = Card(CLASSES, ModelInput((64, 64), (0, 255), "face", padded=True), (), {})
    assert described(card=card, classes=CLASSES, scale="0,255").input == card.input
    found = described(card=card, resample="nearest")
    assert found.input == replace(card.input, resample="nearest")


def test_overwriting_keeps_what_was_given_before():
    model = NAMED_MODELS["mini-xception"]
    earlier = stored(described(published=model, crop="box"))
    found = described(published=model, earlier=earlier, resample="nearest")
    assert found.input == replace(model.input, crop="box", resample="nearest")


def test_settings_that_1_1_0_chose_unasked_are_pointed_out_and_overwritten(capsys):
    model = NAMED_MODELS["mini-xception"]
    wrong = replace(model.input, crop="face", resample="bilinear")
    known = {"published": model, "earlier": ModelInfo("model", "", model.classes, wrong)}
    assert described(**known, afresh=False).input == wrong
    assert "--overwrite" in capsys.readouterr().err
    assert described(**known, classes=model.classes, scale="-1,1").input == model.input
