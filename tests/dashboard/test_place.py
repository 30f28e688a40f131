"""The viewer's place outlasts reloads, new tabs, Back, quick hands and mistyped links."""

import json
import random
import re
from functools import cache
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

import trustskin_core as ts
from pages.widgets.navigation import JOB_OF, NAVIGATION
from tests.dashboard.browsing import choose, expect_query, go_to, menu, query, settled
from tests.dashboard.tuning import grab, ready

slow = pytest.mark.slow
NOTICES = "[class*=st-key-notices-]"


@pytest.fixture
def page(new_page):
    return new_page(size=(1366, 768))


def make_study(folder):
    chance = np.random.default_rng(0)
    table = pd.DataFrame({"lab_l": chance.uniform(25, 80, 300), "lab_a": 12, "lab_b": 16})
    for name in ("label", "prediction"):
        table[name] = chance.choice(["happy", "sad"], 300)
    table["age"] = chance.integers(18, 90, 300)
    table["gender"] = chance.choice(["f", "m"], 300)
    return ts.import_table(table, folder).folder.path


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("place") / "own")


def heading(page, title):
    return page.get_by_role("heading", name=title, exact=True)


def side(page):
    return page.get_by_test_id("stSidebar")


def light(page):
    return page.locator(".st-key-hl").get_by_role("slider").last


def test_back_and_forward_retrace_pages_and_moves_one_at_a_time(page, serve):
    page.goto(serve() + "/skin_tone?set=hl.dark=40")
    settled(page)
    light(page).press("ArrowRight")
    expect_query(page, set=["hl.light=67.5", "hl.dark=40"])
    menu(page, "Data").click()
    expect(heading(page, "Make a study")).to_be_visible()
    settled(page)

    page.go_back()
    expect(heading(page, "Skin tone")).to_be_visible()
    expect(light(page)).to_have_value("67.5")
    page.go_back()
    expect(light(page)).to_have_value("67")
    expect_query(page, set=["hl.dark=40"])
    page.go_forward()
    expect(light(page)).to_have_value("67.5")


def test_a_mistyped_link_keeps_what_is_right_and_names_the_rest(page, serve):
    settings = "set=hl.dark=70&set=hl.light=75&set=hl.drak=3&set=ita.dark=99&set=ita.formula=arctan"
    page.goto(f"{serve()}/fairness?model=balancd&split=tset&{settings}&by=ligth&by=split&modle=x")
    notices = page.locator(NOTICES)
    for words in ("'balanced'", "'tset'", "hl.drak=3", "ita.dark=99", "'ligth'", "model=x"):
        expect(notices).to_contain_text(words)
    expect(notices).to_be_in_viewport()
    expect_query(page, set=["ita.formula=arctan", "hl.light=75", "hl.dark=70"], by=["split"])
    settled(page)
    expect(notices).to_be_visible()
    light(page).press("ArrowRight")
    expect(notices).to_have_count(0)


@slow
def test_a_study_opened_on_data_outlasts_a_reload_a_copied_link_and_a_talk(
    page, new_page, serve, own
):
    page.goto(serve() + "/data?model=balanced")
    page.get_by_label("Study folder").fill(str(own))
    page.get_by_test_id("stFormSubmitButton").get_by_text("Open", exact=True).click()
    expect(side(page)).to_contain_text("Study: own")
    expect_query(page, study=[str(own)])
    go_to(page, "tour")
    page.get_by_role("button", name="Present").click()
    expect(side(page)).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect_query(page, study=[str(own)], present=["1"], step=["2"])
    page.reload()
    expect(side(page)).to_contain_text("Study: own")
    expect(side(page)).to_be_hidden()

    for token, shown in ((True, "Study: own"), (False, "Study: demo")):
        other = new_page(token=token)
        other.goto(page.url)
        expect(side(other)).to_contain_text(shown)
    expect(other.locator(NOTICES)).to_contain_text("Without the token")


