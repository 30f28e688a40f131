import json

import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

from tests.fairness.faces import CLASSES, audited, counted_faces, happy, random_faces, repeated
from trustskin_core import InputError, Rules
from trustskin_core.questions.gaps.power import faces_needed
from trustskin_core.stats.fair_model import shuffled
from trustskin_core.stats.people import People


def evidence(table, gap="accuracy", **options):
    return audited(table, **options).methods["hl"].uncertainty.gaps[gap]


def exact(hits, trials, level=0.95):
    return tuple(stats.binomtest(hits, trials).proportion_ci(level))


def test_with_one_class_and_two_groups_the_p_value_is_fishers():
    table = counted_faces(Light=happy(28, 40), Dark=happy(19, 40))
    expected = stats.fisher_exact([[28, 12], [19, 21]]).pvalue
    assert evidence(table, draws=20_000).p_value == pytest.approx(expected, abs=0.006)


def test_chance_is_the_median_gap_of_the_hypergeometric_law():
    table = counted_faces(Light=happy(300, 500), Dark=happy(20, 50))
    dark = stats.hypergeom(550, 320, 50).rvs(100_001, random_state=0)
    expected = np.median(np.abs(dark / 50 - (320 - dark) / 500))
    assert evidence(table, draws=5000).chance == pytest.approx(expected)


def test_shuffles_keep_the_pooled_counts_and_average_to_each_groups_share():
    cube = np.random.default_rng(0).integers(0, 9, (3, 4, 4))
    stack = shuffled(cube, np.random.default_rng(1), 4000)
    assert (stack.predicted.sum(axis=1) == cube.sum(axis=(0, 1))).all()
    assert (stack.predicted.sum(axis=2) == cube.sum(axis=(1, 2))).all()
    expected = cube.sum(axis=2) * np.diag(cube.sum(axis=0)) / cube.sum(axis=(0, 2))
    assert stack.correct.mean(axis=0) == pytest.approx(expected, abs=0.1)


def test_a_gap_made_only_by_class_mix_is_not_significant_and_vanishes_at_a_common_mix():
    found = evidence(
        counted_faces(
            Light=happy(720, 800) | {"sad>sad": 60, "sad>happy": 140},
            Dark=happy(180, 200) | {"sad>sad": 240, "sad>happy": 560},
        )
    )
    assert found.gap.value == pytest.approx(0.78 - 0.42)
    assert found.common_mix == pytest.approx(0)
    assert found.ci[0] == 0 and found.ci[1] > 0.36 and found.p_value == 1
    assert "level: the accuracy gap of 0.0 points at a common class mix" in found.verdict


def test_the_common_mix_covers_only_the_classes_that_every_group_has():
    table = counted_faces(Light=happy(8, 10) | {"sad>happy": 30}, Dark=happy(5, 10))
    assert evidence(table).common_mix == pytest.approx(0.3)


def test_the_verdict_names_the_pair_that_differs_and_not_the_noisy_extreme():
    table = counted_faces(Light=happy(1400, 2000), Medium=happy(1200, 2000), Dark=happy(5, 10))
    found = evidence(table)
    assert found.gap.worst == "Dark" and found.significant
    first, second = found.verdict.split(". ")
    assert (
        "Light do better than those that measure Medium" in first and "gap of 10.0 points" in first
    )
    assert "20.0 points" in second and "Light do better than those that measure Dark" in second


def test_a_thin_class_gets_no_verdict():
    verdict = evidence(counted_faces(Light=happy(60, 100), Dark=happy(1, 3)), "eod").verdict
    assert "too few faces" in verdict and "p =" not in verdict


def test_intervals_of_proportions_are_clopper_pearson():
    table = counted_faces(Dark=happy(7, 20) | {"sad>sad": 4, "sad>happy": 2})
    found = audited(table).methods["hl"].uncertainty.by_group
    assert found["Dark"].summary["accuracy"] == pytest.approx(exact(11, 26))
    assert found["Dark"].per_class["happy"]["recall"] == pytest.approx(exact(7, 20))
    assert found["Dark"].per_class["happy"]["precision"] == pytest.approx(exact(7, 9))
    assert set(found["Light"].summary.values()) == {None}


def test_the_interval_of_macro_f1_matches_a_bootstrap_of_the_faces():
    table, rng = random_faces(), np.random.default_rng(0)
    true, predicted = (np.unique(table[c], return_inverse=True)[1] for c in ("label", "prediction"))
    resamples = rng.integers(len(table), size=(200, len(table)))
    scores = [f1_score(true[rows], predicted[rows], average="macro") for rows in resamples]
    found = audited(table).overall_intervals.summary["macro_f1"]
    expected = stats.norm(f1_score(true, predicted, average="macro"), np.std(scores)).interval(0.95)
    assert found == pytest.approx(expected, abs=0.005)


