"""The routes beside Streamlit's own: each page's address, Plotly, and the tuning view's faces."""

import json
import os
import secrets
from importlib import resources
from pathlib import Path

import numpy as np
import plotly
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from streamlit import delta_generator, net_util

from pages.widgets import glossary, marker, posting, rater
from pages.widgets.address import EVERYWHERE
from pages.widgets.navigation import HOME, JOB_OF, NAVIGATION, TAB_ADDRESSES
from trustskin_core.report.tuner import TunedFaces
from trustskin_core.runtime.progress import notice
from trustskin_core.runtime.serving import TOKEN_VARIABLE, cookie_name, token

PLOTLY_ADDRESS = f"plotly-{plotly.__version__}.js"
_NO_STORE = {"Cache-Control": "no-store"}

# When another site's page connects, Streamlit would ask a web service for this machine's address.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]
# Before the first element, Streamlit would look up every module's file, only to rule out a REPL.
delta_generator._use_warning_has_been_displayed = True


def routes() -> list[Route]:
    if not os.environ.get(TOKEN_VARIABLE):  # started by `streamlit run`, which prints no token
        notice(f"For more than the demo, add this to the address: ?token={token()}")
    return [
        *(Route(f"/{page}", _page) for page in ("", *JOB_OF)),
        *(Route(f"/{tab}", _tab) for tab in TAB_ADDRESSES),
        Route(f"/{glossary.ADDRESS}", glossary.page),
        Route(f"/{PLOTLY_ADDRESS}", _plotly),
        Route("/tuner/{ticket}/columns", _columns),
        Route("/tuner/{ticket}/name/{place:int}", _name),
        Route("/tuner/{ticket}/{kind}/{place:int}", _picture),
        *marker.routes(),
        *rater.routes(),
    ]


def _page(request: Request) -> Response:
    given = request.query_params.get("token")
    asked = request.url.path.rpartition("/")[2]
    page = "" if asked == HOME else asked
    if given is None and page == asked:
        return HTMLResponse(_shell(), headers={"Cache-Control": "no-cache"})
    # The token moves to a cookie, so that it shows on no projector and in no shared link.
    query = request.url.remove_query_params("token").query
    response = RedirectResponse(f"./{page}{'?' if query else ''}{query}", 303)
    if given and secrets.compare_digest(given.encode(), token().encode()):
        response.set_cookie(cookie_name(given), given, httponly=True, samesite="lax")
    return response


def _tab(request: Request) -> Response:
    tab = request.url.path.rpartition("/")[2]
    query = request.url.include_query_params(tab=tab).query
    return RedirectResponse(f"./{TAB_ADDRESSES[tab]}?{query}", 303)


def _shell() -> str:
    page = resources.files("streamlit").joinpath("static/index.html").read_text(encoding="utf-8")
    *scripts, style = (
        Path(__file__).with_name(name).read_text(encoding="utf-8")
        for name in ("shell.js", "moves.js", "shell.css")
    )
    script = "".join(scripts)
    entries = {name: next(iter(NAVIGATION[job])) for name, job in JOB_OF.items()}
    known = f"const [EVERYWHERE, ENTRY_OF] = {json.dumps([EVERYWHERE, entries])};"
    return page.replace("<head>", f"<head><script>{{{known}{script}}}</script>", 1).replace(
        "</head>", f"<style>{style}</style></head>", 1
    )


def _plotly(request: Request) -> Response:
    script = resources.files("plotly").joinpath("package_data/plotly.min.js")
    # Compressing it would take the server longer than the rest of the first page.
    headers = {"Cache-Control": "max-age=31536000, immutable", "Content-Encoding": "identity"}
    return FileResponse(str(script), headers=headers, media_type="text/javascript; charset=utf-8")


def _columns(request: Request) -> Response:
    headers = _NO_STORE | {"Content-Encoding": "identity"}
    return Response(
        posting.owner_of(request, TunedFaces).packed[0], 200, headers, "application/octet-stream"
    )


def _tuned_face(request: Request) -> tuple[TunedFaces, int]:
    faces, place = posting.owner_of(request, TunedFaces), request.path_params["place"]
    if place >= len(faces.order):
        raise HTTPException(404)
    return faces, place


def _name(request: Request) -> Response:
    faces, place = _tuned_face(request)
    return Response(faces.image(place), 200, _NO_STORE, "text/plain")


def _picture(request: Request) -> Response:
    faces, place = _tuned_face(request)
    real, bare = request.path_params["kind"] == "portrait", "bare" in request.query_params
    (jpeg,) = faces.pictures(np.array([place]), faces=real, bare=bare)
    return Response(jpeg, 200, _NO_STORE, "image/jpeg")