@slow
@pytest.mark.parametrize("how", [{"button": "middle"}, {"modifiers": ["ControlOrMeta"]}])
def test_a_link_opened_in_a_new_tab_takes_the_rules_along(page, serve, how):
    page.goto(serve() + "/skin_tone?model=balanced&shuffle=2")
    light(page).press("ArrowRight")
    expect_query(page, model=["balanced"], set=["hl.light=67.5"], shuffle=["2"])
    for link in (menu(page, "Data"), page.get_by_role("link", name="Who was left out")):
        with page.context.expect_page() as opened:
            link.click(**how)
        expect(light(opened.value)).to_have_value("67.5")
        expect_query(opened.value, model=["balanced"], set=["hl.light=67.5"])
    assert urlsplit(page.url).path == "/skin_tone"


@slow
@pytest.mark.parametrize(
    ("rules", "pin"),
    [
        ("", "defaults"),
        ("?set=tone=photo&set=ita.plausible=false", "paper"),
        ("?set=hl.dark=40", "hl.dark=40"),
    ],
)
def test_the_pin_outlasts_a_reload(page, serve, rules, pin):
    page.goto(f"{serve()}/tune{rules}")
    page.get_by_role("button", name="Pin these rules").click()
    expect(page.get_by_role("button", name="Unpin")).to_be_attached()
    assert query(page)["pin"] == [pin]
    page.reload()
    page.get_by_role("button", name="Unpin").click()
    expect(page.get_by_role("button", name="Unpin")).to_have_count(0)
    assert "pin" not in query(page)


@slow
def test_a_pages_choices_outlast_a_reload_back_and_a_visit_elsewhere(page, serve):
    def tab(at):
        return page.get_by_role("tab").nth(at)

    page.goto(serve() + "/fairness")
    tab(1).click()
    page.get_by_role("radio", name="Accuracy").first.click()
    expect_query(page, gap=["accuracy"], tab=["gaps"])
    tab(2).click()
    settled(page)
    page.go_back()
    expect(tab(1)).to_have_attribute("aria-selected", "true")
    chosen = query(page)
    page.reload()
    expect(tab(1)).to_have_attribute("aria-selected", "true")
    expect(page.get_by_role("radio", name="Accuracy").first).to_be_checked()
    menu(page, "Data").click()
    expect_query(page, gap=["accuracy"])
    menu(page, "Fairness").click()
    expect(tab(1)).to_have_attribute("aria-selected", "true")
    expect_query(page, **chosen)


@pytest.mark.parametrize(
    "path", ["/thresholds?set=hl.dark=41.3", "/review?group=hl:Dark&set=hl.dark=41.4"]
)
def test_the_server_never_overwrites_a_control_that_the_viewer_may_be_using(page, serve, path):
    """A value that the server sets would undo a click that crossed it on the way."""
    controls = []

    def note(frame):
        element = ForwardMsg.FromString(frame).delta.new_element
        if (kind := element.WhichOneof("type")) and hasattr(getattr(element, kind), "set_value"):
            controls.append(getattr(element, kind))

    page.on("websocket", lambda socket: socket.on("framereceived", note))
    page.goto(serve() + path)
    settled(page)
    page.get_by_role("button", name="Reset to the defaults").click()
    settled(page)
    assert len(controls) > 10
    assert [each.label for each in controls if each.set_value] == []


@pytest.mark.parametrize(
    ("asked", "buttons"),
    [
        ("where=age>20&where=gender%3Df", ".st-key-filters [class*=st-key-filter-] button"),
        ("by=age&by=gender", "[class*=st-key-remove-by-] button"),
    ],
)
def test_two_quick_removals_both_count(page, link, own, asked, buttons):
    page.goto(link(own, f"/rules?{asked}"))
    settled(page)
    expect(page.locator(buttons)).to_have_count(2)
    page.locator(buttons).evaluate_all("all => all.forEach(each => each.click())")
    expect(page.locator(buttons)).to_have_count(0)


