"""Reading and writing files so that a failure names its cause and destroys nothing."""

import errno
import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trustskin_core.errors import InputError, Remedy
from trustskin_core.runtime.progress import notice

StrPath = str | os.PathLike[str]

# Given every encoding to choose from, a detector mistakes Western European for Central European.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With the Turkish page beside the Western one, a lone accented letter is not taken for Cyrillic.
_CODE_PAGES = ("cp1252", "cp1254", "cp1251", "cp932", "gb18030")
_SECONDS_BETWEEN_TRIES = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 1, 2)
_DRAFT = re.compile(r"\.\w{8}\.draft(\.\w+)?")
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".avif", ".heic", ".heif", ".ppm", ".pgm", ".jp2"}
)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)


def existing_file(path: StrPath, kind: str) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{file} is a folder, but the {kind} must be a file.")
    if not file.exists():
        raise InputError(f"The {kind} {file} does not exist. Check the path.")
    return file


def new_file(path: StrPath, *, overwrite: bool) -> Path:
    """Check, before any slow work, that a result can be saved at this path."""
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give the name of a file.")
    if file.exists() and not overwrite:
        raise InputError(
            f"{file} already exists. Choose another name.", Remedy("replace it", option="overwrite")
        )
    if not file.parent.is_dir():
        raise InputError(f"The folder {file.parent} does not exist. Create it, or check the path.")
    if not os.access(file.parent, os.W_OK):
        raise InputError(f"The folder {file.parent} is read-only. Choose another place.")
    return file


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to. It then replaces `path`, and keeps its permissions."""
    draft, replacing = draft_of(path), path.exists()
    try:
        if replacing:  # the file may be private, so its new content is too, from the first byte
            draft.touch(mode=0o600)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if replacing:
            _keep_permissions(path, draft)
        patiently(path, lambda: draft.replace(path))
    except OSError as error:
        if error.errno in NO_ROOM:  # the draft's name would mean nothing to the user
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def _keep_permissions(old: Path, new: Path) -> None:
    # Some file systems have no modes, and only a member of a group can give a file to it.
    with suppress(OSError):
        shutil.copymode(old, new)
        if hasattr(os, "chown"):
            os.chown(new, -1, old.stat().st_gid)


def patiently(path: Path, change: Callable[[], object]) -> None:
    """Change a file, and retry if Windows refuses because another program is reading it."""
    for seconds in _SECONDS_BETWEEN_TRIES:
        with suppress(PermissionError):
            change()
            return
        time.sleep(seconds)
    raise InputError(
        f"{path} cannot be replaced. Close any program that has it open, check its permissions, "
        "and run the command again."
    )


def draft_of(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.draft{path.suffix}")


def remove_drafts(folder: Path) -> None:
    """Delete what a killed process left unfinished here. Nothing else may be writing."""
    for name in filter(_DRAFT.fullmatch, os.listdir(folder)):
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        else:
            (folder / name).unlink()


def digest(content: bytes) -> str:
    """What identifies a photo, table or model: the first 128 bits of its SHA-256."""
    return hashlib.sha256(content).hexdigest()[:32]


def digest_of_files(files: Iterable[Path]) -> str:
    """The `digest` of their joined content, which need not fit in memory."""
    hashed = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: hashed)
    return hashed.hexdigest()[:32]


def read_text(path: Path) -> str:
    return decode_text(str(path), path.read_bytes())


def decode_text(name: str, content: bytes) -> str:
    """Read text as editors and spreadsheets save it, with every line end as a line feed."""
    encoding, text = encoding_of(content.removesuffix(b"\x1a")), None
    with suppress(UnicodeDecodeError):  # the file ends in the middle of a letter
        text = content.decode(encoding) if encoding else None
    if text is None or "\0" in text:
        raise InputError(f"{name} is not readable text. Check the path, or save it as UTF-8.")
    if encoding in _CODE_PAGES:
        notice(f"{name} was read as {encoding}. If its letters come out wrong, save it as UTF-8.")
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    # Text copied from a chat or a README. The lines stay, so that row numbers are still right.
    return _FENCE.sub("", text) if text.lstrip().startswith("```") else text


def encoding_of(content: bytes) -> str | None:
    import chardet

    return chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=(*_UNICODE, *_CODE_PAGES),
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]


def is_photo(name: str) -> bool:
    return name[name.rfind(".") :].lower() in PHOTO_SUFFIXES
