"""The audit's and the probe's verdicts on models whose bias is known."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image
from scipy.special import expit
from skimage.color import lab2rgb
from sklearn.linear_model import LogisticRegression

import trustskin_core as ts
from trustskin_core.datasets.photos import find_photos
from trustskin_core.faces.detectors import load_detector
from trustskin_core.models.inputs import batches
from trustskin_core.output.sections import View
from trustskin_core.questions.explanations.probe import Probe, probe_note
from trustskin_core.questions.measurement.skin_or_light import cause_of, probes_section
from trustskin_core.runtime.workers import new_pool
from trustskin_core.study.experiments import LIGHTS, probe_shards
from trustskin_core.study.model_store import ModelInput

SIDE = 48
HOW = {"classes": ["neutral", "happy"], "size": (SIDE, SIDE), "scale": (0, 1)}
MOUTH = np.s_[:, 36:38, 21:27]


def drawn_faces(n, seed):
    """Skin of every tone on grey. A smile shows teeth, though not always clearly."""
    rng = np.random.default_rng(seed)
    happy = rng.random(n) < 0.5
    skin = lab2rgb(np.column_stack([rng.uniform(24, 80, n), np.full(n, 12), np.full(n, 17)]))
    y, x = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE
    inside = np.hypot((x - 0.5) / 0.41, (y - 0.53) / 0.47) < 1
    # Each has a backdrop of its own, or they would be taken for frames of a few clips.
    tiles = np.random.default_rng([seed, 1]).uniform(0.05, 0.95, (n, SIDE // 3, SIDE // 3, 1))
    tiles[:, 0, 0] = 0.5
    images = np.where(inside[..., None], skin[:, None, None], tiles.repeat(3, 1).repeat(3, 2))
    images[:, 35:39, 18:30] = (0.5, 0.2, 0.2)
    images[MOUTH] = rng.normal(0.3 + 0.35 * happy, 0.14)[:, None, None, None]
    return (images + rng.normal(0, 0.01, images.shape)).clip(0, 1), happy


def doubting_dark_skin(model):
    def biased(images):
        cheeks = images[:, 26:29][:, :, [15, 16, 31, 32]].mean(axis=(1, 2, 3))
        happy = model(images)[:, 1] * expit(40 * (cheeks - 0.38))
        return np.column_stack([1 - happy, happy])

    return biased


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A smile detector that sees only into the mouth, and the same made to doubt darker people."""
    images, happy = drawn_faces(300, seed=0)
    fitted = LogisticRegression().fit(images[MOUTH].reshape(len(images), -1), happy)

    def blind(images):
        return fitted.predict_proba(images[MOUTH].reshape(len(images), -1))

    photos, (images, happy) = tmp_path_factory.mktemp("drawn"), drawn_faces(160, seed=1)
    labels = pd.DataFrame({"image": [f"{at}.png" for at in range(len(images))]})
    for name, image in zip(labels["image"], images, strict=True):
        Image.fromarray((255 * image).round().astype(np.uint8)).save(photos / name)
    labels["label"] = np.where(happy, "happy", "neutral")
    folder = tmp_path_factory.mktemp("probed")
    study = ts.measure(photos, folder, labels=labels, detector="none", workers=1)
    return study, {"blind": blind, "biased": doubting_dark_skin(blind)}


def check_verdicts(study, models, faces, *, blind_is_fair=True, **how):
    for name, biased in (("biased", True), ("blind", False)):
        ts.predict(study, models[name], model_name=name, **HOW | how)
        result = ts.audit(study, model=name)
        found = ts.probe(study, models[name], model_name=name, faces=faces)
        for method in result.methods.values() if biased or blind_is_fair else ():
            assert method.uncertainty.gaps["accuracy"].significant == biased
        assert bool(found.flagged) == biased
        assert found.verdict.startswith("Skin colour moves" if biased else "No sign")
        if biased:
            darker, lighter = (found.flips[way][0] for way in ("darker", "lighter"))
            assert (darker["from"], darker["to"]) == ("happy", "neutral")
            assert (lighter["from"], lighter["to"]) == ("neutral", "happy")
        else:
            assert result.overall.accuracy > 0.8, "a model that ignores its input proves nothing"


