"""Tune, Rate and the tour in the system's own Firefox.

Playwright drives only its own build of Firefox reliably, so these use Mozilla's Marionette.
"""

import os
import shutil
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest
from marionette_driver import Wait
from marionette_driver.errors import TimeoutException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import trustskin_core as ts
from start import FIREFOXES
from tests.conftest import TOKEN, unused_port
from tests.dashboard.browsing import query
from tests.dashboard.tuning import FAULTS, agrees_with_python
from trustskin_core.runtime.bundle import DEMO

pytestmark = pytest.mark.slow

WIDTH, HEIGHT = 1366, 768
# Marionette's profile already turns off updates, telemetry and safe browsing.
NO_CONNECTIONS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.region.update.enabled": False,
}
# Every view is a shadow root, or else part of the document.
FIND = """const find = (selector) =>
    [document, ...[...document.querySelectorAll('*')].map(each => each.shadowRoot)]
        .map(root => root?.querySelector(selector)).find(Boolean);"""
NOTE_ERRORS = """
    window.errors = [];
    addEventListener('error', event => errors.push(event.message));
    addEventListener('unhandledrejection', event => errors.push(`${event.reason}`));
    console.error = (...said) => errors.push(said.join(' '));"""
IDLE = "find('[data-test-script-state=notRunning]') && !find('[aria-busy=true], [data-stale=true]')"


