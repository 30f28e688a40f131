"""The server's half of desk.js: views that save through routes, and not by a run of the page."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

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


def line_to(owner: object, study: Study) -> dict[str, str]:
    """Only for a viewer who may mark, since whoever has the `url` can write."""
    st.session_state[f"ticket of {type(owner).__name__}"] = owner  # it lasts while someone holds it
    return {
        "url": f"desk/{_TICKETS.setdefault(owner, secrets.token_hex(16))}/",
        "study": digest(os.fsencode(stored_folder(study).path.resolve()))[:16],
    }


def holder(request: Request, kind: type[Owner]) -> Owner | None:
    ticket = request.path_params["ticket"].encode()
    for owner, own in list(_TICKETS.items()):
        if secrets.compare_digest(ticket, own.encode()) and isinstance(owner, kind):
            return owner
    return None


def posted(name: str, kind: type[Owner], answer: Callable[[Owner, Any], object]) -> Route:
    async def respond(request: Request) -> Response:
        if (owner := holder(request, kind)) is None:
            return Response(status_code=404)
        try:
            return JSONResponse(await run_in_threadpool(answer, owner, await request.json()))
        except InputError as error:
            return PlainTextResponse(str(error), 400)
        except (KeyError, TypeError, ValueError, OverflowError):
            return PlainTextResponse("That is not what the dashboard sends.", 400)
        except OSError as error:
            return PlainTextResponse(f"The server cannot save: {error.strerror}.", 507)

    return Route(f"/desk/{{ticket}}/{name}", respond, methods=["POST"])