def test_a_list_opened_from_a_link_can_be_cleared(page, serve):
    page.goto(serve() + "/review?labelled=happy")
    expect(page.get_by_role("combobox", name="Labelled")).to_have_value("happy")
    choose(page, "Labelled", "(any)")
    expect(page).not_to_have_url(re.compile("labelled"))


@slow
def test_every_address_leads_to_its_page_under_a_menu_of_at_most_seven(page, serve):
    for name, job in JOB_OF.items():
        page.goto(f"{serve()}/{name}?set=hl.dark=40")
        settled(page)
        assert urlsplit(page.url).path == ("/" if name == "start" else f"/{name}")
        assert query(page)["set"] == ["hl.dark=40"]
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.locator(NOTICES)).to_have_count(0)
        expect(page.locator("a[data-open]:visible")).to_have_text(job)
    expect(page.locator("[data-testid=stTopNavLink]:visible")).to_have_text(list(NAVIGATION))
    assert len(NAVIGATION) <= 7


@slow
def test_the_address_of_one_face_names_the_face_that_is_shown(page, serve):
    first = ts.Study.open("demo").images[5]
    page.goto(f"{serve()}/face?image={quote(first)}")
    shown = page.locator(".st-key-image input")
    expect(shown).to_have_value(first)
    page.get_by_role("button", name="Another face").click()
    expect(shown).not_to_have_value(first)
    second = shown.input_value()
    expect_query(page, image=[second])
    page.reload()
    expect(shown).to_have_value(second)
    page.go_back()
    expect(shown).to_have_value(first)


def test_links_between_review_and_one_face_keep_the_face(page, serve):
    image = ts.Study.open("demo").images[-1]
    page.goto(f"{serve()}/review?image={quote(image)}")
    for link, path, shown in [
        ("How its colour was measured", "/face", page.locator(".st-key-image input")),
        ("Review the model's answer", "/review", page.locator(".marker .image")),
    ]:
        settled(page)
        page.get_by_role("link", name=link).click()
        page.wait_for_url(re.compile(path), wait_until="commit")
        settled(page)
        assert shown.evaluate("it => it.value ?? it.textContent") == image
        expect_query(page, image=[image])
    page.go_back()
    expect(heading(page, "One face")).to_be_visible()
    expect_query(page, image=[image])


@slow
@pytest.mark.parametrize("wait", [0, 100, 250, 390, 450])
def test_a_key_on_a_handle_counts_however_soon_the_page_is_left(page, serve, wait):
    page.goto(serve() + "/tune")
    settled(page)
    page.get_by_role("slider", name="L* light threshold", exact=True).press("ArrowUp")
    page.wait_for_timeout(wait)
    menu(page, "Skin tone").click()
    expect(heading(page, "Skin tone")).to_be_attached()
    settled(page)
    assert query(page) == {"set": ["hl.light=67.5"]}


@slow
def test_groupings_go_only_with_their_scale_and_undo_brings_them_back(page, serve, own):
    page.goto(serve(own) + "/rules?set=scale.monk=true&by=monk%2Bgender")
    page.get_by_role("button", name="Add grouping").click()
    both = {"set": ["scale.monk=true"], "by": ["monk+gender", "gender"]}
    expect_query(page, **both)
    for removing in (
        page.locator(".st-key-remove-scale-monk button:visible"),
        page.get_by_role("button", name="Reset to the defaults"),
    ):
        removing.click()
        expect_query(page, by=["gender"])
        expect(page.locator(NOTICES)).to_contain_text("'monk+gender' was taken out")
        page.get_by_role("button", name="Undo").click()
        expect_query(page, **both)
        settled(page)


