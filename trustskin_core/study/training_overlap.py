"""Whether a study's photos come from a data set that a public model was trained on."""

import re
from pathlib import PurePosixPath

import numpy as np

from trustskin_core.study.model_store import ModelInfo
from trustskin_core.study.study import Study

# Each data set's name in a path, and the ways in which it and its copies name their photos.
_SIGNS = {
    "FER-2013": (
        r"fer[-_ ]?(2013|plus|\+)",
        r"(^|/)((training|publictest|privatetest)_\d+|fer\d{7})\.\w+$",
    ),
    "AffectNet": (
        r"affect[-_ ]?net",
        r"(^|/)([0-9a-f]{56}|image\d{7}|(train|val)_set/images/\d+)\.\w+$|ally_annotated",
    ),
    "RAF-DB": (r"raf[-_ ]?db", r"(^|/)(train_\d{5}|test_\d{4})(_aligned)?\.jpg$"),
    "VGGFace2": (r"vgg[-_ ]?face", r"(^|/)n\d{6}/\d{4}_\d\d\.jpg$"),
}
_SAMPLE = 500
# Of the photos, so that a few names that are alike by chance say nothing.
_LEAST_SHARE = 0.05


def shared_data_set(study: Study, model: ModelInfo, faces: np.ndarray) -> str | None:
    """Judged by the names of these photos, and of their folder and the one above it."""
    rows = np.flatnonzero(faces) if faces.dtype == bool else faces
    if not (len(rows) and model.training_data):
        return None
    images = study.column("image").iloc[rows[:: max(1, len(rows) // _SAMPLE)]].str.lower()
    folder = "/".join(PurePosixPath(*study.manifest.photos[-1:]).parts[-2:]).lower()
    for name in model.training_data:
        title, photo = _SIGNS.get(name, (re.escape(name.lower()), "$^"))
        alike = [re.search(f"{title}|{photo}", image) is not None for image in images]
        if re.search(title, folder) or np.mean(alike) >= _LEAST_SHARE:
            return name
    return None


def overlap_warning(study: Study, model: ModelInfo, faces: np.ndarray) -> str | None:
    """`faces` are rows of the study, or a mask."""
    if (name := shared_data_set(study, model, faces)) is None:
        return None
    held_out = study.labels["split"].iloc[faces].isin(("test", "validation")).all()
    effect = (
        "Even its held-out photos resemble those, so the results may not hold for other photos."
        if held_out
        else "Photos that it has seen raise its accuracy and can hide a gap. Audit the test or "
        "validation split, or another data set."
    )
    return (
        f"The model {model.name!r} was trained on {name}, and by their names these photos are "
        f"from {name}. {effect}"
    )
