"""Every release's rules, rows, pictures and people's work open as that release read them."""

import numpy as np

import trustskin_core as ts
from tests.released.stored import (
    FORMAT_1,
    RELEASE_1_1,
    RELEASE_2_0,
    RELEASES,
    columns,
    for_each,
    holds,
)


@for_each(*RELEASES)
def test_the_rules_keep_their_meaning(release):
    holds(release.rules().to_dict(), release.expected["rules"])


@for_each(*RELEASES)
def test_every_row_of_every_model_is_there(release, tmp_path):
    study = release.study(tmp_path)
    assert list(study.models) == list(release.expected["export"])
    for model, expected in release.expected["export"].items():
        scored = "p_happy" in expected
        table = ts.export(study, rules=release.rules(), model=model, probabilities=scored)
        holds(columns(table), expected)


@for_each(FORMAT_1, RELEASE_2_0)
def test_thumbnails_masks_and_maps_are_there(release, tmp_path):
    study, expected = release.study(tmp_path), release.expected
    rows = np.flatnonzero(study.measured)
    assert [len(each) for each in study.thumbnails(rows)] == expected["thumbnail_bytes"]
    assert [int(study.skin_mask(row).sum()) for row in rows] == expected["mask_pixels"]
    for method, sums in expected["map_sums"].items():
        maps = study.maps("tiny", method).fetch(rows)
        holds([each and [each.target, each.values.sum()] for each in maps], sums)


@for_each(RELEASE_1_1, RELEASE_2_0)
def test_each_tone_keeps_its_colours(release, tmp_path):
    study = release.study(tmp_path)
    for tone, expected in release.expected["tones"].items():
        holds(columns(ts.export(study, rules=ts.Rules().set(f"tone={tone}"))), expected)


@for_each(RELEASE_1_1, RELEASE_2_0)
def test_marks_corrections_and_ratings_are_there(release, tmp_path):
    study = release.study(tmp_path)
    for table, expected in release.expected["tables"].items():
        holds(columns(getattr(ts, table)(study)), expected)
