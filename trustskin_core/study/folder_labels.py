"""Labels that are only the names of the photos' folders, which any table's labels outrank."""

import pandas as pd

from trustskin_core.errors import counted, examples
from trustskin_core.progress import notice
from trustskin_core.study.folder import StudyFolder
from trustskin_core.tables.names import EMOTIONS, class_name


def folder_labels(folder: StudyFolder) -> pd.Series:
    """The stored labels that no table has given or confirmed, by image."""
    labels = folder.read_labels().reindex(columns=["label"])["label"].dropna().astype(str)
    if (recorded := folder.read_folder_labels()) is not None:
        return labels[labels == recorded.reindex(labels.index)]
    # A study that kept no record: a table would hardly have named every photo after its folder.
    in_paths = folder.read_manifest().settings is not None and all(
        label in map(class_name, image.split("/")[:-1])
        for image, label in zip(labels.index, labels, strict=True)
    )
    return labels if in_paths else labels[:0]


def outranked(folder: StudyFolder, given: pd.Series) -> pd.Series:
    """The folders' names that give way to a table's labels, among the images in `given`.

    Where it renames most of a folder, that name was no class, and is not left on the rest.
    """
    names = folder_labels(folder)
    names = names[names.index.isin(given.index)]
    labelled = given.reindex(names.index).notna()
    renamed = labelled.groupby(names).transform("mean") > 0.5
    return names[labelled | (renamed & ~names.isin([*EMOTIONS, *given.dropna().unique()]))]


def give_way(folder: StudyFolder, given: pd.Series, table: str) -> None:
    """Store a table's labels in place of the names that they outrank."""
    names = outranked(folder, given)
    if names.empty:
        return
    staying, new = folder_labels(folder).drop(names.index), given.reindex(names.index)
    labels = folder.read_labels()
    labels.loc[names.index, "label"] = new
    folder.write_labels(labels)
    folder.write_folder_labels(staying)
    if len(replaced := names[new != names]):
        notice(
            f"{table}: its labels replace the folders' names ({examples(replaced.unique())}) for "
            f"{counted(len(replaced), 'image')}."
        )
