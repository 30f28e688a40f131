"""The manual's glossary, for pages to link to. It is served from here, so that it works offline."""

import re
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from trustskin_core.output.markup import templates

ADDRESS = "glossary"
_FILE = Path(__file__).parents[2] / "docs/glossary.md"
# The terms that a newcomer may not know, as the glossary heads them, and how sentences write them.
_LINKED = {
    "H*-L* (hl)": r"H\*-L\*",
    "L*": r"L\*",
    "ITA": r"ITA\b",
    "ΔE": "ΔE",
    "Monk scale": r"Monk\b",
    "Fitzpatrick type": "Fitzpatrick",
    "Stop, EV": r"EV\b",
    "Implausible": "[Ii]mplausible",
    "Exploratory rules": "[Ee]xploratory",
    "Recall, TPR": r"[Rr]ecall\b|TPR\b",
    "F1": r"F1\b",
    "Points, pts": r"(?<=\d )points\b",
    "Equal-opportunity gap (eod)": "[Ee]qual.opportunity",
    "p-value": r"p(?= [=<] )|p-value",
    "Class mix": "class mix",
    "Slice": r"slices?\b",
    "Like faces": "like faces",
    "95% interval": "95% interval",
    "Reliability, ICC": r"ICC\b|reliability",
    "Kappa, alpha": r"kappa\b|alpha\b",
    "CCC": r"CCC\b",
    "RMSE": r"RMSE\b",
    "Map": "Grad-CAM",
}
_PATTERN = re.compile(rf"(?<![\w'-])(?:{'|'.join(f'({each})' for each in _LINKED.values())})")


@dataclass(frozen=True)
class Term:
    name: str
    meaning: str

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.name.lower()).strip("-")


@cache
def terms() -> dict[str, Term]:
    """The rows of the glossary's tables as plain text, by name."""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", _FILE.read_text(encoding="utf-8"))
    text = re.sub(r"(?<!\\)[*`]|\\", "", text)
    rows = re.findall(r"^\| (?!Term \|)(.+?) \| (.+) \|$", text, re.MULTILINE)
    return {name: Term(name, meaning) for name, meaning in rows}


def linked(text: str) -> str:
    """The text as HTML. A term's first use links to the glossary, and explains itself on hover."""
    parts, at, seen = [], 0, set()
    for found in _PATTERN.finditer(text):
        term = terms()[list(_LINKED)[(found.lastindex or 0) - 1]]
        if term not in seen:
            seen.add(term)
            parts += [
                escape(text[at : found.start()]),
                f'<a class="term" href="{ADDRESS}#{term.anchor}" target="_blank" '
                f'title="{escape(term.meaning)}">{escape(found[0])}</a>',
            ]
            at = found.end()
    return "".join([*parts, escape(text[at:])])


def page(request: Request) -> Response:
    ordered = sorted(terms().values(), key=lambda term: term.name.lower())
    return HTMLResponse(templates().get_template("glossary.html").render(terms=ordered))
