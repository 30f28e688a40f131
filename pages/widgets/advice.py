"""Wording a message's remedies for a page, which has controls in place of commands and flags."""

import shlex

from pages.widgets.text import plain
from trustskin_core.cohorts.signals import column_title
from trustskin_core.errors import Message, Remedy
from trustskin_core.tables.colours import LAB, RGB
from trustskin_core.tables.columns import RATING_ROLES
from trustskin_core.tone.rules import TONE_TITLES

# The labels of the controls that remedies name. The pages that draw them import them from here.
ADD = "Add to this study"
AGAIN = "Measure again"
CLASSES = "Class names"
CLASS_MAP = "Rename or merge classes"
COLUMNS = "Columns"
DETECTOR = "Face detector"
LAYOUT = "Labels from"
LAYOUTS = {None: "The data set's layout", "folders": "Folders' names", "flat": "The table alone"}
MOVED = "Where the photos are now"
REPLACE = "Replace what is there"
RESUME = "Resume that study"
# The roles that every form offers under “Columns”. Some forms add the colours or the ratings.
USUAL_ROLES = ("image", "label", "prediction", "subject", "split")
# What a table's column can hold, where its own name is not a word.
_ROLES = {
    **dict(zip(RGB, ("red", "green", "blue"), strict=True)),
    **dict(zip(LAB, ("L*", "a*", "b*"), strict=True)),
    "hex": "hex colour",
    "monk": "Monk step",
    "fitzpatrick": "Fitzpatrick type",
}
SPLIT = "Split"
TABLE = "Table"
COLOUR_RULES = "Overrides and plausibility"
TARGET = "Target"
UNKNOWN = "Unknown labels"
UNKNOWN_LABELS = {None: "Stop and say so", "drop": "Leave out", "keep": "Count as errors"}
MODEL_INPUT = {
    "size": "Input size",
    "scale": "Black and white",
    "mean": "Mean",
    "std": "Standard deviation",
    "channels": "Channels",
    "crop": "Crop",
    "resample": "Resizing",
}

_ADDING = f"under “{ADD}” on Data"
# What to do on a page in place of running a command.
COMMANDS = {
    "audit": "open Start",
    "export": "open “Who was left out”",
    "faces-needed": "open “Faces needed” under Groups on Fairness",
    "import": "make a study on Data",
    "labels": f"give a table {_ADDING}",
    "marks": "press “Download marks as CSV” on Review",
    "measure": f"use “{AGAIN}” on Data",
    "measure PHOTOS": f"give the photos on Data, and tick “{RESUME}” if it is offered",
    "predict": f"give a model or its predictions {_ADDING}",
    "probe": "press “Run the probe” on the page “Skin or light?”",
    "run": "make a study on Data",
}
# What to do on a page in place of giving an option.
OPTIONS = {
    "by": "add it under “Rules and groups”",
    "class-map": f"fill in “{CLASS_MAP}”",
    "classes": f"fill in “{CLASSES}”",
    "column": f"use “{COLUMNS}”",
    "detector": f"change “{DETECTOR}”",
    "label-classes": f"fill in “{CLASSES}”",
    "labels": f"upload it under “{TABLE}”",
    "layout": f"change “{LAYOUT}”",
    "model": "choose it under “Model to run”",
    "model-name": "choose it under “Model” in the sidebar",
    "overwrite": f"tick “{REPLACE}”",
    "photos": f"fill in “{MOVED}” under “{AGAIN}” on Data",
    "set": "change it in the sidebar",
    "split": f"set “{SPLIT}”",
    "table": f"upload it under “{TABLE}”",
    "target": f"change “{TARGET}” in the sidebar",
    "unknown-labels": f"change “{UNKNOWN}”",
    "where": "use “Filter the faces” in the sidebar",
    **{option: f"set “{label}”" for option, label in MODEL_INPUT.items()},
}
# The same, for an option with one particular value.
VALUES = {
    ("model-name", "NAME"): "give the new file another name",
    **{
        ("set", f"tone={tone}"): f"choose the Tone “{title}” in the sidebar"
        for tone, title in TONE_TITLES.items()
    },
    ("set", "ita.plausible=true"): (
        f"turn on “Apply it to ITA too” under “{COLOUR_RULES}” in the sidebar"
    ),
    **{
        (option, value): f"set “{label}” to “{title}”"
        for option, label, titles in (
            ("layout", LAYOUT, LAYOUTS),
            ("unknown-labels", UNKNOWN, UNKNOWN_LABELS),
        )
        for value, title in titles.items()
        if value
    },
}
# Controls that are not part of any command's form, and so are all that a remedy needs to name.
_STANDING_ALONE = ("by", "model-name", "photos", "set", "target", "where")


def advice(message: object) -> str:
    """A message or an error as Markdown, with its remedies in a page's words."""
    return plain(reworded(message))


def reworded(message: object) -> str:
    """A message or an error as plain text, with its remedies in a page's words."""
    said = Message(message if isinstance(message, str) else str(message))
    remedies = (remedy.sentence(_on_page(remedy)) for remedy in said.remedies)
    return " ".join([said.cause, *remedies]).strip()


def role_in_words(role: str) -> str:
    return _ROLES.get(role, column_title(role).replace("_", " "))


def _on_page(remedy: Remedy) -> str:
    name, _, arguments = remedy.command.partition(" ")
    command, control = COMMANDS.get(remedy.command, COMMANDS.get(name)), _control(remedy)
    if control and "overwrite" in arguments:
        control += f", and {OPTIONS['overwrite']}"
    if control and (not remedy.command or remedy.option in _STANDING_ALONE):
        return control
    if command and remedy.option in ("", "model", "table"):
        return command
    # “Measure again” has none of the options of `measure`.
    if command and control and name != "measure":
        return f"{command}, and {control}"
    return f"{remedy.in_terminal()} in a terminal"


def _control(remedy: Remedy) -> str | None:
    option, value = remedy.option, remedy.value
    if (option, value) in VALUES:
        return VALUES[option, value]
    if option == "column" and value:
        role = value.lstrip("'").partition("=")[0]
        if role not in (*USUAL_ROLES, *RGB, *RATING_ROLES):
            return None
        named = "red”, “green” and “blue" if role == "r" else role_in_words(role)
        return f"choose “{named}” under “{COLUMNS}”"
    if option == "class-map" and value:
        return f"{OPTIONS[option]} with “{' '.join(shlex.split(value))}”"
    is_placeholder = value.isalpha() and value.isupper()
    if value and not is_placeholder and option in (*MODEL_INPUT, "classes", "label-classes"):
        return f"{OPTIONS[option]}, as in {value}"
    return OPTIONS.get(option)
