"""Ratings as Label Studio and Mechanical Turk export them, and the results of a batch."""

import json
import re
from dataclasses import replace

import pandas as pd

from trustskin_core.errors import InputError, Message, Remedy, counted, examples
from trustskin_core.runtime.files import is_photo
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.columns import key
from trustskin_core.tables.fitzpatrick import fitzpatrick_columns
from trustskin_core.tables.ratings import monk_columns, rater_column, rating_columns
from trustskin_core.tables.table import Table

# The name of a task's picture. Platforms put their own prefixes and parameters around it.
TASK = r"(rate-[0-9a-f]{12})"
# Label Studio numbers its users from 1 in every installation.
NUMBERED_RATER = "Label Studio user "
# The column that marks answers which were turned down, and so take back an earlier import.
REJECTED = "rejected answer"
_CHOOSE = Remedy("say which column holds them", option="column", value="monk=NAME")


def as_ratings(table: Table) -> Table:
    """Reduce a platform's export to images, raters and ratings. Other tables stay as they are."""
    tasks = _tasks(table)
    if "workerid" in map(key, table.headers) and _prefixed(table, "answer"):
        return _mechanical_turk(table, tasks)
    if tasks is None and _annotation_ids(table) is None:
        return table
    table = _with_one_monk_column(table)
    scales = {"monk": rating_columns(table), "fitzpatrick": fitzpatrick_columns(table.others)}
    columns = [name for names in scales.values() for name in names]
    untold = [name for name in table.others if key(name) == "cannottell"]
    for role, names in scales.items():
        if names:
            _count_unanswered(table, table.cells[_given(table)], [*names, *untold], role)
    if tasks is None:
        return table
    if not columns:
        raise table.lacks("ratings yet", "Put the Monk steps in a column 'monk'.", _CHOOSE)
    cells, rater = table.cells.assign(image=tasks), rater_column(table)
    by_key = {key(name): name for name in table.others}
    if rater:
        cells[rater] = cells[rater].str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if rater and {"annotationid", "updatedat"} <= by_key.keys():
        cells[rater] = cells[rater].str.replace(r"^(\d+)$", rf"{NUMBERED_RATER}\1", regex=True)
        # Label Studio lets a user annotate a task again.
        cells = cells.dropna(subset=columns, how="all").sort_values(
            by_key["updatedat"], kind="stable"
        )
        cells = cells.drop_duplicates(["image", rater], keep="last").sort_index()
    return _with(table, cells[["image", *filter(None, [rater]), *columns, *untold]])


def check_annotated_labels(table: Table) -> None:
    """Account for each of Label Studio's annotations that does not give one label."""
    if (ids := _annotation_ids(table)) is not None:
        several = table.cells["label"].str.match(r"[\[{].*,", na=False)
        table.refuse("label", several, "is not one label. Keep one answer in that annotation.")
        _count_unanswered(table, table.cells[ids.notna()], ["label"], "label")


def _annotation_ids(table: Table) -> pd.Series | None:
    return next((table.cells[name] for name in table.others if key(name) == "annotationid"), None)


def _given(table: Table) -> pd.Series:
    """Which rows somebody has worked on. An export also lists the tasks that nobody has."""
    if (ids := _annotation_ids(table)) is not None:
        return ids.notna()
    return table.cells[list(filter(None, [rater_column(table)]))].notna().any(axis=1)


def _with_one_monk_column(table: Table) -> Table:
    """Join names such as `monk` and `MST`, if raters answered under one or the other."""
    names = [] if "monk" in table.chosen else monk_columns(table.others)
    steps = table.cells[names]
    if len(names) < 2 or not rater_column(table) or steps.notna().sum(axis=1).max() > 1:
        return table
    joined = steps.bfill(axis=1)[names[0]].astype(str)
    return replace(table, cells=table.cells.drop(columns=names).assign(monk=joined))


def _count_unanswered(table: Table, cells: pd.DataFrame, columns: list[str], role: str) -> None:
    """Count the rows with nothing in these columns, as when a question was renamed midway."""
    filled = cells.notna()
    lacking = ~filled[columns].any(axis=1)
    if not lacking.any():
        return
    read = examples(table.columns.get(name, name) for name in columns)
    text = f"{table.name}: {read} is empty in {counted(int(lacking.sum()), 'answer')}"
    others = cells.columns[filled[lacking].any() & ~filled[~lacking].any()]
    if others.empty or lacking.all():
        notice(f"{text}.")
        return
    names = [table.columns.get(name, name.removeprefix("table_")) for name in others]
    aim = "read that as the same question"
    remedy = Remedy(aim, command="labels STUDY TABLE", option="column", value=f"{role}={names[0]}")
    notice(Message(f"{text}, where {examples(names)} is filled in.", remedy))


