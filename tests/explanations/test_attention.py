"""Summaries of maps that were planted, and the deletion test on a model with a known cue."""

import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import trustskin_core as ts
from tests.fairness.faces import random_faces
from trustskin_core.models.experiments import deletions
from trustskin_core.models.inputs import cuts
from trustskin_core.questions.explanations.aligned_face import FIVE_POINTS
from trustskin_core.questions.explanations.attention import Attention, favoured_sentence
from trustskin_core.questions.explanations.mean_maps import SIDE, MapSample
from trustskin_core.stats.means import Mean
from trustskin_core.study.experiments import deletion_shards
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.ratings.store import GUIDED, Rating, add_ratings, ratings_of
from trustskin_core.study.ratings.walk import EXPECTED, add_block
from trustskin_core.study.schema import MAPS

EMPTY = 5


def blob(x, y, width=0.02):
    rows, columns = (np.mgrid[:48, :48] + 0.5) / 48
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * width**2))


def detail_at_the_mouth(images):
    """Happy where there are edges in one patch, and no other pixel matters."""
    edges = np.abs(np.diff(images[:, 20:26, 11:21], axis=1)).mean(axis=(1, 2, 3))
    return np.column_stack([np.full(len(images), 0.01), edges]) * 150


def plant(study, maps):
    file = study.folder.path.with_name("maps.npz")
    np.savez(file, images=study.images[study.in_split("test")].to_numpy(str), maps=maps)
    return ts.explain(study, model_name="mouth", maps=file, overwrite=True)


@pytest.fixture(scope="module")
def planted(smiles, tmp_path_factory):
    """Faces under L* 37 have a map on the left eye, and the others on the mouth's right corner."""
    study = ts.Study.open(shutil.copytree(smiles.folder.path, tmp_path_factory.mktemp("a") / "s"))
    how = {"classes": "neutral,happy", "size": (32, 32), "scale": (0, 1), "split": "test"}
    ts.predict(study, detail_at_the_mouth, model_name="mouth", **how)
    rows = np.flatnonzero(study.in_split("test"))
    points = [
        cut.landmarks
        for part in cuts(study, rows, ModelInput((8, 8), (0, 1), "face"))
        for cut in part
    ]
    dark = study.colours.lightness[rows] < 37
    maps = np.array([blob(*each[0 if low else 4]) for each, low in zip(points, dark, strict=True)])
    maps[:EMPTY] = 0
    return plant(study, maps)


def printed(trustskin, study, *options):
    command = ("attention", study.folder.path, "--model-name", "mouth", "--json")
    return json.loads(trustskin(*command, "--set", "override.brown.enabled=false", *options).out)


def test_groups_get_their_own_shares_and_follow_the_rules(planted, trustskin):
    table = ts.export(planted, model="mouth", split="test")[EMPTY:]
    for threshold in (37, 55):
        found = printed(trustskin, planted, "--set", f"hl.dark={threshold}")
        group = table[(table["lab_l"] < threshold) & (table["hl_group"] != "Implausible")]
        right = group["label"] == group["prediction"]
        for outcome, faces in (("all", group), ("correct", group[right]), ("wrong", group[~right])):
            eyes = found["methods"]["hl"]["Dark"][outcome]["eyes"]
            assert eyes["n"] == len(faces)
            assert eyes["value"] == pytest.approx((faces["lab_l"] < 37).mean(), abs=0.1)
    assert found["methods"]["hl"]["Light"]["all"]["eyes"]["value"] < 0.01
    assert found["counts"]["empty"] == EMPTY
    assert sum(found["overall"]["even"].values()) == pytest.approx(1, abs=1e-3)


def test_a_label_keeps_only_its_faces_and_the_terminal_shows_the_json(planted, trustskin):
    table = ts.export(planted, model="mouth", split="test")[EMPTY:]
    mouth = printed(trustskin, planted, "--label", "happy")["overall"]["all"]["mouth"]
    assert mouth["n"] == (table["label"] == "happy").sum()
    command = ("attention", planted.folder.path, "--model-name", "mouth")
    text = trustskin(*command, "--label", "happy").out
    assert f"{mouth['value']:.1%}" in text and "Left out as empty" in text
    assert trustskin(*command, "--label", "hapy").refused("happy")
    assert trustskin(*command, "--method", "lrp").refused("imported", "trustskin explain")


