"""The faces and rules in the form that lets the browser's tuning view regroup by itself."""

from typing import Any

import numpy as np

from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.rated import RatedFaces
from trustskin_core.output.thinning import drawn_faces
from trustskin_core.questions.thresholds.dark_group import counted_ratings
from trustskin_core.tone.colour import DECIMALS, Colours
from trustskin_core.tone.rules import CANNOT_TELL, RATED, Rules

# How many values a bound can take within one unit. The measures that are plotted have more.
_PLACES = {"ita": 20, "lightness": 20, "hue": 20, "chroma": 1}
_PLACES |= dict.fromkeys(("r", "g", "b", "r_minus_g", "g_minus_b", "descending"), 1)
_MEASURE_OF = {"min_chroma": "chroma", "max_r_minus_g": "r_minus_g", "max_g_minus_b": "g_minus_b"}
_WIDEST = 360

Cuts = tuple[tuple[str, float], ...]


def tuned_settings(rules: Rules) -> dict[str, Any]:
    """The rules that the view can move, by their names for `--set`."""
    plain = rules.to_dict()
    tables = {name: plain[name] for name in ("ita", "hl", RATED, "plausible")}
    tables |= {f"override.{each.name}": plain["override"][each.name] for each in rules.overrides}
    return {f"{key}.{name}": value for key, own in tables.items() for name, value in own.items()}


def odd_cuts(rules: Rules) -> Cuts:
    """The measure and value of each bound that lies between the usual values, such as 36.77."""
    cuts = set()
    for key, value in tuned_settings(rules).items():
        table, _, name = key.rpartition(".")
        if table != RATED and not isinstance(value, str | bool):
            measure = {"ita": "ita", "hl": "lightness"}.get(table) or _MEASURE_OF.get(name, name)
            odd = np.setdiff1d(value, _usual_cuts(measure))
            cuts |= {(measure, each) for each in odd.tolist()}
    return tuple(sorted(cuts))


def face_columns(
    cohort: Cohort, order: np.ndarray, formula: str, cuts: Cuts = ()
) -> dict[str, np.ndarray]:
    """Two bytes a face for each measure, which are enough to compare it with any bound exactly.

    Faces that lie between the same two cuts, or on the same one, share a slot. `MEASURE` has each
    face's slot, and `MEASURE.values` the value of one face of each slot. `outcome` is the true
    class times the number of classes plus the predicted one, or the next number if not audited.
    """
    columns = {}
    for name, values in _measures(cohort.colours[order], formula).items():
        own = np.union1d(_usual_cuts(name), [value for of, value in cuts if of == name])
        above = np.searchsorted(own, values)
        slots = 2 * above + (own[above.clip(max=len(own) - 1)] == values)
        standing_for = np.full(2 * len(own) + 1, np.nan)
        standing_for[slots] = values
        used = ~np.isnan(standing_for)
        columns[name] = (np.cumsum(used) - 1)[slots].astype("<u2")
        columns[f"{name}.values"] = standing_for[used].astype("<f8")
    drawn = np.flatnonzero(np.isin(order, drawn_faces(cohort.colours)))
    return columns | {"outcome": _outcomes(cohort)[order], "drawn": drawn.astype("<u4")}


def rated_columns(rated: RatedFaces, order: np.ndarray) -> dict[str, np.ndarray]:
    """A slot for each rating. Faces with no colour are in every column but the first.

    By slot and outcome, `seen` counts the faces that people rated, and `tallies` sums the weights.
    So the helper's guesses leave only as sums. The columns `counted` have an entry for each face
    whose rating counts: its place in `order` (or the next number), slot, person and weight.
    """
    own, outcomes = np.nan_to_num(rated.steps, nan=CANNOT_TELL), _outcomes(rated.widened)
    values, faces, weighted, weights = rated_entries(rated)
    width = len(rated.widened.classes) ** 2 + 1
    slots, size = values.searchsorted(own), len(values) * width
    tallies = np.bincount(weighted * width + outcomes[faces], weights, size)
    shown, places = np.flatnonzero(rated.measured)[order], np.full(len(own), len(order))
    places[shown] = np.arange(len(order))
    counted, people = counted_ratings(rated)
    columns = {
        RATED: slots[shown].astype("<u2"),
        f"{RATED}.values": values.astype("<f8"),
        f"{RATED}.seen": np.bincount(slots * width + outcomes, minlength=size).astype("<u4"),
        f"{RATED}.tallies": tallies.astype("<f8"),
        "counted.faces": places[counted].astype("<u4"),
        "counted.slots": slots[counted].astype("<u2"),
        "counted.people": people.astype("<u4"),
        "counted.weights": rated.stands_for[counted].astype("<f8"),
    }
    if rated.ratings.sample:
        columns[f"{RATED}.products"] = _products(rated, outcomes, width)
    return columns


def _products(rated: RatedFaces, outcomes: np.ndarray, width: int) -> np.ndarray:
    """By outcome and pair of slots, the sum over faces of one weight times the other.

    Any group's sum of squared weights follows from these, and from that its effective size.
    """
    from scipy.sparse import coo_array

    steps, faces, slots, weights = rated_entries(rated)
    by_slot = coo_array((weights, (faces, slots)), (len(outcomes), len(steps)))
    cells = outcomes[faces].astype(int) * len(steps) + slots
    by_cell = coo_array((weights, (cells, faces)), (width * len(steps), len(outcomes)))
    return (by_cell @ by_slot).toarray().ravel().astype("<f8")


def rated_entries(rated: RatedFaces) -> tuple[np.ndarray, ...]:
    """Each slot's step, and then the face, slot and weight of all that counts towards a step."""
    own = np.nan_to_num(rated.steps, nan=CANNOT_TELL)
    faces, steps, weights = np.arange(len(own)), own, np.ones(len(own))
    if sample := rated.ratings.sample:
        faces, steps, weights = sample.weights(rated.widened.rows)
    values = np.union1d(own, steps)
    return values, faces, values.searchsorted(steps), weights


def _outcomes(cohort: Cohort) -> np.ndarray:
    outcome = np.full(len(cohort.rows), len(cohort.classes) ** 2, dtype="<u2")
    outcome[cohort.audited] = cohort.outcomes
    return outcome


def _usual_cuts(measure: str) -> np.ndarray:
    places = _PLACES[measure]
    return np.arange(-_WIDEST * places, _WIDEST * places + 1) / places


def _measures(colours: Colours, formula: str) -> dict[str, np.ndarray]:
    r, g, b = colours.rgb.T
    return {
        "ita": colours.ita(formula),
        "lightness": colours.lightness,
        "hue": colours.hue,
        "chroma": colours.chroma,
        "r": r,
        "g": g,
        "b": b,
        "r_minus_g": (r - g).round(DECIMALS),
        "g_minus_b": (g - b).round(DECIMALS),
        "descending": ((r > g) & (g > b)).astype(float),
    }
