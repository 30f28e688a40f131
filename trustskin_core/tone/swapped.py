"""Noticing colours whose red and blue have changed places."""

from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import plausible
from trustskin_core.tone.rules import Plausibility

SWAPPED = (
    "Most of these colours are blue, and would be skin with red and blue exchanged. The channels "
    "are probably swapped, as when OpenCV's BGR is taken for RGB, so the groups mean nothing. "
    "Put the order right, and make the study again."
)
_ENOUGH = 2000


def looks_swapped(colours: Colours) -> bool:
    """Whether most colours are skin only when read backwards. NaN rows are ignored.

    No rule changes the answer, so loosening the plausibility filter cannot hide it.

    >>> [looks_swapped(Colours.from_rgb(rgb)) for rgb in ([181, 148, 131], [131, 148, 181])]
    [False, True]
    """
    (known,) = (colours.rgb[:, 0] >= 0).nonzero()
    some = colours[known[:: 1 + len(known) // _ENOUGH]]
    backwards = Colours.from_rgb(some.rgb[:, ::-1])
    mended = plausible(backwards, Plausibility()) & ~plausible(some, Plausibility())
    return bool(2 * mended.sum() > len(some))
