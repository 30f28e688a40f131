"""Large studies made from the demo: its test photos over and over, as others in other colours.

They are written as a real run writes them, in shards of the usual size, with thumbnails, masks,
subjects, reference tones, and both models' probabilities and maps.
"""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from trustskin_core.bundle import DEMO
from trustskin_core.files import digest
from trustskin_core.study import schema
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.shards import ROWS_PER_SHARD, Shards
from trustskin_core.tone.colour import lab_to_srgb

AFFECTNET = 450_000
# In CIELAB units: enough that no two faces share a colour, and too little to change the results.
JITTER = 1.0


def tiled_study(work: Path, size: int, *, pictures: bool = True) -> Path:
    """A study of `size` images, kept in `work` until the demo changes.

    Without `pictures` the copies have no thumbnails, masks or maps, and only the first model.
    """
    path = work / f"tiled-{size}{'' if pictures else '-bare'}"
    stamp, demo = path / ".made-from", _demo_stamp()
    if not stamp.is_file() or stamp.read_text(encoding="utf-8") != demo:
        shutil.rmtree(path, ignore_errors=True)
        shutil.copytree(DEMO, path, ignore=shutil.ignore_patterns("photos", "keras"))
        _fill(StudyFolder(path), size, pictures)
        stamp.write_text(demo, encoding="utf-8")
    return path


def _demo_stamp() -> str:
    sizes = [file.stat().st_size for file in sorted(DEMO.rglob("*.parquet"))]
    return digest(repr((sizes, schema.FACES.names, ROWS_PER_SHARD)).encode())


def _fill(folder: StudyFolder, size: int, pictures: bool) -> None:
    labels, manifest = folder.read_labels(), folder.read_manifest()
    tested = labels[labels["split"] == "test"]
    whole, rest = divmod(size - manifest.found, len(tested))
    copies = [tested.index] * whole + [tested.index[:rest]]

    _tile(folder.faces, copies, left_out=() if pictures else schema.BULKY)
    for store in ModelStore.all_in(folder)[: None if pictures else 1]:
        _tile(store.predictions, copies)
        if pictures:
            _tile(store.maps("gradcam"), copies)
    more = [
        tested.loc[images]
        .set_axis(f"{copy:05d}/" + images)
        .assign(subject=lambda rows, copy=copy: f"{copy:05d}-" + rows["subject"])
        for copy, images in enumerate(copies)
    ]
    folder.write_labels(pd.concat([labels, *more]))
    folder.write_manifest(replace(manifest, found=size, photos=()))


def _tile(shards: Shards, copies: Sequence[pd.Index], left_out: Sequence[str] = ()) -> None:
    columns = [name for name in shards.schema.names if name not in left_out]
    original = shards.read(columns)[columns]
    # Some copies at a time, so that memory stays small and all but a few shards are full.
    last = None
    for first in range(0, len(copies), 50):
        rows = pd.concat(_copies(original, copies[first : first + 50], first), ignore_index=True)
        for start in range(0, len(rows), ROWS_PER_SHARD):
            last = shards.append(rows.iloc[start : start + ROWS_PER_SHARD], last)


def _copies(rows: pd.DataFrame, copies: Sequence[pd.Index], first: int) -> Iterator[pd.DataFrame]:
    for copy, images in enumerate(copies, first):
        own = rows[rows["image"].isin(images)]
        own = own.assign(
            image=f"{copy:05d}/" + own["image"], digest=f"{copy:05d}" + own["digest"].str[5:]
        )
        if "lab_l" in own:
            lab = own[list(schema.COLOUR[3:])].to_numpy()
            lab = lab + np.random.default_rng(copy).normal(0, JITTER, lab.shape)
            own[list(schema.COLOUR)] = np.hstack([lab_to_srgb(lab), lab])
        yield own
