"""Finding out what a Hugging Face image processor does by running it on test images.

Processors have too many settings to interpret reliably.
"""

import io
from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np
from PIL import Image

from trustskin_core.errors import Message, Remedy
from trustskin_core.models.classifier import ModelSettings
from trustskin_core.models.frame import Frame
from trustskin_core.runtime.progress import notice
from trustskin_core.study.box import Box
from trustskin_core.study.model_store import ModelInput

# From an RGB photo to the model's input [channel, row, column].
Processor = Callable[[Image.Image], np.ndarray]
_WIDTH, _HEIGHT = 1020, 765
# This is a mean difference in levels out of 255. Two different filters differ by more.
_SAME_PIXELS = 1.0
_PILLOW_FILTERS = ("bilinear", "bicubic", "lanczos", "nearest")


def stated_by(processor: Processor, name: str) -> ModelSettings:
    colours = ("black", "white", "red")
    plain = np.array([processor(Image.new("RGB", (256, 256), each)) for each in colours])
    channels, height, width = plain.shape[1:]
    black, white, red = plain[:, :, height // 2, width // 2]

    def levels(photo: Image.Image) -> np.ndarray:
        return (processor(photo).transpose(1, 2, 0) - black) / (white - black) * 255

    mean, std = (np.resize(each / (white - black), 3) for each in (-black, 1))
    wanted = ModelInput(
        (height, width),
        (0.0, 1.0),
        "none",
        "grey" if channels == 1 else "rgb" if red[0] > black[0] else "bgr",
        tuple(float(f"{each:.5g}") + 0.0 for each in mean),
        tuple(float(f"{each:.5g}") for each in std),
    )
    if (resizing := _resizing(levels, wanted)) is None:
        notice(
            Message(
                f"The processor of {name} resizes in a way that TrustSkin cannot follow, so faces "
                f"are resized bilinearly to {height} by {width} pixels.",
                Remedy("look at them", option="preview", value="faces.png"),
            )
        )
    return ModelSettings(
        **asdict(resizing or wanted) | {"crop": None, "padded": None, "ignored": None}
    )


def _resizing(levels: Callable[[Image.Image], np.ndarray], wanted: ModelInput) -> ModelInput | None:
    """Find the size before the centre crop from a ramp's slope, and the filter from noise."""
    upright = Image.linear_gradient("L")
    ramps = (upright, upright.transpose(Image.Transpose.TRANSPOSE))
    down, across = (levels(each.resize((_WIDTH, _HEIGHT)).convert("RGB")) for each in ramps)
    if down.shape[:2] != wanted.size:
        return None
    rows, columns = _length(down.mean(axis=(1, 2))), _length(across.mean(axis=(0, 2)))
    if abs(columns - rows * _WIDTH / _HEIGHT) < 2:
        wanted = replace(wanted, through=(rows,))
    elif (rows, columns) != wanted.size or wanted.is_grey:  # made grey before it is resized
        wanted = replace(wanted, through=(rows, columns))
    if rows < wanted.size[0] or columns < wanted.size[1]:
        return None

    shape = (round(1.3 * rows), round(1.7 * rows))
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    noise.save(file := io.BytesIO(), "PNG")
    theirs, errors = levels(noise.convert("RGB"))[..., 0], {}
    for each in (replace(wanted, resample=name) for name in _PILLOW_FILTERS):
        frame = Frame.around(None, np.empty(0), Box(0, 0, *noise.size), each)
        errors[each] = np.abs(frame.pixels(file.getvalue(), shape[0], each)[..., 0] - theirs).mean()
    best = min(errors, key=errors.__getitem__)
    return best if errors[best] < _SAME_PIXELS else None


def _length(ramp: np.ndarray) -> int:
    """How many pixels the whole ramp would cover at this slope."""
    inner = ramp[2:-2]
    slope = np.polyfit(np.arange(len(inner)), inner, 1)[0]
    return round(256 / slope) if slope > 0.01 else 0
