"""Past each limit comes one message that gives it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trustskin_core as ts
from trustskin_core.runtime import limits
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.manifest import Manifest

TOO_MANY = 10_000_001


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_a_table_with_too_many_rows_is_refused(trustskin, tmp_path, name):
    table = tmp_path / name
    if table.suffix == ".csv":
        table.write_bytes(b"r,g,b\n" + b"9,8,7\n" * TOO_MANY)
    else:
        pq.write_table(pa.table({"r": np.zeros(TOO_MANY, dtype=np.uint8)}), table)
    assert trustskin("import", table, "-o", tmp_path / "study").refused(name, "10,000,000")
    assert not (tmp_path / "study").exists()


def test_a_data_frame_and_a_study_with_too_many_rows_are_refused(trustskin, tmp_path):
    with pytest.raises(ts.InputError, match="10,000,001 rows"):
        ts.Study.from_table(pd.DataFrame({"r": np.zeros(TOO_MANY, dtype=np.uint8)}))
    StudyFolder(tmp_path).write_manifest(Manifest(found=TOO_MANY))
    assert trustskin("audit", tmp_path).refused("10,000,001", "10,000,000")


def test_a_table_that_is_too_large_is_refused_unread(trustskin, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(5 * 10**9)
    outcome = trustskin("import", tmp_path / "huge.csv", "-o", tmp_path / "study")
    assert outcome.refused("5.0 GB", "at most 4 GB")


def test_a_hundred_classes_are_audited_and_one_more_is_refused():
    def study(classes):
        names = [f"class {chr(0x4E00 + number)}" for number in range(classes)]
        table = {"r": 160, "g": 126, "b": 86, "label": names, "prediction": names}
        return ts.Study.from_table(pd.DataFrame(table))

    assert ts.audit(study(100)).overall.accuracy == 1
    with pytest.raises(ts.InputError, match=r"101 different classes.*at most 100"):
        ts.audit(study(101))


@pytest.mark.parametrize(("files", "size"), [(10_001, 1), (1, 10**9 + 1)])
def test_an_upload_of_too_many_files_or_bytes_is_refused(files, size):
    limits.check_uploads(min(files, 10_000), min(size, 10**9))
    with pytest.raises(ts.InputError, match="give their folder instead"):
        limits.check_uploads(files, size)
