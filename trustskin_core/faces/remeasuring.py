"""What measuring a photo again does to the results that were made from its earlier face."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from trustskin_core.compute import lazy
from trustskin_core.errors import Message, Remedy, counted, examples
from trustskin_core.runtime.files import atomic
from trustskin_core.runtime.progress import notice
from trustskin_core.study import schema
from trustskin_core.study.box import Box
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.shards import read_frame, read_parquet, write_parquet
from trustskin_core.study.ties import note_changed_faces

# If two boxes' intersection over union is above this, a model sees nearly the same crop.
SAME_CROP = 0.9
# Below this, two boxes in one photo hold different people.
SAME_PERSON = 0.1
_PHOTO = ["image", "digest"]


def remember_faces(folder: StudyFolder) -> None:
    """Save the box of each photo's face, before the measurements are deleted."""
    if len(faces := _known_faces(folder)):
        write_parquet(faces.reset_index(), folder.earlier_faces)


def _known_faces(folder: StudyFolder) -> pd.DataFrame:
    columns = [*_PHOTO, *schema.BOX]
    rows = folder.faces.read(columns)[columns]
    if folder.earlier_faces.exists():
        rows = pd.concat([read_frame(folder.earlier_faces), rows])
    rows = rows[rows["digest"].fillna("") != ""]
    return rows.drop_duplicates(_PHOTO, keep="last").set_index(_PHOTO).sort_index()


def announce_remeasuring(folder: StudyFolder, photos: int) -> None:
    notice(
        f"Measuring {counted(photos, 'photo')} again, so that no colour from an earlier TrustSkin "
        "is mixed with new ones. Labels, predictions and marks are kept."
    )
    if folder.relit.exists():
        shutil.rmtree(folder.relit)
        notice(
            Message(
                "The lighting experiment used the earlier mask.",
                Remedy("repeat it", command="lighting"),
            )
        )


class ShownFaces:
    """The faces that models and people were shown. Their answers are stored by photo, not face."""

    def __init__(self, folder: StudyFolder) -> None:
        self._folder = folder
        self._stores = [store for store in ModelStore.all_in(folder) if store.info.input]

    @lazy
    def _faces(self) -> pd.DataFrame:
        """The earlier faces. They are read when the first new row arrives, before any is stored."""
        return _known_faces(self._folder)

    def differs(self, row: Mapping[str, Any]) -> bool:
        """Whether this row has the same photo as before, but a different face."""
        if (row["image"], row["digest"]) not in self._faces.index:
            return False
        old, new = self._boxes(row)
        if old and new:
            return old.overlap(new) < (SAME_CROP if self._stores else SAME_PERSON)
        return bool(self._stores) and old != new

    def _boxes(self, row: Mapping[str, Any]) -> tuple[Box | None, Box | None]:
        return _box(self._faces.loc[row["image"], row["digest"]].dropna()), _box(row)

    def outdate(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Set aside the predictions and marks that were about the earlier faces in these photos."""
        boxes = [self._boxes(row) for row in rows]
        others = [bool(old and new and old.overlap(new) < SAME_PERSON) for old, new in boxes]
        if any(others):
            note_changed_faces(self._folder, pd.DataFrame(list(rows), columns=_PHOTO)[others])
        if self._stores:
            self._outdate_results([row["image"] for row in rows])

    def _outdate_results(self, images: Collection[str]) -> None:
        wanted = pa.array(list(images))
        for store in self._stores:
            for file in store.path.glob("*/**/[0-9]*.parquet"):
                stale = pc.is_in(read_parquet(file, ["image"])["image"], wanted)
                if pc.any(stale).as_py():
                    table = read_parquet(file)
                    digests = pc.if_else(stale, schema.OUTDATED, table["digest"])
                    at = table.schema.get_field_index("digest")
                    with atomic(file) as draft:
                        changed = table.set_column(at, "digest", digests)
                        pq.write_table(changed, draft, compression="zstd", write_page_checksum=True)
        notice(
            Message(
                f"The face has changed in {counted(len(images), 'photo')} ({examples(images)}).",
                Remedy("predict only those again", command="predict"),
                Remedy("explain only those again", command="explain"),
            )
        )


def _box(row: Any) -> Box | None:
    return Box(*(row[name] for name in schema.BOX)) if schema.BOX[0] in row else None
