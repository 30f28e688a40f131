"""Taking ratings from a table that has a row for each rater, by image or by subject."""

from dataclasses import replace

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, counted, examples
from trustskin_core.progress import notice
from trustskin_core.study.ratings import RANDOM, UNNAMED, people_of, timestamp
from trustskin_core.study.schema import Status
from trustskin_core.study.study import EVERY_SPLIT, Study
from trustskin_core.tables.columns import key
from trustskin_core.tables.join import join
from trustskin_core.tables.names import split_name
from trustskin_core.tables.ratings import monk_columns, monk_steps, rater_columns
from trustskin_core.tables.table import Table
from trustskin_core.tone.rules import CANNOT_TELL, TONES

# Beside the rater and the step, these describe one rating and not its photo.
_OF_A_RATING = ("cannottell", "queue", "time", "timestamp", "date")
# Another tool's table may have queues too, and those are no reason to stay out of the audit.
_SAMPLE = f"({'|'.join(TONES)}) by "


def holds_ratings(table: Table) -> bool:
    """A column `monk` by image, with no rater, is stored as any other attribute is."""
    by_subject = "subject" in table and "image" not in table
    return bool(monk_columns(table.others)) and (by_subject or bool(rater_columns(table.others)))


def beside_ratings(table: Table) -> Table | None:
    """The columns that say one thing about each photo, if there are any."""
    own = [*monk_columns(table.others), *rater_columns(table.others)]
    own += [name for name in table.others if key(name) in _OF_A_RATING]
    cells = table.cells.drop(columns=own)
    if "image" not in table:
        if passed := list(cells.columns.drop("subject")):
            notice(f"{table.name}: passed over {examples(passed)}, which need a column image.")
        return None
    cells = cells[cells["image"].notna()]
    varying = cells.groupby("image").nunique().gt(1).any()
    if passed := [name for name in varying.index[varying] if name in table.others]:
        notice(f"{table.name}: passed over {examples(passed)}, in which the raters differ.")
    cells = cells.drop(columns=passed).dropna(axis="columns", how="all")
    if len(cells.columns) < 2:
        return None
    # Spreadsheets often give such a value only in a photo's first row.
    filled = cells.groupby("image").transform("first")
    cells = cells.fillna(filled).drop_duplicates()
    return replace(table, cells=cells, roles=table.roles & set(cells.columns))


def read_ratings(study: Study, table: Table, split: str | None) -> pd.DataFrame:
    """The table's ratings of this study's photos and people, as they are stored."""
    if "image" not in table and "subject" not in table:
        raise table.lacks("image or subject column", "Name one so, or add --column image=NAME.")
    cells = table.cells
    named = {key(name): cells[name] for name in table.others}
    column = _only(table, monk_columns(table.others), "rating")
    steps = monk_steps(cells[column])
    problem = "is not a Monk step from 1 to 10. Correct it, empty it, or write 'cannot tell'."
    table.refuse(column, steps.isna() & cells[column].notna(), problem)
    if "cannottell" in named:
        untold = named["cannottell"].str.casefold().isin(("true", "1", "yes"))
        steps = steps.mask(untold & steps.isna(), CANNOT_TELL)
    given = pd.DataFrame({"monk": steps, "rater": UNNAMED, "queue": RANDOM, "time": timestamp()})
    if "queue" in named:
        given["queue"] = named["queue"].where(named["queue"].str.match(_SAMPLE, na=False), RANDOM)
    if raters := rater_columns(table.others):
        given["rater"] = cells[_only(table, raters, "rater")]
        table.refuse(column, steps.notna() & given["rater"].isna(), "has no rater. Name one.")
    blank = pd.Series(None, index=cells.index, dtype=str)
    images, subjects = cells.get("image", blank), cells.get("subject", blank)
    table.refuse(
        column, steps.notna() & images.isna() & subjects.isna(), "is of no image or subject."
    )

    rows = _rows(study, table.where((steps.notna() & images.notna()).to_numpy()), split)
    photos = study.columns("image", "digest").iloc[rows].set_axis(rows.index)
    people = _subjects(study, subjects[steps.notna() & images.isna()])
    given = given[steps.notna()].join(photos).assign(subject=people)
    known = given["image"].notna() | given["subject"].notna()
    unmatched = images.fillna(subjects)[known.index[~known]]
    if not known.any():
        has = examples(people_of(study)[1], 2) or "no subjects: add them with `trustskin labels`"
        raise InputError(
            f"No rating of {table.name} is of a subject of the study. The table has "
            f"{examples(unmatched.unique(), 2) or 'no ratings'}; the study has {has}."
        )
    given = _once(table, given[known].fillna(dict.fromkeys(("image", "digest", "subject"), "")))
    counts = {noun: given[noun][given[noun] != ""].nunique() for noun in ("image", "subject")}
    notice(
        f"{table.name}: {counted(len(given), 'rating')} of "
        f"{' and '.join(counted(n, noun) for noun, n in counts.items() if n)}, by "
        f"{counted(given['rater'].nunique(), 'rater')}; {len(unmatched):,} unmatched"
        + (f" ({examples(unmatched.unique())})." if len(unmatched) else ".")
    )
    return given


def _only(table: Table, columns: list[str], what: str) -> str:
    if len(columns) > 1:
        raise InputError(
            f"{table.name}: {examples(columns)} could each be the {what} column. Keep one, and "
            "give each rater's answer a row of its own."
        )
    return columns[0]


def _rows(study: Study, table: Table, split: str | None) -> pd.Series:
    """The study's row for each of the table's that names one of its images."""
    if not len(table):
        return pd.Series(dtype=int)
    spellings = table.cells.reindex(columns=["image", "split"]).astype(str).fillna("")
    codes = spellings.groupby(["image", "split"], sort=False).ngroup()
    distinct = table.where(~codes.duplicated().to_numpy())
    matched = join(
        distinct,
        distinct.cells[[]],
        study.images.tolist(),
        study.labels["split"].tolist(),
        None if split in (None, EVERY_SPLIT) else split_name(str(split)),
        missing=np.flatnonzero(study.column("status") == Status.MISSING.value).tolist(),
    )
    rows = pd.Series(matched.of_each_row[codes], index=table.cells.index)
    return rows[rows >= 0]


def _subjects(study: Study, given: pd.Series) -> pd.Series:
    """As the study spells them. A spreadsheet turns 007 into 7, and pandas 7 into 7.0."""

    def loosely(names: pd.Series) -> pd.Series:
        return names.str.casefold().str.replace(r"^0*([0-9]+)(\.0)?$", r"\1", regex=True)

    names = pd.Series(people_of(study)[1], dtype=str)
    clear = names[~loosely(names).duplicated(keep=False)]
    return given.where(given.isin(names), loosely(given).map(clear.set_axis(loosely(clear))))


def _once(table: Table, given: pd.DataFrame) -> pd.DataFrame:
    about = ["image", "subject", "rater", "queue"]
    given = given.drop_duplicates([*about, "monk"])
    if len(twice := given[given.duplicated(about, keep=False)]):
        rows = twice.index[(twice[about] == twice[about].iloc[0]).all(axis=1)]
        first = twice.iloc[0]
        fix = "Keep one." if rater_columns(table.others) else "Add a column 'rater'."
        raise InputError(
            f"{table.name}: rows {', '.join(map(str, rows[:6]))} give one rater's different "
            f"ratings of {first['image'] or first['subject']!r}. {fix}"
        )
    return given
