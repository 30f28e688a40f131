from string import ascii_letters

import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from tests.fairness.faces import audited, random_faces
from trustskin_core import InputError, Rules
from trustskin_core.questions.gaps.calibration import calibration


@pytest.fixture
def table():
    return random_faces(300).assign(gender=["f", "m", "m", None, "f"] * 60)


def test_missing_values_are_counted_and_stay_out_of_the_gaps(table):
    result = audited(table, by="gender")
    accuracy = (table.label == table.prediction).groupby(table.gender).mean()
    assert result.methods["gender"].grouping.sizes == {"f": 120, "m": 120, "(missing)": 60}
    assert result.methods["gender"].gaps["accuracy"].value == pytest.approx(np.ptp(accuracy))
    assert "gender: the gaps leave out 60 faces with no value." in result.to_dict()["notes"]


def test_a_crossing_has_every_pairing_and_leaves_out_what_either_does(table):
    result = audited(table, by=["hl + gender"], rules=Rules().set("hl.dark=40"))
    method, tone = result.methods["hl+gender"], result.methods["hl"].grouping.labels()
    expected = table[tone != "Implausible"].assign(tone=tone[tone != "Implausible"])
    sizes = expected.groupby(["tone", "gender"]).size()
    assert {name: method.by_group[name].n for name in method.grouping.compared} == {
        " & ".join(pair): n for pair, n in sizes.items()
    }
    assert method.cube.sum() == len(table) and method.exploratory


def test_numbers_are_put_in_numeric_order(table):
    result = audited(table.assign(step=[10, 9, 2] * 100), by="step")
    assert result.methods["step"].grouping.names == ("2", "9", "10")


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("town", "300 different values"),
        ("gendre", "Did you mean 'gender'"),
        ("label", "Unknown attribute"),
        ("hl+hl", "with itself"),
        ("monk+band", "300 groups"),
    ],
)
def test_a_grouping_that_cannot_work_is_refused(table, by, message):
    table = table.assign(town=[f"n{at}" for at in range(300)], band=[*ascii_letters[:30]] * 10)
    with pytest.raises(InputError, match=message):
        audited(table, by=by, rules=Rules().set("scale.monk=true"))


def test_calibration_matches_scikit_learn_in_each_group(table):
    rng = np.random.default_rng(0)
    sure = rng.uniform(0.5, 1, len(table))
    table = table.assign(
        prediction="happy",
        label=np.where(rng.random(len(table)) < sure - 0.3 * (table.gender == "f"), "happy", "sad"),
        p_happy=sure,
        p_sad=1 - sure,
    )
    found = calibration(audited(table, by="gender"), "gender")
    for name, part in table.groupby("gender"):
        right, stated = calibration_curve(part.label == "happy", part.p_happy, n_bins=10)
        counts = np.histogram(part.p_happy, np.linspace(0.5, 1, 6))[0]
        assert found[name].bin_accuracy[5:] == pytest.approx(right)
        assert found[name].ece == pytest.approx(np.average(abs(right - stated), weights=counts))
    assert found["f"].ece > 3 * found["f"].chance > found["m"].ece


def test_there_is_no_calibration_without_probabilities(table):
    assert calibration(audited(table), "hl") == {}
