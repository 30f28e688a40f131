"""Reading and writing files so that a failure names its cause and destroys nothing."""

import codecs
import errno
import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from trustskin_core.errors import InputError

StrPath = str | os.PathLike[str]

_MARKED_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DRAFT = re.compile(r"\.\w{8}\.draft(\.\w+)?")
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
        raise InputError(f"{file} already exists. Choose another name, or add --overwrite.")
    if not file.parent.is_dir():
        raise InputError(f"The folder {file.parent} does not exist. Create it, or check the path.")
    if not os.access(file.parent, os.W_OK):
        raise InputError(f"The folder {file.parent} is read-only. Choose another place.")
    return file


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to. It takes the place of `path` only once it is whole."""
    draft = draft_of(path)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno in NO_ROOM:  # the draft's name would mean nothing to the user
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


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
    try:
        text = content.decode(_encoding(content))
    except UnicodeDecodeError:
        text = content.decode("windows-1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{name} is not a text file: it holds a NUL character. Check the path.")
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    # Text copied from a chat or a README. The lines stay, so that row numbers are still right.
    return _FENCE.sub("", text) if text.lstrip().startswith("```") else text


def _encoding(content: bytes) -> str:
    for mark, name in _MARKED_ENCODINGS:
        if content.startswith(mark):
            return name
    start = content[:400]
    if start[1::2].count(0) > len(start) / 4:
        return "utf-16-le"
    if start[::2].count(0) > len(start) / 4:
        return "utf-16-be"
    return "utf-8"
