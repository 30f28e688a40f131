"""HTML from the package's templates. Everything that goes into one is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from trustskin_core.output.table import Share, Table, is_thin, lines


@cache
def templates() -> Environment:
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
    """With its own style, in the colours of whatever page it is put on."""
    style = templates().get_template("table.css").render()
    body = templates().get_template("table.html").render(table=table, note=note)
    return f"<style>{style}</style>{body}"
