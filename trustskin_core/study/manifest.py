"""A study's manifest: its format version, how it was measured, and with which tools."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import atomic
from trustskin_core.version import __version__

FORMAT = 1
KIND = "trustskin-study"


@dataclass(frozen=True)
class PaperRanges:
    """The chroma ranges of the mask `paper`, on OpenCV's scales. The paper gives no values."""

    h: tuple[float, float] = (0, 170)
    cr: tuple[float, float] = (140, 170)
    cb: tuple[float, float] = (90, 120)


@dataclass(frozen=True)
class Settings:
    """How photos are measured. `fallback` looks again where `detector` finds no face."""

    detector: str
    fallback: str | None = None
    mask: str = "landmarks"
    paper_ranges: PaperRanges = PaperRanges()
    white_balance: bool = False

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        ranges = {name: tuple(bounds) for name, bounds in stored["paper_ranges"].items()}
        return cls(**{**stored, "paper_ranges": PaperRanges(**ranges)})


@dataclass(frozen=True)
class Manifest:
    """What a study records about itself.

    `settings` is None for imported colours. `found` counts the images, including any that are not
    measured yet. `tools` are the library versions of the last complete run.
    """

    found: int
    settings: Settings | None = None
    photos: tuple[str, ...] = ()
    note: str = ""
    tools: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = read_json(path)
        if stored.get("kind") != KIND:
            raise InputError(f"{path.parent} is not a TrustSkin study. Check the path.")
        if stored.get("format") != FORMAT:
            raise InputError(
                f"{path.parent} has study format {stored.get('format')!r}, and this TrustSkin "
                f"({__version__}) reads format {FORMAT}. Upgrade TrustSkin to open it."
            )
        try:
            settings = stored["settings"] and Settings.from_dict(stored["settings"])
            photos = tuple(stored["photos"])
            return cls(stored["found"], settings, photos, stored["note"], stored["tools"])
        except (KeyError, TypeError, AttributeError):
            raise damaged(path) from None

    def write(self, path: Path) -> None:
        write_json({"kind": KIND, "format": FORMAT, **asdict(self)}, path)


def tool_versions(*packages: str) -> dict[str, str]:
    versions = {"trustskin": __version__}
    for package in packages:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def tools_text(versions: dict[str, str]) -> str:
    return ", ".join(f"{tool} {version}" for tool, version in versions.items())


def ways_to(target: Path, study: Path) -> tuple[str, ...]:
    """Return a relative and an absolute path to `target`.

    The relative path still works if the study and the target move together.
    """
    target, study = target.resolve(), study.resolve()
    if target.is_relative_to(study):
        return (target.relative_to(study).as_posix(),)
    if target.anchor != study.anchor:
        return (target.as_posix(),)
    return Path(os.path.relpath(target, study)).as_posix(), target.as_posix()


def recall(ways: tuple[str, ...], study: Path) -> Path | None:
    """Return the first of these stored paths that still exists."""
    return next(((study / way).resolve() for way in ways if (study / way).exists()), None)


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Restore it from a copy of the study.")


def read_json(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        raise damaged(path) from None
    if not isinstance(stored, dict):
        raise damaged(path)
    return stored


def write_json(content: dict[str, Any], path: Path) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
