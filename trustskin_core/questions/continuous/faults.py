"""Signs that the predicted values are not what they are taken for. They withhold the verdicts."""

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.counting import with_values
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.cohorts.faults import ON_ALL, ON_SOME, faults_of
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy
from trustskin_core.questions.continuous.figures import study_values, values_of

# If the truth moves this many times as far as the predictions that follow it, their scales differ.
_OTHER_SCALE = 5


@cached()
def value_faults(audit: CohortAudit) -> list[str]:
    faces = with_values(audit)
    useless = _useless(faces) if any(each.cube.any() for each in faces.methods.values()) else None
    return [*faults_of(faces.cohort), *filter(None, [useless])]


def _useless(faces: CohortAudit) -> str | None:
    """It goes by the whole split, since a filter may leave true values that hardly vary."""
    study, (true, predicted) = faces.cohort.study, study_values(faces.cohort)
    known = study.in_split(faces.split) & ~np.isnan(true - predicted)
    true, predicted = true[known], predicted[known]
    if len(true) < THIN_GROUP or not np.ptp(true):
        return None
    rmse, spread = np.sqrt(np.mean((predicted - true) ** 2)), true.std()
    r = np.corrcoef(true, predicted)[0, 1] if np.ptp(predicted) else 0
    follows = abs(r) * np.sqrt(len(true)) > ON_ALL
    too_narrow = follows and r * spread > _OTHER_SCALE * predicted.std()
    # A model that exaggerates can do worse than the mean, and its input still be right.
    centred = abs(predicted.mean() - true.mean()) < spread / 2
    exaggerates = r > 0 and centred and predicted.std() < _OTHER_SCALE * spread
    works = follows and (rmse < spread or exaggerates)
    if not too_narrow and (works or _works_somewhere(faces, true.mean())):
        return None
    said = (
        f"The model's RMSE is {rmse:.3f}, which is not clearly better than always giving the mean "
        f"({spread:.3f})."
    )
    if not follows:
        said += " Check that each prediction belongs to its image."
    elif r < 0:
        said = (
            f"The predictions fall as the true {study.target} rises (r = {r:.2f}). Check their "
            "sign, and that they are of this target."
        )
    else:
        said = (
            f"{'' if too_narrow else said} The predictions run from {predicted.min():.3g} to "
            f"{predicted.max():.3g}, and the true values from {true.min():.3g} to "
            f"{true.max():.3g}. Check that both are on the same scale."
        ).strip()
    return Message(said, Remedy("replace the predictions", command="predict --overwrite"))


def _works_somewhere(faces: CohortAudit, mean: float) -> bool:
    """Whether the model clearly beats the mean in some group, and follows the truth within it."""
    for method in faces.methods.values():
        values = values_of(method)
        for group, at in values.entries.items():
            if (worth := method.worth[method.grouping.names[group]]) < THIN_GROUP:
                continue
            rows, weights = values.weights.faces[at], values.weights.values[at]
            true, predicted = values.true[rows], values.predicted[rows]
            centred = [each - np.average(each, weights=weights) for each in (true, predicted)]
            gains = (true - mean) ** 2 - (predicted - true) ** 2, centred[0] * centred[1]
            if np.ptp(predicted) and all(
                np.average(each, weights=weights) * np.sqrt(worth) > ON_SOME * each.std()
                for each in gains
            ):
                return True
    return False
