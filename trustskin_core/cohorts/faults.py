"""Signs that every figure of an audit may be wrong. Any of them withholds the verdicts."""

from collections.abc import Sequence

import numpy as np

from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy, joined
from trustskin_core.study.model_warnings import misordered
from trustskin_core.study.targets import scale_fault
from trustskin_core.tables.names import real_classes
from trustskin_core.tables.targets import UNIT_CLASSES, is_unit
from trustskin_core.tone.swapped import SWAPPED

# A model must beat guessing by this many standard deviations: on all faces, or else on the darker
# or the lighter ones, since failing on some tones is a gap and not a fault in the input.
ON_ALL, ON_SOME = 2.33, 3
_BAND = 20
_USEFUL_ODDS_RATIO = 3


@cached()
def faults_of(cohort: Cohort) -> list[str]:
    found: list[str | None] = [*cohort.unfinished, SWAPPED if cohort.swapped else None]
    found += [scale_fault(cohort.study, model) for model in cohort.models]
    if len(cohort.true) and cohort.class_map_needed and not cohort.dropped_labels:
        found.append(cohort.class_map_needed)
    elif len(cohort.true):
        lightness = np.nan_to_num(cohort.colours.lightness[cohort.audited])
        bands = lightness.clip(0, 99).astype(np.int8) // _BAND
        stated = cohort.model.info.output_classes if cohort.model else None
        # A failure to answer is the model's own error, and says nothing about the class names.
        classes = real_classes(cohort.classes)
        cubes = cohort.cubes(bands, 100 // _BAND)[..., : len(classes), : len(classes)]
        for run, cube in zip(cohort.runs or [None], cubes, strict=True):
            if is_unit(target := cohort.study.target):
                fault = _not_detecting(cube, classes, str(target))
            else:
                fault = misordered(cube.sum(axis=0), classes, stated) or _guessing(cube)
            found.append(joined(f"{run}:", fault) if run and fault else fault)
    return [text for text in found if text]


def _guessing(cube: np.ndarray) -> str | None:
    counts = cube.sum(axis=0)
    if not counts.any():
        return "The model gave no answer for any of the faces."
    if not counts.trace():
        return "No prediction equals its label. Check that both use the same class names."
    if not _like_guessing(cube):
        return None
    by_chance = counts.sum(axis=0) @ counts.sum(axis=1) / counts.sum() ** 2
    return Message(
        f"The model is right on {counts.trace() / counts.sum():.0%} of the faces, which is not "
        f"clearly better than guessing ({by_chance:.0%}). Check that each prediction belongs to "
        "its image, and that the class names are right.",
        Remedy("replace the predictions", command="predict --overwrite"),
    )


def _not_detecting(cube: np.ndarray, classes: Sequence[str], unit: str) -> str | None:
    """Only if the counts rule out a useful detector, which a rare unit's few finds cannot."""
    counts = cube.sum(axis=0)
    if tuple(classes) != UNIT_CLASSES or not _like_guessing(cube):
        return None
    cells = counts + 0.5
    odds_ratio = cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0])
    if odds_ratio * np.exp(1.96 * np.sqrt((1 / cells).sum())) > _USEFUL_ODDS_RATIO:
        return None
    false, found = counts[:, 1] / counts.sum(axis=1)
    return Message(
        f"The model finds {unit} in {found:.0%} of the faces that have it, and in {false:.0%} of "
        "the others, which is not clearly better than guessing. Check that each prediction "
        "belongs to its image, and that a higher number means present.",
        Remedy("replace the predictions", command="predict --overwrite"),
    )


def _like_guessing(cube: np.ndarray) -> bool:
    counts = cube.sum(axis=0)
    # With one label, every answer is as good as a guess that is made as often.
    if counts.sum() < THIN_GROUP or np.count_nonzero(counts.sum(axis=1)) < 2:
        return False
    bands = (each for each in cube if each.sum() >= THIN_GROUP)
    return not (_lead(counts) > ON_ALL or any(_lead(each) > ON_SOME for each in bands))


def _lead(counts: np.ndarray) -> float:
    """How many standard deviations more are right than if the same answers were shuffled."""
    labelled, given = (counts.sum(axis=axis) / counts.sum() for axis in (1, 0))
    by_chance = labelled @ given
    variance = by_chance + by_chance**2 - labelled * given @ (labelled + given)
    return float(
        (counts.trace() / counts.sum() - by_chance) / np.sqrt(max(variance, 1e-12) / counts.sum())
    )
