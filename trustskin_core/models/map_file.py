"""Reading an .npz file of maps that were computed elsewhere."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trustskin_core.errors import InputError, counted, examples
from trustskin_core.models.explainers.grids import stored_form

MOST_BYTES = 8 * 2**30
_FORMS = "It needs the arrays `images` and `maps`, or one array for each image under its name."


@dataclass(frozen=True, eq=False)
class MapFile:
    """`arrays[keys[entry]]` is the map of `images[entry]`, for the class `targets[entry]`."""

    path: Path
    images: list[str]
    targets: list[str] | None
    arrays: Any
    keys: list[Any]

    def map(self, entry: int) -> np.ndarray:
        """In the form that a study stores."""
        values = np.squeeze(self.arrays[self.keys[entry]])
        which = f"{self.path}: the map of {self.images[entry]!r}"
        if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
            raise InputError(
                f"{which} has shape {values.shape} and type {values.dtype}, but must be rows and "
                "columns of numbers. If it has colour channels, add them up."
            )
        if not np.isfinite(values).all():
            raise InputError(
                f"{which} holds values that are not numbers. Give an empty map as zeros."
            )
        return stored_form(values)


@contextmanager
def open_maps(file: Path) -> Iterator[MapFile]:
    if not zipfile.is_zipfile(file):
        raise InputError(f"{file} is not an .npz file. Save it with numpy.savez. {_FORMS}")
    try:
        with np.load(file, allow_pickle=False) as arrays:
            if any(entry.file_size > MOST_BYTES for entry in arrays.zip.infolist()):
                raise InputError(
                    f"{file} holds an array of over {MOST_BYTES >> 30} GB. Make the maps smaller, "
                    "or import them in several files."
                )
            given = _read(arrays, file)
            if not given.images:
                raise InputError(f"{file} holds no maps. {_FORMS}")
            yield given
    except InputError:
        raise
    except (ValueError, zipfile.BadZipFile, EOFError) as error:
        cause = "Python objects, which could run code" if "pickle" in str(error) else "damage"
        raise InputError(f"{file} holds {cause}. Save it again as plain arrays.") from None


def _read(arrays: Any, file: Path) -> MapFile:
    # An array of names shows that the first form was meant.
    if not {"images", "maps"} & {*arrays.files} and all(
        arrays[key].dtype.kind not in "US" for key in arrays.files[:3]
    ):
        return MapFile(file, arrays.files, None, arrays, arrays.files)
    if not {"images", "maps"} <= {*arrays.files}:
        raise InputError(f"{file} holds {examples(arrays.files)}. {_FORMS}")
    names = {
        key: arrays[key].astype(str).ravel().tolist() for key in {"images", "targets"} & {*arrays}
    }
    maps = np.atleast_1d(arrays["maps"])
    for key, each in names.items():
        if len(each) != len(maps):
            raise InputError(
                f"{file} has {len(each):,} {key} but {counted(len(maps), 'map')}. Give one of each."
            )
    return MapFile(file, names["images"], names.get("targets"), maps, [*range(len(maps))])
