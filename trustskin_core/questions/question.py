"""A question is first computed into a frozen result, and then described."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.compute import PendingError
from trustskin_core.errors import NotApplicableError
from trustskin_core.output.sections import Item, Note, View, Working

Result = TypeVar("Result")


def _no_choices(audit: CohortAudit, view: View) -> Mapping[str, Any]:
    return {}


def choose_groupings(audit: CohortAudit, view: View) -> Mapping[str, Any]:
    """For a `compute` whose one choice is the `names` of the groupings to show."""
    return {"names": audit.shown(view)}


@dataclass(frozen=True)
class Question(Generic[Result]):
    """One thing that a reader can ask of an audit.

    Attributes:
        compute: Takes the audit and the reader's choices as keywords, and does all the work. Its
            result is made of frozen dataclasses, and holds no study, cohort or audit.
        describe: Turns that result into sentences, tables and plots, and computes nothing. It may
            ask the view how to show them.
        choose: Asks the view for the choices that `compute` needs.
    """

    compute: Callable[..., Result]
    describe: Callable[[Result, View], Iterable[Item]]
    choose: Callable[[CohortAudit, View], Mapping[str, Any]] = _no_choices

    def result(self, audit: CohortAudit, view: View) -> Result:
        """It raises `PendingError` if the view does not wait for slow work."""
        return view.computed(partial(self.compute, audit, **self.choose(audit, view)))

    def __call__(self, audit: CohortAudit, view: View) -> list[Item]:
        try:
            return list(self.describe(self.result(audit, view), view))
        except PendingError:
            return [Working("This is still being computed.")]
        except NotApplicableError as error:
            return [Note(error.message)]


Maker = Callable[[CohortAudit, View], Iterable[Item]]


@dataclass(frozen=True)
class Topic:
    """One kind of audit: of a model's classes, of its continuous values, or of the data set.

    Attributes:
        answer: Gives the `Verdict` named "finding", and then its picture.
        table: Gives the one table of the groups that stands beside the answer.
        sections: What supports the answer, by title.
        values: Gives the JSON's `answer`, and any other keys that this topic adds or replaces.
        question: What the answer is to, as the title of a page.
    """

    answer: Maker
    table: Maker
    sections: Mapping[str, Maker] = field(default_factory=dict)
    values: Callable[[CohortAudit], dict[str, Any]] = lambda audit: {}
    question: str = "Does the model read every skin tone equally well?"
