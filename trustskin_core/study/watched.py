"""One copy of a study for all who view it, kept up to date while a command writes to it."""

import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import StrPath
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.study import Study

# Up to this many images, opening a study again takes about as long as a redraw.
FOLLOWED_IMAGES = 20_000
_FIRST_SHARDS = ("faces", "models/*/predictions", "models/*/maps/*")


class Watched:
    def __init__(self, folder: StudyFolder) -> None:
        self._folder = folder
        self._opening = threading.Lock()
        self._study: Study | None = None
        self._revision: tuple[int, ...] = ()
        self._beginnings: set[tuple[Path, int]] = set()

    @property
    def behind(self) -> bool:
        """Whether anything has been written since the study was opened."""
        try:
            return self._folder.revision() != self._revision
        except FileNotFoundError:  # a part is being deleted
            return True

    @property
    def due(self) -> bool:
        """Whether the next call of `study` will reopen the study.

        A large study that has only grown is not reopened, since the rows that were read are still
        right.
        """
        if self._study is None:
            return True
        small = len(self._study) <= FOLLOWED_IMAGES
        return self.behind and (small or not self._beginnings <= self._first_shards())

    def study(self, *, catch_up: bool = False) -> Study:
        with self._opening:
            if self.due or (catch_up and self.behind):
                self._study = None
                try:
                    self._open()
                except (InputError, FileNotFoundError):
                    # A command that starts afresh deletes files, perhaps as they were being read.
                    if not self.behind:
                        raise
                    self._open()
            assert self._study is not None
            return self._study

    def _open(self) -> None:
        self._revision, self._beginnings = self._folder.revision(), self._first_shards()
        self._study = Study.open(self._folder.path)

    def _first_shards(self) -> set[tuple[Path, int]]:
        """Return the date of each first shard. If one changes, its table was made anew."""
        found = set()
        for part in _FIRST_SHARDS:
            for shard in self._folder.path.glob(f"{part}/000001.parquet"):
                with suppress(FileNotFoundError):
                    found.add((shard, shard.stat().st_mtime_ns))
        return found


def watched(path: StrPath) -> Watched:
    """Return the one `Watched` object that this process has for a study."""
    with _FINDING:
        return _watched(StudyFolder.find(path).path.resolve())


_FINDING = threading.Lock()


@lru_cache(maxsize=3)
def _watched(path: Path) -> Watched:
    return Watched(StudyFolder(path))
