"""A labels.csv beside the photos, as in AffectNet's repackaging on Kaggle. It outranks folders."""

from dataclasses import replace

from trustskin_core.datasets.layouts import flat, folders
from trustskin_core.datasets.layouts.layout import Contents, Layout, beside


def read(contents: Contents) -> Layout | None:
    files = contents.listing.named("labels.csv", "metadata.csv", "metadata.jsonl")
    if contents.labelled or not files:
        return None
    # One that lies among only some of the photos is not the list of them all.
    if not all(photo.startswith(beside(files[0], "")) for photo in contents.listing.photos):
        return None
    table = contents.table(files[0])
    around = folders.read(replace(contents, labelled=True)) or flat.read(contents)
    kaggle = b"relFCs" in table.content[:200]
    name = "AffectNet as repackaged on Kaggle" if kaggle else f"photos with the table {files[0]}"
    return replace(around, name=name, notes=(), table=table)
