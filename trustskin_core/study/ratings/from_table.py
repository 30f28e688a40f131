"""Reading ratings from a table by image or by subject, with a row or a column for each rater."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.runtime.files import digest
from trustskin_core.runtime.progress import notice
from trustskin_core.study.ratings.filing import refiled, report_waiting
from trustskin_core.study.ratings.store import (
    FITZPATRICK,
    GUIDED,
    RANDOM,
    UNNAMED,
    people_of,
    ratings_of,
    under_renamings,
)
from trustskin_core.study.ratings.tasks import task_rows
from trustskin_core.study.study import Study
from trustskin_core.study.ties import timestamp
from trustskin_core.tables.columns import key
from trustskin_core.tables.fitzpatrick import fitzpatrick_columns, read_types
from trustskin_core.tables.join import photo_numbers
from trustskin_core.tables.rating_tools import NUMBERED_RATER, REJECTED, TASK
from trustskin_core.tables.ratings import (
    in_first_spelling,
    monk_columns,
    rater_column,
    rater_key,
    rating_columns,
    read_steps,
)
from trustskin_core.tables.table import IN_MEMORY, Table
from trustskin_core.tone.rules import CANNOT_TELL, TONES

# Like the rater and the step, these columns describe a rating and not its photo.
_OF_A_RATING = ("cannottell", "queue", "time", "timestamp", "date", key(REJECTED))
# Only such names of queues are TrustSkin's own. Other tools also write a column `queue`.
_OWN_QUEUE = f"({'|'.join(TONES)}) by |{GUIDED}$"
_ABOUT = ["image", "subject", "queue"]
# A rater who is named after a file has a short digest of its path too, as in "ann #3f2a1c".
_PATH_DIGEST = re.compile(r" #[0-9a-f]{6}\b")
# If more of a numbered user's ratings change than this, the file may well be another person's.
_MOST_CORRECTIONS, _MOST_CORRECTED_SHARE = 2, 0.2


def holds_ratings(table: Table) -> bool:
    return bool(rating_columns(table) or _type_columns(table))


def _type_columns(table: Table) -> list[str]:
    """The column of Fitzpatrick ratings. With one type an image and no rater, it is a label."""
    names = [FITZPATRICK] if FITZPATRICK in table.chosen else fitzpatrick_columns(table.others)
    names = [name for name in names if table.cells[name].notna().any()]
    if not names:
        return []
    by_person = "image" not in table and "subject" in table
    of_tasks = "image" in table and table.cells["image"].str.match(TASK).any()
    return names[:1] if by_person or of_tasks or rater_column(table) else []


def beside_ratings(table: Table) -> Table | None:
    """Return the table's other columns, which describe the photos, or None if it has none."""
    own = [*rating_columns(table), *monk_columns(table.others), *_type_columns(table)]
    if rater := rater_column(table):
        own += [rater, *(name for name in table.others if key(name) in _OF_A_RATING)]
    cells = table.cells.drop(columns=own)
    if "image" not in table:
        if passed := list(cells.columns.drop("subject")):
            notice(f"{table.name}: passed over {examples(passed)}, which need a column image.")
        return None
    if rater:
        cells = cells[cells["image"].notna()]
        photos = photo_numbers(table)[cells.index]
        varying = cells.groupby(photos).nunique().gt(1).any()
        if passed := [name for name in varying.index[varying] if name in table.others]:
            notice(f"{table.name}: passed over {examples(passed)}, in which the raters differ.")
        cells = cells.drop(columns=passed)
        # Spreadsheets often give such a value only in a photo's first row.
        cells = cells.fillna(cells.groupby(photos).transform("first")).drop_duplicates()
    cells = cells.dropna(axis="columns", how="all")
    roles = table.roles & set(cells.columns)
    if len(cells.columns.difference(["prediction", "confidence"])) < 2:
        return None
    return replace(table, cells=cells, roles=roles)


