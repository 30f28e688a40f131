"""The rule `tone`: whose colour every other rule sees."""

import json

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.errors import InputError
from trustskin_core.questions.review.leave_out import without_marked
from trustskin_core.tone.colour import Colours, linear_to_srgb, srgb_to_linear
from trustskin_core.tone.grey_card import FAULTS, OTHER, Backdrops, grey_card
from trustskin_core.training.examples import Examples

PERSON, REFERENCE = (ts.Rules(tone=name) for name in ("person", "reference"))


@pytest.fixture
def table():
    """`a` is light and once in shade, `b` is dark, and the last photo has no subject."""
    return pd.DataFrame(
        {
            "image": [f"{at}.jpg" for at in range(7)],
            "subject": [*"aaabbb", None],
            "lab_l": [70, 74, 30, 28, 33, 50, 55],
            "lab_a": 10,
            "lab_b": 18,
            "ref_l": [None, None, None, 25, None, None, 75],
            "ref_a": [None, None, None, 9, None, None, 9],
            "ref_b": [None, None, None, 15, None, None, 15],
            "label": ["happy", "sad"] * 3 + ["happy"],
            "prediction": ["happy", "sad", "sad", "sad", "happy", "sad", "happy"],
            "split": ["test"] * 5 + ["train", "test"],
        }
    )


def sizes(result):
    return [result.methods["hl"].grouping.sizes[name] for name in ("Light", "Medium", "Dark")]


def test_the_rule_survives_a_file_and_a_link(tmp_path):
    (tmp_path / "rules.toml").write_text(PERSON.to_toml())
    assert ts.Rules.load(tmp_path / "rules.toml") == ts.Rules().set("tone=Person") == PERSON
    assert PERSON.changes() == ["tone=person"]
    with pytest.raises(InputError, match="backdrop"):
        ts.Rules().set("tone=backdorp")


def test_a_person_has_the_median_of_all_their_photos_in_any_split(table):
    study = ts.Study.from_table(table)
    exported = ts.export(study, rules=PERSON)
    assert exported["lab_l"].tolist() == [70, 70, 70, 33, 33, 33, 55]
    assert exported["photo_l"].tolist() == table["lab_l"].tolist()
    assert exported["ita"][2] == pytest.approx(np.degrees(np.arctan2(20, 18)))
    by_photo, by_person = ts.audit(study), ts.audit(study, rules=PERSON)
    assert (sizes(by_photo), sizes(by_person)) == ([2, 1, 3], [3, 1, 2])
    assert by_person.methods["hl"].by_group["Light"].accuracy == pytest.approx(2 / 3)
    assert any("median L*" in each.text for each in by_person.warnings)
    assert ts.audit(study, rules=PERSON, where="label=happy").cohort.colours.lightness[1] == 70


def test_a_face_with_no_reference_is_left_out_and_counted(table):
    study = ts.Study.from_table(table)
    result = ts.audit(study, rules=REFERENCE)
    assert sizes(result) == [1, 0, 2]
    assert result.to_dict()["funnel"]["excluded"] == {"no_tone": 3}
    exported = ts.export(study, rules=REFERENCE)
    assert exported["status"].tolist() == ["no_tone"] * 3 + ["ok"] * 4
    assert exported["lab_l"].dropna().tolist() == [25, 25, 25, 75]
    examples = Examples.of(study, np.arange(7), REFERENCE, "ita")
    assert (examples.cells >= 0).tolist() == [False] * 3 + [True] * 4


def test_no_tone_is_tested_against_what_it_was_made_from(table):
    check = ts.check_measurement(ts.Study.from_table(table), split="all")
    assert check.to_dict(PERSON)["repeats"]["hl"]["changed"] == 2
    assert check.to_dict(REFERENCE)["reference"] == check.to_dict()["reference"]


def test_going_back_to_a_tone_reuses_its_faces(table):
    first = ts.audit(ts.Study.from_table(table)).cohort
    assert first.under("person").under("reference").under("photo") is first
    assert first.under("reference").under("person") is first.under("person")


