"""How measuring holds up under crops, blur, occlusion, dim light and coloured light.

    python -m benchmarks.robustness LONDON_FOLDER [--every N] [--only TEXT] [--workers N]

Each photo of the London Set is altered, measured, and compared with its own unaltered colour.
Results are by thirds of L*, since a failure that falls on the darkest third would skew an audit.

Photos are reduced to 450 px, saved as JPEG at quality 90 and measured with the defaults. ΔE is
CIE76. Where the light is altered, the reference is dimmed by as much, since no method can tell dim
light from dark skin. The thirds part at L* 63.8 and 69.9: the set is mostly light-skinned, so its
22 photos under L* 50 are also shown alone. The manual's figures are from MediaPipe 1.5 and
MTCNN 1.0.

- A crop is the square around the face box, with no margin.
- Blur is a Gaussian whose SD is 3% of the crop's side, or 6% if very blurred.
- A beard is painted strands over the lower cheeks, and a fringe over the whole forehead.
- Glasses are large black frames, with clear or 88% opaque lenses.
- Side light dims one side of the nose by 2 or 3 stops. The reference is the lit side.
- Warm and cool light are linear gains of 0.9, 0.72, 0.5 and of 0.62, 0.74, 0.9.
- Face masks, scarves and veils come in seven cloths, and hands in three tones: see `coverings.py`.
  A veil leaves only the eyes. A hat is no covering, and neither is anything above.
"""

import argparse
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from benchmarks.coverings import COVERINGS, HATS
from trustskin_core.faces.face import Face
from trustskin_core.faces.measurement import Measurement
from trustskin_core.faces.settings import Options
from trustskin_core.faces.subject import TURNED
from trustskin_core.faces.task import Measurer
from trustskin_core.runtime.dispatch import run_all
from trustskin_core.runtime.progress import progress
from trustskin_core.runtime.workers import worker_count
from trustskin_core.study.manifest import Settings
from trustskin_core.study.schema import PARTLY_COVERED
from trustskin_core.tone.colour import (
    LINEAR_TO_XYZ,
    lab_to_srgb,
    linear_to_srgb,
    srgb_to_lab,
    srgb_to_linear,
)

SIDE = 450
THIRDS = ("darkest", "middle", "lightest")
BLACK_HAIR, BROWN_HAIR, FAIR_HAIR = (28, 24, 22), (92, 62, 40), (196, 164, 112)
# Gains in linear light. None exceeds 1, so that the white backdrop does not clip.
WARM, COOL = (0.9, 0.72, 0.5), (0.62, 0.74, 0.9)
LIGHTS = {"warm light": WARM, "cool light": COOL}
DIM_LIGHTS = {
    "96 px crop, 3 stops darker": (1 / 8, 1 / 8, 1 / 8),
    "96 px crop, warm, 2 stops darker": tuple(gain / 4 for gain in WARM),
}
# The set is mostly light-skinned, so its darkest third would hide a failure on dark skin.
DARK = 50
FAR_OFF = 5

Alteration = Callable[[Image.Image, Face], Image.Image]


def unaltered(photo: Image.Image, face: Face | None) -> Image.Image:
    return photo


def cropped(photo: Image.Image, face: Face, side: int, blur: float = 0) -> Image.Image:
    """Brow to chin, with no margin. `blur` is a Gaussian's sigma as a share of the side."""
    x, y, width, height = face.box.square()
    crop = photo.resize((side, side), Image.Resampling.LANCZOS, (x, y, x + width, y + height))
    return crop.filter(ImageFilter.GaussianBlur(blur * side)) if blur else crop


def lit(photo: Image.Image, face: Face, gains: tuple[float, ...]) -> Image.Image:
    levels = linear_to_srgb(np.outer(gains, srgb_to_linear(np.arange(256))))
    return photo.point(levels.round().astype(int).ravel().tolist())


def side_lit(photo: Image.Image, face: Face, stops: float) -> Image.Image:
    """The viewer's left of the nose is in shade, with a soft edge."""
    from_nose = (np.arange(photo.width) - face.landmarks[2, 0]) / face.box.width
    gains = 2 ** (-stops * np.clip(0.5 - from_nose / 0.15, 0, 1))
    shaded = linear_to_srgb(srgb_to_linear(np.asarray(photo)) * gains[:, None])
    return Image.fromarray(shaded.round().astype(np.uint8))


def upside_down(photo: Image.Image, face: Face) -> Image.Image:
    return photo.rotate(180)


def dim_crop(photo: Image.Image, face: Face, gains: tuple[float, ...]) -> Image.Image:
    return lit(cropped(photo, face, 96), face, gains)


def sepia(photo: Image.Image, face: Face) -> Image.Image:
    return ImageOps.colorize(photo.convert("L"), (30, 16, 6), (255, 240, 205), (150, 110, 72))


