"""Publishers' model files: from TRUSTSKIN_MODELS, else from the cache, else downloaded."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from trustskin_core.datasets.downloads import DownloadError, fetch
from trustskin_core.errors import InputError
from trustskin_core.files import StrPath


@dataclass(frozen=True)
class ModelFile:
    """It is checked by `sha256`, or by its id in Git. We could confirm neither for some."""

    url: str
    sha256: str | None = None
    git_blob: str | None = None

    @property
    def digest(self) -> str | None:
        return self.sha256 or self.git_blob

    @staticmethod
    def digests_of(file: Path) -> tuple[str, str]:
        """Its SHA-256, and its id in Git."""
        content = file.read_bytes()
        blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
        return hashlib.sha256(content).hexdigest(), blob.hexdigest()

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def locate(self) -> Path:
        """A file in TRUSTSKIN_MODELS is the user's choice, so it is taken without a checksum."""
        folder = os.environ.get("TRUSTSKIN_MODELS")
        if folder and (supplied := Path(folder).expanduser() / self.name).is_file():
            return supplied.resolve()
        return self.download(mirror=os.environ.get("TRUSTSKIN_MIRROR"), overwrite=True)

    def download(
        self, folder: StrPath | None = None, *, mirror: str | None = None, overwrite: bool = False
    ) -> Path:
        """Fetch it into `folder`, or the cache. Only `overwrite` replaces a file that is there."""
        cache = os.environ.get("TRUSTSKIN_CACHE") or pooch.os_cache("trustskin")
        target = Path(folder or cache).expanduser() / self.name
        if target.exists() and not overwrite:
            return target
        url = f"{mirror.rstrip('/')}/{self.name}" if mirror else self.url
        try:
            return self._fetch(url, target)
        except DownloadError as cause:
            raise InputError(
                f"{self.name} could not be downloaded: {cause}. To supply it by hand, save it in a "
                "folder and set TRUSTSKIN_MODELS to that folder."
            ) from None

    def _fetch(self, url: str, target: Path) -> Path:
        if self.git_blob is None:
            return fetch(url, target, self.sha256)
        if not (target.is_file() and self.git_blob in self.digests_of(target)):
            target.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=target.parent) as aside:
                draft = fetch(url, Path(aside) / self.name, None)
                if self.git_blob not in self.digests_of(draft):
                    raise DownloadError(f"the file at {url} does not have the expected checksum")
                draft.replace(target)
        return target


FACE_LANDMARKER = ModelFile(
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task",
    "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
)

_KERAS = "https://storage.googleapis.com/tensorflow/keras-applications/mobilenet"
MOBILENET_WEIGHTS = {
    1.0: ModelFile(f"{_KERAS}/mobilenet_1_0_224_tf_no_top.h5", None),
    0.75: ModelFile(f"{_KERAS}/mobilenet_7_5_224_tf_no_top.h5", None),
    0.5: ModelFile(f"{_KERAS}/mobilenet_5_0_224_tf_no_top.h5", None),
    0.25: ModelFile(
        f"{_KERAS}/mobilenet_2_5_224_tf_no_top.h5",
        "dbdb03ee2a22fd895301636cd328b234bb3a9952358f436d82f46b81e0d5b0bf",
    ),
}
