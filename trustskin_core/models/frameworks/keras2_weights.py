"""The weights in Keras 2's two kinds of file, given to the rebuilt network."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from trustskin_core.models.backend import keras
from trustskin_core.models.frameworks.keras2_network import NotRebuiltError, Part

# Keras 2.12 and 2.13 used the second.
_LAYER_FOLDERS = ("layers", "_layer_checkpoint_dependencies")


def assign_h5(whole: Part, stored: Any) -> None:
    """Load .h5 weights. Each top-level layer has one list, with its trainable weights first."""
    for part in whole.within:
        trained, fixed = _in_h5_order(part)
        if variables := trained + fixed:
            group = stored[part.name]
            names = [
                name if isinstance(name, str) else name.decode()
                for key in sorted(group.attrs, key=_numbered)  # a long list is cut into several
                if key.startswith("weight_names")
                for name in group.attrs[key]
            ]
            _assign(part, variables, [group[name] for name in names if "StateVar" not in name])


def _in_h5_order(part: Part) -> tuple[list[Any], list[Any]]:
    trained, fixed = [], []
    if part.is_model:
        for theirs in map(_in_h5_order, part.within):
            trained += theirs[0]
            fixed += theirs[1]
    elif isinstance(part.made, keras.Layer):
        trained, fixed = part.made.trainable_weights, part.made.non_trainable_weights
    return (trained, fixed) if part.config.get("trainable", True) else ([], trained + fixed)


def assign_keras(whole: Part, stored: Any) -> None:
    """A layer's weights are filed under its kind, numbered in the order of the model's layers."""
    by_kind = defaultdict(list)
    folder: Any = next((stored[name] for name in _LAYER_FOLDERS if name in stored), {})
    for name in sorted(folder, key=_numbered):
        by_kind[re.sub(r"_\d+$|_", "", name)].append(folder[name])
    for part in whole.within:
        groups = by_kind[part.kind.lower()]
        group = groups.pop(0) if groups else {}
        if part.is_model:
            assign_keras(part, group)
        elif isinstance(part.made, keras.Layer) and part.made.weights:
            pairs = _paired(part.made, group)
            found = [pairs[id(each)] for each in part.made.weights if id(each) in pairs]
            _assign(part, part.made.weights, found)


def _paired(layer: Any, group: Any) -> dict[int, Any]:
    """A layer's own weights, and those of the layers that it holds as attributes."""
    own = group.get("vars", {})
    pairs = dict(
        zip(map(id, layer.weights), (own[str(at)] for at in range(len(own))), strict=False)
    )
    for name in group:
        if isinstance(inner := getattr(layer, name, None), keras.Layer):
            pairs |= _paired(inner, group[name])
    return pairs


def _assign(part: Part, variables: list[Any], arrays: list[Any]) -> None:
    if [tuple(each.shape) for each in variables] != [each.shape for each in arrays]:
        raise NotRebuiltError(f"weights that do not fit its layer {part.name!r}")
    for variable, array in zip(variables, arrays, strict=True):
        variable.assign(np.asarray(array))
    _finish(part)


def _finish(part: Part) -> None:
    if isinstance(part.made, keras.layers.Normalization):
        part.made.finalize_state()
    for each in part.within:
        _finish(each)


def _numbered(name: str) -> tuple[int, str]:
    return len(name), name
