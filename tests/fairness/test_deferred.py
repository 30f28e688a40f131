"""What a page shows of the gaps while people are still being resampled."""

from dataclasses import replace

import pytest

from tests.fairness.faces import audited, counted_faces, happy, repeated
from trustskin_core.cohorts import cohort
from trustskin_core.compute import Deferred, deferring
from trustskin_core.output.sections import View, Working
from trustskin_core.output.table import Table
from trustskin_core.questions.answer.verdicts import verdicts
from trustskin_core.questions.answer.warnings import warnings
from trustskin_core.questions.answer.wording import finding
from trustskin_core.questions.gaps.sections import sections_for

FACES = repeated(counted_faces(Light=happy(36, 40), Dark=happy(28, 40)), 4)


class Impatient(View):
    """Like a page, it does not wait for slow work."""

    def __init__(self):
        super().__init__()
        self.deferred = Deferred()

    def computed(self, compute):
        with deferring(self.deferred):
            return compute()

    def finish(self):
        while self.deferred.jobs:
            _, work = self.deferred.jobs.pop()
            work()


@pytest.fixture(autouse=True)
def every_cohort_is_large(monkeypatch):
    monkeypatch.setattr(cohort, "FACES_AT_ONCE", 0)


def tables(title, audit, view):
    return [item for item in sections_for(audit)[title](audit, view) if isinstance(item, Table)]


@pytest.mark.parametrize(
    "title", ["Each emotion with its intervals", "Groups", "Tables of gaps", "Every gap"]
)
def test_tables_say_that_they_are_provisional_until_the_final_figures_replace_them(title):
    audit, view = audited(FACES, draws=39), Impatient()
    early = tables(title, audit, view)
    assert early and all("(provisional)" in each.title for each in early)
    view.finish()
    final = tables(title, audit, view)
    assert not any("provisional" in each.title for each in final) and not view.deferred.jobs
    assert final == tables(title, audited(FACES, draws=39), View())
    assert [each.rows for each in final] != [each.rows for each in early]


def test_the_answer_waits_and_the_verdicts_say_that_they_are_provisional():
    audit, view = audited(FACES, draws=39), Impatient()
    assert isinstance(finding(audit, view)[0], Working)
    assert all("Provisional" in each.badges for each in verdicts(audit, view))
    view.finish()
    assert not any("Provisional" in each.badges for each in verdicts(audit, view))


def test_a_deferred_contrast_leaves_no_note_among_the_warnings():
    audit, view = replace(audited(FACES, draws=39), contrast=("Dark", "Light")), Impatient()
    (item,) = sections_for(audit)["Like faces"](audit, view)
    assert isinstance(item, Working)
    assert not any(isinstance(each, Working) for each in warnings(audit, view))
    view.finish()
    assert [each.name for each in tables("Like faces", audit, view)] == ["contrast"]
