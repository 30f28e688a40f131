"""The class map that fits a model to labels such as smile and non-smile."""

import re
from collections.abc import Collection

from trustskin_core.tables.class_map import OTHERS
from trustskin_core.tables.names import class_name

_SMILES = ("happy", "smile", "smiles", "smiling", "smiley")
_NEGATED = re.compile(r"(?:no[nt]?|without|un)[\s_-]*(.+)")
# These say only that something is there or is not, so they count only in a set of two labels.
_BARE = {"0": "1", "no": "yes", "false": "true", "other": "happy", "others": "happy"}


def fitting_map(classes: Collection[str], labels: Collection[str]) -> dict[str, str]:
    """It is empty unless a label that is not a class stands for a smile, or for all the rest.

    >>> fitting_map(["happy", "sad", "neutral"], ["non-smile", "smile"])
    {'happy': 'smile', '*': 'non-smile'}
    >>> fitting_map(["happy", "sad", "neutral"], ["happy", "contempt"])
    {}
    """
    opposites = {"negative": "positive"} | (_BARE if len(labels) <= 2 else {})
    smiles = {*_SMILES, *opposites.values()}
    beyond = [label for label in labels if label not in classes]
    for label in beyond:
        negated = _NEGATED.fullmatch(label)
        if negated and (name := class_name(negated[1])) in {*smiles, *classes}:
            opposites[label] = name
    rest = [label for label in beyond if label in opposites]
    wanted = [label for label in beyond if label in smiles]
    if len(labels) == len(rest) == 1:
        wanted = [opposites[rest[0]]]
    if len(rest) > 1 or len(wanted) > 1 or re.search("[,=]", "".join(rest)):
        return {}
    spare, found = [name for name in classes if name not in labels], {}
    for label in wanted:
        own = [name for name in spare if name == label] or [n for n in spare if n in _SMILES]
        if not own:
            return {}
        found = dict.fromkeys(own, label)
    if rest and len(found) < len(spare) and (found or len(spare) < len(classes)):
        found[OTHERS] = rest[0]
    return {} if all(old == new for old, new in found.items()) else found
