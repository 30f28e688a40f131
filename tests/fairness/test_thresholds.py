from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.fairness.faces import audited, counted_faces, happy, random_faces, repeated
from trustskin_core import InputError, Rules
from trustskin_core.output.sections import View
from trustskin_core.questions.thresholds.sections import each_threshold, without_thresholds
from trustskin_core.questions.thresholds.smooth import smooth_curves
from trustskin_core.report.audit import Audit

WITH_OVERRIDES = Rules().set(
    "override.red.group=Dark", "override.red.hue=0,20", "override.pale.group=Light",
    "override.pale.hue=65,90",
)  # fmt: skip


@pytest.mark.parametrize("method", ["ita", "hl"])
def test_curves_and_the_map_equal_an_audit_at_each_point(method):
    result = audited(random_faces(300), rules=WITH_OVERRIDES)
    assert result.groups.caught["red"] and result.groups.methods["hl"].sizes["Implausible"]
    thresholds = result.thresholds(method)
    for surface in (thresholds.curve("dark"), thresholds.curve("light"), thresholds.map()):
        assert ((surface.dark == thresholds.dark) & (surface.light == thresholds.light)).any()
        for at in list(np.ndindex(surface.dark.shape))[::3]:
            dark, light = surface.dark[at], surface.light[at]
            if dark > light:
                assert np.isnan(surface.gaps["f1"][at])
                continue
            rules = WITH_OVERRIDES.update({method: {"dark": dark, "light": light}})
            there = Audit.of(result.cohort, rules).methods[method]
            assert surface.sizes["Medium"][at] == there.by_group["Medium"].n
            for name, gap in there.gaps.items():
                expected = np.nan if gap.value is None else gap.value
                assert surface.gaps[name][at] == pytest.approx(expected, nan_ok=True)


def test_the_chance_band_agrees_with_the_audit_and_widens_as_a_group_thins():
    result = audited(random_faces())
    curve = result.thresholds("hl").curve("dark", [22, 37])
    chance = result.methods["hl"].uncertainty.gaps["accuracy"].chance
    assert curve.chance["accuracy"][1] == pytest.approx(chance, rel=0.1)
    assert curve.chance_high["accuracy"][0] > curve.chance_high["accuracy"][1] > chance


def test_a_gap_tuned_into_being_does_not_survive_the_searched_p_value():
    cohort = audited(random_faces(seed=1)).cohort
    tried = [
        Audit.of(cohort, Rules().set(f"hl.dark={dark}", f"hl.light={light}"), draws=199)
        for dark in range(24, 50, 4)
        for light in range(52, 84, 4)
    ]
    tuned = min(tried, key=lambda each: each.methods["hl"].uncertainty.gaps["eod"].p_value)
    assert tuned.methods["hl"].uncertainty.gaps["eod"].significant
    search = tuned.thresholds("hl").searched["eod"]
    assert search.p_value > 0.05 and search.p_value >= search.p_anywhere


def test_a_search_rarely_finds_a_gap_in_a_fair_model():
    """One study cannot show this, since one in twenty is flagged by design."""
    fair = (audited(random_faces(seed=seed), draws=99) for seed in range(20))
    assert sum(each.thresholds("hl").searched["eod"].p_anywhere < 0.05 for each in fair) <= 3


def test_a_real_gap_survives_the_search_which_finds_its_threshold():
    result = audited(random_faces(3000, dark_deficit=0.3), draws=199)
    search = result.thresholds("hl").searched["accuracy"]
    assert search.p_value < 0.01
    assert min(abs(search.dark - 37), abs(search.light - 37)) <= 3


def test_the_search_allows_for_repeated_photos():
    table = repeated(random_faces(200), 20)
    cohort = audited(table).cohort
    by_photo, by_person = (
        Audit.of(each, Rules(), draws=199).thresholds("hl").searched["accuracy"].p_anywhere
        for each in (replace(cohort, people=None), cohort)
    )
    assert by_photo < 0.05 < by_person


