"""The units in which shares are shown: a rate in percent, and a difference of rates in points.

Results, JSON, CSV files and data frames hold both as fractions.
"""

from trustskin_core.stats.intervals import Interval


def in_percent(rate: float) -> str:
    """An accuracy, a recall, a precision or an F1.

    >>> in_percent(0.8904)
    '89.0%'
    """
    return f"{rate:.1%}"


def points_number(difference: float, *, signed: bool = False) -> str:
    """The number alone, for a place that names the unit once.

    >>> points_number(0.029, signed=True), points_number(-0.016), points_number(-0.0001)
    ('+2.9', '−1.6', '0.0')
    """
    return f"{100 * difference:{'+' if signed else ''}z.1f}".replace("-", "−")


def in_points(difference: float, *, signed: bool = False) -> str:
    """A gap, or with `signed` a change.

    >>> in_points(0.139)
    '13.9 points'
    """
    return f"{points_number(difference, signed=signed)} points"


def points_range(ci: Interval, *, signed: bool = False) -> str:
    """The interval that follows a figure in points.

    >>> points_range((-0.016, 0.109))
    '−1.6 to 10.9'
    """
    return " to ".join(points_number(bound, signed=signed) for bound in ci)
