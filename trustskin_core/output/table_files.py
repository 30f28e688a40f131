"""A table as CSV, with every digit, and as LaTeX, rounded as the report shows it."""

import re

import pandas as pd

from trustskin_core.output.table import Cell, Estimate, Table, is_thin, lines, value_of
from trustskin_core.tables.write import to_csv

_LONGEST_UNWRAPPED = 40
# All but Latin letters and common punctuation, which pdfLaTeX sets with no further package.
_BEYOND_PDFLATEX = re.compile(r"[^\x00-\u017f\u2010-\u2015\u2018-\u201e\u2020-\u2022\u2026\u20ac]")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # Bare, these two would be read as arguments of the \\ that ends the row above.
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
    }
)


def as_csv(table: Table) -> str:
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
    # A class may share its name with another column, and a frame needs them to differ.
    frame = pd.concat(columns, axis=1, ignore_index=True)
    heading = pd.DataFrame([[column.name for column in columns]])
    return "".join(to_csv(part).partition("\n")[2] for part in (heading, frame))


def _column(name: str, values: list) -> pd.Series:
    known = [value for value in values if value is not None]
    if any(isinstance(value, str) for value in known):
        return pd.Series(values, name=name, dtype=str)
    whole = not any(isinstance(value, float) for value in known)
    return pd.Series(values, name=name, dtype="Int64" if whole else float)


def as_latex(table: Table) -> str:
    """A float to \\input. It needs the package booktabs."""
    header = " & ".join(map(_escaped, table.columns))
    rows = [" & ".join(map(_latex_cell, row)) + r" \\" for row in table.rows]
    columns = "".join(_alignment(table, at) for at in range(len(table.columns)))
    text = "\n".join(
        [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{_escaped(f'{table.title}. {table.note}')}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )
    needs = "% Needs \\usepackage{booktabs}.\n"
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


def _latex_cell(cell: Cell) -> str:
    shown = lines(cell)
    if not shown:
        return ""
    if not isinstance(cell, str):
        shown = [line.replace("-", "−") for line in shown]
    first, *details = map(_escaped, shown)
    if is_thin(cell):
        first = rf"\textit{{{first}}}"
    if not details:
        return first
    stack = r" \\ ".join([first, *(rf"{{\scriptsize {detail}}}" for detail in details)])
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{stack}\end{{tabular}}"