class Tab:
    """Real pointer and key events, and as much of Playwright's page as the shared checks use."""

    def __init__(self, driver):
        self.driver = driver
        self.pointer = partial(
            driver.actions.sequence, "pointer", "mouse", {"pointerType": "mouse"}
        )

    def goto(self, address):
        self.driver.navigate(address)
        self.driver.execute_script(NOTE_ERRORS, sandbox=None)

    def evaluate(self, expression):
        return self.driver.execute_script(f"{FIND} return ({expression});", sandbox=None)

    def locator(self, selector):
        return SimpleNamespace(evaluate=lambda it: self.evaluate(f"({it})(find({selector!r}))"))

    def wait(self, condition):
        Wait(self.driver, 60).until(lambda _: self.evaluate(f"!!({condition})"), message=condition)

    def wait_for_query(self, **wanted):
        with suppress(TimeoutException):
            Wait(self.driver, 60).until(lambda _: query(self) == wanted)
        assert query(self) == wanted

    def box(self, selector):
        return self.evaluate(f"find({selector!r}).getBoundingClientRect().toJSON()")

    def hold(self, selector):
        """Press in the middle of an element, and give that point."""
        self.wait(f"find({selector!r})")
        box = self.box(selector)
        x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)
        self.pointer().pointer_move(x, y).pointer_down().perform()
        return x, y

    def move(self, x, y):
        self.pointer().pointer_move(x, y, duration=100).perform()

    def let_go(self):
        self.pointer().pointer_up().perform()

    def click(self, selector):
        self.hold(selector)
        self.let_go()

    def press(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    found = next(filter(None, map(shutil.which, FIREFOXES)), None)
    if not found:
        end = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        end("needs Firefox, such as Debian's firefox-esr")
    folder = tmp_path_factory.mktemp("firefox")
    places = {"workspace": str(folder), "gecko_log": str(folder / "log.txt")}
    driver = Marionette(
        bin=found, port=unused_port(), headless=True, prefs=NO_CONNECTIONS, **places
    )
    try:
        driver.start_session()
        frame = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        driver.set_window_rect(width=WIDTH + frame[0], height=HEIGHT + frame[1])
        yield driver
    finally:
        driver.cleanup()
        driver.instance = None  # its profiles tidy up when collected, which is too late at exit


@pytest.fixture
def tab(firefox):
    """The test fails on any error in a script."""
    opened = Tab(firefox)
    yield opened
    assert opened.evaluate("[errors, innerWidth, innerHeight]") == [[], WIDTH, HEIGHT]


def test_tunes_numbers_follow_a_drag_and_the_keys(tab, serve):
    first = ts.audit("demo", model="light-only")
    tab.goto(f"{serve()}/tune?model=light-only&token={TOKEN}")
    tab.wait(f"find('.tuner[aria-busy=false]') && {IDLE}")
    assert agrees_with_python(tab, first.cohort).rules == first.rules
    assert tab.locator(".tuner").evaluate(FAULTS) == []

    x, y = tab.hold('[aria-label="L* dark threshold"]')
    dark = [first.rules.hl.dark]
    for up in (15, 30):
        tab.move(x, y - up)
        dark.append(agrees_with_python(tab, first.cohort).rules.hl.dark)
    tab.let_go()
    assert dark[0] < dark[1] < dark[2]
    tab.wait_for_query(model=["light-only"], set=[f"hl.dark={dark[2]:g}"])

    tab.click('[aria-label="L* light threshold"]')
    tab.press(Keys.ARROW_UP * 2)
    assert agrees_with_python(tab, first.cohort).rules.hl.light == 68
    tab.wait_for_query(model=["light-only"], set=["hl.light=68", f"hl.dark={dark[2]:g}"])

    # A bound's thumb is the browser's own, and each browser styles it differently.
    bound = 'input[aria-label="brown G from"]'
    box, along = tab.box(bound), tab.locator(bound).evaluate("it => it.value / it.max")
    x, y = round(box["x"] + 7 + (box["width"] - 14) * along), round(box["y"] + box["height"] / 2)
    tab.pointer().pointer_move(x, y).pointer_down().perform()
    tab.move(x - 20, y)
    assert agrees_with_python(tab, first.cohort).rules.overrides != first.rules.overrides
    tab.let_go()


def test_ratings_given_by_keys_are_saved(tab, link, tmp_path):
    left_out = shutil.ignore_patterns("keras", "ratings.parquet")
    study = ts.Study.open(shutil.copytree(DEMO, tmp_path / "study", ignore=left_out))
    tab.goto(link(study.folder.path, f"/rate?token={TOKEN}"))
    tab.wait(IDLE)
    tab.click('input[aria-label="Your name"]')
    tab.press(f"ana{Keys.ENTER}")
    for key in ("3", "9", Keys.BACK_SPACE, "7", "0"):
        tab.wait("find('.rater .stage img')?.checkVisibility({visibilityProperty: true})")
        tab.press(key)
    tab.wait("find('.rater .progress').textContent.startsWith('3 ')")
    tab.wait("find('.rater .saving').textContent === 'All saved'")
    table = ts.ratings_table(study)
    assert (set(table["rater"]), sorted(table["monk"])) == ({"ana"}, [3, 7, 10])
    assert tab.box(".rater .swatches")["bottom"] <= HEIGHT


def test_the_tour_is_presented_by_keys_and_each_slide_fits(tab, serve):
    def turn(key, to):
        title = tab.evaluate("find('h1').textContent")
        tab.press(key)
        tab.wait_for_query(model=["light-only"], present=["1"], step=[str(to)])
        tab.wait(f"find('h1').textContent !== {title!r} && {IDLE}")

    tab.goto(f"{serve()}/tour?model=light-only&token={TOKEN}")
    tab.wait(f"find('.st-key-next') && {IDLE}")
    tab.press("p")
    tab.wait(f"!find('[data-testid=stSidebar]').checkVisibility() && {IDLE}")
    slides = tab.evaluate("find('.st-key-tour-bar').querySelectorAll('a').length")
    assert slides > 5
    for number in range(2, slides + 1):
        turn((Keys.ARROW_RIGHT, " ", Keys.PAGE_DOWN)[number % 3], number)
        step, bar = tab.box(".st-key-tour-step"), tab.box(".st-key-tour-bar")
        assert step["bottom"] <= bar["top"] < bar["bottom"] <= HEIGHT, number
    turn(Keys.PAGE_UP, slides - 1)
    turn(Keys.ARROW_LEFT, slides - 2)
    tab.press(Keys.ESCAPE)
    tab.wait("find('[data-testid=stSidebar]').checkVisibility()")
