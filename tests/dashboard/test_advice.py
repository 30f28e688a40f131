"""A message that can reach a page names its controls, and no flag."""

import ast
import re
from pathlib import Path

import pytest

from pages.widgets.advice import reworded

CORE = Path(__file__).parents[2] / "trustskin_core"
READ_ON_PAGES = ("tables", "study", "fairness", "measurement", "faces", "datasets/layouts")
# Of commands that no page runs.
NOT_ON_PAGES = {"--max-gap", "--paper-range", "--preset", "--faces", "--mask", "--photos", "--set"}
NOT_ON_PAGES |= {"--class-map"}


def messages():
    for file in (each for folder in READ_ON_PAGES for each in (CORE / folder).glob("*.py")):
        tree = ast.parse(file.read_text("utf-8"))
        skipped = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.JoinedStr):
                skipped.update(map(id, node.values))
                yield "".join(
                    str(getattr(part, "value", "")) if isinstance(part, ast.Constant) else "X"
                    for part in node.values
                )
            elif isinstance(node, ast.Constant) and id(node) not in skipped:
                yield str(node.value)


def test_no_flag_is_left_in_what_reading_and_auditing_can_say():
    # A bare command is no message. It is put into one as "with `COMMAND`".
    whole = (f"with `{each}`" if each.startswith("trustskin ") else each for each in messages())
    flagged = [each for each in whole if re.search(r" --[a-z]", each)]
    left = [
        said
        for said in map(reworded, flagged)
        if set(re.findall(r"--[a-z][a-z-]*", said)) - NOT_ON_PAGES
    ]
    assert len(flagged) > 40 and left == []


@pytest.mark.parametrize(
    ("message", "on_a_page"),
    [
        ("Name them in order from 0 with --classes A,B,…", "from 0 with “Class names”"),
        ("Name it 'label', or add --column label=NAME.", "or choose “label” under “Columns”."),
        ("Add --unknown-labels drop to go on.", "Set “Unknown labels” to “Leave out” to go on."),
        (
            "Give: --scale 0,255 or --scale=-1,1.",
            "“Black and white” 0,255 or “Black and white” -1,1",
        ),
        ("Add them with `trustskin predict`.", "Add them under “Add to this study” on Data."),
    ],
)
def test_the_sentence_still_reads(message, on_a_page):
    assert on_a_page in reworded(message)
