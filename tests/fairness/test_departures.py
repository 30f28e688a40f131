from dataclasses import replace

from tests.fairness.faces import counted_faces, happy
from trustskin_core import Rules, Study
from trustskin_core.questions.gaps.departures import departures
from trustskin_core.study.manifest import Manifest, Settings

TABLE = counted_faces(Light=happy(1, 2))


def listed(settings=None, rules=None, table=TABLE):
    study = replace(Study.from_table(table), manifest=Manifest(len(table), settings))
    return {each.topic: each.here for each in departures(study, rules or Rules.paper())}


def test_the_papers_settings_leave_only_what_it_does_not_state():
    found = listed(Settings("mtcnn", mask="paper"))
    assert list(found) == ["Skin mask", "Implausible colours"]
    assert "Cr 140–170" in found["Skin mask"]


def test_another_detector_mask_or_source_of_colours_is_listed():
    found = listed(Settings("mediapipe", "mtcnn"))
    assert found["Face detector"] == "MediaPipe, then MTCNN" and "landmarks" in found["Skin mask"]
    assert "imported" in listed()["Colours"]


def test_each_changed_rule_is_listed():
    found = listed(rules=Rules().set("hl.dark=40", "override.brown.enabled=off", "scale.monk=on"))
    assert found["L* thresholds"] == "Dark below 40, Light above 67"
    assert (found["Overrides"], found["Further scales"]) == ("none", "Monk")
    assert "ITA thresholds" not in found


def test_the_ita_formula_is_listed_only_when_it_moves_a_face():
    bluish = TABLE.assign(lab_b=[18, -5])
    assert "1 face with" in listed(table=bluish)["ITA formula"]
    assert "ITA formula" not in listed(table=bluish, rules=Rules.paper().set("ita.formula=arctan"))
