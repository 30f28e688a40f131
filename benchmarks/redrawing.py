"""The dashboard in headless Chromium: how soon it redraws and starts, and the memory it holds.

Each page is taken as it opens, with its first tab. A redraw is timed inside the page, from the
mouse's release of the Light threshold of L* to the painting of the last frame that changes, once
the server has sent the whole page and every chart and picture is drawn. No server is given a
threshold that it still remembers,
and a page's figure is the median of its releases. Resampling by person in a large
study, and the search over thresholds, follow the redraw by design, and the page says so meanwhile.
The clock does not wait for them, but the next release does, and the longest wait has a row of its
own.

Launch is from starting the process to the first page drawn in full, with an empty browser cache.
Memory is the server's resident set after every page has been opened and redrawn, and again after
nine more viewers have each opened the Fairness page under thresholds of their own.
`python -m benchmarks.redrawing WORK launch memory` measures only those, or one of them.
"""

import argparse
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.browser import Server, chromium, new_tab, serving, view
from benchmarks.row import Row, at_most
from benchmarks.tiling import AFFECTNET, tiled_study
from pages.widgets.navigation import HOME, JOB_OF, WHOLE_SCREEN

SMALL = 3_000
RELEASES, LAUNCHES, VIEWERS = 7, 3, 10
MOST_MEGABYTES = 1000
# Those with a slider in the sidebar. `benchmarks.dragging` times the tuning view.
PAGES = {f"/{name}": "" if name == HOME else name for name in JOB_OF if name not in WHOLE_SCREEN}
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Redraw:
    """Seconds from the release to the redraw, and to the figures that follow it."""

    drawn: float
    final: float


def rows(photos: Path, work: Path) -> Iterator[Row]:
    small_study, large_study = (tiled_study(work, size) for size in (SMALL, AFFECTNET))
    with chromium() as browser:
        yield _launches(browser, work)
        with _bare_page(work) as server:
            bare = _redraws(browser, server, {"": ""}, 2 * RELEASES)[""].drawn
        with serving(*view("demo")) as server:
            for page, demo in _redraws(browser, server, PAGES).items():
                yield at_most(3, f"redraw of {page}, demo", "a bare page", demo.drawn, bare)

        with serving(*view(small_study)) as server:
            small = _redraws(browser, server, PAGES)
        with serving(*view(large_study)) as server:
            large = _redraws(browser, server, PAGES)
            for page in PAGES:
                title = f"redraw of {page}, {AFFECTNET:,} faces"
                yield at_most(1.5, title, f"{SMALL:,} faces", large[page].drawn, small[page].drawn)
            page = max(PAGES, key=lambda page: large[page].final)
            ours, theirs = large[page].final, small[page].final
            title = f"longest wait for figures that follow ({page}), {AFFECTNET:,} faces"
            yield Row(
                title, f"{SMALL:,} faces", ours, theirs, "s", ours / theirs, "within 2 s", ours <= 2
            )
            yield from _memory(browser, server)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.redrawing")
    parser.add_argument("work", type=Path, help="keeps the large study for next time")
    parser.add_argument("parts", nargs="+", choices=("launch", "memory"))
    given = parser.parse_args()
    work = given.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    with chromium() as browser:
        if "launch" in given.parts:
            print(_launches(browser, work), flush=True)
        if "memory" in given.parts:
            with serving(*view(tiled_study(work, AFFECTNET))) as server:
                _redraws(browser, server, PAGES)
                print(*_memory(browser, server), sep="\n")


def _bare_page(work: Path) -> AbstractContextManager[Server]:
    """Started away from the repository, so that it has Streamlit's defaults and not ours."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "server.address": "127.0.0.1",
        "server.port": port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
        "logger.level": "error",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    return serving("streamlit", "run", str(_HERE / "bare_page.py"), *flags, cwd=work)


def _launches(browser: Browser, work: Path) -> Row:
    launches = [
        [_launch(browser, server) for server in (serving(*view("demo")), _bare_page(work))]
        for _ in range(LAUNCHES)
    ]
    ours, theirs = map(median, zip(*launches, strict=True))
    return at_most(2, "launch to first full page", "a bare page", ours, theirs)


def _launch(browser: Browser, unstarted: AbstractContextManager[Server]) -> float:
    tab, start = _timed_tab(browser), time.time()
    with tab.context, unstarted as server:
        return _load(tab, server.link) - start


def _redraws(
    browser: Browser, server: Server, pages: dict[str, str], releases: int = RELEASES
) -> dict[str, Redraw]:
    # Half steps from 45 to 84. Each is far from the last, and from the 67 at which pages open.
    fresh = cycle(light for at in range(79) if abs((light := 45 + at * 23 % 79 / 2) - 67) > 1)
    tab, found = _timed_tab(browser), {}
    with tab.context:
        tab.context.request.get(server.link)
        for title, page in pages.items():
            _load(tab, f"{server.address}/{page}")
            times = [_release(tab, next(fresh)) for _ in range(releases)]
            found[title] = Redraw(*map(median, zip(*times, strict=True)))
    return found


def _memory(browser: Browser, server: Server) -> Iterator[Row]:
    def row(viewers: str) -> Row:
        held = psutil.Process(server.process.pid).memory_info().rss / 1e6
        work, share = f"memory at {AFFECTNET:,} faces, {viewers}", held / MOST_MEGABYTES
        return Row(work, "the limit", held, MOST_MEGABYTES, "MB", share, "under it", share < 1)

    yield row("after every page")
    for viewer in range(1, VIEWERS):
        tab = _timed_tab(browser)
        tab.context.request.get(server.link)
        _load(tab, f"{server.address}/fairness?set=hl.dark={30 + viewer / 2}")
    yield row(f"{VIEWERS} viewers")


def _timed_tab(browser: Browser) -> Page:
    tab = new_tab(browser)
    tab.add_init_script(path=_HERE / "stopwatch.js")
    return tab


def _load(tab: Page, address: str) -> float:
    """Open a page, and give the time at which it was drawn with its final figures."""
    tab.goto(address, wait_until="commit")
    drawn = tab.evaluate("stopwatch.loaded()")
    if tab.locator("[data-testid=stAlertContentError]").count():
        raise RuntimeError(f"{address} shows an error, so its time would mean nothing.")
    return drawn


def _release(tab: Page, light: float) -> tuple[float, float]:
    thumb = tab.locator(".st-key-hl [data-rac][style*='left:']").last
    thumb.hover()
    tab.mouse.down()
    track = thumb.locator("..").bounding_box()
    assert track is not None
    tab.mouse.move(track["x"] + track["width"] * light / 100, track["y"] + track["height"] / 2)
    tab.evaluate("stopwatch.arm()")
    tab.mouse.up()
    return tuple(tab.evaluate("stopwatch.result"))


if __name__ == "__main__":
    main()
