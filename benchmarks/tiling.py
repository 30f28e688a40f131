"""Large studies made from the demo: its test photos over and over, as others in other colours.

They are written as a real run writes them, in shards of the usual size, with thumbnails, masks,
subjects, reference tones, and every model's probabilities and maps.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from trustskin_core.runtime.bundle import DEMO
from trustskin_core.runtime.files import digest
from trustskin_core.study import schema
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.shards import ROWS_PER_SHARD, Shards
from trustskin_core.tone.colour import lab_to_srgb

AFFECTNET = 450_000
# In CIELAB units: enough that no two faces share a colour, and too little to change the results.
JITTER = 1.0
_AT_ONCE = 50


def tiled_study(work: Path, size: int, *, pictures: bool = True) -> Path:
    """A study of `size` images, kept in `work` until the demo changes.

    Without `pictures` the copies have no thumbnails, masks, maps or ratings, and one model.
    """
    path = work / f"tiled-{size}{'' if pictures else '-bare'}"
    stamp, demo = path / ".made-from", _demo_stamp()
    if not stamp.is_file() or stamp.read_text(encoding="utf-8") != demo:
        shutil.rmtree(path, ignore_errors=True)
        left_out = ("photos", "keras", *["ratings.parquet"] * (not pictures))
        shutil.copytree(DEMO, path, ignore=shutil.ignore_patterns(*left_out))
        _fill(StudyFolder(path), size, pictures)
        stamp.write_text(demo, encoding="utf-8")
    return path


def _demo_stamp() -> str:
    sizes = [file.stat().st_size for file in sorted(DEMO.rglob("*.parquet"))]
    return digest(repr((sizes, schema.FACES.names, ROWS_PER_SHARD)).encode())


def _fill(folder: StudyFolder, size: int, pictures: bool) -> None:
    labels, manifest = folder.read_labels(), folder.read_manifest()
    tested = labels[labels["split"] == "test"]
    added = size - manifest.found
    _tile(folder.faces, tested.index, added, left_out=() if pictures else schema.BULKY)
    for store in ModelStore.all_in(folder)[: None if pictures else 1]:
        _tile(store.predictions, tested.index, added)
        if pictures:
            _tile(store.maps("gradcam"), tested.index, added)
    copy, row = np.divmod(np.arange(added), len(tested))
    more, prefix = tested.iloc[row].reset_index(), _prefixes(copy)
    more["image"], more["subject"] = prefix + "/" + more["image"], prefix + "-" + more["subject"]
    folder.write_labels(pd.concat([labels, more.set_index("image")]))
    # Without this file, all these labels count as added to the study.
    folder.label_sources.unlink(missing_ok=True)
    folder.write_manifest(replace(manifest, found=size, photos=()))


def _tile(shards: Shards, images: pd.Index, added: int, left_out: Sequence[str] = ()) -> None:
    columns = [name for name in shards.schema.names if name not in left_out]
    original = shards.read(columns)[columns]
    original = original[original["image"].isin(images)]
    place, last = images.get_indexer(pd.Index(original["image"])), None
    # Some copies at a time, so that memory stays small and all but a few shards are full.
    for first in range(0, added // len(images) + 1, _AT_ONCE):
        copies = np.arange(first, first + _AT_ONCE)
        copy, row = np.nonzero(copies[:, None] * len(images) + place < added)
        rows, prefix = original.iloc[row].reset_index(drop=True), _prefixes(copies[copy])
        rows["image"], rows["digest"] = (
            prefix + "/" + rows["image"],
            prefix + rows["digest"].str[5:],
        )
        if "lab_l" in rows:
            lab = rows[list(schema.COLOUR[3:])].to_numpy()
            lab = lab + np.random.default_rng(first).normal(0, JITTER, lab.shape)
            rows[list(schema.COLOUR)] = np.hstack([lab_to_srgb(lab), lab])
        table = shards.table_of(rows)
        for start in range(0, len(table), ROWS_PER_SHARD):
            last = shards.append(table.slice(start, ROWS_PER_SHARD), last)


def _prefixes(copies: np.ndarray) -> pd.Series:
    return pd.Series(copies).astype(str).str.zfill(5)
