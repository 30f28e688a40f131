"""The warning that a model's input is partly grey padding."""

import numpy as np

from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.study.model_store import ModelInfo
from trustskin_core.study.schema import BOX
from trustskin_core.study.study import Study

# The mean share of grey in the inputs from which it is worth a warning.
_NOTICEABLE = 0.01
_PART = 100_000


def padding_warning(model: ModelInfo, study: Study, rows: np.ndarray) -> str | None:
    if model.input is None or not model.input.padded or not len(rows):
        return None
    faces = study.columns(*BOX, "width", "height")
    parts = np.array_split(rows, 1 + len(rows) // _PART)
    shares = np.concatenate([model.input.framing.padding(faces.iloc[part]) for part in parts])
    if shares.mean() < _NOTICEABLE:
        return None
    redo = Remedy("redo them", command="predict STUDY --model FILE")
    if not model.is_padded_unasked:
        redo = Remedy(
            "redo them",
            command="predict STUDY --model FILE --overwrite",
            option="crop",
            value="face",
        )
    return Message(
        f"The model's crop is padded with grey in {counted(int((shares > 1e-6).sum()), 'photo')}, "
        f"{shares.mean():.0%} of its input on average, which can change the gaps. Unless it was "
        "trained so, its predictions should be redone.",
        redo,
    )
