"""Small copies of Matplotlib's fonts, with the characters that most figures use.

Every PDF embeds its own part of each font. Cutting that from the whole font takes longer than
drawing the figure. Any other character still comes from the whole font.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fontTools import subset
from matplotlib.font_manager import FontEntry, FontProperties, findfont

FAMILY = "TrustSkin Small"
_FACES: tuple[tuple[Literal["normal", "oblique"], int], ...] = (
    ("normal", 400),
    ("normal", 700),
    ("oblique", 400),
)
_CHARACTERS = [*range(0x20, 0x100), *map(ord, "–−’“”…Δ≤≥→↓")]


@cache
def small_fonts() -> tuple[list[FontEntry], TemporaryDirectory[str]]:
    """The fonts, and their folder, which lasts as long as this process."""
    folder, fonts = TemporaryDirectory(prefix="trustskin-fonts-", ignore_cleanup_errors=True), []
    options = subset.Options(
        glyph_names=True, layout_features=["kern"], notdef_outline=True, hinting=False
    )
    options.drop_tables += ["FFTM", "MATH", "GSUB"]
    for style, weight in _FACES:
        whole = findfont(FontProperties(family="DejaVu Sans", style=style, weight=weight))
        small, cutter = Path(folder.name, Path(whole).name), subset.Subsetter(options)
        cutter.populate(unicodes=_CHARACTERS)
        with subset.load_font(whole, options) as font:
            cutter.subset(font)
            font.save(small)
        fonts.append(
            FontEntry(str(small), name=FAMILY, style=style, weight=weight, size="scalable")
        )
    return fonts, folder
