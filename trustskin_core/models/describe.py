"""How a model is to be run: from the card that it carries, or from what the user states."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from trustskin_core.errors import InputError
from trustskin_core.files import digest
from trustskin_core.models.card import Card
from trustskin_core.models.inputs import CROPS
from trustskin_core.study.model_store import ModelInfo, ModelInput
from trustskin_core.tables.names import parse_classes
from trustskin_core.tone import values

if TYPE_CHECKING:
    from trustskin_core.models.network import Network


def file_digest(path: Path) -> str:
    return digest(path.read_bytes())


def parse_scale(scale: str | Sequence[float] | None) -> tuple[float, float] | None:
    if scale is None:
        return None
    try:
        low, high = map(float, scale.split(",") if isinstance(scale, str) else scale)
    except ValueError:
        low = high = 0
    if not low < high:
        raise InputError(f"--scale takes the values of black and white, as in 0,1, not {scale!r}.")
    return low, high


def describe(
    network: "Network",
    known: Card | ModelInfo | None,
    classes: str | Sequence[str] | None,
    scale: str | Sequence[float] | None,
    crop: str | None,
) -> tuple[tuple[str, ...], ModelInput]:
    """The classes and the input. Nothing is guessed: a wrong guess gives plausible numbers."""
    names, levels = parse_classes(classes), parse_scale(scale)
    crop = crop and values.choice("--crop", crop, CROPS)
    if isinstance(known, Card):
        for option, given, own in (
            ("classes", names, known.classes),
            ("scale", levels, known.input.scale),
        ):
            if given not in (None, own):
                raise InputError(
                    f"{network.name} carries its own {option} ({','.join(map(str, own))}). "
                    f"Leave out --{option}."
                )
    if known and known.input:
        names, levels, crop = (
            names or known.classes,
            levels or known.input.scale,
            crop or known.input.crop,
        )
    if names is None or len(names) != network.n_classes:
        raise InputError(
            f"{network.name} has {network.n_classes} outputs. Name them, in the model's own order, "
            "with --classes A,B,…"
        )
    if levels is None and not network.scales_its_input:
        raise InputError(
            f"{network.name} does not say how its input is scaled. Give the values of black and "
            "white that it was trained on: --scale 0,255 or --scale 0,1 or --scale=-1,1."
        )
    return names, ModelInput(network.size, levels or (0.0, 255.0), crop or CROPS[0])