def _with(table: Table, cells: pd.DataFrame) -> Table:
    return replace(table, cells=cells, roles=frozenset({"image"}))


def _tasks(table: Table) -> pd.Series | None:
    """The picture of each row's task, if this table holds the results of a batch."""
    top = table.cells.head(100)
    names = [name for name in top if top[name].str.count(TASK).any()]
    if not names:
        return None
    tasks = pd.DataFrame({name: table.cells[name].str.extract(TASK)[0] for name in names})
    if tasks.nunique(axis=1).max() > 1:
        raise InputError(
            f"{table.name} has several pictures in a row, in {examples(names)}. Give each rating "
            "a row of its own, with the columns image, rater and monk."
        )
    return (tasks[names[0]] + ".jpg").fillna(table.cells[names[0]])


def _prefixed(table: Table, prefix: str) -> dict[str, pd.Series]:
    """The columns such as `Input.image`, by the rest of their names."""
    found = {name: re.fullmatch(rf"(?i){prefix}[._ ](.+)", name) for name in table.others}
    return {match[1]: table.cells[name] for name, match in found.items() if match}


def _mechanical_turk(table: Table, tasks: pd.Series | None) -> Table:
    answers = _answers(table)
    ratings = {name: table.cells[name] for name in table.chosen & {"monk", "fitzpatrick"}}
    named = [*monk_columns(answers), *fitzpatrick_columns(answers)]
    ratings = ratings or {name: answers[name] for name in named}
    if not ratings and tasks is None:
        return table
    if not ratings and len(answers) != 1:
        raise InputError(
            f"{table.name} has the answers {examples(answers)}, and none is named monk.", _CHOOSE
        )
    images = tasks if tasks is not None else _images(table)
    cells = pd.DataFrame({"image": images, **(ratings or {"monk": answers.popitem()[1]})})
    by_key = {key(name): table.cells[name] for name in table.others}
    read = list(cells.columns.drop("image"))
    others = {name: table.cells[name] for name in table.others if key(name).startswith("answer")}
    _count_unanswered(table, pd.DataFrame(others | dict(cells[read].items())), read, "monk")
    cells["rater"] = by_key["rater" if "rater" in table.chosen else "workerid"]
    empty = pd.Series(index=cells.index, dtype=str)
    rejected = by_key.get("assignmentstatus", empty).str.casefold() == "rejected"
    # A requester who reviews the file writes the reason for a rejection in its last column.
    cells[REJECTED] = by_key.get("reject", empty).mask(rejected, "yes")
    return _with(table, cells)


def _images(table: Table) -> pd.Series:
    if "image" in table.chosen:
        return table.cells["image"]
    found = [
        cells
        for name, cells in _prefixed(table, "input").items()
        if cells.dropna().map(is_photo).any() or key(name) == "image"
    ]
    if len(found) != 1:
        raise table.lacks(
            "single column of images",
            "Name it 'Input.image'.",
            Remedy("use a column with another name", option="column", value="image=NAME"),
        )
    return found[0]


def _answers(table: Table) -> dict[str, pd.Series]:
    """Each question's answers. A form gives a value, a `.label`, or a switch for each choice."""
    fields = _prefixed(table, "answer")
    if (packed := fields.pop("taskAnswers", None)) is not None:
        try:
            forms = pd.json_normalize([json.loads(cell)[0] for cell in packed.fillna("[{}]")])
        except (ValueError, LookupError, TypeError):
            raise InputError(
                f"{table.name} has damaged answers in 'Answer.taskAnswers'. Download it again."
            ) from None
        fields |= {name: forms[name].astype(str).set_axis(packed.index) for name in forms}
    answers: dict[str, pd.Series] = {}
    for name, cells in fields.items():
        question, _, choice = name.partition(".")
        if choice and cells.dropna().str.casefold().isin(("true", "false")).all():
            cells = pd.Series(choice, cells.index).where(cells.str.casefold() == "true")
        earlier = answers.get(question, pd.Series(index=cells.index, dtype=str))
        # Two ticked choices are joined, so that the reader refuses them and picks neither.
        answers[question] = (earlier + " and " + cells).fillna(earlier).fillna(cells)
    return answers
