"""People's ratings of skin tone on the Monk scale, and the tone that they give each face.

A rating is of one photo or of one person. It comes from the rating view's journal, from a table
with a row for each rater, or from a column `monk` among the labels. Fitzpatrick types are stored
alike but kept apart, and make the groups only where they cover more faces than the Monk ratings.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

from trustskin_core.compute import cached, lazy, remember
from trustskin_core.errors import InputError
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.progress import notice
from trustskin_core.study import journal
from trustskin_core.study.copies import copies_of
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.ratings.renaming import renamings
from trustskin_core.study.ratings.walk import Sample, Walk, block_files
from trustskin_core.study.schema import Status
from trustskin_core.study.shards import read_frame, write_parquet
from trustskin_core.study.study import Study, as_study, stored_folder
from trustskin_core.study.ties import rows_of
from trustskin_core.tables.fitzpatrick import fitzpatrick_columns, fitzpatrick_types
from trustskin_core.tables.ratings import (
    in_first_spelling,
    may_name_rater,
    monk_columns,
    monk_steps,
    rater_columns,
    rater_key,
)
from trustskin_core.tone.fitzpatrick import positions_of
from trustskin_core.tone.rules import CANNOT_TELL, MONK_STEPS

# The audit uses the ratings of these two queues. Others are named after the group they sample.
RANDOM, GUIDED = AUDITED = ("random", "guided")
# A stored rating in this queue holds a Fitzpatrick type in place of a Monk step.
FITZPATRICK = "fitzpatrick"
UNNAMED = "table"
SIMULATED = "simulated"
_KEY = ["image", "digest", "subject", "rater", "queue"]
_PHOTO = ["image", "digest"]
_RATING = ["subject", "time"]


@dataclass(frozen=True)
class Rating:
    """A rating of an `image` with its `digest`, or of a `subject`. Unused fields are empty.

    `monk` is a step, `CANNOT_TELL`, or None to take a rating back. The latest `time` counts.
    """

    image: str
    digest: str
    subject: str
    rater: str
    queue: str
    monk: float | None
    time: str

    def __post_init__(self) -> None:
        if not self.rater.strip():
            raise InputError("A rating needs the rater's name.")
        if bool(self.image) == bool(self.subject):
            raise InputError("A rating is of one image or of one subject.")
        if self.monk not in (None, CANNOT_TELL, *MONK_STEPS):
            raise InputError(f"A rating is a Monk step from 1 to 10, not {self.monk!r}.")


COLUMNS = [field.name for field in fields(Rating)]


def add_ratings(study: Study, ratings: Iterable[Rating]) -> None:
    """Save the ratings at once. Saving the same rating twice changes nothing."""
    journal.append(study, map(asdict, ratings), journal.RATINGS)


def store_ratings(folder: StudyFolder, given: pd.DataFrame) -> None:
    """Add ratings, replacing the same ones from earlier tables. The caller holds the lock."""
    both = pd.concat([_typed(read_frame(folder.ratings)), _typed(given)], ignore_index=True)
    # A subject's name may have stood for someone else before, so each rating of one is kept.
    replaced = both.duplicated(_KEY, keep="last") & (both["subject"] == "")
    write_parquet(both[~replaced], folder.ratings)


def under_renamings(study: Study, given: pd.DataFrame) -> pd.DataFrame:
    """Keep the times of a table's repeated ratings, if their rater was since renamed or removed."""
    changes = {rater_key(each.rater): each.time for each in renamings(study)}
    if not changes:
        return given
    earlier = _typed(read_frame(stored_folder(study).ratings))
    earlier = earlier[earlier["time"] <= earlier["rater"].map(rater_key).map(changes).fillna("")]
    times = earlier.groupby(_KEY)["time"].max().reindex(pd.MultiIndex.from_frame(given[_KEY]))
    return given.assign(time=np.where(times.isna(), given["time"], times))


