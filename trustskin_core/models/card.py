"""What a model of ours carries inside its .keras file, beside the network."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from trustskin_core.errors import InputError
from trustskin_core.study.model_store import ModelInput

FORMAT = 1
_ENTRY = "trustskin.json"


@dataclass(frozen=True)
class Card:
    """`trained_on` holds digests of photos, which reveal nothing about the faces in them."""

    classes: tuple[str, ...]
    input: ModelInput
    trained_on: tuple[str, ...]
    recipe: dict[str, Any]

    @classmethod
    def read(cls, model_file: Path) -> Self | None:
        """None for a model from elsewhere."""
        if not zipfile.is_zipfile(model_file):
            return None
        try:
            with zipfile.ZipFile(model_file) as archive:
                if _ENTRY not in archive.namelist():
                    return None
                stored = json.loads(archive.read(_ENTRY))
        except (zipfile.BadZipFile, ValueError):
            raise InputError(f"{model_file} is damaged. Restore it, or train it again.") from None
        if stored.get("format") != FORMAT:
            raise InputError(f"{model_file} was made by a newer TrustSkin. Upgrade to use it.")
        return cls(
            tuple(stored["classes"]),
            ModelInput.from_dict(stored["input"]),
            tuple(stored["trained_on"]),
            stored["recipe"],
        )

    def attach(self, model_file: Path) -> None:
        with zipfile.ZipFile(model_file, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_ENTRY, json.dumps({"format": FORMAT, **asdict(self)}))
