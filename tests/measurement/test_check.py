import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import trustskin_core as ts


def study(**columns):
    return ts.Study.from_table(pd.DataFrame({"lab_a": 10, "lab_b": 16} | columns))


def checked(opened, **options):
    return json.loads(
        json.dumps(ts.check_measurement(opened, **options).to_dict(), allow_nan=False)
    )


def test_errors_are_measured_minus_reference_by_third_and_lost_faces_are_counted():
    table = pd.DataFrame({"ref_l": [25, 35, 50, 55, 70, 75], "ref_a": 10, "ref_b": 16})
    measured = table.set_axis(["lab_l", "lab_a", "lab_b"], axis=1).astype(float)
    measured.loc[0] = np.nan
    measured.loc[1] += [3, 0, 4]
    measured.loc[4:, "lab_l"] += [2, -4]
    found = checked(ts.Study.from_table(table.join(measured)))["reference"]
    darkest, middle, lightest, every = found["errors"]
    assert (darkest["images"], darkest["measured"], darkest["delta_e"]) == (2, 1, 5)
    assert (middle["error_l"], lightest["bias_l"], lightest["error_l"]) == (0, -1, 3)
    assert (every["measured"], every["lightness_range"]) == (5, [25, 75])
    assert found["agreement"]["hl"]["counts"]["Dark"]["Medium"] == 1
    assert found["agreement"]["hl"]["share"] == 4 / 5


def test_where_chooses_photos_by_an_attribute():
    opened = study(lab_l=[50, 60], ref_l=50, ref_a=10, ref_b=16, light=["even", "varied"])
    assert checked(opened, where={"light": "even"})["reference"]["errors"][-1]["error_l"] == 0
    with pytest.raises(ts.InputError, match="Did you mean 'even'"):
        checked(opened, where={"light": "evn"})


def test_ratings_are_read_however_they_are_spelt_and_the_rest_are_counted():
    lightness = [80, 66, 60, 56, 45, 30, 50, 50]
    opened = study(lab_l=lightness, Fitzpatrick=["1", "Type II", "iv", "3.0", "V", "6", "-1", None])
    found = checked(opened)["ratings"]["Fitzpatrick"]
    assert (found["n"], found["unread"]) == (6, 1)
    expected = spearmanr([1, 2, 4, 3, 5, 6], lightness[:6]).statistic
    assert found["rank_correlation"]["lightness"] == pytest.approx(expected)
    assert (found["same_step"], found["within_one_step"]) == (4 / 6, 1)


def test_a_monk_swatch_is_its_own_step():
    opened = ts.Study.from_table(
        pd.DataFrame({"hex": ["#f6ede4", "#825c43", "#292420"], "MST": [1, 7, 10]})
    )
    assert checked(opened)["ratings"]["MST"]["same_step"] == 1


def test_repeats_count_people_who_change_group_and_pairs_that_disagree():
    opened = study(lab_l=[68, 66, 66, 30, 31, 75, 20], subject=[*"aaabbc", None])
    expected = {"people": 2, "photos": 5, "changed": 1, "pairs_differing": pytest.approx(1 / 3)}
    assert checked(opened)["repeats"]["hl"] == expected


def test_with_nothing_to_compare_the_command_says_what_to_add(tmp_path, trustskin):
    ts.import_table(pd.DataFrame({"hex": ["#825c43"]}), tmp_path / "study")
    assert "ref_l" in trustskin("check", tmp_path / "study").out