def test_a_biased_model_is_flagged_by_audit_and_probe_and_a_colour_blind_one_by_neither(trained):
    check_verdicts(*trained, "all")


@pytest.mark.slow
def test_on_photos_the_probe_clears_a_model_that_judges_only_the_shape_of_the_mouth(
    london, shared, tmp_path, request
):
    pool = new_pool(2)
    request.addfinalizer(pool.shutdown)

    def width(image):
        detector = load_detector("mediapipe", shared / "models" / "face_landmarker.task")
        found = detector.detect((255 * image).round().astype(np.uint8))
        if not found:
            return 0
        left_eye, right_eye, _, left, right = found[0].landmarks[:5]
        return np.linalg.norm(right - left) / np.linalg.norm(right_eye - left_eye)

    # Half of the photos smile, so the median parts them without a look at any label.
    wanted = ModelInput((3 * SIDE, 3 * SIDE), (0, 1), "face")
    crops = batches(london, np.arange(len(london)), find_photos(london, None), wanted, 1)
    usual = np.median([*pool.map(width, [each / 255 for batch in crops for each in batch.pixels])])

    def blind(images):
        happy = expit(60 * (np.array([*pool.map(width, images)]) - usual))
        return np.column_stack([1 - happy, happy])

    def biased(images):
        return doubting_dark_skin(lambda _: blind(images))(images[:, ::3, ::3])

    study = ts.Study.open(shutil.copytree(london.folder.path, tmp_path / "study"))
    # Real faces can differ in shape between tone groups, so even this model may have a gap.
    models = {"blind": blind, "biased": biased}
    check_verdicts(study, models, "all", blind_is_fair=False, size=(3 * SIDE, 3 * SIDE))


def test_a_model_that_reads_the_whole_crops_brightness_is_called_unsteady(trained):
    def brightness(images):
        return np.column_stack([np.full(len(images), 0.47), images.mean(axis=(1, 2, 3))]) * 50

    study = ts.predict(trained[0], brightness, **HOW)
    found = ts.probe(study, brightness, faces=100)
    assert not found.flagged and "unsteady" in found.verdict


def test_light_alone_costs_a_model_that_fears_dim_photos_and_not_one_that_scales_them(trained):
    study, models = trained

    def wall(images):
        return images[:, :3, :3].mean(axis=(1, 2, 3))

    def fearful(images):
        return np.where(wall(images)[:, None] < 0.3, [1, 0], models["blind"](images))

    def scaling(images):
        return models["biased"](images * 0.5 / wall(images)[:, None, None, None])

    found = {}
    for name, model in (("fearful", fearful), ("scaling", scaling)):
        ts.predict(study, model, model_name=name, **HOW)
        probed = ts.probe(study, model, model_name=name, faces="all")
        found[name] = probed.light.dimming(ts.audit(study, model=name).methods["hl"])
        if name == "fearful":
            rows = ts.export(study, model=name).iloc[probed.cohort.rows[probed.faces]]
            rows = rows[rows["hl_group"] == "Light"]
            lost = (rows["prediction"] == rows["label"]).mean() - (rows["label"] != "happy").mean()
            assert found[name].cost.value == pytest.approx(lost)
    before, after, wanted = found["fearful"].lightness
    assert after == pytest.approx((before + 16) / 2 ** (found["fearful"].stops / 3) - 16, abs=0.1)
    assert after == pytest.approx(wanted, abs=3)
    assert found["fearful"].costly and not found["scaling"].costly
    assert found["scaling"].observed_gap > 0.2
    cause = cause_of(ts.audit(study, model="fearful"))
    assert cause.light and found["fearful"].sentence in cause.sentence


