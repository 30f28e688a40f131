import shutil

import numpy as np
import pandas as pd
import pytest
from skimage.color import rgb2xyz

import trustskin_core as ts
from trustskin_core.questions.measurement.trials import find_trials
from trustskin_core.tone.light import Light


def relit(light, rgb):
    return np.array([levels[value] for levels, value in zip(light.levels(), rgb, strict=True)])


def test_one_stop_doubles_the_light_and_the_reference_changes_nothing():
    before, after = (
        rgb2xyz(rgb / 255) for rgb in (np.array([140, 100, 80]), relit(Light(1), (140, 100, 80)))
    )
    assert after == pytest.approx(2 * before, rel=0.02)
    assert (Light().levels() == np.arange(256)).all()


@pytest.mark.parametrize(("kelvin", "xy"), [(5003, (0.3457, 0.3585)), (7504, (0.2990, 0.3149))])
def test_a_grey_card_takes_the_chromaticity_of_d50_and_d75_and_keeps_its_luminance(kelvin, xy):
    xyz = rgb2xyz(relit(Light(kelvin=kelvin), (190, 190, 190)) / 255)
    assert xyz[:2] / xyz.sum() == pytest.approx(xy, abs=0.002)
    assert xyz[1] == pytest.approx(rgb2xyz(np.full(3, 190 / 255))[1], rel=0.01)


def recorded(people):
    """All are Medium. Exposure makes them Light by H*-L* only, and blue light by ITA only."""
    shots = [(0, 6500, 66, 20), (0.5, 6504, 69, 20), (0, 9000, 66, 8), (-1, 6504, None, None)]
    table = pd.DataFrame(
        [(person, *shot) for person in range(people) for shot in shots],
        columns=["subject", "exposure_ev", "kelvin", "lab_l", "lab_b"],
    )
    return ts.Study.from_table(table.assign(lab_a=table["lab_l"] * 0 + 10, split="lighting"))


def test_the_verdict_goes_for_or_against_the_paper_as_the_faces_do():
    result = ts.lighting(recorded(12))
    assert [(each.name, each.n, each.lost, each.ita, each.hl) for each in result.by_light] == [
        ("−1 EV", 0, 12, None, None),
        ("+0.5 EV", 12, 0, 0, 1),
        ("9000 K", 12, 0, 1, 0),
    ]
    exposure, colour = result.by_kind
    assert "against the paper" in exposure.verdict and "as the paper claims" in colour.verdict
    assert "Neither" in result.overall.verdict


def test_it_follows_the_rules_and_draws_no_conclusion_from_a_few_people():
    result = ts.lighting(recorded(3), rules=ts.Rules().set("hl.light=75"))
    assert result.overall.hl == 0
    assert "Too few people" in result.overall.verdict


def test_real_photos_are_relit_once_and_shift_as_physics_says(london, tmp_path):
    folder = shutil.copytree(london.folder.path, tmp_path / "london")
    assert ts.lighting(folder, faces=4).faces == 4
    assert ts.lighting(folder, faces=6).faces == 6
    assert len(pd.read_parquet(folder / "relit")) == 6 * 9

    trials = find_trials(ts.Study.open(folder))["simulated"]
    darker = trials.light == trials.lights.index(Light(-1))
    luminance = [rgb2xyz(each.rgb[darker] / 255)[:, 1] for each in (trials.before, trials.after)]
    assert luminance[1] / luminance[0] == pytest.approx([0.5] * 6, abs=0.02)
    warmer = trials.light == trials.lights.index(Light(kelvin=4000))
    assert (trials.after.lab[warmer, 2] > trials.before.lab[warmer, 2] + 5).all()


def test_a_study_with_no_photos_cannot_be_relit(tmp_path, trustskin):
    ts.import_table(pd.DataFrame({"hex": ["#825c43"]}), tmp_path / "study")
    assert trustskin("lighting", tmp_path / "study").refused("no photos")
