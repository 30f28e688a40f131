"""An audit to publish: one HTML file, and its tables and figures as files of their own."""

import io
import re
import zipfile
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import count
from pathlib import Path

from trustskin_core.errors import InputError
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.caveats import caveats, independence
from trustskin_core.fairness.compare import Comparison, compare_with
from trustskin_core.files import StrPath, atomic, new_file
from trustskin_core.memo import lazy
from trustskin_core.output.markup import templates
from trustskin_core.output.table import Table
from trustskin_core.output.table_files import as_csv, as_latex
from trustskin_core.report import findings, prose
from trustskin_core.report.sections import Plot, Section, sections
from trustskin_core.stats.gaps import GAP_TITLES, check_gap
from trustskin_core.version import __version__

_LONGEST_STEM = 80


def has_faces(result: Audit) -> bool:
    """Whether the study has thumbnails. It has them for all its measured faces or for none."""
    return any(result.cohort.study.thumbnails(result.cohort.rows[:1]))


@dataclass(frozen=True, eq=False)
class Report:
    """The same audit always gives the same bytes.

    `faces` adds the figures that show people, `against` names a model to compare with, and `gap`
    is the one that is drawn over the thresholds.
    """

    result: Audit
    _: KW_ONLY
    faces: bool = False
    against: str | None = None
    gap: str = "f1"

    def __post_init__(self) -> None:
        check_gap(self.gap)
        # Now, so that a model that cannot be compared is refused before any slow work.
        _ = self._comparison
        if self.faces and not has_faces(self.result):
            raise InputError("This study holds no pictures of these faces. Leave out --faces.")

    @lazy
    def _comparison(self) -> Comparison | None:
        return None if self.against is None else compare_with(self.result, self.against)

    @lazy
    def sections(self) -> list[Section]:
        return sections(self.result, self.gap, self.faces, self._comparison)

    @lazy
    def tables(self) -> dict[str, Table]:
        """By the stem of their file names."""
        found = [item for each in self.sections for item in each.items if isinstance(item, Table)]
        return dict(zip(_stems(table.name for table in found), found, strict=True))

    @lazy
    def plots(self) -> dict[str, Plot]:
        found = [item for each in self.sections for item in each.items if isinstance(item, Plot)]
        names = (f"fig-{each.number}-{each.name}" if each.number else each.name for each in found)
        return dict(zip(_stems(names), found, strict=True))

    def html(self) -> str:
        result = self.result
        return (
            templates()
            .get_template("report.html")
            .render(
                result=result,
                study=result.cohort.study,
                version=__version__,
                sections=self.sections,
                gap_titles=GAP_TITLES,
                findings=findings,
                caveats=caveats(result),
                independence=independence(result.cohort),
                rules=_one_line_lists(result.rules.to_toml()),
                limits=prose.limits(result),
                methods=prose.methods_paragraph(result),
                picture=_picture,
            )
        )

    def table_files(self) -> dict[str, bytes]:
        return {
            f"{stem}.{kind}": write(table).encode()
            for stem, table in self.tables.items()
            for kind, write in (("csv", as_csv), ("tex", as_latex))
        }

    def figure_files(self) -> dict[str, bytes]:
        from trustskin_core.output.static import FORMATS, NARROW, WIDE, render

        files: dict[str, bytes] = {}
        for stem, plot in self.plots.items():
            drawn = render(plot.draw(), FORMATS, WIDE if plot.wide else NARROW)
            files |= {f"{stem}.{kind}": each for kind, each in zip(FORMATS, drawn, strict=True)}
        return files

    def save(
        self,
        output: StrPath | None = None,
        *,
        tables: StrPath | None = None,
        figures: StrPath | None = None,
        overwrite: bool = False,
    ) -> None:
        """`output` is the HTML file, and the other two are folders. All are checked first."""
        file = None if output is None else new_file(output, overwrite=overwrite)
        if file and file.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The name {file.name!r} must end in .html.")
        folders = [
            (
                _folder(given, [f"{stem}.{kind}" for stem in stems for kind in kinds], overwrite),
                make,
            )
            for given, stems, kinds, make in (
                (tables, self.tables, ("csv", "tex"), self.table_files),
                (figures, self.plots, ("svg", "png"), self.figure_files),
            )
            if given is not None
        ]
        contents = {file: self.html().encode()} if file else {}
        for folder, make in folders:
            contents |= {folder / name: content for name, content in make().items()}
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic(path) as draft:
                draft.write_bytes(content)


def zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            # An entry made this way has a fixed date.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            writer.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _picture(plot: Plot) -> tuple[str, str]:
    """A figure's address and its description. As an image, an SVG can run and load nothing."""
    from trustskin_core.output.static import NARROW, WIDE, as_text, render

    figure = plot.draw()
    title = figure.layout.title
    if plot.number:
        title.text = f"Figure {plot.number}. {title.text}"
    (svg,) = render(figure, ["svg"], WIDE if plot.wide else NARROW)
    described = as_text(f"{title.text}. {title.subtitle.text}")
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}", described


def _one_line_lists(toml: str) -> str:
    return re.sub(r"\n +", " ", toml).replace("= [ ", "= [").replace(",\n]", "]")


def _stems(names: Iterable[str]) -> list[str]:
    """Names of groups and classes come from users, and must make safe, distinct file names."""
    stems: list[str] = []
    for name in names:
        base = stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:_LONGEST_STEM].strip("-")
        numbers = count(2)
        while stem in stems:
            stem = f"{base}-{next(numbers)}"
        stems.append(stem)
    return stems


def _folder(path: StrPath, names: Iterable[str], overwrite: bool) -> Path:
    folder = Path(path).expanduser()
    if folder.is_dir():
        for name in names:
            new_file(folder / name, overwrite=overwrite)
    elif folder.exists():
        raise InputError(f"{folder} is a file. Give the name of a folder.")
    return folder
