"""Every question's result is frozen, holds no study, and is described without any statistics."""

import dataclasses
import inspect
import json
import pkgutil
import re
import sys
from importlib import import_module

import pytest

import trustskin_core as ts
from trustskin_core import questions, stats
from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.errors import Message
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Caveat, Plot, Verdict, View
from trustskin_core.output.table import PValue, Table, lines
from trustskin_core.questions.question import Question


def modules_of(package):
    found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    return [import_module(each.name) for each in found]


QUESTIONS = {
    value: f"{module.__name__.removeprefix('trustskin_core.questions.')}.{name}"
    for module in modules_of(questions)
    for name, value in vars(module).items()
    if isinstance(value, Question) and value.describe.__module__ == module.__name__
}
STATS_FILES = {module.__file__ for module in modules_of(stats)}
AUDITS = {
    "as published": {"model": "light-only"},
    "tuned": {"rules": ts.Rules().set("hl.dark=45"), "adjust": "yaw", "contrast": "Dark,Light"},
}
# It drops whole people and a part of every group, so that every count changes.
FILTER = ["ref_l>45", "label!=contempt"]
# A number of faces, a share, or a figure in a table.
COUNTS = r"\d (faces|photos|images|people)(?! are near)|\d%(?! (interval|band))|: \[[\[(].*\d"
GROUP_FIGURES = r"Dark.*\b\d|\b\d.*Dark|% by H\*-L\*"
COUNT_NO_FACES = {"pipeline.versions", "gaps.departures.departures_section"}


@pytest.fixture(scope="module", params=AUDITS)
def audit(request):
    return ts.audit("demo", draws=39, **AUDITS[request.param])


def parts_of(value):
    yield value
    if dataclasses.is_dataclass(value):
        value = list(vars(value).values())
    if isinstance(value, dict):
        value = list(value.values())
    for each in value if isinstance(value, list | tuple) else ():
        yield from parts_of(each)


def refuse_statistics(frame, event, _):
    if event == "call" and frame.f_code.co_filename in STATS_FILES:
        raise AssertionError(f"describing called {frame.f_code.co_qualname}")


def described(question, result):
    """Any function or method in stats/ raises meanwhile, however it was imported."""
    sys.setprofile(refuse_statistics)
    try:
        for item in question.describe(result, View()):
            if isinstance(item, Plot):
                item.draw()
                if item.table:
                    item.table()
        return json.dumps(plain_values(result), allow_nan=False)
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("question", QUESTIONS, ids=QUESTIONS.values())
def test_a_result_is_described_without_computing(question, audit):
    result = question.result(audit, View())
    for part in parts_of(result):
        assert not isinstance(part, ts.Study | Cohort | CohortAudit | MethodAudit)
        assert not inspect.isroutine(part)
        assert not dataclasses.is_dataclass(part) or part.__dataclass_params__.frozen, type(part)
    assert described(question, result)


def test_the_guard_catches_a_description_that_computes():
    from trustskin_core.stats.significance import benjamini_hochberg

    cheating = Question(
        lambda audit: [0.01, 0.5], lambda result, view: [str(benjamini_hochberg(result))]
    )
    with pytest.raises(AssertionError, match="benjamini_hochberg"):
        described(cheating, [0.01, 0.5])


def statements(question, audit):
    """Its sentences and tables, as text."""
    found = []
    for item in question(audit, View()):
        if isinstance(item, Verdict):
            found += [*item.sentences, *item.asides]
        elif isinstance(item, Table):
            found += [f"{item.title}: {item.rows} {item.note}"] * bool(item.rows)
        elif isinstance(item, Caveat | str):
            found.append(item.text if isinstance(item, Caveat) else item)
    return found


@pytest.fixture(scope="module")
def choices():
    """No choice, a filter, and a tone that moves some faces."""
    study = ts.Study.open("demo")
    asked = {"none": {}, "filter": {"where": FILTER}, "tone": {"rules": ts.Rules(tone="reference")}}
    return {name: ts.audit(study, draws=39, **options) for name, options in asked.items()}


@pytest.mark.parametrize("question", QUESTIONS, ids=QUESTIONS.values())
def test_a_question_follows_the_filter_and_the_tone_or_says_that_it_does_not(question, choices):
    usual, filtered, toned = (statements(question, each) for each in choices.values())
    if QUESTIONS[question] not in COUNT_NO_FACES:
        counts = [text for text in filtered if re.search(COUNTS, text)]
        assert [text for text in counts if text in usual and "whole study" not in text] == []
    if any(re.search(GROUP_FIGURES, text) for text in toned):
        assert toned != usual or re.search("photos' own|photo's own", " ".join(toned))


# Figures that are no share of anything, and so stay decimals. Slices are named by their limits.
DECIMALS = re.compile(r"kappa|alpha|ICC|reliability|NPMI|Cramér|correlation|bias", re.IGNORECASE)
WITH_OTHER_NUMBERS = ("pipeline.", "gaps.slices.", "measurement.exclusion.")
FRACTION = re.compile(r"(?<![=<] )(?<![\d.-])[01]\.\d{2,}(?!\d*%)")
RAW_NAME = re.compile(r"`(?!trustskin)|\b[a-z]+_[a-z_]+\b|\b(hl|eod)\b")


@pytest.mark.parametrize("question", QUESTIONS, ids=QUESTIONS.values())
def test_people_read_percent_and_points_and_no_raw_names(question, audit):
    texts = []
    for item in question(audit, View()):
        if isinstance(item, Table):
            texts += [
                f"{column} {lines(cell)[0]}"
                for row in item.rows
                for column, cell in zip(item.columns, row, strict=True)
                if not isinstance(cell, PValue)
            ]
        elif isinstance(item, Verdict):
            texts.append(" ".join(Message(each).cause for each in [*item.sentences, *item.asides]))
        elif isinstance(item, Caveat | str):
            texts.append(Message(item.text if isinstance(item, Caveat) else item).cause)
    assert list(filter(RAW_NAME.search, texts)) == []
    if not QUESTIONS[question].startswith(WITH_OTHER_NUMBERS):
        assert [each for each in filter(FRACTION.search, texts) if not DECIMALS.search(each)] == []
