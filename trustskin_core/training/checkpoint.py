"""Saving the state of fine-tuning from time to time, so that a killed run can resume."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import atomic


@dataclass(frozen=True)
class Checkpoint:
    """`identity` is a digest of the faces and settings. `overwrite` discards any other state."""

    path: Path
    identity: str
    overwrite: bool = False

    def save(self, step: int, arrays: list[np.ndarray]) -> None:
        with atomic(self.path) as draft, draft.open("wb") as file:
            np.savez(file, *arrays, step=step, identity=self.identity)

    def load(self) -> tuple[int, list[np.ndarray]] | None:
        """The steps taken and the arrays, or None if training must start afresh."""
        if not self.path.exists():
            return None
        try:
            with np.load(self.path, allow_pickle=False) as stored:
                if stored["identity"] == self.identity:
                    arrays = [stored[f"arr_{at}"] for at in range(len(stored.files) - 2)]
                    return int(stored["step"]), arrays
            cause = "is from a training with other faces or settings. Run that again to finish it"
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            cause = "is damaged. Restore it"
        if self.overwrite:
            return None
        raise InputError(f"The checkpoint {self.path} {cause}, or delete it to start afresh.")
