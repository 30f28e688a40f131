"""Write a set's images and its labels.csv."""

import csv
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from io import StringIO
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path

from data.renderer.light import EVEN
from data.renderer.plan import plan_set
from data.renderer.shot import Shot


def render_set(
    name: str,
    folder: Path | str,
    *,
    seed: int = 0,
    workers: int = 1,
    limit: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Path:
    """Render the set `test`, `train` or `lighting` into `folder`; return its labels.csv.

    Images that exist are kept. `limit` takes the first images only, and `progress` is called
    with the number done and the total.
    """
    if workers < 1:
        raise ValueError(f"expected 1 or more workers, got {workers}")
    if limit is not None and limit < 1:
        raise ValueError(f"expected a limit of 1 or more, got {limit}")
    folder, shots = Path(folder), plan_set(name, seed=seed)[:limit]
    _claim(folder, f"{name}, seed {seed}")

    missing = [shot for shot in shots if not (folder / shot.image).exists()]
    # One person's photos go to one worker, which then builds that head and hair once.
    sittings = [list(group) for _, group in groupby(missing, lambda shot: shot.subject)]
    done = len(shots) - len(missing)
    for count in _render_sittings(folder, sittings, workers):
        done += count
        if progress:
            progress(done, len(shots))

    labels = folder / "labels.csv"
    _write(labels, labels_csv(name, shots).encode())
    return labels


def labels_csv(name: str, shots: list[Shot]) -> str:
    """The table that describes a set's shots."""
    rows = [_row(name, shot) for shot in shots]
    text = StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _row(name: str, shot: Shot) -> dict[str, object]:
    face = shot.portrait
    reference = face.tone if face and not shot.greyscale else ("", "", "")
    row: dict[str, object] = {
        "image": shot.image,
        "label": shot.label,
        "subject": shot.subject,
        "split": name,
        **dict(zip(("ref_l", "ref_a", "ref_b"), reference, strict=True)),
        "light": "even" if shot.light == EVEN else "varied",
        "exposure_ev": shot.light.exposure_ev + 0.0,  # never "-0.0"
        "kelvin": shot.light.kelvin,
        "strength": float(face.expression.strength) if face else 0.0,
    }
    if name == "train":
        row |= {"in_skewed": int(shot.in_skewed), "in_balanced": int(shot.in_balanced)}
    return row


def _claim(folder: Path, contents: str) -> None:
    """Refuse to resume another set or seed, whose images would get the wrong labels."""
    marker = folder / ".set"
    if marker.exists() and (found := marker.read_text("utf-8")) != contents:
        raise ValueError(f"{folder} holds the set {found}; use another folder for {contents}")
    _write(marker, contents.encode())


def _render_sittings(folder: Path, sittings: list[list[Shot]], workers: int) -> Iterator[int]:
    render = partial(_render_sitting, folder)
    if workers == 1:
        yield from map(render, sittings)
    else:
        with ProcessPoolExecutor(workers, mp_context=get_context("spawn")) as pool:
            yield from pool.map(render, sittings)


def _render_sitting(folder: Path, shots: list[Shot]) -> int:
    # Imported late, so that plans and labels need only NumPy.
    from threadpoolctl import threadpool_limits

    from data.renderer.photo import to_jpeg

    # The matrices are small: more threads would only spin.
    with threadpool_limits(1):
        for shot in shots:
            _write(folder / shot.image, to_jpeg(shot))
    return len(shots)


def _write(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.part")
    unfinished.write_bytes(contents)
    unfinished.replace(path)
