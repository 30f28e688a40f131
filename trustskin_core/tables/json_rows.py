"""From JSON, in the shapes that pandas and the usual expression tools write, to a row an image."""

import json
import re
from typing import Any

import pandas as pd

from trustskin_core.errors import InputError
from trustskin_core.runtime.limits import check_rows
from trustskin_core.tables.columns import count_known

_START = re.compile(r'(?:\s*(?:#|//).*\n)*\s*(?:\{\s*["}]|\[\s*(?:[\[\]{]|"[^"\n]*"\s*[,\]]))')
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|\\u(d[89a-f][0-9a-f]{2})", re.IGNORECASE)


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def json_frame(name: str, text: str, value_column: str) -> pd.DataFrame:
    """`value_column` names the values of an object that gives just one for each image."""
    values = _values(name, _ESCAPES.sub(_storable, re.sub(r"(?m)^[ \t]*(#|//).*", "", text)))
    rows = [row for value in values for row in (value if isinstance(value, list) else [value])]
    if rows and all(map(_is_label_studio_task, rows)):
        return _records(name, [row for task in rows for row in _annotations(name, task)])
    match values:
        case [{"columns": list(columns), "data": list(rows)} as split]:
            try:
                return pd.DataFrame(rows, split.get("index"), columns)
            except (ValueError, TypeError):
                raise InputError(f"{name} has rows that do not fit its columns.") from None
        case [{"schema": _, "data": list(records)}]:
            return _records(name, records)
        case [dict(whole)] if whole:
            return _object(name, whole, value_column)
    return _records(name, rows)


def _is_label_studio_task(row: Any) -> bool:
    return isinstance(row, dict) and isinstance(row.get("data"), dict) and "annotations" in row


def _annotations(name: str, task: dict[str, Any]) -> list[dict[str, Any]]:
    """A task's rows, as Label Studio's own CSV has them. Skips, drafts and predictions are not."""
    rows = []
    try:
        for each in task["annotations"]:
            if each.get("was_cancelled"):
                continue
            user = each.get("completed_by")
            row = {
                "annotator": user.get("email") or user["id"] if isinstance(user, dict) else user,
                "annotation_id": each.get("id"),
                "updated_at": each.get("updated_at"),
            }
            answers: dict[str, list[Any]] = {}
            for result in each["result"]:
                value = result.get("value", {}).get(result["type"])
                if "from_name" in result and value is not None:
                    # Differing answers to one question stay a list, so that none is picked.
                    own = answers.setdefault(str(result["from_name"]).strip(), [])
                    own += [] if _only(value) in own else [_only(value)]
            row |= {question: _only(own) for question, own in answers.items()}
            rows.append(task["data"] | row)
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"{name} has an annotation that cannot be read, in task {task.get('id', '?')}. Export "
            "it from Label Studio again, as JSON or CSV."
        ) from None
    return rows or [task["data"]]


def _storable(escape: re.Match[str]) -> str:
    """Rewrite Python's escape for an undecodable byte in a file name as %XX, as studies do."""
    if escape[1] is None:
        return escape[0]
    return f"%{escape[1][2:].upper()}" if 0xDC80 <= int(escape[1], 16) <= 0xDCFF else "\ufffd"


def _values(name: str, text: str) -> list[Any]:
    decoder, values, at = json.JSONDecoder(), [], 0
    more = re.compile(r"\S")
    try:
        while found := more.search(text, at):
            value, at = decoder.raw_decode(text, found.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}, is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name} is JSON, but no table. Give one object for each image.") from None
    return values


def _object(name: str, whole: dict[str, Any], value_column: str) -> pd.DataFrame:
    """Read one JSON object. It may hold columns, a list of rows, rows by image, or a single row."""
    by_row = {column: value for column, value in whole.items() if isinstance(value, dict)}
    if count_known(by_row) > 1:
        return _counted_rows_unnamed(pd.DataFrame(by_row))
    if count_known(whole) > 1 and all(isinstance(value, list) for value in whole.values()):
        if len({len(column) for column in whole.values()}) > 1:
            raise InputError(f"{name} has lists of different lengths. Give a value for each image.")
        return pd.DataFrame(whole)
    tables = [value for value in whole.values() if _is_table(value)]
    if len(tables) == 1 and count_known(whole) < 2:
        return _records(name, tables[0])
    if count_known(whole):
        return _records(name, [whole])
    rows = [_only(value) for value in whole.values()]
    records = [row if _is_row(row) else {value_column: row} for row in rows]
    return _counted_rows_unnamed(_records(name, records).set_axis(list(whole)))


def _counted_rows_unnamed(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop an index that only numbers the rows. JSON stores even such keys as text."""
    counted = frame.index.tolist() == [str(row) for row in range(len(frame))]
    return frame.reset_index(drop=True) if counted else frame


def _only(value: Any) -> Any:
    """Unwrap a list of one item.

    Tools often list the faces in a photo even if there is only one.
    """
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _is_row(value: Any) -> bool:
    return isinstance(value, dict) and set(value) != {"label", "score"}


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_row, value))


def _records(name: str, rows: list[Any]) -> pd.DataFrame:
    rows = [_only(row) for row in rows]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(
            f"{name} is a bare list, with no image names to match it by. Give one object for each "
            'image, as in {"image": "1.jpg", "prediction": …}.'
        )
    check_rows(name, len(rows))
    for row in rows:
        # Where DeepFace and fer put a score for each class.
        for column in ("emotion", "emotions"):
            if isinstance(row.get(column), dict) and not count_known(row[column]):
                row["score"] = row.pop(column)
    return pd.json_normalize(rows, sep="_")
