"""The rating view. It talks to routes of its own, since a run of the page would be a wait."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pages.widgets import posting
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import remember
from trustskin_core.questions.ratings.progress import compute_progress
from trustskin_core.rating.cards import cards_of
from trustskin_core.rating.unguided import RatingQueue
from trustskin_core.study.ratings.cards import card_numbers, viewable
from trustskin_core.study.ratings.renaming import renamings
from trustskin_core.study.ratings.store import GUIDED, Rating, add_ratings, ratings_of
from trustskin_core.study.study import EVERY_SPLIT, Study
from trustskin_core.study.ties import rows_named, timestamp
from trustskin_core.tone.rules import Rules
from trustskin_core.tone.scales import PRESETS

MOST_CARDS, LISTED_AT_ONCE = 50, 24
_TEXT = ("image", "digest", "subject", "rater", "queue")


@dataclass(frozen=True, eq=False)
class Desk:
    """What is rated, which is the guided queue unless it is `unguided`, and for which audit."""

    cohort: Cohort
    rules: Rules
    unguided: RatingQueue | None

    @property
    def study(self) -> Study:
        return self.cohort.study.for_expression

    @property
    def queue(self) -> str:
        return GUIDED if self.unguided is None else self.unguided.name


def rater(result: CohortAudit, unguided: RatingQueue | None) -> None:
    given = result.cohort, result.rules, unguided
    desk = remember(result.cohort, "desk", given, lambda: Desk(*given), keep=4)
    data = {"queue": desk.queue, "split": result.split, "swatches": PRESETS["monk"].swatches}
    data["renamed"] = " ".join(each.change for each in renamings(desk.study))
    posting.component("rater")(
        key="rater", data=posting.connection(desk, desk.study) | data, on_lost_change=lambda: None
    )


def routes() -> list[Route]:
    return [
        Route("/desk/{ticket}/photos/{row:int}", _photo),
        posting.posted("cards", Desk, _cards),
        posting.posted("ratings", Desk, _save),
        posting.posted("precision", Desk, _precision),
        posting.posted("own", Desk, _own),
    ]


def _photo(request: Request) -> Response:
    from trustskin_core.faces.pictures import in_its_photo

    study, row = posting.owner_of(request, Desk).study, request.path_params["row"]
    if row >= len(study):
        return Response(status_code=404)
    if jpeg := in_its_photo(study, row):
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})
    return Response(status_code=204)


def _cards(desk: Desk, asked: dict[str, Any]) -> object:
    """The `wanted` next cards, other than those that the browser has `known` already."""
    from trustskin_core.rating.ahead import running_ahead
    from trustskin_core.rating.guided import guided_queue

    study, rater, wanted = desk.study, str(asked["rater"]), min(int(asked["wanted"]), MOST_CARDS)
    known = _rows(study, asked["known"])
    known, cards = known[known >= 0], card_numbers(study)
    found: dict[str, Any]
    if desk.unguided is None:
        ahead = running_ahead(guided_queue(study, desk.cohort.split))
        rows, complete = ahead.take(rater, wanted, known, urgent=bool(asked["urgent"]))
        done = (ratings_of(study).by(rater)["queue"] == GUIDED).sum()
        found = {"done": int(done), "complete": complete, "coloursAlone": ahead.on_colours_alone}
    else:
        waiting, total = desk.unguided.waiting(rater), len(desk.unguided)
        fresh = waiting[~np.isin(cards[waiting], cards[known])]
        found = {"done": total - len(waiting), "total": total, "complete": len(fresh) <= wanted}
        rows = fresh[:wanted]
    return found | {"cards": cards_of(study, rows, viewable(study, desk.cohort.split))}


def _rows(study: Study, cards: list[dict[str, Any]]) -> np.ndarray:
    """A row of each card's `image` or `subject`, or -1."""
    subjects = study.labels["subject"]
    subjects = subjects[subjects.isin([str(each["subject"]) for each in cards])]
    of_people = dict(zip(subjects, subjects.index, strict=True))
    rows = rows_named(study, [str(each["image"]) for each in cards])
    return np.array(
        [of_people.get(each["subject"], row) for each, row in zip(cards, rows, strict=True)], int
    )


def _precision(desk: Desk, asked: object) -> object:
    return {"sentence": compute_progress(CohortAudit.of(desk.cohort, desk.rules)).sentence}


def _own(desk: Desk, asked: dict[str, Any]) -> object:
    """A page of the rater's ratings, newest first, from every queue and split."""
    study, start = desk.study, max(int(asked["page"]), 0) * LISTED_AT_ONCE
    given = ratings_of(study).by(str(asked["rater"]))[::-1]
    page = given[start : start + LISTED_AT_ONCE].to_dict("records")
    rows = _rows(study, page)
    shown, listed = cards_of(study, rows, np.union1d(rows, viewable(study, EVERY_SPLIT))), []
    for each, row, card in zip(page, rows.tolist(), shown, strict=True):
        time = datetime.fromisoformat(each["time"]).timestamp() if each["time"] else 0
        listed.append(
            {
                "of": {name: each[name] for name in _TEXT},
                "monk": each["monk"],
                "time": int(1000 * time) + 1,
                "photo": card["photos"][0] if each["subject"] else row,
            }
        )
    return {"ratings": listed, "first": start + 1, "total": len(given)}


def _save(desk: Desk, sent: list[dict[str, Any]]) -> object:
    ratings = [
        Rating(
            **{name: str(each[name]) for name in _TEXT},
            monk=each["monk"],
            time=timestamp(each["time"] / 1000),
        )
        for each in sent
    ]
    add_ratings(desk.study, ratings)
    return {}
