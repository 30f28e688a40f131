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


def at_most(
    times: float, work: str, beside: str, ours: float, theirs: float, unit: str = "s"
) -> Row:
    ratio = ours / theirs
    return Row(
        work, beside, ours, theirs, unit, ratio, f"at most {times:.3g} times", ratio <= times
    )


def at_least(times: float, work: str, beside: str, ours: float, theirs: float, unit: str) -> Row:
    ratio = ours / theirs
    return Row(work, beside, ours, theirs, unit, ratio, f"at least {times:g} times", ratio >= times)
