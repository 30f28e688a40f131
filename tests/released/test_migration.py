"""A released study keeps all that it holds when today's commands first write to it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.study.ties import applied_corrections


def held(study):
    study = ts.Study.open(study)
    return {
        "labels": study.labels.sort_index(axis=1),
        "ratings": ts.ratings_table(study),
        "marks": ts.marks_table(study),
        "corrections": applied_corrections(study),
        "models": pd.DataFrame({"name": study.models}),
    }


@pytest.mark.parametrize("release", ["format-1", "release-1.1"])
def test_a_study_is_whole_after_it_is_copied_added_to_and_measured_afresh(
    release, tmp_path, shared
):
    study = shutil.copytree(Path(__file__).parent / release / "study", tmp_path / "study")
    before = held(study)
    assert len(before["marks"]) and before["labels"]["label"].notna().any()
    copy = ts.copy_study(study, tmp_path / "copy").folder.path
    ts.add_labels(study, ts.export(study)[["image", "label"]].dropna()[:1])
    steps = [held(copy), held(study)]
    ts.measure(study / "photos", study, workers=1, overwrite=True)
    for after in (*steps, held(study)):
        for part, table in before.items():
            pd.testing.assert_frame_equal(after[part], table, obj=part)
    other_crops = ts.measure(study / "photos", study, detector="none", workers=1, overwrite=True)
    assert list(other_crops.models) == before["models"]["name"].tolist()