def read_ratings(
    study: Study, table: Table, split: str | None, *, overwrite: bool = False
) -> pd.DataFrame:
    """The table's ratings of this study's photos and people, as they are stored."""
    if "image" not in table and "subject" not in table:
        raise table.lacks(
            "image or subject column",
            "Name one of them 'image' or 'subject'.",
            Remedy("use a column with another name", option="column", value="image=NAME"),
        )
    columns, rater = rating_columns(table), rater_column(table)
    if rater and len(columns) > 1:
        raise InputError(
            f"{table.name} names its raters in {rater!r}, so only one of {examples(columns)} can "
            "hold their ratings.",
            Remedy("choose it", option="column", value="monk=NAME"),
        )
    types = _type_columns(table)
    steps = {column: _steps(table, column, rater, types) for column in [*columns, *types]}
    rated = table.where(pd.DataFrame(steps).notna().any(axis=1).to_numpy())
    about = _about(study, rated, split)
    known = about["image"].notna() | about["subject"].notna()
    names = rated.cells.reindex(columns=["image", "subject"]).astype(str)
    unmatched = names["image"].fillna(names["subject"])[~known]
    if rated.cells.empty and "subject" not in table:
        raise InputError(f"{table.name} holds no ratings yet.")
    if not known.any() and "subject" not in table:
        raise InputError(f"{study.name} no longer has the faces that {table.name} rates.")
    if not known.any():
        subjects = examples(people_of(study)[1], 2)
        remedies = [] if subjects else [Remedy("add them", command="labels")]
        raise InputError(
            f"No rating of {table.name} is of a subject of the study. The table has "
            f"{examples(unmatched.unique(), 2) or 'no ratings'}; the study has "
            f"{subjects or 'no subjects'}.",
            *remedies,
        )
    about, parts = about[known].fillna(""), []
    on_monk = pd.DataFrame(steps)[columns].notna().any(axis=1)
    filed = refiled(study, about[on_monk[about.index]])
    for column in steps:
        own = about.assign(queue=FITZPATRICK) if column in types else filed
        own = own.assign(monk=steps[column], time=timestamp()).dropna(subset="monk")
        if rater:
            parts.append(_once(table, own.assign(rater=in_first_spelling(table.cells[rater]))))
        else:
            own = _once(table, own.assign(rater=""))
            parts.append(own.assign(rater=_unnamed_rater(study, table, column, own)))
    stored = pd.concat(parts)
    rejected = stored.index.isin(table.cells.reindex(columns=[REJECTED]).dropna().index)
    given = stored[~rejected]
    if not overwrite:
        _check_numbered_raters(study, table, given)
    counts = {noun: given[noun][given[noun] != ""].nunique() for noun in ("image", "subject")}
    raters = given["rater"].unique()
    notice(
        f"{table.name}: {counted(len(given), 'rating')} of "
        f"{' and '.join(counted(n, noun) for noun, n in counts.items() if n) or 'nobody'}, by "
        f"{counted(len(raters), 'rater')}{'' if rater else f' ({examples(raters)})'}; "
        f"{len(unmatched):,} unmatched"
        + (f" ({examples(unmatched.unique())})." if len(unmatched) else ".")
    )
    if rejected.any():
        notice(f"{table.name}: left out {counted(int(rejected.sum()), 'rejected answer')}.")
    report_waiting(study, given)
    _report_scales(study, given)
    # A rating with no step takes back the same rater's earlier one.
    return under_renamings(study, stored.assign(monk=stored["monk"].mask(rejected)))


def _check_numbered_raters(study: Study, table: Table, given: pd.DataFrame) -> None:
    numbered = given[given["rater"].str.startswith(NUMBERED_RATER)]
    both = numbered.merge(ratings_of(study).current, on=[*_ABOUT, "rater"], suffixes=("", "_was"))
    for rater, differs in (both["monk"] != both["monk_was"]).groupby(both["rater"]):
        if differs.sum() > _MOST_CORRECTIONS and differs.mean() > _MOST_CORRECTED_SHARE:
            raise InputError(
                f"{table.name} would change {differs.sum():,} ratings by {rater}. Every "
                "installation numbers its users from 1, so this may be another person. If so, "
                "export CSV, and write their name in its column 'annotator'.",
                Remedy(
                    "replace the earlier ratings", command="labels STUDY TABLE", option="overwrite"
                ),
            )


def _report_scales(study: Study, given: pd.DataFrame) -> None:
    earlier = ratings_of(study).on_both_scales
    queues = {*given["queue"], *earlier["queue"]}
    if FITZPATRICK in queues and queues & {RANDOM, GUIDED}:
        notice(
            "The study has ratings on two scales, which are never mixed. The scale with more rated "
            "faces makes the rated groups, and the other is only compared with the colours."
        )


def _steps(table: Table, column: str, rater: str | None, types: list[str]) -> pd.Series:
    steps = read_types(table, column) if column in types else read_steps(table, column)
    for name in table.others:
        if key(name) == "cannottell":
            untold = table.cells[name].str.casefold().isin(("true", "1", "yes"))
            # With both scales in one table, as `ratings_table` writes it, the queue says which.
            if types and "queue" in table.cells:
                untold &= (table.cells["queue"] == FITZPATRICK) == (column in types)
            elif types and rating_columns(table):
                untold &= column not in types
            steps = steps.mask(untold & steps.isna(), CANNOT_TELL)
    if rater:
        table.refuse(column, steps.notna() & table.cells[rater].isna(), "has no rater. Name one.")
    of_nobody = table.cells.reindex(columns=["image", "subject"]).isna().all(axis=1)
    table.refuse(column, steps.notna() & of_nobody, "is of no image or subject.")
    return steps