@dataclass(frozen=True, eq=False)
class Ratings:
    """A study's ratings. `given` has each rater's latest ones, with a `row` and a `person`.

    `row` is -1 for a rating of a person, and `person` is -1 for a rating of a photo. Both are -1 if
    the photo has changed or gone. `types` are the current Fitzpatrick ratings, in the same form.
    """

    study: Study
    given: pd.DataFrame
    walk: Walk
    types: pd.DataFrame
    is_fitzpatrick: bool = False

    @lazy
    def fitzpatrick(self) -> "Ratings":
        """The Fitzpatrick ratings alone. Their `steps` are positions for the cuts, not types."""
        given = self.types.assign(monk=positions_of(self.types["monk"].to_numpy()), queue=RANDOM)
        return Ratings(self.study, given, Walk.read(self.study, []), self.types[:0], True)

    @lazy
    def for_groups(self) -> "Ratings":
        """The ratings that make the rated groups: those of the scale with more rated faces.

        The default split decides if it has ratings, and a tie goes to the Monk scale. So the choice
        is the same under any rules, split or filter, and never sees a prediction.
        """
        if self.types.empty:
            return self
        scales = self, self.fitzpatrick
        rated = np.array([(each.steps() > CANNOT_TELL) & (each.stands_for > 0) for each in scales])
        audited = rated & in_default_split(self.study)
        return scales[(audited if audited.any() else rated).sum(axis=1).argmax()]

    @property
    def on_both_scales(self) -> pd.DataFrame:
        """All current ratings, as they are stored."""
        return pd.concat([self.current, self.types])

    @lazy
    def current(self) -> pd.DataFrame:
        return self.given[(self.given["row"] >= 0) | (self.given["person"] >= 0)]

    def by(self, rater: str) -> pd.DataFrame:
        """The current ratings of one rater, however the name is spelt."""
        names = [name for name in self.given["rater"].unique() if _same(name, rater)]
        return self.current[self.current["rater"].isin(names)]

    def rated_rows(self) -> np.ndarray:
        """Return the rows whose photo or person has a rating."""
        given = self.on_both_scales
        of_people = np.flatnonzero(self.study.labels["subject"].isin(given["subject"]))
        return np.union1d(given["row"][given["row"] >= 0], of_people)

    @cached(8)
    def votes(self, queues: tuple[str, ...] = AUDITED) -> pd.DataFrame:
        """The `row`, `person`, `rater` and `monk` of each rater's last answer in these queues.

        A photo that has ratings of its own also gets its person's, from the other raters.
        """
        votes = self.current[self.current["queue"].isin(queues)][["row", "person", "rater", "monk"]]
        votes = votes.drop_duplicates(["row", "person", "rater"], keep="last")
        own, shared = votes[votes["row"] >= 0], votes[votes["row"] < 0]
        own = own.assign(person=people_of(self.study)[0][own["row"]])
        inherited = (
            own[["row", "person"]].drop_duplicates().merge(shared.drop(columns="row"), on="person")
        )
        both = pd.concat([own, inherited]).drop_duplicates(["row", "rater"])
        return pd.concat([both, shared], ignore_index=True)

    @cached(8)
    def steps(self, queues: tuple[str, ...] = AUDITED) -> np.ndarray:
        """Return each image's median step: `CANNOT_TELL` if no rater could tell, NaN if unrated."""
        if self.current.empty:
            return np.broadcast_to(np.nan, len(self.study))
        votes, (people, names) = self.votes(queues), people_of(self.study)

        def medians(chosen: pd.DataFrame, by: str) -> pd.Series:
            told = chosen["monk"].mask(chosen["monk"] == CANNOT_TELL)
            return told.groupby(chosen[by]).median().fillna(CANNOT_TELL)

        by_person = medians(votes[votes["row"] < 0], "person")
        # Images with no subject have the person -1, which picks the extra NaN at the end.
        found = by_person.reindex(range(len(names) + 1)).to_numpy()[people]
        by_photo = medians(votes[votes["row"] >= 0], "row")
        found[by_photo.index] = by_photo
        # An audit counts one copy of a photo, which need not be the one that was rated.
        return copies_of(self.study).shared(found)

    @lazy
    def outside(self) -> np.ndarray:
        """Which images were rated whether or not the walk would have asked about them."""
        return ~np.isnan(self.steps((RANDOM,)))

    @lazy
    def sample(self) -> Sample | None:
        """The weights of guided rating. It is None if each rating stands for its own face alone."""
        if not self.walk.blocks and GUIDED not in self.queues:
            return None
        return self.walk.sample(self.steps(), self.outside)

    @property
    def stands_for(self) -> np.ndarray:
        """How many images each rated one stands for. It is 0 for all others."""
        return self.sample.stands_for if self.sample else (~np.isnan(self.steps())).astype(float)

    @property
    def simulated(self) -> bool:
        """Whether any of the raters is simulated."""
        return any(name.startswith(SIMULATED) for name in self.current["rater"].unique())

    @property
    def queues(self) -> list[str]:
        return sorted(self.current["queue"].unique())


