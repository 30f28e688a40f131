"""The photos to measure, and what is known about them beforehand."""

from dataclasses import dataclass

import pandas as pd

from trustskin_core.datasets.sources import Source, open_source
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.files import StrPath
from trustskin_core.progress import notice


@dataclass(frozen=True, eq=False)
class Dataset:
    """`labels` has a row for each image, indexed by its id, and any columns that are known."""

    source: Source
    labels: pd.DataFrame


def open_dataset(photos: StrPath) -> Dataset:
    source = open_source(photos)
    listing = source.listing()
    others = listing.other_files
    if not listing.photos:
        holds = f"It holds only {examples(others)}." if others else "It is empty."
        raise InputError(
            f"There are no photos in {photos}. {holds} Give a folder of JPEG, PNG or other images."
        )
    passed_over = f" Not photos: {examples(others)}." if others else ""
    notice(f"Found {counted(len(listing.photos), 'photo')} in {photos}.{passed_over}")
    return Dataset(source, pd.DataFrame(index=pd.Index(listing.photos, dtype=str)))
