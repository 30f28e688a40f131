"""Messages carry their remedies as data, so that a page can name its controls and no flag."""

import ast
import pickle
import re
from pathlib import Path

import pytest
import typer

from pages.widgets.advice import COMMANDS, OPTIONS, VALUES, reworded
from trustskin_core.cli import application
from trustskin_core.errors import InputError, Message, Remedy, joined
from trustskin_core.runtime.background import Call, Job
from trustskin_core.runtime.progress import noted, notice

ROOT = Path(__file__).parents[2]
SOURCES = [
    file for name in ("trustskin_core", "pages") for file in sorted((ROOT / name).rglob("*.py"))
]
FLAGS = {
    name: {flag.removeprefix("--") for each in command.params for flag in each.opts}
    for name, command in typer.main.get_command(application()).commands.items()
}
ANY_FLAG = set().union(*FLAGS.values())
FLAG_OR_COMMAND = re.compile(
    rf"(?<![\w-])--(?:{'|'.join(ANY_FLAG)})(?![\w-])|\btrustskin (?:{'|'.join(FLAGS)})\b"
)
# These are about the terminal itself: they write a command out, or say how to start the server.
ABOUT_THE_TERMINAL = {"pages/rules.py", "pages/widgets/access.py"}
# No page has a control for these, so a page says what to do in a terminal.
TERMINAL_COMMANDS = {"copy", "download", "explain", "lighting", "mitigate", "models", "train"}
TERMINAL_OPTIONS = {"epochs", "faces", "full", "groups", "holdout", "method", "mirror"}
TERMINAL_OPTIONS |= {"output", "preview", "seed", "strategies", "train-on", "workers"}


def parsed():
    for file in SOURCES:
        yield file.relative_to(ROOT).as_posix(), ast.parse(file.read_text("utf-8"))


def is_remedy(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Remedy"


def texts(tree):
    """Every string but docstrings and the commands, options and values of remedies."""
    skipped = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            skipped.add(id(node.value))
        elif is_remedy(node):
            given = [*node.args[1:], *(each for each in node.keywords if each.arg != "aim")]
            skipped.update(id(part) for each in given for part in ast.walk(each))
        elif isinstance(node, ast.Constant) and id(node) not in skipped:
            yield node.lineno, str(node.value)


def remedies():
    """The place, command and option of each remedy, as far as the source spells them out."""
    for name, tree in parsed():
        for node in filter(is_remedy, ast.walk(tree)):
            if any(isinstance(each, ast.Starred) for each in node.args):  # a copy of another
                continue
            given = dict(zip(("aim", "command", "option"), node.args, strict=False))
            given |= {each.arg: each.value for each in node.keywords}
            assert given.keys() & {"command", "option"}, f"{name}:{node.lineno}"
            command, option = (
                getattr(given.get(key), "value", "") for key in ("command", "option")
            )
            if isinstance(command, str) and isinstance(option, str):
                yield f"{name}:{node.lineno}", command.partition(" ")[0], option


def test_no_message_outside_the_command_line_names_a_flag_or_a_command():
    found = [
        f"{name}:{line}"
        for name, tree in parsed()
        if not name.startswith("trustskin_core/cli/") and name not in ABOUT_THE_TERMINAL
        for line, text in texts(tree)
        if FLAG_OR_COMMAND.search(text)
    ]
    assert found == []


def test_every_remedy_names_a_real_command_and_option():
    found = list(remedies())
    wrong = [
        (place, command, option)
        for place, command, option in found
        if (command and command not in FLAGS)
        or (option and option not in FLAGS.get(command, ANY_FLAG))
    ]
    assert len(found) > 100 and wrong == []


def test_every_remedy_has_a_control_on_a_page_or_is_known_to_need_a_terminal():
    unworded = [
        (place, command, option)
        for place, command, option in remedies()
        if command not in TERMINAL_COMMANDS
        and (command not in {"", *COMMANDS} or option not in {"", *OPTIONS, *TERMINAL_OPTIONS})
    ]
    assert unworded == []


def test_the_wordings_are_of_real_commands_and_options():
    assert {each.split()[0] for each in (*COMMANDS, *TERMINAL_COMMANDS)} <= FLAGS.keys()
    assert {*OPTIONS, *TERMINAL_OPTIONS, *(option for option, _ in VALUES)} <= ANY_FLAG


@pytest.mark.parametrize(
    ("remedy", "on_a_page"),
    [
        ({"option": "classes", "value": "A,B,…"}, "fill in “Class names”, as in A,B,…"),
        ({"option": "column", "value": "label=NAME"}, "choose “label” under “Columns”."),
        (
            {"command": "labels", "option": "column", "value": "valence=NAME"},
            "run `trustskin labels --column valence=NAME` in a terminal.",
        ),
        ({"option": "column", "value": "face_x=NAME"}, "add --column face_x=NAME in a terminal."),
        ({"option": "unknown-labels", "value": "drop"}, "set “Unknown labels” to “Leave out”."),
        ({"option": "scale", "value": "-1,1"}, "set “Black and white”, as in -1,1."),
        ({"command": "labels"}, "give a table under “Add to this study” on Data."),
        (
            {"command": "labels", "option": "overwrite"},
            "give a table under “Add to this study” on Data, and tick “Replace what is there”.",
        ),
        ({"command": "train"}, "run `trustskin train` in a terminal."),
        ({"option": "workers", "value": "1"}, "add --workers 1 in a terminal."),
    ],
)
def test_a_page_words_a_remedy_as_its_control(remedy, on_a_page):
    error = InputError("It failed.", Remedy("go on", **remedy))
    assert reworded(error) == f"It failed. To go on, {on_a_page}"


def test_what_a_user_wrote_is_not_reworded():
    assert reworded(InputError("Unknown class '--split'.")) == "Unknown class '--split'."


def test_remedies_survive_being_passed_on():
    remedy = Remedy("replace it", option="overwrite")
    error = InputError("It exists.", remedy)
    with noted() as notices:
        notice(Message("It exists.", remedy))
    copies = [str(error), joined("Sorry.", error), pickle.loads(pickle.dumps(error)).message]
    assert [each.remedies for each in (*copies, *notices)] == [(remedy,)] * 4


def test_remedies_come_back_from_a_background_job(tmp_path):
    (tmp_path / "taken").touch()
    warning = Message("Two\nlines.", Remedy("see why", command="export"))
    job = Job(
        Call("runtime.progress:notice", (warning,)),
        Call("runtime.files:new_file", (tmp_path / "taken",), {"overwrite": False}),
    )
    job.wait()
    assert [(each.cause, each.remedies) for each in job.notices()] == [
        (warning.cause, warning.remedies)
    ]
    assert reworded(job.error()).endswith("To replace it, tick “Replace what is there”.")
    job.discard()