def beard(photo: Image.Image, face: Face, hair: tuple[int, ...]) -> Image.Image:
    """A full beard, from the ears to under the nose, so that it covers the lower cheeks."""
    outline = face.outline("face")
    under_nose = face.outline("nose")[4]
    area = Image.new("L", photo.size)
    draw = ImageDraw.Draw(area)
    draw.polygon(np.vstack([outline[4:15], under_nose]).ravel().tolist(), 255)
    draw.polygon(face.outline("mouth").ravel().tolist(), 0)
    return _with_hair(photo, area, hair)


def fringe(photo: Image.Image, face: Face, hair: tuple[int, ...]) -> Image.Image:
    """Hair over the whole forehead, down to the brows."""
    x, y, width, height = face.box
    brows = min(face.outline(f"{side}_brow")[:, 1].min() for side in ("left", "right"))
    area = Image.new("L", photo.size)
    corners = (x, y - 0.2 * height, x + width, brows + 0.02 * height)
    ImageDraw.Draw(area).rounded_rectangle(corners, 0.1 * width, 255)
    return _with_hair(photo, area, hair)


def glasses(photo: Image.Image, face: Face, lens_opacity: int) -> Image.Image:
    """Large black frames, whose lower rims cross the cheeks."""
    left, right = face.landmarks[:2]
    apart = float(np.linalg.norm(right - left))
    worn = photo.copy()
    draw = ImageDraw.Draw(worn, "RGBA")
    rim = round(0.07 * apart)
    for x, y in (left, right):
        corners = (x - 0.42 * apart, y - 0.25 * apart, x + 0.42 * apart, y + 0.42 * apart)
        draw.rounded_rectangle(corners, 0.2 * apart, (20, 20, 24, lens_opacity), BLACK_HAIR, rim)
    draw.line([*(left + (right - left) * 0.42), *(left + (right - left) * 0.58)], BLACK_HAIR, rim)
    return worn


