"""Each sentence's groups, class, gap and p-value belong together."""

import numpy as np
import pytest
from scipy import stats

from tests.fairness.faces import audited, counted_faces, happy, random_faces, repeated
from trustskin_core.output.sections import View
from trustskin_core.output.table import p_text
from trustskin_core.questions.answer.verdicts import verdicts_with_picture
from trustskin_core.questions.gaps.by_class import heatmaps_section
from trustskin_core.questions.gaps.figures import method_figures
from trustskin_core.questions.gaps.sections import confusion_section
from trustskin_core.questions.gaps.tables import gap_table


def uncertainty(table, **options):
    return audited(table, **options).methods["hl"].uncertainty


def with_one_fearful_dark_face(dark_right):
    fear = {"fear>fear": 8, "fear>sad": 8}
    return counted_faces(
        Light=happy(160, 200) | fear, Dark=happy(dark_right, 200) | {"fear>sad": 1}
    )


@pytest.mark.parametrize(("right", "gap", "real"), [(110, "25.0", True), (156, "2.0", False)])
def test_a_cell_of_one_face_is_no_headline_and_borrows_no_p_value(right, gap, real):
    result = audited(with_one_fearful_dark_face(right))
    found = result.methods["hl"].uncertainty.gaps["eod"]
    assert (found.gap.class_name, found.gap.value, found.n) == ("fear", 0.5, 1)
    first, second = found.verdict.split(". ")
    assert f"gap of {gap} points (on happy, n = 200)" in first and "fear" not in first
    assert p_text(found.per_class["happy"].p_adjusted) in first and found.significant is real
    assert "(on fear, 1 face in the smaller group)" in second and "p =" not in second
    assert found.per_class["fear"].p_adjusted is None
    title, _, p_value, *_ = gap_table(method_figures(result, "hl")).rows[-1]
    assert title.endswith("(fear; p is for happy)") and p_text(p_value.value) in first


def test_the_opening_sentences_pass_over_thin_cells_and_say_what_the_groups_are():
    result = audited(with_one_fearful_dark_face(110))
    view = View(method="hl", metric="recall", gap="accuracy", mistakes="Dark")
    widest, mistake, gap = (
        ask(result, view)[0].sentences[0]
        for ask in (heatmaps_section, confusion_section, verdicts_with_picture)
    )
    assert widest.startswith("Leaving out the cells with too few faces")
    assert widest.endswith("on happy: from 55.0% in Dark to 80.0% in Light.")
    assert mistake.startswith("Among photos that measure Dark")
    assert mistake.endswith("read happy as sad: 90 of 200 faces with that label.")
    assert gap.endswith("but it is a gap between photos, and not one by skin tone.")


def test_one_rare_miss_is_reported_but_decides_nothing():
    table = counted_faces(Light=happy(200, 200), Dark=happy(0, 1))
    found = uncertainty(table).gaps["eod"]
    assert found.p_value < 0.05 and found.standing == "Too few faces"
    assert found.verdict.startswith("There are too few faces")


@pytest.mark.parametrize("right", [30, 75])
@pytest.mark.parametrize(("better", "worse"), [("Light", "Dark"), ("Dark", "Light")])
def test_every_verdict_names_the_better_and_the_worse_group(better, worse, right):
    sad = {"sad>sad": 90, "sad>happy": 10}
    table = counted_faces(**{better: happy(80, 100) | sad, worse: happy(right, 100) | sad})
    found = uncertainty(table)
    for name, each in (found.gaps | found.other_gaps).items():
        assert each.significant is (right == 30)
        said = f"that measure {better} do better than those that measure {worse}"
        if name == "demographic_parity":
            said = "has no verdict"
        assert said in each.verdict


def test_a_group_that_leads_only_at_a_like_class_mix_is_said_to():
    table = counted_faces(
        Light=happy(640, 800) | {"sad>sad": 40, "sad>happy": 160},
        Dark=happy(190, 200) | {"sad>sad": 320, "sad>happy": 480},
    )
    found = uncertainty(table).gaps["accuracy"]
    assert found.gap.best == "Light" and found.verdict.startswith("Here photos that measure Dark")
    # Mantel and Haenszel's mean of the leads of 15 and 20 points, which have equal weights.
    assert "gap of 17.5 points at a common class mix" in found.verdict


def test_parity_tests_whether_answers_depend_on_the_group_whatever_the_label():
    """A perfect model, on groups with different shares of happy faces."""
    table = counted_faces(
        Light={"happy>happy": 29, "sad>sad": 11}, Dark={"happy>happy": 19, "sad>sad": 24}
    )
    once = uncertainty(table, draws=20_000).other_gaps["demographic_parity"]
    law, counts = stats.hypergeom(83, 48, 40), np.arange(41)
    as_far = np.abs(counts - law.mean()) >= 29 - law.mean()
    assert once.p_unadjusted == pytest.approx(law.pmf(counts[as_far]).sum(), abs=0.003)
    assert once.common_mix == 0 and "perfect model" in once.verdict
    copies = uncertainty(repeated(table, 10), draws=5000).other_gaps["demographic_parity"]
    assert copies.p_unadjusted == pytest.approx(once.p_unadjusted, abs=0.01)


def test_a_gap_beyond_the_papers_is_tested_too():
    """Every recall is the same. Only where the mistakes go differs."""

    def group(as_fear):
        rest = {"sad>sad": 100, "fear>fear": 100}
        return {"happy>happy": 40, "happy>fear": as_fear, "happy>sad": 60 - as_fear} | rest

    found = uncertainty(counted_faces(Light=group(5), Dark=group(55)))
    assert not any(each.significant for each in (found.gap("accuracy"), found.gap("eod")))
    assert found.gap("fpr").significant
    assert not uncertainty(counted_faces(Light=group(30), Dark=group(30))).gap("fpr").significant


@pytest.mark.parametrize("seed", range(6))
def test_a_headlines_gap_is_that_of_the_faces_that_it_names(seed):
    table = random_faces(150, seed, dark_deficit=0.4)
    method = audited(table, draws=199).methods["hl"]
    pair = method.uncertainty.gaps["eod"].headline
    right = (table.prediction == table.label)[table.label == pair.class_name]
    groups = right.groupby(method.grouping.labels()[right.index])
    assert pair.value == pytest.approx(groups.mean()[pair.better] - groups.mean()[pair.worse])
    assert pair.n == groups.size()[[pair.better, pair.worse]].min() >= 10
    assert np.all(np.diff([pair.ci[0], pair.value, pair.ci[1]]) >= 0)