@slow
def test_a_refused_rules_file_changes_nothing_and_only_the_last_refusal_is_in_sight(page, serve):
    def load(name, text):
        file = {"name": f"{name}.toml", "mimeType": "text/plain", "buffer": text.encode()}
        settled(page, 200)
        page.locator("input[type=file]").set_input_files(file)

    page.goto(serve() + "/fairness?set=hl.dark=40")
    settled(page)
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, main.scrollHeight)")
    page.get_by_role("button", name="Rules file").click()
    for name, text, why in [
        ("empty", "", "holds no rules"),
        ("remark", "# none", "holds no rules"),
        ("mistyped", "hl.drak=1", "drak"),
    ]:
        load(name, text)
        expect(page.locator(NOTICES)).to_contain_text(re.compile(rf"{name}\.toml.*{why}"))
        expect(page.locator(NOTICES).get_by_test_id("stAlert")).to_have_count(1)
        expect(page.locator(NOTICES)).to_be_in_viewport(ratio=1)
        assert query(page) == {"set": ["hl.dark=40"]}
    load("same", "hl.dark=40")
    expect(page.locator(NOTICES)).to_have_count(0)


@slow
def test_the_notice_of_a_missing_token_is_in_sight(new_page, serve, own):
    page = new_page(token=False, size=(1366, 768))
    page.goto(serve(own) + "/fairness")
    expect(page.get_by_text("Without the token")).to_be_in_viewport(ratio=1)


@slow
def test_a_study_that_has_moved_can_be_opened_again_on_data(page, serve, tmp_path):
    folder = make_study(tmp_path / "before")
    page.goto(serve(folder) + "/skin_tone?by=gender")
    settled(page)
    folder.rename(tmp_path / "after")
    page.reload()
    expect(page.get_by_test_id("stMain")).to_contain_text("There is no study at")
    page.get_by_role("link", name="Open a study on the Data page").click()
    expect(page.get_by_label("Study folder")).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="Open a study on the Data page").click()
    page.get_by_label("Study folder").fill(str(tmp_path / "after"))
    page.get_by_test_id("stFormSubmitButton").get_by_text("Open", exact=True).click()
    expect(side(page)).to_contain_text("Study: after")
    expect_query(page, study=[str(tmp_path / "after")], by=["gender"])


JOBS = {"Tune": "/tune", "Skin tone": "/skin_tone", "Fairness": "/fairness"}
AFTER_A_DRAG = ["drag", "keys", "leave", "undo", "reset", "back", "model", "hide", "reload"]

# As a slow network would, this keeps the browser's messages and then delivers them close together.
JAM = """() => {
    const { send } = WebSocket.prototype, kept = [];
    WebSocket.prototype.send = function (message) {
        const copy = message.slice();
        kept.push(() => send.call(this, copy));
    };
    window.deliver = async (ms) => {
        while (kept.length) {
            kept.shift()();
            if (ms) await new Promise((done) => setTimeout(done, ms));
        }
        WebSocket.prototype.send = send;
    };
}"""


class Stop(NamedTuple):
    path: str = "/tune"
    model: str = "skewed"
    hidden: bool = False
    dark: float = 37
    light: float = 67

    @property
    def settings(self):
        moved = [end for end in ("light", "dark") if getattr(self, end) != getattr(Stop(), end)]
        return [f"hl.{end}={getattr(self, end):g}" for end in moved]

    @property
    def query(self):
        given = {"set": self.settings, "faces": ["hidden"] * self.hidden}
        given["model"] = [self.model] * (self.model != Stop().model)
        return {name: values for name, values in given.items() if values}


