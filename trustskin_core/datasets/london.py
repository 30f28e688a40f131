"""Downloading the Face Research Lab London Set: 102 people, each neutral and smiling."""

import hashlib
import shlex
from importlib import resources
from pathlib import Path, PurePosixPath

import pandas as pd

from trustskin_core.datasets.downloads import DownloadError, fetch
from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.runtime.files import StrPath, atomic
from trustskin_core.runtime.progress import progress

SOURCE = (
    "https://raw.githubusercontent.com/debruine/webmorphR.stim/"
    "fa8b78fda2d659bb74ce62fcd99c4407551d2a77"
)
CREDIT = """\
Face Research Lab London Set, version 5. DeBruine, L., & Jones, B. (2017).
doi:10.6084/m9.figshare.5047666.v5
Licence: CC BY 4.0, so credit the authors wherever you use or show it.
The participants consented to use in studies, altered or not, and to illustrate research.
Age, gender and ethnicity are self-reported.
"""
_INFO = "london_info.csv"
_LABELS = {"neutral_front": "neutral", "smiling_front": "happy"}


def checksums() -> dict[str, str]:
    """Each file's SHA-256, by its path in the downloaded folder."""
    lines = resources.files(__package__).joinpath("london.sha256").read_text(encoding="utf-8")
    return {name: sha256 for sha256, name in map(str.split, lines.splitlines())}


def download_london(output: StrPath, *, mirror: str | None = None, overwrite: bool = False) -> Path:
    """Fetch the files that the folder lacks, and write `labels.csv`.

    A mirror is laid out as the authors' repository is, or as the folder that this makes.
    """
    folder, wanted = Path(output).expanduser(), checksums()
    if (
        folder.exists()
        and not (folder / "CREDIT.txt").exists()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise InputError(
            f"{folder} already holds something else.",
            Remedy(
                "use a new or empty folder", command="download london", option="output", value="DIR"
            ),
        )
    present = {name: _sha256(folder / name) for name in wanted if (folder / name).is_file()}
    changed = [name for name, sha256 in present.items() if sha256 != wanted[name]]
    if changed and not overwrite:
        raise InputError(
            f"{examples(changed)} in {folder} is not as published.",
            Remedy("replace it", command=_command(folder), option="overwrite"),
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "CREDIT.txt").write_text(CREDIT, encoding="utf-8")
    due = [name for name in wanted if present.get(name) != wanted[name]]
    with progress("Downloading", len(due)) as advance:
        for name in due:
            _fetch(name, folder, wanted[name], mirror)
            advance(1)
    if overwrite or not (folder / "labels.csv").exists():
        with atomic(folder / "labels.csv") as draft:
            _labels(folder / _INFO, [*wanted]).to_csv(draft, index=False, lineterminator="\n")
    return folder


def _command(folder: Path) -> str:
    """Remedies name the whole command, since `trustskin run london` downloads too."""
    return f"download london -o {shlex.quote(str(folder))}"


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _fetch(name: str, folder: Path, sha256: str, mirror: str | None) -> None:
    published = f"{'data-raw' if name == _INFO else 'inst'}/{name}"
    urls = (
        [f"{mirror.rstrip('/')}/{path}" for path in (published, name)]
        if mirror
        else [f"{SOURCE}/{published}"]
    )
    causes = []
    for url in urls:
        try:
            fetch(url, folder / name, lambda file: _sha256(file) == sha256)
            return
        except DownloadError as cause:
            causes.append(str(cause))
    raise InputError(
        f"Could not download {name}: {', and '.join(causes)}. Run the command again to go on from "
        "here.",
        Remedy("use another source", command=_command(folder), option="mirror", value="URL"),
    )


def _labels(info: Path, files: list[str]) -> pd.DataFrame:
    people = pd.read_csv(info, dtype=str, keep_default_na=False)
    people.columns = pd.Index(["subject", "age", "gender", "ethnicity"])
    photos = pd.DataFrame(
        {"image": str(path), "label": _LABELS[path.parent.name], "subject": path.name[:3]}
        for path in map(PurePosixPath, files)
        if path.name != _INFO
    )
    return photos.merge(people, on="subject").sort_values(["subject", "image"])