def _with_hair(photo: Image.Image, area: Image.Image, hair: tuple[int, ...]) -> Image.Image:
    """Vertical strands that vary in brightness, with a soft edge."""
    noise = np.random.default_rng(0).normal(1, 0.22, (photo.height // 12, photo.width))
    strands = np.asarray(Image.fromarray(noise.astype(np.float32)).resize(photo.size))
    painted = Image.fromarray((strands[..., None] * hair).clip(0, 255).astype(np.uint8))
    return Image.composite(painted, photo, area.filter(ImageFilter.GaussianBlur(1.5)))


ALTERATIONS: dict[str, Alteration] = {
    **{f"{side} px crop": partial(cropped, side=side) for side in (64, 96, 224)},
    **{
        f"{side} px crop, blurred": partial(cropped, side=side, blur=0.03) for side in (64, 96, 224)
    },
    "96 px crop, very blurred": partial(cropped, side=96, blur=0.06),
    "black beard": partial(beard, hair=BLACK_HAIR),
    "brown beard": partial(beard, hair=BROWN_HAIR),
    "black fringe": partial(fringe, hair=BLACK_HAIR),
    "brown fringe": partial(fringe, hair=BROWN_HAIR),
    "fair fringe": partial(fringe, hair=FAIR_HAIR),
    "glasses": partial(glasses, lens_opacity=0),
    "sunglasses": partial(glasses, lens_opacity=225),
    **{name: partial(dim_crop, gains=gains) for name, gains in DIM_LIGHTS.items()},
    **{f"side light, {stops} stops": partial(side_lit, stops=stops) for stops in (2, 3)},
    "upside down": upside_down,
    "sepia": sepia,
    **{name: partial(lit, gains=gains) for name, gains in LIGHTS.items()},
    **HATS,
    **COVERINGS,
}
BALANCED = ("unaltered", *LIGHTS)


class Case(NamedTuple):
    photo: Path
    alteration: str = "unaltered"
    face: Face | None = None
    white_balance: bool = False


def _opened(path: Path) -> Image.Image:
    with Image.open(path) as photo:
        photo.draft("RGB", (SIDE, SIDE))
        return ImageOps.contain(photo.convert("RGB"), (SIDE, SIDE), Image.Resampling.LANCZOS)


@dataclass(frozen=True)
class Trial:
    measurer: Measurer

    def prepare(self) -> None:
        self.measurer.prepare()

    def run(self, case: Case) -> tuple[Case, Measurement]:
        photo = _opened(case.photo)
        if case.face is not None:
            photo = ALTERATIONS.get(case.alteration, unaltered)(photo, case.face)
        saved = io.BytesIO()
        photo.save(saved, "JPEG", quality=90)
        settings = replace(self.measurer.settings, white_balance=case.white_balance)
        measured = replace(self.measurer, settings=settings).measure(saved.getvalue())
        return case, replace(measured, mask=None, masks={}, portrait=None)

    def failed(self, case: Case, cause: str) -> tuple[Case, Measurement]:
        raise RuntimeError(f"{case.photo}, {case.alteration}: {cause}")


def measure_all(
    cases: list[Case], settings: Settings, workers: int
) -> list[tuple[Case, Measurement]]:
    """As `measure` does it: the second detector sees only what the first one missed."""
    results: list[tuple[Case, Measurement]] = []
    for detector in filter(None, (settings.detector, settings.fallback)):
        results = [result for result in results if result[1].status != "no_face"]
        with progress(detector, len(cases)) as advance:
            for batch in run_all(Trial(Measurer.using(detector, settings)), cases, workers):
                results += batch
                advance(len(batch))
        cases = [case for case, measured in results if measured.status == "no_face"]
    return results


def expected(lab: np.ndarray, alteration: str) -> np.ndarray:
    """The colour under neutral light as bright as the alteration's. Nothing can undo dimness."""
    gains = (LIGHTS | DIM_LIGHTS).get(alteration, (1, 1, 1))
    brightness = LINEAR_TO_XYZ[1] @ gains
    return srgb_to_lab(linear_to_srgb(brightness * srgb_to_linear(lab_to_srgb(lab))))


def compare(photos: list[Path], settings: Settings, workers: int, only: str = "") -> pd.DataFrame:
    """A row for each alteration of each photo, with its distance from the unaltered colour."""
    plain = {case.photo: m for case, m in measure_all([*map(Case, photos)], settings, workers)}
    usable = {photo: m for photo, m in plain.items() if m.lab and m.face and m.face.has_outlines}
    print(f"{len(usable)} of {len(photos)} unaltered photos measured.")
    kinds = [(name, False) for name in ALTERATIONS] + [(name, True) for name in BALANCED]
    kinds = [(name, on) for name, on in kinds if only in name]
    cases = [Case(photo, name, m.face, on) for photo, m in usable.items() for name, on in kinds]
    rows: list[dict[str, Any]] = []
    for case, measured in measure_all(cases, settings, workers):
        own = np.array(usable[case.photo].lab)
        error = np.array(measured.lab or (np.nan,) * 3) - expected(own, case.alteration)
        rows.append(
            {
                "photo": case.photo,
                "case": case.alteration + (", balanced" if case.white_balance else ""),
                "lightness": own[0],
                "status": measured.status.value,
                "partly": PARTLY_COVERED in (measured.reason or ""),
                "turned": TURNED in (measured.reason or ""),
                "second": measured.detector == settings.fallback,
                "l": error[0],
                "e": np.linalg.norm(error),
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(third=pd.qcut(table["lightness"], 3, labels=THIRDS))


def _parts(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    thirds = {third: rows[rows["third"] == third] for third in THIRDS}
    return {f"L* under {DARK}": rows[rows["lightness"] < DARK], **thirds}


def report(table: pd.DataFrame) -> None:
    for third, rows in _parts(table).items():
        low, high = rows["lightness"].min(), rows["lightness"].max()
        print(f"{third}: {rows['photo'].nunique()} photos, L* {low:.1f} to {high:.1f}")
    columns: dict[str, Callable[[pd.DataFrame], str]] = {
        "measured, %": lambda rows: f"{100 * (rows['status'] == 'ok').mean():.0f}",
        "low_colour, photos": lambda rows: f"{(rows['status'] == 'low_colour').sum()}",
        "covered, photos": lambda rows: f"{(rows['status'] == 'covered').sum()}",
        "partly covered": lambda rows: f"{rows['partly'].sum()}",
        "called turned": lambda rows: f"{rows['turned'].sum()}",
        "by second detector": lambda rows: f"{rows['second'].sum()}",
        "mean ΔL*": lambda rows: f"{rows['l'].mean():+.1f}",
        f"over {FAR_OFF} L* off": lambda rows: f"{(rows['l'].abs() > FAR_OFF).sum()}",
        "median ΔE": lambda rows: f"{rows['e'].median():.1f}",
        "95th percentile ΔE": lambda rows: f"{rows['e'].quantile(0.95):.1f}",
    }
    print(f"\nEach cell is {' / '.join(_parts(table))}.\n")
    print(f"| Alteration | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for case, rows in table.groupby("case", sort=False):
        cells = [" / ".join(map(cell, _parts(rows).values())) for cell in columns.values()]
        print(f"| {case} | {' | '.join(cells)} |".replace("+nan", "–").replace("nan", "–"))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure altered photos of the London Set.")
    parser.add_argument("london", type=Path, help="the folder from `trustskin download london`")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth photo")
    parser.add_argument("--only", default="", help="take the alterations whose names hold this")
    parser.add_argument("--detector", help="default: auto")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    photos = sorted(given.london.glob("*/[!.]*.jpg"))[:: given.every]
    if not photos:
        parser.error(f"there are no photos in the folders of {given.london}")
    settings = Options(given.detector).settle()
    report(compare(photos, settings, worker_count(given.workers), given.only))


if __name__ == "__main__":
    main()
