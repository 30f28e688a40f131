"""A table as a frame or CSV, with every digit, and as LaTeX, rounded as the report shows it."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

import pandas as pd

from trustskin_core.output.table import THIN_CELL, Cell, Estimate, Table, is_thin, lines, value_of
from trustskin_core.tables.write import to_csv

_LONGEST_UNWRAPPED = 40
_CHARACTERS_IN_A_COLUMN = 58
# All but Latin letters and common punctuation, which pdfLaTeX sets with no further package.
_BEYOND_PDFLATEX = re.compile(r"[^\x00-\u017f\u2010-\u2015\u2018-\u201e\u2020-\u2022\u2026\u20ac]")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # Without braces, these would be read as arguments of the \\ that ends the row above.
    | {"[": "{[}", "*": "{*}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "]": "{]}",
        "–": "--",
        "−": "$-$",
        "↓": r"$\downarrow$",
        "→": r"$\rightarrow$",
        "×": r"$\times$",
        "Δ": r"$\Delta$",
        "°": r"$^\circ$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
    }
)
_LONGEST_STEM = 80
# A digest is wider than a wrapped column, and LaTeX would find no place to break it.
_LONG_WORD = re.compile(r"[^\W_]{16}(?=[^\W_]{4})")
# LaTeX stops with an error once it holds too many floats that it has not yet placed.
_FLOATS_IN_A_ROW = 18


def as_frame(table: Table) -> pd.DataFrame:
    """An estimate's interval and n get columns of their own. Undefined cells are empty."""
    columns = []
    for at, title in enumerate(table.columns):
        cells = [row[at] for row in table.rows]
        columns.append(_column(title, [value_of(cell) for cell in cells]))
        estimates = [cell if isinstance(cell, Estimate) else Estimate(None) for cell in cells]
        if any(each.ci for each in estimates):
            for side, name in enumerate(("low", "high")):
                bounds = [each.ci[side] if each.ci else None for each in estimates]
                columns.append(_column(f"{title} {name}", bounds))
        if any(each.n is not None for each in estimates):
            columns.append(_column(f"{title} n", [each.n for each in estimates]))
    return pd.concat(columns, axis=1)


def as_csv(table: Table) -> str:
    frame = as_frame(table)
    # A class may share its name with another column, and `to_csv` needs them to differ.
    parts = pd.DataFrame([list(frame)]), frame.set_axis(range(frame.shape[1]), axis=1)
    return "".join(to_csv(part).partition("\n")[2] for part in parts)


def _column(name: str, values: list) -> pd.Series:
    known = [value for value in values if value is not None]
    if any(isinstance(value, str) for value in known):
        return pd.Series(values, name=name, dtype=str)
    whole = not any(isinstance(value, float) for value in known)
    return pd.Series(values, name=name, dtype="Int64" if whole else float)


def as_latex(table: Table, label: str = "", *, compact: bool = False) -> str:
    """A float to \\input, which spans both of a paper's columns if one is too narrow.

    The `compact` form has the values alone, and shrinks to fit one column.
    """
    shown = [[lines(cell)[: 1 if compact else None] for cell in row] for row in table.rows]
    header = " & ".join(map(_escaped, table.columns))
    rows = [
        " & ".join(map(_latex_cell, *each)) + r" \\" for each in zip(table.rows, shown, strict=True)
    ]
    columns = "".join(_alignment(table, at) for at in range(len(table.columns)))
    tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header + r" \\", r"\midrule"]
    tabular += [*rows, r"\bottomrule", r"\end{tabular}%"]
    caption, packages = f"{table.title}. {table.note}", "booktabs"
    width = sum(
        2 + max(len(heading), *(len(line) for row in shown for line in row[at]), 0)
        for at, heading in enumerate(table.columns)
    )
    kind = "table*" if width > _CHARACTERS_IN_A_COLUMN and not compact else "table"
    if compact:
        caption, packages = f"{table.title}.", "booktabs,graphicx"
        if any(is_thin(cell) for row in table.rows for cell in row):
            caption += f" Values in italics rest on fewer than {THIN_CELL} faces."
        tabular = [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *tabular,
            "}",
        ]
    body = [
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{tab:{label or file_stems([table.name])[0]}}}",
        *tabular,
    ]
    return _latex_float(kind, body, packages)


def latex_figure(stem: str, caption: str, *, wide: bool) -> str:
    body = [
        rf"\centering\includegraphics[width=\linewidth]{{{stem}.pdf}}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{fig:{stem}}}",
    ]
    return _latex_float("figure*" if wide else "figure", body, "graphicx")


def latex_floats(floats: Sequence[str]) -> str:
    """Any number of floats, as one file to \\input."""
    starts = range(0, len(floats), _FLOATS_IN_A_ROW)
    return "\n\\clearpage\n\n".join("\n".join(floats[at : at + _FLOATS_IN_A_ROW]) for at in starts)


def _latex_float(kind: str, body: list[str], packages: str) -> str:
    """A comment above it says what it needs."""
    text = "\n".join([rf"\begin{{{kind}}}", *body, rf"\end{{{kind}}}", ""])
    needs = f"% Needs \\usepackage{{{packages}}}.\n"
    if beyond := "".join(dict.fromkeys(_BEYOND_PDFLATEX.findall(text))):
        needs += (
            f"% Needs XeLaTeX or LuaLaTeX, with fontspec and a font that has {beyond[:20]}: "
            "pdfLaTeX cannot set these.\n"
        )
    return needs + text


def _alignment(table: Table, column: int) -> str:
    if table.numeric[column]:
        return "r"
    longest = max((len(str(row[column])) for row in table.rows), default=0)
    return "l" if longest <= _LONGEST_UNWRAPPED else r"p{0.36\linewidth}"


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _latex_cell(cell: Cell, shown: list[str]) -> str:
    if not isinstance(cell, str):
        shown = [line.replace("-", "−") for line in shown]
    first, *details = (_LONG_WORD.sub(r"\g<0>\\allowbreak{}", _escaped(line)) for line in shown)
    if is_thin(cell):
        first = rf"\textit{{{first}}}"
    if not details:
        return first
    stack = r" \\ ".join([first, *(rf"{{\scriptsize {detail}}}" for detail in details)])
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{stack}\end{{tabular}}"


def file_stems(names: Iterable[str]) -> list[str]:
    """Names of groups and classes come from users, and must make safe, distinct file names."""
    stems: list[str] = []
    for name in names:
        base = stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:_LONGEST_STEM].strip("-")
        numbers = count(2)
        while stem in stems:
            stem = f"{base}-{next(numbers)}"
        stems.append(stem)
    return stems
