"""One line of the benchmarks' table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`ours` and `theirs` are in `unit`, and `ratio` is the figure that `target` is about."""

    work: str
    beside: str
    ours: float
    theirs: float
    unit: str
    ratio: float
    target: str
    met: bool