def test_the_interval_of_eod_is_newcombes_over_exact_bounds():
    (a_low, a_high), (b_low, b_high) = exact(56, 70), exact(24, 80)
    expected = (
        0.5 - np.hypot(0.8 - a_low, b_high - 0.3),
        0.5 + np.hypot(a_high - 0.8, 0.3 - b_low),
    )
    table = counted_faces(Light=happy(56, 70), Dark=happy(24, 80))
    assert evidence(table, "eod").ci == pytest.approx(expected)


def test_a_few_faces_that_are_all_right_still_leave_doubt():
    assert evidence(counted_faces(Light=happy(3, 3), Dark=happy(3, 3))).ci[1] > 0.4


def test_a_class_pays_for_the_other_classes_tested():
    alone = counted_faces(Light=happy(70, 100), Dark=happy(55, 100))
    even = {f"{name}>{said}": 50 for name in ("sad", "fear", "anger") for said in (name, "happy")}
    among = counted_faces(Light=happy(70, 100) | even, Dark=happy(55, 100) | even)
    raw = evidence(alone, "eod", draws=5000).p_unadjusted
    found = evidence(among, "eod", draws=5000)
    assert found.p_unadjusted == pytest.approx(1 - (1 - raw) ** 4, abs=0.03)
    # Accuracy is the family's other test, so it at most doubles that.
    assert found.p_unadjusted < found.p_value < 2 * found.p_unadjusted
    assert found.p_value == found.per_class["happy"].p_adjusted
    assert found.per_class["sad"].p_adjusted == 1


def test_copies_of_a_persons_photo_add_no_evidence():
    table = counted_faces(Light=happy(130, 200), Dark=happy(58, 100))
    once, method = evidence(table), audited(repeated(table, 20)).methods["hl"]
    quick, by_person = (u.gaps["accuracy"] for u in (method.quick_uncertainty, method.uncertainty))
    assert quick.significant and "provisional" in quick.verdict
    assert not by_person.provisional
    assert by_person.p_value == pytest.approx(once.p_value, abs=0.08)
    assert by_person.ci == pytest.approx(once.ci, abs=0.015)
    recall = method.uncertainty.by_group["Dark"].per_class["happy"]["recall"]
    assert recall == pytest.approx(exact(58, 100), abs=0.01)


def test_one_person_cannot_stand_for_a_group():
    table = counted_faces(Dark=happy(5, 50), Light=happy(150, 200))
    found = evidence(table.assign(subject=["one"] * 50 + [None] * 200))
    assert found.ci == (0, 1) and not found.significant


def test_faces_without_a_subject_are_their_own_people():
    table = random_faces(6)
    assert audited(table.assign(subject=["a", "b", *[None] * 4])).cohort.people is None
    people = audited(table.assign(subject=["a", "a", *[None] * 4])).cohort.people
    assert sorted(np.bincount(people)) == [1, 1, 1, 1, 2]


def test_a_person_who_spans_groups_has_one_sign_in_both():
    people = People.count(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 3]), (2, 2))
    assert people.effective.tolist() == [1, 1]
    spanning = People.count(np.array([0, 0]), np.array([0, 2]), (2, 2, 1))
    (signed,) = spanning.flipped(np.random.default_rng(0), 50)
    assert (signed[:, 0] == signed[:, 1]).all() and set(np.sign(signed[:, 0, 0, 0])) == {-1, 1}


def test_the_other_gaps_and_the_worst_group_match_fairlearn():
    table = random_faces(dark_deficit=0.2)
    method = audited(table, rules="paper").methods["ita"]
    groups = {"sensitive_features": method.grouping.labels()}
    for name, reference in {
        "fpr": fairlearn.false_positive_rate_difference,
        "equalised_odds": fairlearn.equalized_odds_difference,
        "demographic_parity": fairlearn.demographic_parity_difference,
    }.items():
        expected = {
            label: reference(table.label == label, table.prediction == label, **groups)
            for label in CLASSES
        }
        assert method.other_gaps[name].per_class == pytest.approx(expected)
        assert method.other_gaps[name].value == pytest.approx(max(expected.values()))
    frame = fairlearn.MetricFrame(
        metrics=accuracy_score, y_true=table.label, y_pred=table.prediction, **groups
    )
    worst = method.uncertainty.worst_group
    assert (worst.group, worst.accuracy) == (frame.by_group.idxmin(), frame.group_min())


def test_the_best_group_has_the_fewest_false_positives():
    table = counted_faces(Light=happy(9, 10), Dark=happy(5, 10))
    gap = audited(table).methods["hl"].other_gaps["fpr"]
    assert (gap.best, gap.worst, gap.class_name) == ("Light", "Dark", "sad")