def ratings_of(study: Study) -> Ratings:
    """The current ratings. The same object is returned until somebody adds one."""
    study = study.for_expression
    sources: list[tuple[Path, int]] = []
    blocks: list[tuple[Path, int]] = []
    if study.folder is not None:
        sources, blocks = journal.files(study, journal.RATINGS), block_files(study)
        if (table := study.folder.ratings).exists():
            sources.insert(0, (table, table.stat().st_mtime_ns))

    def gather() -> Ratings:
        given = remember(study, "given ratings", sources, lambda: _given(study, sources))
        walk = remember(study, "walk", blocks, lambda: Walk.read(study, blocks))
        typed, present = given["queue"] == FITZPATRICK, (given["row"] >= 0) | (given["person"] >= 0)
        return Ratings(study, given[~typed], walk, given[typed & present])

    return remember(study, "ratings", (sources, blocks), gather)


def in_default_split(study: Study) -> np.ndarray:
    """Mark the images of the split that an audit covers, or all if the reader has to choose it."""
    try:
        return study.in_split(study.audit_split())
    except InputError:
        return study.in_split(None)


@cached()
def people_of(study: Study) -> tuple[np.ndarray, pd.Index]:
    """Return the number of each image's subject, or -1, and the subjects' names."""
    return pd.factorize(study.labels["subject"])


def _given(study: Study, sources: list[tuple[Path, int]]) -> pd.DataFrame:
    parts = [among_labels(study), *(journal.kept(_read, *source) for source in sources)]
    given = pd.concat(parts, ignore_index=True).sort_values("time", kind="stable")
    given = given.reset_index(drop=True)
    of_photo = given["subject"] == ""
    rows, subjects = rows_of(study, given[of_photo]), _present_subjects(study, given[~of_photo])
    given["row"] = pd.Series(rows, given.index[of_photo]).reindex(given.index, fill_value=-1)
    names = people_of(study)[1] if len(subjects) else pd.Index([], dtype=str)
    persons = pd.Series(names.get_indexer(subjects), subjects.index)
    given["person"] = persons.reindex(given.index, fill_value=-1)
    # Photos and people go by the names that they have now.
    found = given["row"] >= 0
    given.loc[found, "image"] = study.images[given["row"][found]]
    given["subject"] = given["subject"].mask(given["person"] >= 0, subjects.reindex(given.index))
    for each in renamings(study):
        # Earlier ratings are settled first, so one rater's withdrawal cannot remove the other's.
        earlier = given["time"] <= each.time
        settled = _latest(given[earlier])
        names = [name for name in settled["rater"].unique() if _same(name, each.rater)]
        settled = settled.assign(rater=settled["rater"].replace(names, each.becomes))
        given = pd.concat([settled[settled["rater"] != ""], given[~earlier]])
    return _latest(given).reset_index(drop=True)


def _latest(given: pd.DataFrame) -> pd.DataFrame:
    given = given.assign(rater=in_first_spelling(given["rater"]))
    return given.drop_duplicates([*_KEY, "person"], keep="last").dropna(subset="monk")


def _same(rater: str, other: str) -> bool:
    return rater_key(rater) == rater_key(other)


def _present_subjects(study: Study, ratings: pd.DataFrame) -> pd.Series:
    """Return the present name of each rated subject, or NaN if the study has lost them."""
    subjects = ratings["subject"]
    if study.folder is None or not study.folder.rated_people.exists():
        return subjects
    photos = read_frame(study.folder.rated_people)
    rows = rows_of(study, photos)
    photos["now"] = study.labels["subject"].array.take(rows, allow_fill=True)
    # If a person's photos were given to several subjects, the one with the most of them counts.
    votes = photos.groupby([*_RATING, "now"]).size().sort_values(kind="stable").reset_index()
    now = votes.drop_duplicates(_RATING, keep="last").set_index(_RATING)["now"]
    keys = pd.MultiIndex.from_frame(ratings[_RATING])
    tied = keys.isin(pd.MultiIndex.from_frame(photos[_RATING]))
    return subjects.mask(tied, now.reindex(keys).to_numpy())


