import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from trustskin_core import InputError, Rules
from trustskin_core.tone.agreement import agreement, near_boundary
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups

COLOURS = Colours.from_lab(np.random.default_rng(0).uniform([20, 2, -8], [85, 18, 25], (400, 3)))


def test_the_table_agreement_and_kappa_match_pandas_and_scikit_learn():
    methods = assign_groups(COLOURS, Rules()).methods
    found = agreement(methods["ita"], methods["hl"])
    faces = pd.DataFrame({name: each.labels() for name, each in methods.items()})
    counts = found.to_dict()["counts"]
    cells = {(a, b): n for a, row in counts.items() for b, n in row.items() if n}
    assert cells == faces.value_counts().to_dict()
    faces = faces[faces.hl != "Implausible"]
    assert found.n == len(faces) < 400
    assert found.share == pytest.approx((faces.ita == faces.hl).mean())
    assert found.kappa == pytest.approx(cohen_kappa_score(faces.ita, faces.hl))


def test_kappa_is_undefined_for_a_single_group_or_for_different_groups():
    methods = assign_groups(Colours.from_lab([[80, 9, 15]]), Rules().set("scale.monk=on")).methods
    same, unlike = (agreement(methods["ita"], methods[name]) for name in ("hl", "monk"))
    assert (same.share, same.kappa, unlike.share, unlike.kappa) == (1, None, None, None)


@pytest.mark.parametrize("formula", ["atan2", "arctan"])
def test_faces_near_a_boundary_are_those_that_an_error_of_that_size_can_move(formula):
    rules = Rules().set(
        f"ita.formula={formula}", "plausible.enabled=off", "override.brown.remove=on"
    )
    groups = assign_groups(COLOURS, rules)
    moved = {name: np.zeros(len(COLOURS), dtype=bool) for name in groups.methods}
    for angle in np.radians(np.arange(0, 360, 1)):
        nudged = Colours.from_lab(COLOURS.lab + 3 * np.array([np.sin(angle), 0, np.cos(angle)]))
        for name, grouping in assign_groups(nudged, rules).methods.items():
            moved[name] |= grouping.codes != groups.methods[name].codes
    for name, near in near_boundary(COLOURS, groups, 3).items():
        assert near.faces.tolist() == moved[name].tolist()
        assert near.n == moved[name].sum() > 0


def test_a_face_that_an_override_holds_is_not_near_a_threshold():
    colours = Colours.from_rgb([[110, 85, 78], [120, 85, 50]])
    near = near_boundary(colours, assign_groups(colours, Rules()), 4)["hl"]
    assert near.faces.tolist() == [False, True]


def test_a_negative_error_is_refused():
    with pytest.raises(InputError, match="measurement error"):
        near_boundary(COLOURS, assign_groups(COLOURS, Rules()), -1)
