"""The rating view. It talks to routes of its own, since a run of the page would be a wait."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from trustskin_core.errors import InputError
from trustskin_core.files import digest
from trustskin_core.review.rating_queue import RatingQueue
from trustskin_core.study.ratings import Rating, add_ratings, timestamp
from trustskin_core.study.study import stored_folder
from trustskin_core.tone.scales import PRESETS

CARDS_AT_ONCE = 200
_TEXT = ("image", "digest", "subject", "rater", "queue")
_HERE = Path(__file__).parent
_TICKETS: WeakKeyDictionary[RatingQueue, str] = WeakKeyDictionary()


def rater(queue: RatingQueue, split: str) -> None:
    """Only for a viewer who may mark, since the address that it is given lets it write."""
    html, css, *scripts = (
        (_HERE / name).read_text(encoding="utf-8")
        for name in ("rater.html", "rater.css", "../name.js", "rater.js")
    )
    view = st.components.v2.component("trustskin_rater", html=html, css=css, js="\n".join(scripts))
    st.session_state["rating queue"] = queue  # its ticket lasts as long as someone holds it
    data = {
        "url": f"ratings/{_TICKETS.setdefault(queue, secrets.token_hex(16))}/",
        "study": digest(os.fsencode(stored_folder(queue.study).path.resolve()))[:16],
        "queue": queue.name,
        "split": split,
        "swatches": PRESETS["monk"].swatches,
    }
    view(key="rater", data=data, on_lost_change=lambda: None)


def routes() -> list[Route]:
    return [
        Route("/ratings/{ticket}/photos/{row:int}", _photo),
        Route("/ratings/{ticket}/cards", _posted(_cards), methods=["POST"]),
        Route("/ratings/{ticket}/save", _posted(_save), methods=["POST"]),
    ]


def _queue(request: Request) -> RatingQueue | None:
    ticket = request.path_params["ticket"].encode()
    known = list(_TICKETS.items())
    return next((each for each, own in known if secrets.compare_digest(ticket, own.encode())), None)


def _photo(request: Request) -> Response:
    from trustskin_core.faces.pictures import in_its_photo

    queue, row = _queue(request), request.path_params["row"]
    if queue is None or row >= len(queue.study):
        return Response(status_code=404)
    if jpeg := in_its_photo(queue.study, row):
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})
    return Response(status_code=204)


def _posted(answer: Callable[[RatingQueue, Any], object]) -> Callable[[Request], Any]:
    async def respond(request: Request) -> Response:
        if (queue := _queue(request)) is None:
            return Response(status_code=404)
        try:
            return JSONResponse(await run_in_threadpool(answer, queue, await request.json()))
        except InputError as error:
            return PlainTextResponse(str(error), 400)
        except (KeyError, TypeError, ValueError, OverflowError):
            return PlainTextResponse("That is not what the rating view sends.", 400)
        except OSError as error:
            return PlainTextResponse(f"The server cannot save: {error.strerror}.", 507)

    return respond


def _cards(queue: RatingQueue, asked: dict[str, Any]) -> object:
    """The browser has passed over `beyond` cards that have no picture, and they still wait."""
    waiting = queue.waiting(str(asked["rater"]))
    cards = queue.cards(waiting[: CARDS_AT_ONCE + int(asked["beyond"])])
    return {"cards": cards, "waiting": len(waiting), "total": len(queue)}


def _save(queue: RatingQueue, sent: list[dict[str, Any]]) -> object:
    ratings = [
        Rating(
            **{name: str(each[name]) for name in _TEXT},
            monk=each["monk"],
            time=timestamp(each["time"] / 1000),
        )
        for each in sent
    ]
    add_ratings(queue.study, ratings)
    return {"saved": len(ratings)}
