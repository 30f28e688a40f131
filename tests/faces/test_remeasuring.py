"""A study that an earlier release or other libraries measured is never silently added to."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trustskin_core as ts
from tests.fairness.faces import caveats
from trustskin_core.study.schema import MEASURE_VERSION

RELEASED = Path(__file__).parents[1] / "released" / "format-1" / "study"


@pytest.fixture
def folder(shared, tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "study")


def measure(folder):
    return ts.measure(folder / "photos", folder, workers=1)


def notes(folder):
    return " ".join(caveats(ts.audit(folder)))


def restate(folder, image, **values):
    """Add a row for the image, as a run in another way would have."""
    study = ts.Study.open(folder)
    faces = study.folder.faces
    (row,) = faces.fetch(study.faces[study.faces["image"] == image], faces.schema.names)
    faces.append([row | values])


def test_a_released_study_is_measured_again_and_keeps_all_else(folder, tmp_path, capsys, trustskin):
    before = ts.Study.open(folder)
    trustskin("marks", folder, "-o", tmp_path / "before.csv")
    assert "earlier TrustSkin" in notes(folder)

    after = measure(folder)
    assert "again, so that no colour" in capsys.readouterr().err
    fresh = ts.measure(folder / "photos", tmp_path / "fresh", workers=1)
    kept = after.faces.set_index("image").loc[fresh.images]
    assert np.array_equal(kept["lab_l"], fresh.faces["lab_l"], equal_nan=True)
    assert not np.array_equal(after.faces["lab_l"], before.faces["lab_l"], equal_nan=True)
    assert set(kept["measure_version"]) == {MEASURE_VERSION}
    gained = ["yaw", "sharpness", "face_size", "overexposure"]
    assert kept.loc[kept["status"] == "ok", gained].notna().all(axis=None)
    assert after.manifest.tools == fresh.manifest.tools != before.manifest.tools
    assert "earlier TrustSkin" not in notes(folder)
    assert after.labels.equals(before.labels)
    for model in before.models:
        assert after.predictions(model).predicted.equals(before.predictions(model).predicted)
    trustskin("marks", folder, "-o", tmp_path / "after.csv")
    old, new = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("before", "after"))
    assert len(old) and new[["image", "note"]].equals(old[["image", "note"]])
    assert not after.folder.relit.exists()

    shards = after.folder.faces.numbers()
    assert measure(folder).folder.faces.numbers() == shards


def test_a_study_stopped_half_way_says_that_it_is_mixed(folder):
    study = ts.Study.open(folder)
    image = study.images[study.measured][0]
    restate(folder, image, measure_version=MEASURE_VERSION, measured_with="mediapipe 1.5.0")
    total = study.measured.sum()
    assert f"mixed: {total - 1} of {total} colours" in notes(folder)


def test_other_libraries_are_named_with_their_faces(folder, capsys):
    study = measure(folder)
    image = study.images[study.measured][0]
    tools = study.faces["measured_with"].dropna().iloc[0].split(", ")
    older = [tool if not tool.startswith("pillow") else "pillow 9.0" for tool in tools]
    restate(folder, image, measured_with=", ".join(older))
    measure(folder)
    assert "1 face with pillow 9.0" in capsys.readouterr().err
    assert "1 face with pillow 9.0" in notes(folder)
    assert "pillow 9.0" in ts.export(folder).set_index("image")["measured_with"][image]


def test_results_made_from_another_face_go_stale_and_no_others(folder, capsys):
    before = ts.Study.open(folder)
    had = before.predictions("tiny").predicted.notna() & before.maps("tiny").available
    row = int(np.flatnonzero(had & before.measured)[0])
    restate(folder, before.images[row], box_x=-40.0, box_y=-40.0)
    after = measure(folder)
    assert "The face has changed in 1 photo" in capsys.readouterr().err
    now = after.predictions("tiny").predicted.notna() & after.maps("tiny").available
    assert np.flatnonzero(had != now).tolist() == [row]
    again = ts.predict(folder, folder / "keras" / "tiny.keras")
    assert again.predictions("tiny").predicted[row] == before.predictions("tiny").predicted[row]
    assert not again.maps("tiny").available[row]


def test_a_later_releases_rows_are_not_replaced(folder, trustskin):
    file = folder / "faces" / "000001.parquet"
    table = pq.read_table(file)
    later = pa.array([MEASURE_VERSION + 1] * len(table), pa.int8())
    pq.write_table(table.append_column("measure_version", later), file)
    assert trustskin("measure", folder / "photos", "-o", folder).refused("newer TrustSkin")
