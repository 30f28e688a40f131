"""Finding the tables and figures that an earlier report left among the user's own files.

A file is recognised by its content and its name together, so a renamed copy counts as the user's.
"""

import re
from pathlib import Path

FLOATS = "figures.tex"

_TABLE_STYLE = rb"\centering\footnotesize\setlength{\tabcolsep}{3pt}"
_FLOAT = re.compile(rb"\\includegraphics\[width=\\linewidth\]\{([a-z0-9-]+)\.pdf\}")
# These count even if `figures.tex` does not list them, since 1.1.0 left them behind unlisted.
_FIGURES_OF_FACES = {"fig-3-faces-ita", "fig-4-faces-hl", "fig-8-gradcam"}


def earlier_tables(folder: Path) -> list[Path]:
    """A report's LaTeX table has its own file name as its label, and its CSV lies beside it."""
    stems = [
        file.stem
        for file in folder.glob("*.tex")
        if _TABLE_STYLE in (text := _content(file))
        and rf"\label{{tab:{file.stem}}}" in text.decode(errors="replace")
    ]
    return _existing(folder, stems, ("tex", "csv"))


def earlier_figures(folder: Path) -> list[Path]:
    """The figures that `figures.tex` lists, except any that the user has added to it."""
    listed = [stem.decode() for stem in _FLOAT.findall(_content(folder / FLOATS))]
    own = [
        stem for stem in listed if any(map(_drawn_here, _existing(folder, [stem], ("svg", "pdf"))))
    ]
    return _existing(folder, [*own, *_FIGURES_OF_FACES], ("svg", "png", "pdf"))


def _drawn_here(file: Path) -> bool:
    """A report's figures have no date, whereas Matplotlib normally writes one."""
    content = _content(file)
    return b"Matplotlib" in content and not re.search(rb"/CreationDate|<dc:date>", content)


def _existing(folder: Path, stems: list[str], kinds: tuple[str, ...]) -> list[Path]:
    files = (folder / f"{stem}.{kind}" for stem in stems for kind in kinds)
    return [file for file in files if file.is_file()]


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""
