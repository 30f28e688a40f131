"""The first sentence is right with no option set."""

import json

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import CLASSES, audited, counted_faces, happy, random_faces
from trustskin_core.output.sections import View
from trustskin_core.output.table import p_text
from trustskin_core.questions.answer.finding import compute_finding
from trustskin_core.questions.answer.members import group_members
from trustskin_core.questions.answer.verdicts import verdicts
from trustskin_core.questions.answer.wording import answer_values
from trustskin_core.questions.gaps.gate import check_gaps


def answer(table, **options):
    return answer_values(compute_finding(audited(table, **options)))


def sad(right, of):
    return {"sad>sad": right, "sad>happy": of - right}


def people(count, photos, *, light=10, shared=False, on_skin=0, on_light=0, seed=0):
    """A third are dark. The model loses `on_skin` on those, and `on_light` in dim light."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(count), photos)
    dark = person % 3 == 0
    skin = np.where(dark, 32, 66) + rng.normal(0, 5, count)[person]
    lit = rng.normal(0, light, count)[person] if shared else rng.normal(0, light, len(person))
    true = rng.integers(3, size=len(person))
    right = rng.random(len(person)) < 0.85 - on_skin * dark - on_light * (lit < 0)
    return pd.DataFrame(
        {
            "image": [f"{number}.jpg" for number in range(len(person))],
            "lab_l": (skin + lit + rng.normal(0, 0.5, len(person))).clip(5, 99),
            "lab_a": 10.0,
            "lab_b": 18.0,
            "label": CLASSES[true],
            "prediction": CLASSES[np.where(right, true, (true + 1) % 3)],
            "subject": person,
            "skin": skin,
        }
    )


def rated(table):
    return table.assign(monk=np.where(table.skin < 50, 8, 2))


def with_reference(table):
    return table.assign(ref_l=table.skin, ref_a=10, ref_b=18)


def alone(table):
    return table.drop(columns="subject")


STUDIES = {
    "one photo each": (lambda **model: alone(people(1500, 1, **model)), "photos", "hl", "photo"),
    "ratings": (lambda **model: rated(alone(people(1500, 1, **model))), "skin", "rated", "photo"),
    "reference colours": (
        lambda **model: with_reference(alone(people(1500, 1, **model))),
        *("skin", "hl", "reference"),
    ),
    "two photos, each in its own light": (
        lambda **model: people(900, 2, light=18, **model),
        *("skin", "slope", "person"),
    ),
    "photos that share a light": (
        lambda **model: people(500, 3, shared=True, **model),
        *("photos", "hl", "photo"),
    ),
}


@pytest.mark.parametrize("study", STUDIES)
def test_the_evidence_is_chosen_without_the_predictions_and_light_is_not_called_skin(study):
    make, about, by, tone = STUDIES[study]
    assert audited(make()).cohort.tone == tone
    fair, by_skin, by_light = (
        answer(make(**each)) for each in ({}, {"on_skin": 0.2}, {"on_light": 0.4})
    )
    assert {(each["about"], each["by"]) for each in (fair, by_skin, by_light)} == {(about, by)}
    assert fair["verdict"] == "chance"
    assert (by_skin["verdict"], by_skin["worse"]) == ("gap", "Dark")
    assert by_light["verdict"] == ("chance" if about == "skin" else "gap")
    assert by_light["sentence"].startswith("This is about photos") is (about == "photos")
    assert ("answer for skin" in by_light["next_step"]) is (about == "photos")
    assert ("Light matters" in by_light["sentence"]) is (by == "slope")


def test_a_reliable_colour_does_not_turn_a_little_light_into_a_gap_by_skin():
    table = people(3000, 3, light=6, on_light=0.4)
    result = audited(table)
    assert result.cohort.tone == "photo"
    assert result.methods["hl"].uncertainty.gap("accuracy").significant
    found = answer(table)
    assert (found["about"], found["verdict"]) == ("skin", "chance")
    assert "the light affects it" in found["sentence"].split(". ")[0]
    cards = {each.name: each for each in verdicts(result, View())}
    assert "not report it as a gap by skin" in cards["verdict-hl"].asides[0]
    assert answer(people(3000, 3, light=6, on_light=0.4, on_skin=0.25))["verdict"] == "gap"


def test_light_that_a_persons_photos_partly_share_is_not_called_skin():
    table = people(2000, 3, light=7, on_light=0)
    shared = np.random.default_rng(1).normal(0, 7, 2000)[table.subject]
    light = table.lab_l + shared - table.skin
    wrong = np.random.default_rng(2).random(len(table)) < 0.3 - 0.012 * light
    table = table.assign(
        lab_l=(table.lab_l + shared).clip(5, 99),
        prediction=table.label.mask(wrong, "fear"),
    )
    found = answer(table)
    assert found["verdict"] == "withheld" and "session" in found["next_step"]
    assert not check_gaps(audited(table), "accuracy=0.01").failed


def test_a_gap_between_photos_does_not_fail_the_gate_where_ratings_show_none():
    result = audited(rated(alone(people(1500, 1, on_light=0.4))))
    assert not check_gaps(result, "accuracy=0.05").failed
    assert check_gaps(result, "hl.accuracy=0.05").failed


def test_one_groups_failure_is_also_tested_against_all_the_others():
    """Against either group alone z is 2.1, and against both it is 2.5."""
    rest = happy(70, 100)
    table = counted_faces(Light=rest, Medium=rest, Dark=happy(56, 100))
    method = audited(table, draws=4000).methods["hl"].uncertainty
    # With one class, accuracy is the same rate, tested only in pairs.
    assert method.gap("eod").p_unadjusted < 0.8 * method.gap("accuracy").p_unadjusted
    assert method.gap("eod").headline.worse == "Dark"


def test_people_whose_photos_are_not_alike_get_no_median_colour():
    table = people(60, 4)
    subjects = [np.random.default_rng(seed).permutation(table.subject) for seed in range(5)]
    assert {audited(table.assign(subject=each)).cohort.tone for each in subjects} == {"photo"}


def test_a_few_ratings_are_not_enough():
    table = rated(alone(people(1500, 1)))
    found = answer(table.assign(monk=table.monk.where(table.index < 60)))
    assert (found["about"], found["by"]) == ("photos", "hl")


def test_the_papers_rules_give_the_papers_groups_whatever_the_study_knows():
    table = rated(with_reference(alone(people(600, 1))))
    paper = audited(table, rules="paper")
    assert paper.methods["hl"].grouping.sizes["Light"] == (table.lab_l > 67).sum()
    found = answer(table, rules="paper")
    assert (found["about"], found["by"]) == ("photos", "hl")
    assert "the paper's H*-L* method" in found["sentence"] and "tone=auto" in found["next_step"]
    default = audited(table)
    assert default.methods["hl"].grouping.sizes["Light"] == (table.skin > 67).sum()
    assert (
        default.under_paper_rules.methods["hl"].by_group.keys()
        == paper.methods["hl"].by_group.keys()
    )
    assert np.array_equal(default.under_paper_rules.methods["hl"].cube, paper.methods["hl"].cube)


def test_a_rules_file_is_read_on_top_of_the_papers_rules(tmp_path):
    (tmp_path / "old.toml").write_text("[hl]\ndark = 40\n")
    old = ts.Rules.load(tmp_path / "old.toml")
    assert (old.tone, old.ita.plausible, old.hl.dark) == ("photo", False, 40)
    (tmp_path / "new.toml").write_text(ts.Rules().to_toml())
    new = ts.Rules.load(tmp_path / "new.toml")
    assert (new.tone, new.ita.plausible) == ("auto", True) and not new.exploratory_methods()


def test_a_failure_on_one_class_leads_though_accuracy_hides_it():
    table = counted_faces(Light=happy(95, 100) | sad(35, 100), Dark=happy(35, 100) | sad(85, 100))
    found = answer(table)
    assert {key: found[key] for key in ("verdict", "metric", "class", "better", "worse")} == {
        "verdict": "gap",
        "metric": "recall",
        "class": "happy",
        "better": "Light",
        "worse": "Dark",
    }
    assert found["value"] == pytest.approx(0.6) and 0.4 < found["ci"][0] < 0.6 < found["ci"][1]
    assert "(35% against 95%)" in found["sentence"]


def test_accuracy_is_compared_at_a_common_class_mix():
    """Raw accuracy is 78% against 42%, though each recall is the same."""
    fair = {"Light": happy(720, 800) | sad(60, 200), "Dark": happy(180, 200) | sad(240, 800)}
    found = answer(counted_faces(**fair))
    assert found["verdict"] == "chance" and found["value"] == pytest.approx(0)
    fair["Light"] = happy(640, 800) | sad(40, 200)
    found = answer(counted_faces(**fair))
    assert (found["verdict"], found["better"]) == ("gap", "Dark")
    assert found["value"] == pytest.approx(0.1)


@pytest.mark.parametrize("seed", range(8))
def test_a_gap_has_one_p_value_and_its_interval_agrees(seed):
    result = audited(random_faces(500, seed, dark_deficit=0.12), draws=399)
    method, found = result.methods["hl"].uncertainty, answer_values(compute_finding(result))
    for each in (method.gaps | method.other_gaps).values():
        assert (each.ci[0] > 0) is (each.headline.ci[0] > 0) is (each.p_value < 0.05)
        assert each.p_value >= each.p_unadjusted
        assert each.name == "demographic_parity" or p_text(each.p_value) in each.verdict
        for own in each.per_class.values():
            assert (own.ci[0] > 0) is own.significant
    family = [method.gap(name).p_value for name in ("accuracy", "eod")]
    assert (found["verdict"] == "gap") is (min(family) < 0.05) is (found["ci"][0] > 0)
    assert found["p_value"] == (min(family) if found["verdict"] == "gap" else family[0])


def test_a_gaps_interval_is_as_wide_as_its_groups_own_imply():
    method = audited(counted_faces(Light=happy(400, 400), Dark=happy(3, 3))).methods["hl"]
    lowest = method.uncertainty.accuracies["Dark"][0]
    assert lowest == pytest.approx(0.025 ** (1 / 3))
    assert method.uncertainty.gap("accuracy").ci[1] >= 1 - lowest


@pytest.mark.parametrize("dark", [{}, happy(20, 25)])
def test_no_gap_is_not_claimed_without_enough_dark_faces(dark):
    result = audited(counted_faces(Light=happy(400, 500), Medium=happy(400, 500), Dark=dark))
    found = answer_values(compute_finding(result))
    assert found["verdict"] == "too_few" and "Dark has" in found["sentence"].split(". ")[0]
    gate = check_gaps(result, "accuracy=0.5")
    assert not gate.passed and not gate.failed


def test_the_interval_of_no_gap_is_that_of_the_group_that_leaves_most_open():
    table = counted_faces(Light=happy(1640, 2000), Medium=happy(1600, 2000), Dark=happy(32, 40))
    found = answer(table)
    assert (found["verdict"], found["worse"]) == ("chance", "Dark") and found["ci"][1] > 0.15
    # Light and Medium differ more clearly, so the p-value is theirs.
    assert "for the clearest pair of groups" in found["sentence"]
    two = answer(counted_faces(Light=happy(1640, 2000), Dark=happy(32, 40)))
    assert "p = " in two["sentence"] and "clearest pair" not in two["sentence"]


def test_the_faces_beside_the_answer_count_those_that_no_group_holds():
    table = counted_faces(Light=happy(80, 100), Dark=happy(80, 100))
    assert "leave out" not in group_members(audited(table), View())[-1]
    table.loc[table.index[:7], "lab_b"] = -20
    assert "leave out 7 faces of implausible colour" in group_members(audited(table), View())[-1]


def shuffled(table):
    return table.assign(prediction=np.random.default_rng(0).permutation(table.prediction))


def exchanged(table):
    return table.assign(prediction=table.prediction.replace({"happy": "sad", "sad": "happy"}))


@pytest.mark.parametrize(("spoil", "said"), [(shuffled, "guessing"), (exchanged, "class order")])
def test_the_verdict_is_withheld_from_predictions_that_make_no_sense(spoil, said):
    result = audited(spoil(random_faces(900, dark_deficit=0.2)))
    found = answer_values(compute_finding(result))
    assert (found["verdict"], found["value"], found["p_value"]) == ("withheld", None, None)
    assert said in found["sentence"] and "predict" in found["next_step"]
    assert {each.standing for each in result.methods["hl"].uncertainty.gaps.values()} == {
        "Withheld"
    }
    gate = check_gaps(result, "accuracy=1")
    assert not gate.passed and not gate.failed


def test_failing_on_dark_faces_is_a_gap_even_if_accuracy_is_then_a_guess():
    table = counted_faces(Light=happy(45, 50) | sad(45, 50), Dark=happy(5, 50) | sad(5, 50))
    assert answer(table)["verdict"] == "gap"


def with_lost(table, right, wrong):
    lost = counted_faces(Dark=happy(right, right + wrong)).assign(
        lab_l=None, lab_a=None, lab_b=None
    )
    return pd.concat([table, lost], ignore_index=True)


def test_faces_that_were_lost_unevenly_bound_the_answer():
    table = counted_faces(Light=happy(1800, 2000), Dark=happy(180, 200))
    before, after = answer(table), answer(with_lost(table, 100, 100))
    # If all 200 were Dark, that group's accuracy would be 280 of 400.
    assert before["ci"][1] < 0.1 and after["ci"][1] == pytest.approx(before["ci"][1] + 0.2)
    assert "200 faces with no usable colour" in after["sentence"]
    assert answer(with_lost(table, 180, 20))["ci"] == before["ci"]
    assert check_gaps(audited(table), "accuracy=0.05").passed
    assert not check_gaps(audited(with_lost(table, 100, 100)), "accuracy=0.05").passed


def test_a_gap_that_lost_faces_could_explain_is_withheld():
    table = counted_faces(Light=happy(180, 200), Dark=happy(150, 200))
    assert answer(table)["verdict"] == "gap"
    assert answer(with_lost(table, 0, 100))["verdict"] == "withheld"
    assert check_gaps(audited(table), "accuracy=0.05").failed
    gate = check_gaps(audited(with_lost(table, 0, 100)), "accuracy=0.05")
    assert not gate.failed and not gate.passed
    assert "could account for the whole gap" in gate.checks[0].sentence


def test_missing_predictions_for_most_dark_faces_are_found(tmp_path):
    table = alone(people(1500, 1, light=0))
    study = ts.import_table(table.drop(columns="prediction"), tmp_path / "study")
    kept = (table.lab_l > 37) | (table.index % 5 < 2)
    study = ts.add_predictions(study, table.loc[kept, ["image", "prediction"]])
    found = ts.audit(study).to_dict()["answer"]
    assert found["verdict"] == "withheld" and "of the Dark group" in found["sentence"]


def test_without_two_tones_the_answer_is_by_the_attribute():
    table = pd.concat(
        counted_faces(Medium=happy(right, 100) | sad(90, 100)).assign(site=site)
        for site, right in (("north", 35), ("south", 95))
    )
    found = answer(table, by="site")
    assert (found["about"], found["by"], found["worse"]) == ("attribute", "site", "north")


@pytest.mark.parametrize("model", ["skewed", "light-only"])
def test_the_audit_is_short_and_the_same_when_it_is_read_from_disk(model, trustskin):
    first, second = (trustskin("audit", "demo", "--model-name", model).out for _ in range(2))
    assert first == second and len(first.split()) < 270 and "exposure_ev" not in first
    found = json.loads(trustskin("audit", "demo", "--model-name", model, "--json").out)["answer"]
    assert (found["about"], found["by"]) == ("skin", "hl")
    assert found["verdict"] == ("gap" if model == "light-only" else "chance")
    assert found["sentence"].split(". ")[0] in first and "contempt" in first


def test_london_keeps_each_photos_own_colour(london):
    assert ts.audit(london).cohort.tone == "photo"
    assert not ts.audit(london).methods["hl"].of_photos
