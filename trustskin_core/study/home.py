"""The user's private folder: the dashboard's uploads and studies, and marks on read-only ones."""

import os
import re
import shutil
from pathlib import Path

from trustskin_core.errors import InputError
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.runtime.files import digest
from trustskin_core.study.folder import StudyFolder


def home() -> Path:
    return Path(os.environ.get("TRUSTSKIN_HOME") or Path.home() / "TrustSkin").expanduser()


def user_cache() -> Path:
    """Where downloads and the demo's stored results are kept."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("TRUSTSKIN_CACHE") or user_cache_dir("trustskin")).expanduser()


def review_folders(folder: StudyFolder) -> tuple[Path, Path]:
    """Return the folder for marks and ratings, and the one used if the study is read-only."""
    path = folder.path.resolve()
    name = "demo" if path == DEMO else f"{path.name}-{digest(os.fsencode(path))[:12]}"
    return StudyFolder(path).reviews, home() / "reviews" / name


def make_private(folder: Path) -> None:
    """Make a folder directly inside the home folder. Only this user can read either."""
    for each in (home(), folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)


def private_folder(kind: str, study: str) -> Path:
    """Return the folder for a study's uploads or results."""
    if not re.fullmatch(r"\w([\w .-]{0,78}\w)?", study):
        raise InputError(f"Name the study with letters, digits, spaces, _ and -, not {study!r}.")
    make_private(home() / kind)
    return home() / kind / study


def uploads_of(study: Path) -> Path:
    """Return a study's upload folder. Outside the home, names may repeat, so the path is used."""
    study = study.resolve()
    at_home = study.parent == (home() / "studies").resolve()
    return home() / "uploads" / (study.name if at_home else f"_{digest(os.fsencode(study))[:16]}")


def delete_study(folder: StudyFolder) -> list[str]:
    """Delete a study and its uploads. Return the names of the user's files that remain."""
    uploads = uploads_of(folder.path)
    left = folder.delete()
    if uploads.exists():
        shutil.rmtree(uploads)
    return left