def tie_ratings_to_photos(study: Study) -> None:
    """Record the photos of each rated `subject`, before a command can change who that is.

    The caller holds the lock.
    """
    file = stored_folder(study).rated_people
    known = read_frame(file, [*_RATING, *_PHOTO])
    ratings = ratings_of(study).on_both_scales
    new = ratings.loc[ratings["person"] >= 0, _RATING].drop_duplicates()
    new = new[~pd.MultiIndex.from_frame(new).isin(pd.MultiIndex.from_frame(known[_RATING]))]
    if new.empty:
        return
    photos = study.columns(*_PHOTO).assign(subject=study.labels["subject"])
    photos = photos[study.column("status") != Status.MISSING.value]
    write_parquet(pd.concat([known, new.merge(photos, on="subject")]), file)


@cached()
def among_labels(study: Study) -> pd.DataFrame:
    """The ratings that are cells of the labels, by row. They have no time."""
    labels, parts = study.labels, [_typed(pd.DataFrame(columns=COLUMNS))]
    for queue, columns, read in (
        (RANDOM, monk_columns(labels.columns), monk_steps),
        (FITZPATRICK, fitzpatrick_columns(labels.columns), fitzpatrick_types),
    ):
        if columns:
            steps = read(labels[columns[0]]).dropna()
            rater = labels["rater"].fillna(UNNAMED) if "rater" in labels else UNNAMED
            given = study.columns("image", "digest").assign(rater=rater).loc[steps.index]
            parts.append(_typed(given.assign(monk=steps, queue=queue)))
    return pd.concat(parts)


def _read(file: Path) -> pd.DataFrame:
    if file.suffix == ".parquet":
        return _typed(read_frame(file))
    entries = [each for each in journal.entries(file) if "change" not in each]
    return _typed(pd.DataFrame(entries, columns=COLUMNS))


def _typed(given: pd.DataFrame) -> pd.DataFrame:
    text = [name for name in COLUMNS if name != "monk"]
    given = given.reindex(columns=COLUMNS).astype(dict.fromkeys(text, str) | {"monk": float})
    return given.fillna(dict.fromkeys(text, ""))


class RaterAliases:
    """Replaces raters' names with numbers, so that an audit can still tell the raters apart."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}

    def in_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Replace the names in rater columns, and in headers such as `monk_ann`."""
        raters = {
            name: table[name].map(self._alias, na_action="ignore").astype(str)
            for name in rater_columns(table.columns)
        }
        return table.assign(**raters).rename(columns=self._header)

    def _header(self, name: str) -> str:
        return f"monk_{self._alias(name)}".replace(" ", "_") if may_name_rater(name) else name

    def _alias(self, name: str) -> str:
        if name.startswith(SIMULATED):
            return name
        return self._aliases.setdefault(rater_key(name), f"rater {len(self._aliases) + 1}")


def ratings_table(study: Study | StrPath) -> pd.DataFrame:
    """The ratings of skin tone, one row a rater, as `trustskin marks --ratings` saves them.

    `add_labels` reads the table back. Ratings of photos that have since changed are left out.

    Args:
        study: A study, or its folder.
    """
    study = as_study(study)
    if damage := journal.damage(study):
        notice(damage)
    given = ratings_of(study).on_both_scales.reset_index(drop=True)
    untold = given["monk"] == CANNOT_TELL
    table = given.assign(monk=given["monk"].mask(untold).convert_dtypes(), cannot_tell=untold)
    columns = ["image", "subject", "rater", "monk", "cannot_tell", "queue", "time"]
    if (typed := given["queue"] == FITZPATRICK).any():
        steps = table["monk"]
        table = table.assign(monk=steps.mask(typed), fitzpatrick=steps.where(typed))
        columns.insert(columns.index("monk") + 1, FITZPATRICK)
    return table[columns].replace({name: {"": None} for name in ("image", "subject", "time")})
