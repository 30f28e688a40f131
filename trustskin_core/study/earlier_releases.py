"""Reading what earlier releases stored in another way.

A column that is newer than a shard needs nothing here, since `Shards` reads it as null.
"""

from typing import Any

import pandas as pd

from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.label_sources import ADDED, FOLDER_NAME, UNKNOWN, LabelSources
from trustskin_core.study.shards import read_frame
from trustskin_core.tables.names import class_name

# The `measure_version` of the rows from 1.0.0, which have none.
FIRST_VERSION = 1


def is_padded(model_input: dict[str, Any]) -> bool:
    """TrustSkin 1.0.0 padded every crop, and did not record it."""
    return model_input.get("padded", model_input["crop"] != "none")


def given_settings(stored: dict[str, Any]) -> tuple[str, ...]:
    """Releases up to 1.1.0 did not record which settings were given, so they are inferred."""
    shown = stored["input"]
    if "padded" in shown and "given" in stored:
        return tuple(stored["given"])
    if "padded" in shown and stored["tools"].get("trustskin") != "1.0.0":
        return ("crop", "padded") if shown["padded"] else ()
    # 1.0.0 had no public models, so the user gave all settings but resizing and the default crop.
    values = ("classes", "ignored", "size", "scale", "mean", "std", "channels")
    return values if shown["crop"] == "face" else (*values, "crop")


def label_sources_of(folder: StudyFolder, corrections: pd.DataFrame) -> LabelSources:
    """Rebuild the label sources of a study from TrustSkin 1.

    That version stored the current labels, and the labels that `measure` was given. Whatever
    differs between the two was added afterwards.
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
    """Guess whether the labels came from folder names, which 1.0.0 did not record.

    It is unlikely that a table labelled every photo with the name of its folder.
    """
    return folder.read_manifest().settings is not None and all(
        label in map(class_name, image.split("/")[:-1])
        for image, label in zip(labels.index, labels, strict=True)
    )