class Walk:
    """A viewer who keeps their own history and Undo, so a lost step fails as a wrong number does.

    No step waits for the server. Only `check` does.
    """

    def __init__(self, page, url, trustskin, seed=0, server=None):
        self.page, self.server, self.chance = page, server, random.Random(seed)
        self.audit = cache(lambda *how: json.loads(trustskin("audit", "demo", "--json", *how).out))
        self.history, self.undoable = [Stop()], [Stop()]
        page.goto(url + "/tune")
        self.check()

    @property
    def now(self):
        return self.history[-1]

    def take(self, *steps, apart_ms=None):
        print(*steps, "from", self.now, "apart", apart_ms)
        if apart_ms is not None:
            self.page.evaluate(JAM)
        for step in steps:
            getattr(self, step)()
            if self.now.settings != self.undoable[-1].settings:
                self.undoable.append(self.now)
        if apart_ms is not None:
            self.page.evaluate("ms => deliver(ms)", apart_ms)
        self.check()

    def check(self):
        page, now = self.page, self.now
        options = [part for each in now.settings for part in ("--set", each)]
        audit = self.audit("--model-name", now.model, *options)
        for _ in range(2):  # once it is right, it must stay so
            expect(page).to_have_url(re.compile(now.path))
            expect_query(page, **now.query)
            expect_audit(page, audit)
            settled(page, 150)
        assert query(page) == now.query
        expect(page.locator(NOTICES)).to_have_count(0)
        expect(side(page).get_by_role("switch", name="Hide all faces")).to_be_checked(
            checked=now.hidden
        )
        for name in ("Undo", "Reset to the defaults"):
            expect(side(page).get_by_role("button", name=name)).to_be_in_viewport(ratio=1)

    def _to(self, **changes):
        self.history.append(self.now._replace(**changes))

    def _shown(self):
        shown = handle(self.page, "light")
        expect(shown).not_to_have_attribute("aria-valuenow", f"{self.now.light:g}")
        self._to(light=float(shown.get_attribute("aria-valuenow")))

    def drag(self):
        x, y = grab(self.page, "L* light threshold")
        way = 1 if self.now.light > 60 else -1
        self.page.mouse.move(x, y + way * self.chance.randint(6, 30), steps=3)
        self._shown()
        self.page.mouse.up()

    def keys(self):
        handle(self.page, "light").press(self.chance.choice(["ArrowUp", "ArrowDown"]))
        self._shown()

    def slider(self):
        self.page.locator(".st-key-hl").get_by_role("slider").first.press("ArrowLeft")
        self._to(dark=self.now.dark - 0.5)

    def model(self):
        others = [each for each in ts.Study.open("demo").models if each != self.now.model]
        self._to(model=self.chance.choice(others))
        self.page.locator(".st-key-choose-model").get_by_role("combobox").click()
        self.page.get_by_role("option", name=self.now.model, exact=True).click()

    def hide(self):
        side(self.page).get_by_text("Hide all faces").click()
        self._to(hidden=not self.now.hidden)

    def undo(self):
        if self.undoable[1:]:
            side(self.page).get_by_role("button", name="Undo").click()
            self.undoable.pop()
            self._to(dark=self.undoable[-1].dark, light=self.undoable[-1].light)

    def reset(self):
        if self.now.settings:
            side(self.page).get_by_role("button", name="Reset to the defaults").click()
            self._to(dark=Stop().dark, light=Stop().light)

    def leave(self, job=None):
        job = job or self.chance.choice([job for job in JOBS if JOBS[job] != self.now.path])
        menu(self.page, job).click()
        self._to(path=JOBS[job])

    def tune(self):
        self.leave("Tune")

    def skin_tone(self):
        self.leave("Skin tone")

    def back(self):
        if self.history[1:]:
            self.page.go_back()
            self.history.pop()

    def reload(self):
        self.page.reload()
        self.undoable = [self.now]

    def new_tab(self):
        job = self.chance.choice(list(JOBS))
        with self.page.context.expect_page() as opened:
            menu(self.page, job).click(button="middle")
        self.page.close()
        self.page, self.history = opened.value, [self.now._replace(path=JOBS[job])]
        self.page.set_viewport_size({"width": 1366, "height": 768})
        self.undoable = [self.now]

    def restart(self):
        start, stop = self.server
        connected = self.page.locator("[data-test-connection-state=CONNECTED]")
        stop()
        expect(connected).to_have_count(0)
        start("demo")
        connected.wait_for(timeout=120_000)
        self.undoable = [self.now]


def test_no_click_straight_after_a_drag_loses_it_and_nor_does_a_restart(
    new_page, restartable, trustskin
):
    page = new_page(size=(1366, 768), offline=True)
    walk = Walk(page, restartable[0]("demo"), trustskin, server=restartable)
    walk.take("drag", "drag", "drag", "undo", "hide", apart_ms=2)
    walk.take("undo")
    walk.take("drag", "back", "hide", apart_ms=0)
    walk.take("restart", "drag")
    walk.take("drag", "skin_tone", apart_ms=0)


