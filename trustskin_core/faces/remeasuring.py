"""What measuring a photo again does to the results that were made from its earlier face."""

import shutil
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from trustskin_core.errors import InputError, counted, examples
from trustskin_core.files import atomic
from trustskin_core.progress import notice
from trustskin_core.study import schema
from trustskin_core.study.box import Box
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.shards import read_parquet

# Intersection over union. Above it, a model would be shown much the same crop.
SAME_CROP = 0.9
# In place of a photo's digest, it makes a result stale, and keeps every row where it lies.
_OUTDATED = "outdated"


def measured_earlier(folder: StudyFolder, known: pd.DataFrame) -> pd.Series:
    """Which of the latest rows an earlier way of measuring gave."""
    version = known["measure_version"].fillna(0)
    if (version > schema.MEASURE_VERSION).any():
        raise InputError(f"A newer TrustSkin measured {folder.path}. Upgrade to add to it.")
    return known["stamp"].notna() & (version < schema.MEASURE_VERSION)


def announce_remeasuring(folder: StudyFolder, photos: int) -> None:
    notice(
        f"Measuring {counted(photos, 'photo')} again, so that no colour from an earlier TrustSkin "
        "is mixed with new ones. Labels, predictions and marks are kept."
    )
    if folder.relit.exists():
        shutil.rmtree(folder.relit)
        notice("The lighting experiment used the earlier mask. Run `trustskin lighting` again.")


class ShownFaces:
    """The faces that the study's models were shown. Results hang on the photo, not on the face."""

    def __init__(self, folder: StudyFolder) -> None:
        self._folder = folder
        self._stores = [store for store in ModelStore.all_in(folder) if store.info.input]

    @cached_property
    def _faces(self) -> pd.DataFrame:
        """Read when the first new row comes, which is before any is stored."""
        rows = self._folder.faces.read(["image", "digest", *schema.BOX])
        rows = rows[rows["digest"].fillna("") != ""]
        return rows.drop_duplicates("image", keep="last").set_index("image")

    def differs(self, row: Mapping[str, Any]) -> bool:
        """Whether this row has the same photo as before, and another face in it."""
        if not self._stores or row["image"] not in self._faces.index:
            return False
        was = self._faces.loc[row["image"]]
        if was["digest"] != row["digest"]:
            return False
        old, new = (_box(each) for each in (was.dropna(), row))
        return old.overlap(new) < SAME_CROP if old and new else old != new

    def outdate(self, images: Collection[str]) -> None:
        wanted = pa.array(list(images))
        for store in self._stores:
            for file in store.path.glob("*/**/[0-9]*.parquet"):
                stale = pc.is_in(read_parquet(file, ["image"])["image"], wanted)
                if pc.any(stale).as_py():
                    table = read_parquet(file)
                    digests = pc.if_else(stale, _OUTDATED, table["digest"])
                    at = table.schema.get_field_index("digest")
                    with atomic(file) as draft:
                        changed = table.set_column(at, "digest", digests)
                        pq.write_table(changed, draft, compression="zstd", write_page_checksum=True)
        notice(
            f"The face is now another in {counted(len(images), 'photo')} ({examples(images)}). "
            "Run `trustskin predict` and `explain` again, which redo only those."
        )


def _box(row: Any) -> Box | None:
    return Box(*(row[name] for name in schema.BOX)) if schema.BOX[0] in row else None
