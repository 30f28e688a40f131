"""A private folder for copies of uploads that must not outlast this process."""

import atexit
import secrets
import threading
from contextlib import suppress
from pathlib import Path

import filelock

from trustskin_core.datasets.uploads import RECORD, remove_uploads, settle
from trustskin_core.study.home import home, make_private

_NAME = f".draft-{secrets.token_hex(8)}"
_LOCKS: dict[Path, filelock.BaseFileLock] = {}
_MAKING = threading.Lock()


def scratch() -> Path:
    """This process's scratch folder. It stays locked, so that no other process deletes it."""
    folder = home() / "uploads" / _NAME
    with _MAKING:
        make_private(folder.parent)
        if folder not in _LOCKS:
            _LOCKS[folder] = _lock_of(folder)
            _LOCKS[folder].acquire()
        folder.mkdir(exist_ok=True)
    return folder


@atexit.register
def remove_scratch() -> None:
    while _LOCKS:
        folder, lock = _LOCKS.popitem()
        lock.release()
        _remove_if_abandoned(folder)


def remove_abandoned() -> None:
    """Delete the scratch folders of processes that were killed."""
    for path in (home() / "uploads").glob(".draft-*"):
        _remove_if_abandoned(path.with_suffix(""))


def _remove_if_abandoned(folder: Path) -> None:
    lock = _lock_of(folder)
    with suppress(filelock.Timeout, OSError):
        with lock.acquire(timeout=0):
            for record in folder.glob(f"*{RECORD}"):
                settle(record)
            remove_uploads(folder)
        Path(lock.lock_file).unlink(missing_ok=True)


def _lock_of(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder.with_suffix(".lock"), thread_local=False)
