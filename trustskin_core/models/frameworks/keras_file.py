"""Loading a .keras or .h5 file, from Keras 3 or Keras 2, without running code from it."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from trustskin_core.errors import InputError
from trustskin_core.models.backend import keras
from trustskin_core.models.classifier import USE_A_TABLE, cause_of, not_loaded
from trustskin_core.models.frameworks.keras2 import (
    NotRebuiltError,
    assign_h5,
    assign_keras,
    rebuilt,
)
from trustskin_core.models.frameworks.keras_network import KerasNetwork
from trustskin_core.runtime.heavy import loading

with loading("h5py"):
    import h5py


def load(path: Path) -> KerasNetwork:
    try:
        model = _from_keras_2(path) or keras.saving.load_model(path, compile=False, safe_mode=True)
    except InputError:
        raise
    except Exception as error:
        if "safe_mode" in str(error) or "Could not locate" in str(error):
            raise InputError(
                f"Keras could not load {path} without running code, since it has a Lambda or "
                "a custom layer. If you trust it, load it in Python and give it to "
                "`trustskin_core.predict`."
            ) from None
        raise not_loaded("Keras", path, error) from None
    return KerasNetwork(model, str(path))


def _from_keras_2(path: Path) -> Any:
    """Load a Keras 2 file, or return None for Keras 3. Before 2.12, .keras files were HDF5."""
    if h5py.is_hdf5(path):
        with _self_contained(path, path) as file:
            if "model_config" not in file.attrs:
                raise InputError(
                    f"{path} holds only weights, and not the network that they belong to. Build "
                    "the network in Python, call `load_weights`, and save it whole with "
                    "`model.save`."
                )
            version = file.attrs.get("keras_version", "")
            version = version.decode() if isinstance(version, bytes) else version
            if version.startswith("2."):
                with _rebuilding(path, version):
                    whole = rebuilt(json.loads(file.attrs["model_config"]))
                    assign_h5(whole, file["model_weights"])
                return whole.made
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            version = json.loads(archive.read("metadata.json"))["keras_version"]
            if version.startswith("2."):
                weights = io.BytesIO(archive.read("model.weights.h5"))
                with _self_contained(weights, path) as file, _rebuilding(path, version):
                    whole = rebuilt(json.loads(archive.read("config.json")))
                    assign_keras(whole, file)
                return whole.made
    return None


@contextmanager
def _self_contained(content: Path | io.BytesIO, path: Path) -> Iterator[Any]:
    """HDF5 can name other files, whose content would then show in the predictions."""
    with h5py.File(content, "r") as file:

        def reaches_out(name: str, link: Any) -> bool | None:
            if not isinstance(link, h5py.HardLink):
                return True
            found = file[name]
            return (
                isinstance(found, h5py.Dataset) and (found.is_virtual or found.external)
            ) or None

        if file.visititems_links(reaches_out):
            raise InputError(f"{path} takes data from other files. Save the model whole again.")
        yield file


@contextmanager
def _rebuilding(path: Path, version: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        known = isinstance(error, NotRebuiltError)
        cause = f"it has {error}" if known else cause_of(error)
        raise InputError(
            f"{path} was saved by Keras 2 ({version}), and could not be rebuilt without running "
            f"its code: {cause}. If you trust it, load it in Python with Keras 2, and save it as a "
            "SavedModel folder with `model.save('folder')`.",
            USE_A_TABLE,
        ) from None
