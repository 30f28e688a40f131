"""Whether ratings that arrive by image answer the walk's questions, or were made outside it."""

import numpy as np
import pandas as pd

from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.runtime.progress import notice
from trustskin_core.study.copies import copies_of
from trustskin_core.study.ratings.store import AUDITED, GUIDED, RANDOM, in_default_split, ratings_of
from trustskin_core.study.study import Study
from trustskin_core.study.ties import rows_named

# So many skipped cards must be rated before a batch can count as made outside the walk.
_FEWEST_SKIPPED = 10
_DEVIATIONS = 3


def filed(study: Study, rows: np.ndarray) -> pd.DataFrame:
    """The `image`, `digest`, `subject` and `queue` under which to store each row's rating.

    Ratings from outside the walk count once each. That would bias the audit if they had in fact
    been chosen by the walk, so a batch counts as outside only if it holds about as many skipped
    cards as chance would give. Otherwise a skipped card's rating waits for a later lap.
    """
    study = study.as_photographed
    latest = ratings_of(study).walk.latest
    passed = np.isin(rows, latest.index)
    cards = latest.loc[rows[passed]].drop_duplicates("card")
    skipped, chances = (~cards["asked"]).sum(), cards["chance"]
    usual = (1 - chances).sum() - _DEVIATIONS * np.sqrt((chances * (1 - chances)).sum())
    guided = passed & (skipped < max(usual, _FEWEST_SKIPPED))
    about = study.columns("image", "digest").iloc[rows].assign(subject="")
    subjects = study.labels["subject"].iloc[rows]
    # The walk asks about a person, so an answer about one of their photos is about them.
    of_person = guided & subjects.notna().to_numpy()
    about.loc[of_person, ["image", "digest"]] = ""
    about.loc[of_person, "subject"] = subjects[of_person].to_numpy()
    return about.assign(queue=np.where(guided, GUIDED, RANDOM)).reset_index(drop=True)


def refiled(study: Study, about: pd.DataFrame) -> pd.DataFrame:
    """As `filed`, for a table's rows by `image` or by `subject`. An empty `queue` is filled in."""
    about, rows, ratings = about.copy(), _rows(study, about), ratings_of(study)
    # Whatever was once rated outside the walk stays so, and a second import then corrects it.
    outside = ratings.current[ratings.current["queue"] == RANDOM]
    again = _names(about).isin(_names(outside))
    open_ = (about["queue"] == "").to_numpy()
    found = filed(study, rows[open_]).set_axis(about.index[open_])
    about.loc[open_, "queue"] = found["queue"].mask(again[open_], RANDOM)
    # Ratings of several photos of one person may differ, so each stays with its photo.
    photos = about["image"][open_].groupby(found["subject"]).transform("nunique")
    of_person = found[(found["subject"] != "") & (photos == 1) & ~again[open_]]
    about.loc[of_person.index, found.columns] = of_person
    guided, split = (about["queue"] == GUIDED).to_numpy(), in_default_split(study)
    guided = guided & (
        split[rows] | about["subject"].isin(study.labels["subject"][split]).to_numpy()
    )
    unreached = guided & ~np.isin(rows, ratings.walk.latest.index)
    if (
        unreached.any()
        and _covered(study, about[about["queue"].isin(AUDITED)])[split & study.measured].all()
    ):
        # If every face is rated, it does not matter how they were chosen.
        about.loc[guided, "queue"] = RANDOM
    return about


def report_waiting(study: Study, given: pd.DataFrame) -> None:
    """Say how many of these ratings do not count yet."""
    ratings = ratings_of(study)
    rows = _rows(study, given[given["queue"] == GUIDED])
    asked = ratings.walk.latest["asked"].reindex(rows[~ratings.outside[rows]])
    if unreached := int(asked.isna().sum()):
        notice(
            Message(
                f"Not counted yet: {counted(unreached, 'rating')} from another study's guided "
                "rating. A table lacks each face's chance of being asked, so they wait until "
                "guided rating in this study reaches those faces.",
                Remedy("move ratings with their chances", command="copy STUDY -o NEW"),
            )
        )
    if skipped := int(asked.eq(False).sum()):
        notice(
            f"Guided rating had skipped the faces of {counted(skipped, 'rating')}. They count "
            "when it comes back to those faces."
        )


def _names(about: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(about[["image", "subject"]])


def _rows(study: Study, about: pd.DataFrame) -> np.ndarray:
    """The row of each image. For a person it is one of their photos, from the walk if possible."""
    rows = rows_named(study, about["image"])
    if (of_person := rows < 0).any():
        subjects = study.labels["subject"]
        subjects = pd.concat([subjects.iloc[ratings_of(study).walk.latest.index], subjects])
        first = subjects.dropna().drop_duplicates()
        rows[of_person] = pd.Series(first.index, first)[about["subject"][of_person]]
    return rows


def _covered(study: Study, about: pd.DataFrame) -> np.ndarray:
    """Which images these rows rate, or were rated outside the walk before."""
    new = study.images.isin(about["image"]) | study.labels["subject"].isin(about["subject"])
    return ~np.isnan(copies_of(study).shared(np.where(new | ratings_of(study).outside, 1, np.nan)))