def _about(study: Study, table: Table, split: str | None) -> pd.DataFrame:
    """Each row's `image` and `digest`, or else its `subject`, and any `queue` that it names."""
    queues = [name for name in table.others if key(name) == "queue"] or ["queue"]
    cells = table.cells.reindex(columns=["image", "subject", queues[0]]).astype(str)
    rows = _rows(study, table.where(cells["image"].notna().to_numpy()), split)
    photos = study.columns("image", "digest").iloc[rows].set_axis(rows.index)
    queue = cells[queues[0]]
    return (
        photos.reindex(cells.index)
        .assign(
            subject=_subjects(study, cells["subject"][cells["image"].isna()]),
            queue=queue.where(queue.str.match(_OWN_QUEUE, na=False), ""),
        )
        .astype(str)
    )


def _unnamed_rater(study: Study, table: Table, column: str, given: pd.DataFrame) -> str:
    """Name the rater of a table that names none. Only the same file can replace its ratings."""
    stem = UNNAMED if table.name == IN_MEMORY else Path(table.name).stem
    header = table.columns.get(column, column)
    ending = "" if monk_columns([header]) else f" ({header})"
    path_digest = f" #{digest(bytes(table.file))[:6]}" if table.file else ""
    name = stem + path_digest + ending
    stored = ratings_of(study).on_both_scales
    raters = stored["rater"].unique()
    if table.file and name in raters:
        return name
    for earlier in raters:
        namesake = rater_key(_PATH_DIGEST.sub("", earlier)) == rater_key(stem + ending)
        if not namesake and earlier != UNNAMED:
            continue
        both = given.merge(stored[stored["rater"] == earlier], on=_ABOUT, suffixes=("", "_earlier"))
        differ = int((both["monk"] != both["monk_earlier"]).sum())
        if len(both) and not differ and (namesake or len(both) == len(given)):
            return str(earlier)
        # A table of labels may well be the one that the study's unnamed ratings came with.
        if differ and (namesake or "label" in table):
            raise InputError(
                f"{table.name} names no rater, and differs from the earlier rater {earlier!r} in "
                f"{counted(differ, 'rating')}. Add a column 'rater'. Fill it with {earlier!r} to "
                "correct those ratings, or with another name if these are another person's."
            )
    return name


def _rows(study: Study, table: Table, split: str | None) -> pd.Series:
    """The study's row for each of the table's that names one of its images."""
    if not len(table):
        return pd.Series(dtype=int)
    tasks = table.cells["image"].map(task_rows(study)).dropna().astype(int)
    if len(tasks):
        others = table.where(~table.cells.index.isin(tasks.index))
        named = others.where(~others.cells["image"].str.match(TASK).to_numpy())
        return pd.concat([tasks[tasks >= 0], _rows(study, named, split)])
    if table.cells["image"].str.match(TASK).all() and not study.images.str.contains("rate-").any():
        raise InputError(
            f"{table.name} holds the results of a batch that {study.name} did not export. Add "
            "them to the study that did."
        )
    codes = photo_numbers(table)
    distinct = table.where(~codes.duplicated().to_numpy())
    matched = study.match(distinct, distinct.cells[[]], split)
    rows = pd.Series(matched.of_each_row[codes], index=table.cells.index)
    return rows[rows >= 0]


def _subjects(study: Study, given: pd.Series) -> pd.Series:
    """The names as the study spells them. Spreadsheets turn 007 into 7, and pandas 7 into 7.0."""

    def loosely(names: pd.Series) -> pd.Series:
        return names.str.casefold().str.replace(r"^0*([0-9]+)(\.0)?$", r"\1", regex=True)

    names = pd.Series(people_of(study)[1], dtype=str)
    clear = names[~loosely(names).duplicated(keep=False)]
    return given.where(given.isin(names), loosely(given).map(clear.set_axis(loosely(clear))))


def _once(table: Table, given: pd.DataFrame) -> pd.DataFrame:
    about = [*_ABOUT, "rater"]
    given = given.drop_duplicates([*about, "monk"])
    if len(twice := given[given.duplicated(about, keep=False)]):
        rows = twice.index[(twice[about] == twice[about].iloc[0]).all(axis=1)]
        first = twice.iloc[0]
        fix = "Keep one." if rater_column(table) else "Add a column 'rater'."
        raise InputError(
            f"{table.name}: rows {', '.join(map(str, rows[:6]))} give one rater's different "
            f"ratings of {first['image'] or first['subject']!r}. {fix}"
        )
    return given
