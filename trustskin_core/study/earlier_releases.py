"""Reading what earlier releases stored in another way."""

import pandas as pd

from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.label_sources import ADDED, FOLDER_NAME, UNKNOWN, LabelSources
from trustskin_core.study.shards import read_frame
from trustskin_core.tables.names import class_name


def label_sources_of(folder: StudyFolder, corrections: pd.DataFrame) -> LabelSources:
    """TrustSkin 1 stored the labels in force, and those that `measure` was given.

    Whatever differs between the two was added afterwards.
    """
    listed, names = (read_frame(file, ["image"]) for file in folder.earlier_label_records)
    listed = listed.set_index("image")
    labels = folder.read_labels() if folder.labels.exists() else listed.copy()
    if len(corrections):
        labels.loc[corrections["image"], "label"] = corrections["was"].to_numpy()
    listed = listed.where(labels.reindex_like(listed).notna())
    if "label" in labels:
        given = labels["label"].dropna()
        if "label" in names:
            given = given[given == names.set_index("image")["label"].reindex(given.index)]
        elif not _all_named_after_folders(folder, given):
            given = given[:0]
        if len(given):
            listed = listed.reindex(listed.index.union(given.index))
            listed[FOLDER_NAME] = given
            labels.loc[given.index, "label"] = None
            if "label" in listed:
                listed.loc[given.index, "label"] = None
    added = labels.mask(labels == listed.reindex_like(labels).astype(str))
    added = added.dropna(how="all").dropna(axis=1, how="all")
    parts = {UNKNOWN: listed.dropna(axis=1, how="all"), ADDED: added}
    return LabelSources({name: cells for name, cells in parts.items() if len(cells)})


def _all_named_after_folders(folder: StudyFolder, labels: pd.Series) -> bool:
    """1.0.0 did not record this. A table would hardly have named every photo after its folder."""
    return folder.read_manifest().settings is not None and all(
        label in map(class_name, image.split("/")[:-1])
        for image, label in zip(labels.index, labels, strict=True)
    )
