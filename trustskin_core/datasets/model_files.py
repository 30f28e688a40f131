"""Publishers' model files: from TRUSTSKIN_MODELS, else from the cache, else downloaded."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from trustskin_core.datasets.downloads import DownloadError, fetch
from trustskin_core.errors import InputError, Remedy
from trustskin_core.runtime.files import StrPath


@dataclass(frozen=True)
class ModelFile:
    """A model file to download. It is verified by `sha256`, or by its id in Git."""

    url: str
    sha256: str | None = None
    git_blob: str | None = None
    saved_as: str | None = None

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
        return self.saved_as or self.url.rpartition("/")[2]

    def locate(self) -> Path:
        """A file in TRUSTSKIN_MODELS is the user's choice, so it is taken without a checksum."""
        folder = os.environ.get("TRUSTSKIN_MODELS")
        if folder and (supplied := Path(folder).expanduser() / self.name).is_file():
            return supplied.resolve()
        return self.download(mirror=os.environ.get("TRUSTSKIN_MIRROR"))

    def download(
        self, folder: StrPath | None = None, *, mirror: str | None = None, overwrite: bool = False
    ) -> Path:
        """Fetch it into `folder` or the cache, unless it is there.

        A wrong file in the cache is replaced. One in the user's `folder` needs `overwrite`, which
        also fetches again a file that has no digest to prove it right.
        """
        import pooch

        cache = os.environ.get("TRUSTSKIN_CACHE") or pooch.os_cache("trustskin")
        target = Path(folder or cache).expanduser() / self.name
        if target.is_file() and self.is_right(target):
            if self.digest or not overwrite:
                return target
        elif target.exists() and folder and not overwrite:
            raise InputError(
                f"{target} is not the published file.", Remedy("replace it", option="overwrite")
            )
        url = f"{mirror.rstrip('/')}/{self.name}" if mirror else self.url
        try:
            return fetch(url, target, self.is_right)
        except DownloadError as cause:
            raise InputError(
                f"{self.name} could not be downloaded: {cause}. Check the connection and try "
                "again. To supply it by hand, save it in a folder and set TRUSTSKIN_MODELS to "
                "that folder."
            ) from None

    def is_right(self, file: Path) -> bool:
        return self.digest in self.digests_of(file)


@dataclass(frozen=True, kw_only=True)
class _MobileNetWeights(ModelFile):
    """Keras publishes no digest for these, so the file's content is checked instead."""

    width: float

    def is_right(self, file: Path) -> bool:
        import h5py

        channels = round(1024 * self.width)

        def is_last_kernel(name: str, entry: object) -> bool | None:
            return getattr(entry, "shape", None) == (1, 1, channels, channels) or None

        try:
            # HDF5 records its own length, so a file that was cut short does not open.
            with h5py.File(file) as weights:
                return bool(weights.visititems(is_last_kernel))
        except (OSError, KeyError, RuntimeError):
            return False


FACE_LANDMARKER = ModelFile(
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task",
    "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
)

DINOV2_SMALL = ModelFile(
    "https://huggingface.co/facebook/dinov2-small/resolve/"
    "ed25f3a31f01632728cabb09d1542f84ab7b0056/model.safetensors",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    saved_as="dinov2-small.safetensors",
)

_KERAS = "https://storage.googleapis.com/tensorflow/keras-applications/mobilenet"
MOBILENET_WEIGHTS = {
    1.0: _MobileNetWeights(f"{_KERAS}/mobilenet_1_0_224_tf_no_top.h5", width=1.0),
    0.75: _MobileNetWeights(f"{_KERAS}/mobilenet_7_5_224_tf_no_top.h5", width=0.75),
    0.5: _MobileNetWeights(f"{_KERAS}/mobilenet_5_0_224_tf_no_top.h5", width=0.5),
    0.25: ModelFile(
        f"{_KERAS}/mobilenet_2_5_224_tf_no_top.h5",
        "dbdb03ee2a22fd895301636cd328b234bb3a9952358f436d82f46b81e0d5b0bf",
    ),
}
