"""The user's private folder: the dashboard's uploads and studies, and marks on read-only ones."""

import os
import re
from pathlib import Path

from trustskin_core.errors import InputError


def home() -> Path:
    return Path(os.environ.get("TRUSTSKIN_HOME") or Path.home() / "TrustSkin").expanduser()


def make_private(folder: Path) -> None:
    """Make a folder directly inside the home, which only this user may enter."""
    for each in (home(), folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)


def private_folder(kind: str, study: str) -> Path:
    """Where a study's uploads or results go."""
    if not re.fullmatch(r"\w([\w .-]{0,78}\w)?", study):
        raise InputError(f"Name the study with letters, digits, spaces, _ and -, not {study!r}.")
    make_private(home() / kind)
    return home() / kind / study
