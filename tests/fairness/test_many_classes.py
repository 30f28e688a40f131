"""With many classes faces are drawn one by one, and must follow the same laws."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.fairness.faces import audited
from trustskin_core import Rules
from trustskin_core.stats.cube import is_sparse
from trustskin_core.stats.draws import Draws
from trustskin_core.stats.fair_model import shuffled
from trustskin_core.stats.resampling import Resamples


def faces(classes, n=900):
    rng = np.random.default_rng(0)
    true = rng.integers(classes, size=n)
    said = np.where(rng.random(n) < 0.7, true, rng.integers(classes, size=n))
    return pd.DataFrame(
        {"lab_l": rng.uniform(25, 80, n), "lab_a": 10, "lab_b": rng.uniform(8, 22, n)}
        | {"label": np.char.add("c", true.astype(str)), "subject": np.arange(n) // 3}
        | {"prediction": np.char.add("c", said.astype(str))}
    )


@pytest.fixture(scope="module")
def cube():
    cube = audited(faces(40), rules="paper").methods["ita"].cube
    assert is_sparse(cube)
    return cube


def test_shuffled_hits_follow_the_hypergeometric_law(cube):
    stack, support = shuffled(cube, np.random.default_rng(0), 4000), cube.sum(axis=2)
    assert (stack.predicted.sum(axis=1) == cube.sum(axis=(0, 1))).all()
    assert (stack.predicted.sum(axis=2) == support.sum(axis=1)).all()
    faces, right = support.sum(axis=0), np.diag(cube.sum(axis=0))
    mean = support * right / faces
    variance = mean * (1 - right / faces) * (faces - support) / (faces - 1)
    assert stack.correct[1:].mean(axis=0) == pytest.approx(mean, abs=0.07)
    assert stack.correct[1:].std(axis=0) == pytest.approx(np.sqrt(variance), abs=0.07)


def test_resampled_accuracy_has_a_binomial_spread(cube):
    support, hits = cube.sum(axis=2), np.diagonal(cube, axis1=1, axis2=2)
    n = support.sum(axis=1)
    smoothed = ((hits + 0.5) * support / (support + 1)).sum(axis=1) / n
    found = Resamples(cube, Draws(0, 3000)).margin(lambda rates: rates.accuracy, 0.05)
    assert found == pytest.approx(1.96 * np.sqrt(smoothed * (1 - smoothed) / n), rel=0.04)


@pytest.mark.parametrize("group", ["Light", "Medium", "Dark"])
def test_a_curve_meets_the_audit_whichever_group_an_override_holds(group):
    rules = Rules().set(f"override.red.group={group}", "override.red.hue=0,48")
    result = audited(faces(20), rules=rules)
    curve = result.thresholds("hl").curve("dark", [37])
    assert result.groups.caught["red"] > 50
    for name, gap in result.methods["hl"].gaps.items():
        assert curve.gaps[name] == pytest.approx([gap.value])


def test_a_chance_bands_memory_grows_with_the_classes_and_not_their_square():
    def peak(classes):
        thresholds = audited(faces(classes), draws=199).thresholds("hl")
        tracemalloc.start()
        assert np.isfinite(thresholds.curve("dark").chance["f1"]).any()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(2)  # whatever is imported on first use
    assert peak(100) < 7 * peak(20)