@pytest.mark.parametrize(
    ("tone", "cause"), [("person", "subject"), ("reference", "ref_l"), ("backdrop", "table")]
)
def test_a_tone_that_the_study_cannot_have_is_refused_with_the_reason(table, tone, cause):
    study = ts.Study.from_table(table.drop(columns=["subject", "ref_l", "ref_a", "ref_b"]))
    with pytest.raises(InputError, match=cause):
        ts.audit(study, rules=ts.Rules(tone=tone))


@pytest.mark.parametrize(
    "command",
    ["audit", "thresholds --method hl", "agreement", "calibration", "compare", "probe --faces 1"],
)
def test_commands_give_what_they_would_for_a_study_of_those_colours(trustskin, command):
    name, *more = command.split()
    given = ["--set", "tone=reference", "--where", "label=happy,sad", "--json"]
    found = json.loads(trustskin(name, "demo", *more, *given).out)
    assert (found["rules"]["tone"], found["where"]) == ("reference", ["label=happy,sad"])
    if name == "audit":
        rows = ts.export("demo", split="test").query("status == 'ok' and label in ('happy', 'sad')")
        colours = {f"lab_{each}": rows[f"ref_{each}"] for each in "lab"}
        study = ts.Study.from_table(rows[["label", "prediction"]].assign(**colours))
        wanted = ts.audit(study).methods["hl"].gaps["accuracy"].value
        assert found["methods"]["hl"]["gaps"]["accuracy"]["value"] == pytest.approx(wanted)


def test_leaving_out_marks_keeps_the_tone_and_the_filters():
    result = ts.audit("demo", rules=PERSON, where="skin_share>0.8")
    assert np.array_equal(without_marked(result).methods["hl"].cube, result.methods["hl"].cube)


def lit(rng, people=20, photos=3):
    """Skins and one wall, under lights of known strength and tint."""
    lab = np.column_stack(np.broadcast_arrays(rng.uniform(25, 65, people), 10, 16))
    skins = np.repeat(srgb_to_linear(Colours.from_lab(lab).rgb), photos, axis=0)
    light = 2 ** (rng.normal(0, 0.5, (len(skins), 1)) + rng.normal(0, 0.1, skins.shape))
    return skins, light, np.repeat(np.arange(people), photos)


def walls(linear, clipped=0.0):
    return Backdrops(linear_to_srgb(linear), np.ones(len(linear)), np.full(len(linear), clipped))


def test_the_backdrop_takes_out_the_light_and_keeps_the_skin():
    skins, light, people = lit(np.random.default_rng(0))
    wall = light * (0.1, 0.15, 0.2)
    wall[7] = (0.3, 0.02, 0.02)
    card = grey_card(skins * light, walls(wall), people)
    assert [FAULTS[at] for at in card.faults if at >= 0] == [OTHER]
    others = np.delete(light, 7, 0)
    usual = np.median(others[:, 1]) * np.median(others / others[:, [1]], axis=0)
    wanted = Colours.from_rgb(linear_to_srgb(skins * usual))
    assert np.nanmax(np.abs(card.colours.lab - wanted.lab)) < 0.5


def test_walls_that_differ_and_clipped_ones_are_refused():
    skins, light, people = lit(np.random.default_rng(1))
    with pytest.raises(InputError, match="share no backdrop"):
        grey_card(skins, walls(np.repeat(light[:, :1] ** 1.6, 3, axis=1) * 0.1), people)
    with pytest.raises(InputError, match="clipped"):
        grey_card(skins * light, walls(np.ones_like(skins), clipped=1.0), people)


def test_noise_in_the_backdrop_of_people_who_keep_their_light_does_not_weaken_the_correction():
    rng = np.random.default_rng(2)
    skins, light, people = lit(rng, people=200)
    light = light[3 * people]
    wall = 0.15 * light * 2 ** rng.normal(0, 0.05, (len(light), 1))
    assert grey_card(skins * light, walls(wall), people).response == pytest.approx(1, abs=0.02)