def test_moved_thresholds_are_exploratory_and_have_the_papers_result_beside_them():
    table = random_faces(200)
    paper = audited(table, rules="paper", draws=99).to_dict()
    moved = audited(table, rules=Rules().set("hl.dark=45"), draws=99).to_dict()
    assert not paper["exploratory"] and paper["under_paper_rules"] is None
    assert moved["exploratory"] and moved["under_paper_rules"] == paper["methods"]
    assert [each["exploratory"] for each in moved["methods"].values()] == [False, True]
    assert moved["methods"]["hl"]["gaps"]["f1"]["p_searched"] > 0
    assert any("exploratory" in note for note in moved["notes"])


def test_only_the_papers_methods_have_two_thresholds():
    with pytest.raises(InputError, match="'ita', 'hl'"):
        audited(random_faces(9), rules=Rules().set("scale.monk=true")).thresholds("monk")


def test_a_smooth_curve_is_the_kernel_weighted_rate():
    table = random_faces(2000, dark_deficit=0.4)
    curves = smooth_curves(audited(table), "lightness")
    weights = np.maximum(1 - ((table.lab_l.to_numpy()[:, None] - curves.at) / 8) ** 2, 0) ** 2
    right, sad = (table.label == table.prediction).to_numpy(), (table.label == "sad").to_numpy()
    assert curves.accuracy.value == pytest.approx(right @ weights / weights.sum(axis=0), abs=0.003)
    recall = right[sad] @ weights[sad] / weights[sad].sum(axis=0)
    assert curves.recall["sad"].value == pytest.approx(recall, abs=0.005)


def test_a_smooth_curve_has_exact_bands_and_a_hole_where_there_are_no_faces():
    table = counted_faces(Light=happy(40, 50), Dark=happy(10, 40))
    band = smooth_curves(audited(table), "lightness").accuracy
    expected = tuple(stats.binomtest(10, 40).proportion_ci())
    assert (band.low[0], band.high[0]) == pytest.approx(expected)
    assert np.isnan([band.value[30], band.low[30], band.high[30]]).all()
    copies = smooth_curves(audited(repeated(table, 10)), "lightness").accuracy
    assert (copies.low[0], copies.high[0]) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("measure", ["lightness", "hue", "ita"])
@pytest.mark.parametrize("dropped", [[], ["prediction"]])
def test_one_face_or_none_gives_empty_curves(measure, dropped):
    result = audited(repeated(random_faces(1), 2).drop(columns=dropped), draws=39)
    assert np.isnan(smooth_curves(result, measure).accuracy.value).all()
    for surface in (result.thresholds("hl").map(), result.thresholds("ita").curve("dark")):
        assert np.isnan([surface.gaps["eod"], surface.chance["eod"]]).all()


def failing_where(low, high):
    """300 faces at each of five values of L*. Half are missed in this range, and else a tenth."""
    table = counted_faces(Light=happy(1500, 1500))
    lightness = np.repeat([30.0, 42, 52, 62, 75], 300)
    every = np.where((low < lightness) & (lightness < high), 2, 10)
    answers = np.where(np.arange(1500) % every, "happy", "sad")
    return table.assign(lab_l=lightness, prediction=answers)


@pytest.mark.parametrize(
    ("failing", "dark", "said"),
    [
        ((0, 0), 37, "Wherever the thresholds stand, the accuracy gap by H*-L* could be due to"),
        ((0, 37), 37, "The choice of thresholds does not explain the accuracy gap by H*-L*,"),
        ((0, 37), 80, "The thresholds matter: the accuracy gap by H*-L* (exploratory) is clear"),
    ],
)
def test_the_first_sentence_says_whether_the_gap_depends_on_the_thresholds(failing, dark, said):
    rules = Rules().set(f"hl.dark={dark}", f"hl.light={max(dark, 67)}")
    result = audited(failing_where(*failing), rules=rules, draws=99)
    assert each_threshold(result, View(method="hl"))[0].sentences[0].startswith(said)


def test_without_thresholds_opens_with_the_accuracy_at_the_dark_end():
    low, high = stats.binomtest(150, 300).proportion_ci()
    assert without_thresholds(audited(failing_where(0, 37)), View())[0].sentences == [
        "At L* 30, the darkest colour with enough faces, accuracy is 50.0% (95% interval "
        f"{low:.1%} to {high:.1%}), against 82.0% on all faces."
    ]
