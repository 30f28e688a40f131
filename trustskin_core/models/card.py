"""The metadata that TrustSkin stores inside the .keras file of a model that it trains."""

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from trustskin_core.errors import InputError
from trustskin_core.study.model_store import ModelInput

FORMAT = 1
_ENTRY = "trustskin.json"
_DIFFER_BY_FOLD = {"fold", "identity", "faces", "tools"}


@dataclass(frozen=True)
class Card:
    """`trained_on` holds digests of photos, which reveal nothing about the faces in them."""

    classes: tuple[str, ...]
    input: ModelInput
    trained_on: tuple[str, ...]
    recipe: dict[str, Any]

    @classmethod
    def read(cls, model_file: Path) -> Self | None:
        """Read a model's card. A model that was trained elsewhere has none."""
        if not zipfile.is_zipfile(model_file):
            return None
        try:
            with zipfile.ZipFile(model_file) as archive:
                if _ENTRY not in archive.namelist():
                    return None
                stored = json.loads(archive.read(_ENTRY))
            if stored["format"] == FORMAT:
                return cls(
                    tuple(stored["classes"]),
                    ModelInput.from_dict(stored["input"]),
                    tuple(stored["trained_on"]),
                    stored["recipe"],
                )
        except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError):
            raise InputError(f"{model_file} is damaged. Restore it, or train it again.") from None
        raise InputError(f"{model_file} was made by a newer TrustSkin. Upgrade to use it.")

    def same_run_as(self, other: Self) -> bool:
        """Whether the two can be folds of one cross-validation."""
        shared = {*self.recipe, *other.recipe} - _DIFFER_BY_FOLD
        return (self.classes, self.input) == (other.classes, other.input) and all(
            self.recipe.get(key) == other.recipe.get(key) for key in shared
        )

    def attach(self, model_file: Path) -> None:
        with zipfile.ZipFile(model_file, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_ENTRY, json.dumps({"format": FORMAT, **asdict(self)}))
