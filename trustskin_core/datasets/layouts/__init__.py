"""Data set layouts. Each is a module whose `read` returns None for files that are not its own."""

from collections.abc import Callable

from trustskin_core.datasets.layouts import (
    affectnet,
    affectnet_arrays,
    affectnet_plus,
    expw,
    fairface,
    flat,
    folders,
    hugging_face,
    labels_table,
    raf_db,
    roboflow,
    yolo,
)
from trustskin_core.datasets.layouts.layout import Contents, Layout

# The first that recognises the files is used, so the most particular come first.
LAYOUTS: dict[str, Callable[[Contents], Layout | None]] = {
    "affectnet": affectnet.read,
    "affectnet-npy": affectnet_arrays.read,
    "affectnet-plus": affectnet_plus.read,
    "yolo": yolo.read,
    "raf-db": raf_db.read,
    "expw": expw.read,
    "roboflow": roboflow.read,
    "parquet": hugging_face.read,
    "labels-table": labels_table.read,
    "fairface": fairface.read,
    "folders": folders.read,
    "flat": flat.read,
}