@slow
@pytest.mark.parametrize("seed", range(3))
def test_after_any_walk_the_page_is_the_audit_of_its_address(
    new_page, restartable, trustskin, seed
):
    page = new_page(size=(1366, 768), offline=True)
    walk = Walk(page, restartable[0]("demo"), trustskin, seed, restartable)
    anywhere = ["leave", "reload", "new_tab", "model", "hide", "back", "undo", "reset"]
    on_tune = [("drag", each) for each in AFTER_A_DRAG] + [("keys", "leave"), ("keys", "back")]
    on_tune += [("drag", "drag", "undo", "undo"), ("drag", "new_tab")]
    on_tune += [("drag", "back", "hide"), ("drag", "reset", "undo")]
    on_tune += [("drag", "restart"), ("restart", "drag")]
    for steps in walk.chance.sample(on_tune, len(on_tune)):
        if walk.now.path != "/tune":
            walk.take("slider")
            walk.take(walk.chance.choice(anywhere))
        if walk.now.path != "/tune":
            walk.take("tune")
        jammed = not {"reload", "new_tab", "restart"} & set(steps) and walk.chance.random() < 0.6
        walk.take(*steps, apart_ms=walk.chance.choice([0, 2, 5, 20]) if jammed else None)
        walk.take(walk.chance.choice(anywhere))


@slow
def test_a_choice_counts_though_it_was_the_value_a_moment_ago(page, serve):
    page.goto(serve() + "/skin_tone?set=tone=photo&set=ita.plausible=false")
    switch = side(page).get_by_role("switch", name="The paper's method")
    expect(switch).to_be_checked()
    page.get_by_role("button", name="Reset to the defaults").click()
    expect(switch).not_to_be_checked()
    # Both at once, so that the second is sent before the first has been answered.
    side(page).get_by_role("switch").evaluate_all("all => all.reverse().forEach(it => it.click())")
    expect_query(page, set=["tone=photo", "ita.plausible=false"], faces=["hidden"])


@slow
def test_a_pin_straight_after_a_drag_holds_the_drag(page, serve, trustskin):
    walk = Walk(page, serve(), trustskin)
    walk.drag()
    page.get_by_role("button", name="Pin these rules").click()
    expect_query(page, set=walk.now.settings, pin=walk.now.settings)


def handle(page, end):
    return page.get_by_role("slider", name=f"L* {end} threshold", exact=True)


def expect_audit(page, audit):
    thresholds, groups = audit["rules"]["hl"], audit["methods"]["hl"]["groups"]
    tones = [groups[tone] for tone in ("Light", "Medium", "Dark")]
    sizes = [f"{each['faces']:,}" for each in tones]
    sliders = page.locator(".st-key-hl").get_by_role("slider")
    for at, end in enumerate(("dark", "light")):
        if "/tune" in page.url:
            expect(handle(page, end)).to_have_attribute("aria-valuenow", f"{thresholds[end]:g}")
        else:
            expect(sliders.nth(at)).to_have_value(f"{thresholds[end]:g}")
    expect(page.locator(".st-key-choose-model input")).to_have_value(audit["model"])
    if "/tune" in page.url:
        ready(page)
        expect(side(page).get_by_role("slider")).to_have_count(0)
        expect(page.locator("section.hl td.size")).to_have_text(sizes)
    elif "/skin_tone" in page.url:
        expect(page.locator(".st-key-counts-hl [data-testid=stMetricValue]")).to_contain_text(sizes)
    else:
        page.wait_for_function(
            """wanted => {
                const traces = document.querySelector('.st-key-recall-hl .js-plotly-plot')?.data;
                return traces && wanted.every((value, x) =>
                    value === (traces[0].customdata[x].at(-1) ?? traces[1].customdata[x].at(-1)));
            }""",
            arg=[each["macro_recall"] for each in tones],
        )
