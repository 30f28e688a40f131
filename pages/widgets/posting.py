"""The server's half of the views that load and save through routes, without a run of the page.

A route's address holds a ticket: a secret that stands for one object, such as a study. Only a
viewer who was shown that object can know its ticket, which lasts as long as the object does.
"""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from pages.widgets.advice import reworded
from trustskin_core.errors import InputError
from trustskin_core.runtime.files import digest
from trustskin_core.study.study import Study, stored_folder

Owner = TypeVar("Owner")

_HERE = Path(__file__).parent
_TICKETS: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def component(name: str) -> Callable[..., Any]:
    """The view in the folder of this name."""
    html, css, own = (
        (_HERE / name / f"{name}.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    shared_css, shared = ((_HERE / f"desk.{kind}").read_text("utf-8") for kind in ("css", "js"))
    return st.components.v2.component(
        f"trustskin_{name}", html=html, css=shared_css + css, js=shared + own
    )


def ticket_for(owner: object) -> str:
    return _TICKETS.setdefault(owner, secrets.token_hex(16))


def connection(owner: object, study: Study) -> dict[str, str]:
    """What desk.js needs in order to save. Give it only to a viewer who may write to the study."""
    # The session holds the owner, so that its ticket stays valid.
    st.session_state[f"ticket of {type(owner).__name__}"] = owner
    return {
        "url": f"desk/{ticket_for(owner)}/",
        "study": digest(os.fsencode(stored_folder(study).path.resolve()))[:16],
    }


def owner_of(request: Request, kind: type[Owner]) -> Owner:
    """The object that the request's ticket stands for. Any other ticket gets "Not Found"."""
    ticket = request.path_params["ticket"].encode()
    for owner, own in list(_TICKETS.items()):
        if secrets.compare_digest(ticket, own.encode()) and isinstance(owner, kind):
            return owner
    raise HTTPException(404)


def posted(name: str, kind: type[Owner], answer: Callable[[Owner, Any], object]) -> Route:
    async def respond(request: Request) -> Response:
        owner = owner_of(request, kind)
        try:
            return JSONResponse(await run_in_threadpool(answer, owner, await request.json()))
        except InputError as error:
            return PlainTextResponse(reworded(error), 400)
        except (KeyError, TypeError, ValueError, OverflowError):
            return PlainTextResponse("That is not what the dashboard sends.", 400)
        except OSError as error:
            return PlainTextResponse(f"The server cannot save: {error.strerror}.", 507)

    return Route(f"/desk/{{ticket}}/{name}", respond, methods=["POST"])
