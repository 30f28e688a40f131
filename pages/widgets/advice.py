"""The package's messages name commands and flags. On a page they name its controls instead."""

import re

from pages.widgets.text import plain

ADD = "Add to this study"
AGAIN = "Measure again"
CLASSES = "Class names"
COLUMNS = "Columns"
DETECTOR = "Face detector"
LAYOUT = "Labels from"
LAYOUTS = {None: "The data set's layout", "folders": "Folders' names", "flat": "The table alone"}
MOVED = "Where the photos are now"
REPLACE = "Replace what is there"
RESUME = "Resume that study"
SPLIT = "Split"
TABLE = "Table"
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

_ON_DATA = f"under “{ADD}” on Data"
_NAMED = MODEL_INPUT | {
    "classes": CLASSES,
    "label-classes": CLASSES,
    "detector": DETECTOR,
    "labels": TABLE,
    "layout": LAYOUT,
    "model-name": "Model",
    "overwrite": REPLACE,
    "split": SPLIT,
    "table": TABLE,
}
_VALUE = r"(-?[\d,=-]*\d(?:=A,2=B,…)?|face|none|all)\b…?"
# In this order, since the later ones take what is left.
_PHRASES = {
    r"give the new --model or --table a name of its own with `[^`]*`": "rename the new file",
    r", or with `trustskin labels[^`]*`|, which `trustskin predict[^`]*` does not": "",
    r" If the labels have another name for one, give it as in --class-map \S+": "",
    r"to `trustskin labels`": _ON_DATA,
    r"(?:with|by) `trustskin (?:labels|predict)[^`]*`": _ON_DATA,
    r"`trustskin labels` replaces it": f"“{REPLACE}” replaces it",
    r"Run `trustskin measure` again to finish": (
        f"To finish, repeat the command that began it, or make it again on Data with “{RESUME}”"
    ),
    r"([Rr])un `trustskin measure` again": rf"\1un “{AGAIN}” on Data",
    r"Run `trustskin predict` and `explain` again, which redo": (
        f"Add each model again {_ON_DATA}, which redoes"
    ),
    r"(?:Run|Use|run) `trustskin predict[^`]*`(?: on it| first)?": f"Add the model {_ON_DATA}",
    r"`trustskin export` (?:says why|gives each image's reason)": "“Who was left out” says why",
    r"`trustskin (probe|explain)` can": r"Explanations can",
    r"`trustskin marks` has": "“Download marks as CSV” on Review has",
    r", or with `--set tone=NAME`| Or bring maps with `[^`]*`\.": "",
    r"`--set tone=person`": "The sidebar's Tone “person”",
    r"The rule ita\.plausible=true": "The sidebar's “Apply it to ITA too”",
    r"with --by\b": "under “Rules and groups”",
    r"with --photos DIR": f"under “{MOVED}” on Data",
    r"add --column (\w+)=NAME": rf"choose “\1” under “{COLUMNS}”",
    r"--column (\w+)=NAME(?: \(or its number, from 1\))?": rf"“\1” under “{COLUMNS}”",
    r"by number, as in --column \w+=2": f"by number under “{COLUMNS}”",
    r"(?:give it again with|add) --column (\w+)=.*": rf"choose it as “\1” under “{COLUMNS}”.",
    r"\bAdd (?=--(?:layout|unknown-labels) )": "Set ",
    r"\b(?:add|give) (?=--(?:layout|unknown-labels) )": "set ",
    **{
        rf"--{flag} {name}\b": f"“{label}” to “{title}”"
        for flag, label, titles in (
            ("layout", LAYOUT, LAYOUTS),
            ("unknown-labels", UNKNOWN, UNKNOWN_LABELS),
        )
        for name, title in titles.items()
        if name
    },
    r"\badd (?=--overwrite)": "tick ",
    r"\b([Aa])dd (?=--(?:classes|split|mean))": r"\1lso give ",
    **{rf"--{flag}[ =]{_VALUE}": rf"“{label}” \1" for flag, label in _NAMED.items()},
    **{rf"--{flag}\b(?!-)(?: A,B(?:,…)?| TABLE)?": f"“{label}”" for flag, label in _NAMED.items()},
}
_COMPILED = [(re.compile(pattern), instead) for pattern, instead in _PHRASES.items()]


def reworded(message: str) -> str:
    if any(sign in message for sign in ("--", "`", "=")):
        for pattern, instead in _COMPILED:
            message = pattern.sub(instead, message)
    return message


def advice(message: object) -> str:
    """As Markdown. What a user wrote goes through `plain` alone."""
    return plain(reworded(str(message)))
