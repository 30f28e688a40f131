"""Data set layouts. Each reader returns None if it does not recognise the files."""

from collections.abc import Callable

from trustskin_core.datasets.layouts import (
    affectnet,
    expw,
    fairface,
    folders,
    genki,
    hugging_face,
    labels_table,
    raf_db,
    roboflow,
    yolo,
)
from trustskin_core.datasets.layouts.layout import Contents, Layout

# The first that recognises the files is used, so the most specific come first.
LAYOUTS: dict[str, Callable[[Contents], Layout | None]] = {
    "affectnet": affectnet.read_original,
    "affectnet-npy": affectnet.read_arrays,
    "affectnet-plus": affectnet.read_plus,
    "yolo": yolo.read,
    "raf-db": raf_db.read,
    "expw": expw.read,
    "genki": genki.read,
    "roboflow": roboflow.read,
    "parquet": hugging_face.read,
    "labels-table": labels_table.read,
    "fairface": fairface.read,
    "folders": folders.read,
    "flat": folders.read_flat,
}
