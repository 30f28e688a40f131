"""HTML from the package's templates. Everything that goes into one is escaped."""

from base64 import b64encode
from functools import cache
from typing import TYPE_CHECKING

from trustskin_core.output.sections import Plot
from trustskin_core.output.style import caption_of
from trustskin_core.output.table import Share, Table, is_thin, lines

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["lines"] = lines
    environment.tests["thin"] = is_thin
    environment.tests["share"] = lambda cell: isinstance(cell, Share)
    environment.filters["kind"] = lambda item: type(item).__name__
    return environment


def table_html(table: Table, *, note: bool = True) -> str:
    """The table with a style of its own, which takes the colours of the page around it."""
    style = templates().get_template("table.css").render()
    body = templates().get_template("table.html").render(table=table, note=note)
    return f"<style>{style}</style>{body}"


def data_address(content: bytes, kind: str = "image/jpeg") -> str:
    """An address that holds the content itself, so that nothing has to be fetched."""
    return f"data:{kind};base64,{b64encode(content).decode()}"


def picture(plot: Plot, **layout: int) -> tuple[str, str]:
    """A figure's address and its caption. An SVG that is shown as an image cannot run scripts."""
    from trustskin_core.output.static import render

    figure = plot.draw().update_layout(**layout)
    (svg,) = render(figure, ["svg"], wide=plot.wide)
    return data_address(svg, "image/svg+xml"), caption_of(figure)