def test_the_same_seed_gives_the_same_output_and_another_does_not():
    table = repeated(random_faces(150), 2)
    first, again, other = (audited(table, seed=s, draws=99).to_dict() for s in (1, 1, 2))
    assert first == again
    assert first["methods"] != other["methods"]


def test_adding_a_scale_or_an_attribute_changes_no_other_result():
    table = repeated(random_faces(150), 2).assign(site=["a", "b"] * 150)
    plain = audited(table, draws=99).to_dict()
    more = audited(table, rules=Rules().set("scale.groh=true"), by="site", draws=99).to_dict()
    assert list(more["methods"]) == ["ita", "hl", "groh", "site"]
    assert {name: more["methods"][name] for name in ("ita", "hl")} == plain["methods"]
    assert more["overall"] == plain["overall"] and not more["exploratory"]


@pytest.mark.parametrize("options", [{"seed": -1}, {"seed": 0.5}, {"draws": 5}])
def test_a_bad_seed_or_too_few_draws_is_refused(options):
    with pytest.raises(InputError, match="whole number"):
        audited(random_faces(5), **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dropped", [["prediction"], ["label"], ["label", "prediction"]])
def test_with_nothing_to_audit_every_statistic_is_null(dropped):
    plain = audited(
        random_faces(20).drop(columns=dropped), rules=Rules().set("hl.dark=40")
    ).to_dict()
    for gap in plain["methods"]["hl"]["gaps"].values():
        assert [gap[key] for key in ("value", "ci", "p_value", "chance", "p_searched")] == [
            None
        ] * 5
        assert "undefined" in gap["verdict"]


@pytest.mark.filterwarnings("error")
@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 14), st.integers(0, 999), st.integers(1, 14), st.booleans())
def test_any_tiny_study_gives_valid_json_whose_intervals_hold_their_values(n, seed, people, one):
    table = random_faces(n, seed).assign(subject=[f"p{row % people}" for row in range(n)])
    if one:
        table = table.assign(label="happy", prediction="happy")
    plain = audited(table, rules=Rules().set("hl.dark=45"), draws=39).to_dict()
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    for method in plain["methods"].values():
        for gap in (method["gaps"] | method["other_gaps"]).values():
            assert len({gap[key] is None for key in ("value", "ci", "p_value", "chance")}) == 1
            if gap["value"] is not None:
                assert 0 <= gap["ci"][0] <= gap["value"] <= gap["ci"][1] <= 1
                assert 0 < gap["p_value"] <= 1


def test_the_faces_needed_give_the_power_that_was_asked_for():
    result = audited(counted_faces(Light=happy(1400, 2000), Dark=happy(35, 50)))
    needed = faces_needed(result, "hl", 0.1)
    assert (needed.group, needed.more) == ("Dark", needed.needs - 50)
    rng, n = np.random.default_rng(0), needed.needs
    light, dark = rng.binomial(2000, 0.7, 50_000), rng.binomial(n, 0.6, 50_000)
    pooled = (light + dark) / (2000 + n)
    z = (light / 2000 - dark / n) / np.sqrt(pooled * (1 - pooled) * (1 / 2000 + 1 / n))
    assert np.mean(z > 1.96) == pytest.approx(0.8, abs=0.015)


def test_a_small_gap_needs_more_faces_in_both_groups():
    result = audited(counted_faces(Light=happy(60, 100), Dark=happy(30, 50)))
    needed = faces_needed(result, "hl", 0.1)
    # The textbook size for telling 0.6 from 0.5 with 80% power.
    assert needed.needs is None and needed.each_needs == 388
    assert "and so does" in needed.sentence
    assert faces_needed(result, "hl", 0.5).more == 0


def test_repeated_photos_raise_the_faces_needed_in_proportion():
    table = counted_faces(Light=happy(600, 1000), Dark=happy(30, 50))
    once, five = (faces_needed(audited(each), "hl").needs for each in (table, repeated(table, 5)))
    assert five == pytest.approx(5 * once, rel=0.12)


def test_pooling_very_many_people_leaves_the_standard_error_that_of_the_formula(monkeypatch):
    monkeypatch.setattr("trustskin_core.stats.people.MOST_POOLS", 2000)
    table = repeated(counted_faces(Light=happy(7000, 10_000), Dark=happy(100, 200)), 3)
    found = audited(table, draws=1999).methods["hl"].uncertainty.accuracies
    for group, share, people in (("Light", 0.7, 10_000), ("Dark", 0.5, 200)):
        expected = 2 * 1.96 * np.sqrt(share * (1 - share) / people)
        assert np.ptp(found[group]) == pytest.approx(expected, rel=0.08)
