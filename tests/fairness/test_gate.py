import pytest

from tests.fairness.faces import audited, counted_faces, happy
from trustskin_core import InputError
from trustskin_core.fairness.gate import check_gaps


@pytest.fixture(scope="module")
def result():
    """An accuracy gap of 0.05, whose interval runs from 0 to about 0.19."""
    return audited(counted_faces(Light=happy(55, 100), Dark=happy(50, 100)))


@pytest.mark.parametrize(
    ("limit", "judge", "passed"),
    [
        ("accuracy=0.05", "value", True),
        ("accuracy=0.049", "value", False),
        ("accuracy=0.01", "lower", True),
        ("accuracy=0.1", "upper", False),
        ("accuracy=0.25", "upper", True),
        ("demographic_parity=0.1", "upper", False),
    ],
)
def test_the_gate_judges_the_chosen_figure_and_says_which(result, limit, judge, passed):
    gate = check_gaps(result, limit, judge)
    assert gate.passed is passed
    assert all(judge in check.sentence for check in gate.checks)


def test_a_limit_holds_for_every_method_unless_it_names_one(result):
    gate = check_gaps(result, ["f1=1", "hl.eod=0"])
    assert [(check.method, check.passed) for check in gate.checks] == [
        ("ita", True),
        ("hl", True),
        ("hl", False),
    ]
    assert gate.to_dict()["passed"] is False


@pytest.mark.parametrize("judge", ["value", "lower", "upper"])
def test_an_undefined_gap_never_passes(judge):
    gate = check_gaps(audited(counted_faces(Light=happy(5, 9))), "f1=1", judge)
    assert not gate.passed and "undefined" in gate.checks[0].sentence


@pytest.mark.parametrize("limit", ["f1", "0.05", "f1=", "f1=nan", "f1=5", "f2=0.1", "monk.f1=0.1"])
def test_a_bad_limit_is_refused(result, limit):
    with pytest.raises(InputError):
        check_gaps(result, limit)
