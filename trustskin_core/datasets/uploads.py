"""Saving the files that a browser uploads."""

import re
from collections.abc import Iterable
from pathlib import Path

from trustskin_core.errors import InputError
from trustskin_core.files import atomic


def save_uploads(
    folder: Path, files: Iterable[tuple[str, bytes]], *, in_use: bool = False
) -> list[Path]:
    """Make these the folder's files. No name that a browser gives can lead out of it.

    A folder that a study has `in_use` may only gain files, or two sets would mix unnoticed.
    """
    contents: dict[Path, bytes] = {}
    seen: dict[str, bytes] = {}
    for name, content in files:
        parts = [re.sub(r'[<>:"|?*\0]', "_", part) for part in re.split(r"[\\/]", name)]
        path = folder.joinpath(*([part for part in parts if part.strip(". ")] or ["unnamed"]))
        if seen.setdefault(str(path).casefold(), content) != content:
            raise InputError(
                f"Two different uploads are named {name!r}. Rename one, or upload a ZIP of their "
                "folders."
            )
        contents[path] = content
    earlier = [path for path in folder.rglob("*") if path.is_file()]
    for path in [path for path in earlier if contents.get(path) != path.read_bytes()]:
        if in_use:
            raise InputError(
                f"A study of this name has other photos, such as {path.name!r}. Choose another "
                "name, or upload those again with the new ones."
            )
        path.unlink()
    for path, content in contents.items():
        # An untouched file keeps its stamp, so a resumed run does not measure it again.
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic(path) as draft:
                draft.write_bytes(content)
    return list(contents)