def test_an_earlier_probe_still_shows_and_gains_the_light(trained, trustskin):
    study, model = trained[0], trained[1]["blind"]
    ts.predict(study, model, model_name="earlier", **HOW)
    ts.probe(study, model, model_name="earlier", faces=6)
    for file in (study.model_store("earlier").path / "probe").glob("*.parquet"):
        pq.write_table(pq.read_table(file).drop_columns(list(LIGHTS)), file)
    shown = trustskin("probe", study.folder.path, "--model-name", "earlier", "--faces", 6, "--json")
    assert "light cannot be added" in shown.err
    assert [json.loads(shown.out)[key] for key in ("faces", "light")] == [6, None]
    again = ts.probe(study, model, model_name="earlier", faces=6)
    assert len(again.faces) == len(again.light.sample) == 6


def test_a_larger_sample_adds_to_the_stored_one_and_covers_the_tones(trained, trustskin):
    study, models = trained
    ts.predict(study, models["biased"], model_name="again", **HOW)
    before = study.folder.revision()
    first = ts.probe(study, models["biased"], model_name="again", faces=8)
    assert study.folder.revision() != before
    assert np.ptp(first.cohort.colours.lightness[first.cohort.audited][first.faces]) > 45
    ts.probe(study, models["biased"], model_name="again", faces=20)
    stored = probe_shards(study.model_store("again")).read(["image", "unedited", "darker_skin"])
    assert len(stored) == stored["image"].nunique() == 20

    command = ("probe", study.folder.path, "--model-name", "again", "--faces")
    printed = json.loads(trustskin(*command, 20, "--json").out)
    flipped = (stored["unedited"] != stored["darker_skin"]).mean()
    assert printed["overall"]["darker"]["skin"]["value"] == pytest.approx(flipped)
    assert printed["verdict"] in trustskin(*command, 20).out.replace("\n- ", " ")
    assert trustskin(*command, 21).refused("given in Python")
    assert trustskin(*command, "most").refused("--faces", "most")


def test_the_verdict_counts_known_people_and_says_when_they_are_few(trained, tmp_path):
    study, blind = shutil.copytree(trained[0].folder.path, tmp_path / "study"), trained[1]["blind"]
    ts.predict(study, blind, model_name="counted", **HOW)
    images = pd.DataFrame({"image": [f"{at}.png" for at in range(160)]})

    def probed(named):
        if named:
            ts.add_labels(study, images.assign(subject=images.index % 8)[:named])
        found = ts.probe(study, blind, model_name="counted", faces="all")
        return " ".join([found.verdict, *found.caveats])

    nobody, some, everyone = map(probed, (0, 100, 160))
    assert "people" not in nobody and "160 photos with no subject counted as independent" in nobody
    assert "160 faces (8 known people, and 60 faces with no subject)." in some
    assert (
        "160 faces of 8 people, which is too few people" in everyone and "rare person" in everyone
    )
    assert "independent" not in everyone


def test_the_warning_on_dimming_follows_only_the_rules_that_make_its_groups():
    def dimming(*settings):
        result = ts.audit("demo", model="light-only", rules=ts.Rules().set(*settings), draws=39)
        expected = Probe.of(result.cohort).light.dimming(result.methods["hl"])
        assert probe_note(result).dimming == expected
        return expected

    assert dimming() == dimming("ita.dark=20") != dimming("hl.dark=45")


@pytest.mark.parametrize("model", ["light-only", "skewed"])
def test_the_probes_open_with_the_one_statement_on_skin_or_light(model):
    result = ts.audit("demo", model=model, draws=39)
    (opening,) = probes_section(result, View())[0].sentences
    assert result.to_dict()["skin_or_light"]["sentence"].startswith(opening)


def test_a_probe_is_shown_for_the_faces_of_the_audit_that_it_is_given():
    result = ts.audit("demo", where="label=happy", draws=39)
    shown = next(ts.probe("demo").items(result, View()))
    assert f"{len(Probe.of(result.cohort).faces)} faces" in " ".join(shown.sentences)
