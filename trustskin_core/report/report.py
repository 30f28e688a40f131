"""An audit to publish: one HTML file, and its tables and figures as files of their own."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from itertools import product, tee
from pathlib import Path

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.compute import lazy
from trustskin_core.errors import InputError
from trustskin_core.output.markup import picture, templates
from trustskin_core.output.sections import Plot, Section
from trustskin_core.output.shown import Shown
from trustskin_core.output.style import caption_of
from trustskin_core.output.table_files import as_csv, as_latex, latex_figure, latex_floats
from trustskin_core.questions.answer.warnings import limits
from trustskin_core.questions.comparison.comparison import compare_with
from trustskin_core.report import prose
from trustskin_core.report.earlier_files import FLOATS, earlier_figures, earlier_tables
from trustskin_core.report.saved_talk import talk_html
from trustskin_core.report.sections import report_sections
from trustskin_core.report.summary import about_in_words
from trustskin_core.report.terms import terms_in
from trustskin_core.runtime.files import StrPath, atomic, new_file, patiently
from trustskin_core.stats.gaps import check_gap
from trustskin_core.study.study import NO_COLOURS
from trustskin_core.version import __version__


def has_faces(result: CohortAudit) -> bool:
    """Whether the study has thumbnails. It has them for all its measured faces or for none."""
    return any(result.cohort.study.thumbnails(result.cohort.rows[:1]))


@dataclass(frozen=True, eq=False, repr=False)
class Report(Shown):
    """An audit to publish. The same audit always gives the same bytes.

    Args:
        result: The audit.
        faces: Adds the figures that show people.
        against: Another of the study's models, to compare with.
        gap: The gap to draw over the thresholds: `f1`, `accuracy`, `tpr` or `eod`.
        compact: Gives the LaTeX tables their values alone, and the width of one column.
    """

    result: CohortAudit
    _: KW_ONLY
    faces: bool = False
    against: str | None = None
    gap: str = "f1"
    compact: bool = False

    def __post_init__(self) -> None:
        check_gap(self.gap)
        if self.against is not None:
            # Now, so that a model that cannot be compared is refused before any slow work.
            compare_with(self.result, self.against)
        if self.faces and not has_faces(self.result):
            raise InputError(
                "This study holds no pictures of these faces. Make the report without faces."
            )

    @lazy
    def sections(self) -> list[Section]:
        summary, *others = self._possible_sections
        return [summary, *(each for each in others if each.items)]

    @lazy
    def _possible_sections(self) -> list[Section]:
        """Each is computed when it is first read, and may turn out to be empty."""
        return report_sections(self.result, self.gap, self.faces, self.against)

    def _summary(self) -> str:
        return f"{self.result.about['Study']}, model {self.result.model}"

    def html(self) -> str:
        result = self.result
        about = about_in_words(result)
        return (
            templates()
            .get_template("report.html")
            .render(
                study=result.cohort.study,
                kind="Skin-tone audit" if result.tones else "Fairness audit",
                terms=terms_in(
                    self.sections[0].items,
                    result.rules,
                    *about.values(),
                    fitzpatrick=bool(result.rated and result.rated.ratings.is_fitzpatrick),
                ),
                about=about | {"Made with": f"TrustSkin {__version__}, seed {result.seed}"},
                sections=self.sections,
                rules=_one_line_lists(result.rules.to_toml()) if result.tones else "",
                limits=limits(result),
                methods=prose.methods_paragraph(result),
                picture=picture,
            )
        )

    def talk(self) -> str:
        """The tour and the Tune page as HTML that works offline, with thresholds to drag."""
        if not self.result.cohort.study.has_colours:
            raise InputError(f"There is no talk to save. {NO_COLOURS}")
        return talk_html(self.result, faces=self.faces)

    def table_files(self) -> dict[str, bytes]:
        files = {}
        for stem, table in self.tables.items():
            files[f"{stem}.csv"] = as_csv(table).encode()
            files[f"{stem}.tex"] = as_latex(table, stem, compact=self.compact).encode()
        return files

    def figure_files(self) -> dict[str, bytes]:
        """The pictures have no titles. `figures.tex` holds a float for each, with its caption."""
        from trustskin_core.output.static import FORMATS, render_all

        # Workers draw the first sections' figures while the later sections are computed.
        items = (item for section in self._possible_sections for item in section.items)
        rendered, captioned = tee((it.draw(), it.wide) for it in items if isinstance(it, Plot))
        files: dict[str, bytes] = {}
        floats = []
        for contents, (figure, wide), stem in zip(
            render_all(rendered), captioned, self.plots, strict=True
        ):
            files |= {f"{stem}.{kind}": each for kind, each in zip(FORMATS, contents, strict=True)}
            floats.append(latex_figure(stem, caption_of(figure), wide=wide))
        return files | {FLOATS: latex_floats(floats).encode()}

    def save(
        self,
        output: StrPath | None = None,
        *,
        tables: StrPath | None = None,
        figures: StrPath | None = None,
        talk: StrPath | None = None,
        overwrite: bool = False,
    ) -> None:
        """Save any of the four. All are checked before one is written.

        Args:
            output: The HTML file.
            tables: A folder for each table, as CSV and LaTeX.
            figures: A folder for each figure, as SVG, PNG and PDF.
            talk: An HTML file for the slides and the tuning view.
            overwrite: Replaces files that are already there. From the two folders, it also removes
                the other tables and figures of an earlier report.
        """
        asked = ((output, self.html), (talk, self.talk))
        pages = [(_html_file(name, overwrite), make) for name, make in asked if name is not None]
        if len({file.resolve() for file, _ in pages}) < len(pages):
            raise InputError("The report and the talk have the same name. Give each its own.")
        folders, earlier = [], []
        if figures is not None:
            folders.append((_folder(figures, [FLOATS], overwrite), self.figure_files))
            earlier += earlier_figures(folders[-1][0])
        if tables is not None:
            folders.append((_folder(tables, [], overwrite), self.table_files))
            earlier += earlier_tables(folders[-1][0])
        for (file, _), (folder, _) in product(pages, folders):
            if folder.is_relative_to(file.resolve()):
                raise InputError(
                    f"{file} cannot be both a file and a folder. Give each its own name."
                )
        contents: dict[Path, bytes] = {}
        for folder, files in folders:
            made = files()
            _folder(folder, made, overwrite)  # only now are all the names known
            contents |= {folder / name: content for name, content in made.items()}
        contents |= {file: make().encode() for file, make in pages}
        # No file takes its place until all are written, so a full disk leaves the old report whole.
        with ExitStack() as drafts:
            for path, content in contents.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                drafts.enter_context(atomic(path)).write_bytes(content)
        if overwrite:
            for path in set(earlier) - set(contents):
                patiently(path, path.unlink)


def zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            # An entry made this way has a fixed date.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            writer.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _one_line_lists(toml: str) -> str:
    return re.sub(r"\n +", " ", toml).replace("= [ ", "= [").replace(",\n]", "]")


def _html_file(path: StrPath, overwrite: bool) -> Path:
    file = new_file(path, overwrite=overwrite)
    if file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The name {file.name!r} must end in .html.")
    return file


def _folder(path: StrPath, names: Iterable[str], overwrite: bool) -> Path:
    folder = Path(path).expanduser()
    if folder.is_dir():
        for name in names:
            new_file(folder / name, overwrite=overwrite)
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Give the name of a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The folder {nearest} is read-only. Choose another place.")
    return folder.resolve()
