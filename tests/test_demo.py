"""The bundled demo, and what its known skin colours say about the measuring."""

import shutil

import numpy as np
import pytest

import trustskin_core as ts
from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.models.card import Card
from trustskin_core.questions.explanations.attention import Attention
from trustskin_core.questions.explanations.faithfulness import Faithfulness
from trustskin_core.questions.explanations.stored_maps import map_kinds
from trustskin_core.questions.measurement.trials import find_trials
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.provenance import mixture, ways_measured


@pytest.fixture(scope="module")
def demo():
    return ts.Study.open("demo")


def test_it_is_a_full_study_of_at_most_25_mb(demo):
    assert sum(file.stat().st_size for file in DEMO.rglob("*") if file.is_file()) <= 25e6
    assert demo.models == ("skewed", "balanced", "light-only") and "rendered" in demo.manifest.note
    assert set(find_trials(demo)) == {"recorded", "simulated"}
    for model in demo.models:
        result = ts.audit(demo, model=model)
        assert result.overall.n >= 1200 and len(result.cohort.classes) == 8
        assert 0.4 < result.overall.accuracy < 0.95
        assert all(
            each.compared_cube.sum(axis=(1, 2)).min() >= 100 for each in result.methods.values()
        )
        assert demo.maps(model).available[result.cohort.rows].all()
        assert set(result.cohort.funnel.excluded) == {"low_colour", "no_face"}
        assert not demo.seen_in(Card.read(DEMO / "keras" / f"{model}.keras").trained_on).any()


def test_its_ratings_say_that_they_are_simulated_and_follow_the_true_colours(demo):
    assert ts.ratings_table(demo)["rater"].str.startswith("simulated").all()
    assert ts.audit(demo).method("rated").title == "simulated ratings"
    table = ts.export(demo, split="test").astype({"ref_l": float})
    assert table["rated_step"].corr(table["ref_l"]) < -0.9


def test_every_model_has_attention_faithfulness_and_a_probe(demo):
    for model in demo.models:
        cohort = select_cohort(demo, model)
        assert map_kinds(cohort) == ["gradcam", "gradcam++", "lrp"]
        for method in map_kinds(cohort):
            assert len(Attention.of(cohort, method).readings) >= 100
            assert len(Faithfulness.of(cohort, method).readings) >= 100
        assert len(ts.probe(demo, model_name=model).faces) == 500


def test_in_even_light_the_darkest_third_is_found_and_measured_as_well_as_the_lightest(demo):
    errors = ts.check_measurement(demo, where={"light": "even"}).result().reference.errors
    darkest, _, lightest, _ = (error for error in errors if error.mask == "landmarks")
    assert darkest.error_l <= lightest.error_l + 2
    assert darkest.measured / darkest.images >= lightest.measured / lightest.images


def test_its_colours_and_predictions_are_what_todays_code_gets_from_its_photos(
    demo, shared, tmp_path
):
    stored = ts.export(demo, split="test").set_index("image").iloc[::60]
    (tmp_path / "photos").mkdir()
    for image in stored.index:
        shutil.copyfile(DEMO / "photos" / image, tmp_path / "photos" / image)
    study = ts.predict(
        ts.measure(tmp_path / "photos", tmp_path / "study"), DEMO / "keras" / "skewed.keras"
    )
    fresh = ts.export(study).set_index("image")
    assert fresh["status"].equals(stored["status"])
    assert np.allclose(fresh["lab_l"], stored["lab_l"], atol=0.2, equal_nan=True)
    assert np.allclose(fresh["confidence"], stored["confidence"], atol=0.02)


def test_it_does_not_warn_of_an_earlier_way_of_measuring(demo):
    assert mixture(ways_measured(demo)) is None


def test_simulated_light_moves_a_face_as_rendered_light_does(demo):
    """Both start from faces of every tone, so their mean shifts should be alike."""
    shifts = [
        {
            light: np.nanmean((each.after.lab - each.before.lab)[each.light == at], axis=0)
            for at, light in enumerate(each.lights)
        }
        for each in find_trials(demo).values()
    ]
    for light, rendered in shifts[0].items():
        assert shifts[1][light] == pytest.approx(rendered, abs=1.5), light.name


def test_commands_do_not_write_to_it(trustskin):
    assert trustskin("predict", "demo", "--model", DEMO / "keras" / "skewed.keras").refused(
        "read-only"
    )
