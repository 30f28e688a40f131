import numpy as np
import pandas as pd
import pytest

from tests.fairness.faces import audited
from trustskin_core import Rules
from trustskin_core.questions.gaps.gate import check_gaps
from trustskin_core.tone.colour import Colours, linear_to_srgb, srgb_to_linear
from trustskin_core.tone.light import CHANGED_LIGHTS
from trustskin_core.tone.scales import PRESETS
from trustskin_core.tone.swapped import looks_swapped

MONK = np.array([list(bytes.fromhex(each)) for each in PRESETS["monk"].swatches])


@pytest.mark.parametrize("rgb", MONK.tolist())
def test_every_tone_looks_swapped_backwards_and_only_then(rgb):
    assert looks_swapped(Colours.from_rgb([rgb[::-1], [np.nan] * 3, [np.nan] * 3]))
    assert not looks_swapped(Colours.from_rgb(rgb))


def test_other_light_greys_and_a_few_blue_faces_are_no_swap():
    skin = np.array([[225, 180, 160], [181, 148, 131], [115, 91, 79], [70, 48, 39]])
    relit = [linear_to_srgb(srgb_to_linear(skin) * light.gains()) for light in CHANGED_LIGHTS]
    for rgb in (*relit, [[90, 90, 90]], [*skin, *skin[:2, ::-1]], []):
        assert not looks_swapped(Colours.from_rgb(rgb))


@pytest.mark.parametrize("settings", [(), ("plausible.enabled=false",)])
def test_swapped_colours_get_a_warning_and_pass_no_gate(settings):
    for columns, swapped in (("rgb", False), ("bgr", True)):
        table = pd.DataFrame(MONK, columns=list(columns)).assign(label="sad", prediction="sad")
        table = pd.concat([table] * 30, ignore_index=True)
        result = audited(table, rules=Rules.paper().set(*settings), draws=39)
        gate = check_gaps(result, "ita.accuracy=1")
        assert gate.checks[0].judged == 0 and gate.passed is not swapped
        assert ("swapped" in gate.checks[0].sentence) is swapped
        assert ("BGR" in result.to_dict()["notes"][0]) is swapped
