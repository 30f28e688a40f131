"""Opening a ZIP archive, whose files are then read in place."""

import re
import zipfile
from functools import lru_cache
from pathlib import Path

from trustskin_core.errors import InputError, examples

# Every process keeps the directory of an archive in memory.
MOST_MEMBERS = 5_000_000
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_ZIP64_END = re.compile(rb"PK\x06\x06.{28}(.{8}).{16}PK\x06\x07.{16}PK\x05\x06", re.DOTALL)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def open_archive(path: Path) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """The archive, and its files by name."""
    status = path.stat()
    return _open(path, status.st_size, status.st_mtime_ns)


def close_archives() -> None:
    """Close the open archives. Do this before deleting one, or Windows refuses to delete it."""
    _open.cache_clear()


@lru_cache(maxsize=1)
def _open(
    path: Path, size: int, changed: int
) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """Open an archive and keep it open, since reading a large one's directory takes seconds."""
    if (count := _large_count(path, size)) > MOST_MEMBERS:
        raise InputError(
            f"{path} holds {count:,} files, and a ZIP may hold {MOST_MEMBERS:,}. Unzip it first."
        )
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise InputError(f"{path} is a damaged or incomplete ZIP. Copy it again.") from None
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        spelling = _spelling(member).replace("\\", "/")
        parts = [part for part in spelling.split("/") if part not in ("", ".", "..")]
        if spelling.endswith("/") or not parts or any(map(is_hidden, parts)):
            continue
        if member.flag_bits & _ENCRYPTED or member.compress_type not in (0, 8, 12, 14):
            raise InputError(f"{path} has a password or a rare compression. Unzip it first.")
        if members.setdefault("/".join(parts), member).CRC != member.CRC:
            raise InputError(
                f"{path} holds two different files named {examples([spelling])}. "
                "Unzip it, and keep or rename each."
            )
    return archive, members


def _large_count(path: Path, size: int) -> int:
    """How many members a ZIP64 archive says that it has. Others hold 65,535 at most, and give 0."""
    with path.open("rb") as file:
        file.seek(max(0, size - 2**17))
        end = _ZIP64_END.search(file.read())
    return int.from_bytes(end[1], "little") if end else 0


def _spelling(member: zipfile.ZipInfo) -> str:
    """A member's name. macOS writes names in UTF-8 without setting the flag that says so."""
    if member.flag_bits & _UTF8_NAME:
        return member.filename
    try:
        return member.filename.encode("cp437").decode("utf-8")
    except UnicodeError:
        return member.filename
