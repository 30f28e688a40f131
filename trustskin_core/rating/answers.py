"""Guided rating from Python."""

from collections.abc import Mapping
from numbers import Integral, Real

from trustskin_core.errors import InputError, examples
from trustskin_core.rating.guided import guided_queue
from trustskin_core.runtime.files import StrPath
from trustskin_core.study.ratings.filing import filed
from trustskin_core.study.ratings.store import Rating, add_ratings
from trustskin_core.study.study import Study, as_study
from trustskin_core.study.ties import rows_named, timestamp
from trustskin_core.tables.names import split_name
from trustskin_core.tone.rules import CANNOT_TELL, MONK_STEPS


def next_to_rate(
    study: Study | StrPath, rater: str, n: int = 20, *, split: str | None = None
) -> list[str]:
    """The next images that this rater should see. The list is empty when all are rated.

    The choice learns from the ratings so far, so ask for a few at a time. Of a person with several
    photos it gives one, and its rating counts for all of them. You may stop at any time.

    Args:
        study: A study, or its folder.
        rater: The rater's name. Raters who work at the same time get different images, except for
            a few that show their agreement.
        n: How many images to give at most.
        split: The split to rate. By default it is the one that an audit covers.
    """
    study = as_study(study)
    _check_rater(rater)
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n must be a whole number from 1 up, not {n!r}.")
    queue = guided_queue(study, study.audit_split() if split is None else split_name(split))
    return study.images[queue.take(rater, n)].tolist()


def rate(study: Study | StrPath, rater: str, steps: Mapping[str, int | None]) -> None:
    """Save one rater's ratings. A later rating of an image replaces that rater's earlier one.

    Args:
        study: A study, or its folder.
        rater: The rater's name.
        steps: Each image's Monk step from 1 to 10, or None if the rater cannot tell.
    """
    study, steps = as_study(study), dict(steps)
    _check_rater(rater)
    rows = rows_named(study, list(steps))
    if unknown := [image for image, row in zip(steps, rows, strict=True) if row < 0]:
        raise InputError(
            f"The study has no image {examples(map(str, unknown))}. Nothing was saved."
        )
    for image, step in steps.items():
        is_number = isinstance(step, Real) and not isinstance(step, bool)
        if step is not None and not (is_number and step in MONK_STEPS):
            raise InputError(
                f"The rating of {image!r} is {step!r}. Give a Monk step from 1 to 10, or None if "
                "the rater cannot tell. Nothing was saved."
            )
    about, now = filed(study, rows).itertuples(index=False), timestamp()
    ratings = [
        Rating(image, digest, subject, rater, queue, int(step or CANNOT_TELL), now)
        for (image, digest, subject, queue), step in zip(about, steps.values(), strict=True)
    ]
    add_ratings(study, ratings)


def _check_rater(rater: object) -> None:
    if not isinstance(rater, str) or not rater.strip():
        raise InputError(f"Give the rater's name as text, not {rater!r}.")
