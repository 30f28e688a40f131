"""Which maps a model has, and what to say when it lacks them."""

from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.errors import InputError, unknown
from trustskin_core.output.sections import Missing
from trustskin_core.study.maps import Maps, map_methods


def map_kinds(cohort: Cohort) -> list[str]:
    if cohort.model is None or cohort.study.folder is None:
        return []
    return map_methods(cohort.study.model_store(cohort.model.info.name))


def lacking_shares(kind: str, maps: Maps) -> str | None:
    """What to do about maps that were stored without their numbers, if any were."""
    if maps.numbers["empty"][maps.available].notna().all():
        return None
    return (
        f"The {kind} maps were stored without their attention shares. Make them again with "
        "`trustskin explain --overwrite`, and the same --method or --maps."
    )


def no_maps(cohort: Cohort) -> Missing:
    for kind in map_kinds(cohort):
        if fix := lacking_shares(*chosen_maps(cohort, kind)):
            return Missing(fix).made_by("explain", method=kind, overwrite=True)
    if cohort.model and (reason := cohort.study.why_not_runnable(cohort.model.info.name)):
        return Missing(
            f"There are no maps. {reason} Or bring maps with `trustskin explain --maps FILE`."
        )
    return Missing("These faces have no maps yet. Make them with `trustskin explain`.").made_by(
        "explain"
    )


def chosen_maps(cohort: Cohort, kind: str | None) -> tuple[str, Maps]:
    """By default Grad-CAM, or else the first kind that the model has."""
    known = map_kinds(cohort)
    if not known or cohort.model is None:
        raise InputError(no_maps(cohort))
    if kind is not None and kind not in known:
        raise InputError(
            f"{unknown('maps', kind, known)} Make others with `trustskin explain --method M`."
        )
    maps = cohort.study.maps(cohort.model.info.name, kind or known[0])
    assert maps is not None
    return kind or known[0], maps