@pytest.mark.parametrize(
    ("area", "excess", "ci", "favoured"),
    [
        (0.071, 0.008, (0.006, 0.01), False),
        (0.071, 0.1, (-0.01, 0.21), False),
        (0.4, 0.05, (0.04, 0.06), False),
        (0.071, 0.1, (0.05, 0.15), True),
    ],
)
def test_a_region_is_favoured_only_beyond_chance_and_by_enough(area, excess, ci, favoured):
    assert favoured_sentence({"eyes": Mean(excess, ci, 500)}, {"eyes": area}) == (
        "The maps favour the eyes and brows, with 17.1% of the attention on 7.1% of the picture."
        if favoured
        else "The maps are not shown to favour any region by enough to matter."
    )


def test_maps_on_the_mouth_favour_it_and_even_maps_favour_nothing(planted, tmp_path):
    assert "favour the mouth" in Attention.of(ts.audit(planted, model="mouth").cohort).headline
    study = ts.Study.open(shutil.copytree(planted.folder.path, tmp_path / "study"))
    noise = np.random.default_rng(0).random((study.in_split("test").sum(), 48, 48))
    found = Attention.of(ts.audit(plant(study, noise), model="mouth").cohort)
    assert found.headline == "The maps are not shown to favour any region by enough to matter."


def test_mean_maps_peak_on_the_aligned_faces_own_eye_and_mouth(planted):
    result = ts.audit(planted, model="mouth", rules=ts.Rules().set("override.brown.enabled=false"))
    means = Attention.of(result.cohort).sample.by_group(result.methods["hl"])
    for group, point in (("Dark", FIVE_POINTS[0]), ("Light", FIVE_POINTS[4])):
        values = means[group]["all"].values
        centre = [np.average((at + 0.5) / SIDE, weights=values) for at in np.indices(values.shape)]
        assert centre[::-1] == pytest.approx(point, abs=0.015)
        assert values.mean() == pytest.approx(1, abs=0.2)


