"""The faces that are shown for each group, and what is said of the Dark one."""

import numpy as np

import trustskin_core as ts
from tests.fairness.faces import audited
from tests.fairness.test_answer import alone, people
from trustskin_core.output.sections import View
from trustskin_core.questions.answer.members import dark_members, group_members
from trustskin_core.questions.answer.wording import beside_answer


def test_the_dark_group_is_judged_by_the_ratings_both_ways(tmp_path):
    table = alone(people(400, 1))
    table["monk"] = np.where(np.arange(len(table)) % 4 == 0, 9, 2)
    measured, rated = table["lab_l"] < 37, table["monk"] == 9
    result = ts.audit(ts.import_table(table, tmp_path / "study"), draws=99)
    assert result.methods["hl"].sizes["Dark"] == measured.sum()
    said, by_colour, by_rating = dark_members(result, View())
    assert said.sentences == [
        f"Of the faces that measure Dark, {rated[measured].mean():.0%} are rated Dark.",
        f"Of the faces that are rated Dark, {measured[rated].mean():.0%} measure Dark.",
    ]
    images = result.cohort.study.images
    assert set(images[by_colour.rows]) <= set(table["image"][measured])
    assert set(images[by_rating.rows]) <= set(table["image"][rated])


def test_lone_photos_are_not_said_to_show_dark_skin():
    result = audited(alone(people(200, 1)), draws=99)
    assert "nothing in this study tells dark skin" in dark_members(result, View())[0].sentences[0]
    assert "dim light can pass for dark skin" in group_members(result, View())[-1]


def test_a_slope_that_the_answer_does_not_bear_out_is_called_a_second_test():
    table = people(600, 3, on_skin=0.12)
    assert audited(table, draws=199).to_dict()["answer"]["verdict"] == "gap"
    assert beside_answer(audited(table, draws=199), View()) == []
    one_group = audited(table, rules=ts.Rules().set("hl.dark=0", "hl.light=100"), draws=199)
    assert one_group.to_dict()["answer"]["verdict"] == "too_few"
    assert "second test" in beside_answer(one_group, View())[0]