def test_rated_groups_include_grey_photos_and_weigh_each_face_by_its_chance(planted, tmp_path):
    study = ts.Study.open(shutil.copytree(planted.folder.path, tmp_path / "study"))
    study.folder.ratings.unlink(missing_ok=True)
    rows = np.flatnonzero(study.in_split("test"))[EMPTY:]
    on_eye = study.colours.lightness[rows] < 37
    # Every face is rated Dark, but only one in four is asked of those whose map is on the mouth.
    asked = on_eye | (np.cumsum(~on_eye) % 4 == 0)
    block = pd.DataFrame({"row": rows, "card": rows, "lap": 1, "stretch": 0, "asked": asked})
    block = block.assign(chance=np.where(on_eye, 1, 0.25), **dict.fromkeys(EXPECTED, 0.1))
    add_block(study, ratings_of(study).walk, block)
    photos = study.columns("image", "digest").iloc[rows[asked]].to_numpy()
    add_ratings(study, [Rating(*each, "", "ann", GUIDED, 9, "2026-01-01") for each in photos])
    status = study.column("status")
    grey = study.with_columns(status=status.mask(status.index.isin(rows[on_eye]), "low_colour"))
    result = ts.audit(grey, model="mouth", rules="paper")
    found = Attention.of(result.cohort)
    eyes = found.by_group(result.methods["rated"])["Dark"].all["eyes"]
    assert eyes.n == asked.sum() and on_eye[asked].mean() > on_eye.mean() + 0.15
    assert eyes.value == pytest.approx(on_eye.mean(), abs=0.05)
    mean = found.mean_maps(result, ["rated"]).groups["Dark"]["all"]
    assert mean.n == asked.sum()
    assert mean.values[: SIDE // 2].sum() / mean.values.sum() == pytest.approx(eyes.value, abs=0.1)


def test_mean_maps_are_computed_only_for_their_figure(planted, trustskin, monkeypatch):
    figures = ts.attention(ts.audit(planted, model="mouth")).figures
    assert figures["mean-maps-imported"].layout.images
    monkeypatch.delattr(MapSample, "of")
    assert "Spread" in trustskin("attention", planted.folder.path, "--model-name", "mouth").out


def test_a_sample_that_favours_rare_tones_is_weighted_back(planted):
    result = ts.audit(planted, model="mouth", rules=ts.Rules().set("hl.dark=80", "hl.light=90"))
    found, method = Attention.of(result.cohort), result.methods["hl"]
    whole, few = (
        MapSample.of(found.readings, found.maps, most).by_group(method)["Dark"]["all"]
        for most in (1000, 60)
    )
    upper = [each.values[: SIDE // 2].sum() / each.values.sum() for each in (whole, few)]
    assert few.n <= 60 < whole.n and upper[1] == pytest.approx(upper[0], abs=0.06)


def test_a_study_without_maps_is_told_what_to_run(trustskin, tmp_path):
    ts.copy_study("demo", tmp_path / "bare", faces=False)
    for command in ("attention", "faithfulness"):
        assert trustskin(command, tmp_path / "bare").refused("trustskin explain")


def test_maps_that_are_all_empty_give_counts_and_no_figure(planted, tmp_path, trustskin):
    study = ts.Study.open(shutil.copytree(planted.folder.path, tmp_path / "study"))
    faces = int(study.in_split("test").sum())
    found = printed(trustskin, plant(study, np.zeros((faces, 4, 4))))
    assert found["counts"]["empty"] == faces
    assert {each["value"] for each in found["overall"]["all"].values()} == {None}
    assert not Attention.of(ts.audit(study, model="mouth").cohort).counts.has_regions
    with pytest.raises(ts.InputError, match="not empty"):
        ts.faithfulness(study, detail_at_the_mouth, model_name="mouth")


def test_predictions_from_a_table_cannot_be_probed(trustskin, tmp_path):
    ts.import_table(random_faces(30), tmp_path / "study")
    for command in ("attention", "faithfulness", "probe"):
        assert trustskin(command, tmp_path / "study").refused("trustskin predict --model")


def test_deletion_blurs_the_stated_share_and_keeps_each_skin_its_colour():
    texture = np.random.default_rng(0).integers(-20, 21, (64, 64, 1))
    heat = np.pad(np.ones((8, 8)), ((8, 48), (40, 16)))
    changes = []
    for skin in ((70, 48, 38), (228, 190, 170)):
        pixels = (texture + skin).astype(np.uint8)
        versions = np.array(deletions(pixels, heat, np.random.default_rng(1)))
        changed = (versions != pixels).any(axis=-1)
        assert changed.mean(axis=(1, 2)) == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5] * 2, abs=0.02)
        assert changed[0][heat > 0].mean() > 0.9
        assert versions[4][changed[4]].mean(axis=0) == pytest.approx(skin, abs=1.5)
        changes.append(np.abs(versions.astype(int) - pixels).mean())
    assert changes[0] == pytest.approx(changes[1], rel=0.01)


def test_true_maps_beat_random_ones_false_ones_lose_and_replaced_ones_are_tested_again(
    planted, tmp_path, trustskin
):
    study = ts.Study.open(shutil.copytree(planted.folder.path, tmp_path / "study"))
    faces, verdicts = int(study.in_split("test").sum()), []
    for place in ((0.5, 0.72), (0.05, 0.05)):
        plant(study, np.array([blob(*place, width=0.25)] * faces))
        ts.faithfulness(study, detail_at_the_mouth, model_name="mouth", faces=10)
        found = ts.faithfulness(study, detail_at_the_mouth, model_name="mouth", faces=40)
        verdicts.append(found.verdict)
    assert "more faithful" in verdicts[0] and "less faithful" in verdicts[1]
    assert len(deletion_shards(study.model_store("mouth"), "imported").read(["image"])) == 40
    command = ("faithfulness", study.folder.path, "--model-name", "mouth", "--faces", 40)
    assert json.loads(trustskin(*command, "--json").out)["verdict"] == verdicts[1]


def test_maps_stored_without_their_numbers_say_how_to_make_them_again(planted, tmp_path, trustskin):
    study = ts.copy_study(planted, tmp_path / "study")
    for shard in study.model_store("mouth").maps("imported").folder.glob("*.parquet"):
        pq.write_table(pq.read_table(shard).select([*MAPS.names[:9]]), shard)
    outcome = trustskin("attention", study.folder.path, "--model-name", "mouth")
    assert outcome.refused("explain --overwrite", "imported")
    (caveat,) = Attention.of(ts.audit(study, model="mouth").cohort).caveats
    assert "explain --overwrite" in caveat
