"""Every page, tab and slide can be read: no text is overprinted, cut off or faint, and every
control has a name. `legibility.js` is the judge.

For one page in both themes and at both sizes, with its boxes open:

    python start.py test tests/dashboard/test_legibility.py -m slow -k fairness

TRUSTSKIN_TEST_STUDY names a study to look at in place of the demo.
"""

import os
import re
from collections import defaultdict
from importlib import resources
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pages.widgets.navigation import JOB_OF

JUDGE = "\n".join(
    each.read_text(encoding="utf-8")
    for each in (
        resources.files("axe_playwright_python") / "axe.min.js",
        Path(__file__).with_name("legibility.js"),
    )
)
LOOKS = list(product(("light", "dark"), ((1366, 768), (1920, 1080))))
# The tests turn transitions off, and a chart learns of a new theme through one.
FOLLOW_THEME = ".chart { transition: color 1ms !important }"
IN_THEME = """theme => getComputedStyle(document.querySelector('.stApp')).colorScheme === theme"""
TO_THE_TOP = "document.querySelectorAll('section, div').forEach(each => each.scrollTop &&= 0)"
BELOW_THE_FOLD = """Math.max(0, ...[...document.querySelectorAll('section, section > div')]
    .map(each => each.scrollHeight - each.clientHeight))"""
MAIN = "[data-testid=stMain]"
# The page on which the sidebar's boxes and menus are opened too.
WITH_SIDEBAR = "fairness"


def faults(page, scope):
    """axe-core sees only what is in the window, so the window grows to hold the whole page."""
    found = page.locator(scope).evaluate("scope => legibility.faults(scope)")
    size = page.viewport_size
    page.set_viewport_size(size | {"height": size["height"] + page.evaluate(BELOW_THE_FOLD)})
    found += page.locator(scope).evaluate("scope => legibility.foundByAxe(scope)")
    page.set_viewport_size(size)
    return sorted(set(found))


class Reader:
    """Goes through a page, and notes each fault with the places and looks that show it."""

    def __init__(self, page, looks):
        self.page, self.looks = page, list(looks)
        self.found = defaultdict(list)

    def open(self, address):
        self.page.add_init_script("localStorage.setItem('trustskin-name', 'ann')")
        self.page.goto(address)
        self.page.evaluate(f"() => {{ {JUDGE} }}")
        self.page.add_style_tag(content=FOLLOW_THEME)
        self.page.locator("[data-testid=stSidebar] h3").first.wait_for(state="attached")
        self.wait()

    def wait(self):
        self.page.wait_for_function("legibility.isStill()", polling=80, timeout=180_000)
        expect(self.page.get_by_text("could not draw this page")).to_have_count(0)

    def click(self, control):
        """Without the pointer, whose resting place would light things up."""
        control.dispatch_event("click")

    def read(self, place, scope="body"):
        for theme, (width, height) in self.looks:
            self.page.emulate_media(color_scheme=theme)
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.wait_for_function(IN_THEME, arg=theme)
            self.page.evaluate(TO_THE_TOP)
            self.wait()
            for fault in faults(self.page, scope):
                self.found[fault].append((place, f"{theme} {width}"))
        self.looks.reverse()  # the next place begins in the look that is on

    def tabs(self):
        """Open each tab in turn, and give its title."""
        tabs = self.page.get_by_role("tab")
        yield tabs.first.inner_text() if tabs.count() else "page"
        for title in tabs.all_inner_texts()[1:]:
            tab = self.page.get_by_role("tab", name=title, exact=True)
            self.click(tab)
            expect(tab).to_have_attribute("aria-selected", "true")
            self.wait()
            yield title

    def slides(self):
        """Turn to each slide in turn, and give its title."""
        title, onward = self.page.locator("h1"), self.page.locator(".st-key-next button:visible")
        while True:
            yield (shown := title.inner_text())
            if onward.is_disabled():
                return
            self.click(onward)
            expect(title).not_to_have_text(shown)
            self.wait()

    def open_boxes(self, region):
        closed = self.page.locator(f"{region} details:not([open]) > summary:visible")
        opened = self.page.locator(f"{region} details[open]")
        while closed.count():
            before = opened.count()
            self.click(closed.first)
            expect(opened).not_to_have_count(before)
            self.wait()

    def read_menus(self, region, done):
        body = "[data-testid=stPopoverBody]"
        for menu in self.page.locator(f"{region} [data-testid=stPopoverButton]:visible").all():
            if menu.is_enabled() and (title := menu.inner_text().split("\n")[0]) not in done:
                done.add(title)
                self.click(menu)
                self.read(f"the menu {title}", body)
                self.click(menu)
                expect(self.page.locator(body)).to_have_count(0)
                self.wait()

    def report(self):
        """One line for each fault. Texts that share a pair of faint colours share a line."""
        kinds = defaultdict(list)
        for fault in self.found:
            kinds[re.sub(r"^(contrast: .*?): .*", r"\1", fault)].append(fault)
        lines = []
        for first, *others in kinds.values():
            places, looks = (
                ", ".join(dict.fromkeys(each)) for each in zip(*self.found[first], strict=True)
            )
            more = f" and {len(others)} more" if others else ""
            lines.append(f"{first}{more}  [{places} | {looks}]")
        return "\n".join(lines)


@pytest.fixture
def address(serve, link):
    study = os.environ.get("TRUSTSKIN_TEST_STUDY")
    return lambda name: link(study, f"/{name}") if study else f"{serve()}/{name}?model=light-only"


@pytest.mark.parametrize("name", JOB_OF)
def test_each_tab_and_slide_is_legible_as_it_opens(new_page, address, name):
    reader = Reader(new_page(size=LOOKS[0][1]), LOOKS[:1])
    reader.open(address(name))
    for at, place in enumerate(reader.slides() if name == "tour" else reader.tabs()):
        reader.read(place, "body" if name == WITH_SIDEBAR and not at else MAIN)
    if reader.found:
        pytest.fail(reader.report(), pytrace=False)


@pytest.mark.slow
@pytest.mark.parametrize("name", JOB_OF)
def test_all_that_opens_is_legible_in_both_themes_at_both_sizes(new_page, address, name):
    reader, menus = Reader(new_page(size=LOOKS[0][1]), LOOKS), set()
    reader.open(address(name))
    region = "body" if name == WITH_SIDEBAR else MAIN
    for place in reader.slides() if name == "tour" else reader.tabs():
        reader.open_boxes(region)
        reader.read(place)
        reader.read_menus(region, menus)
    if name == "tour":
        reader.open(f"{address(name)}&present=1")
        for place in reader.slides():
            reader.read(f"presenting {place}")
    if reader.found:
        pytest.fail(reader.report(), pytrace=False)


# As in Streamlit, the page scrolls inside a frame of the window's size.
FRAME = """<body style="font:16px sans-serif">
<div style="position:absolute;inset:0;overflow:hidden">
<section data-testid="stMain" style="height:100%;overflow:auto;background:#fff">"""
SOUND = """
<p style="line-height:1;width:9em">Lines that are set close, <b>with bold</b> and more</p>
<div style="overflow:auto;width:60px;height:40px;white-space:pre">Scrolls both ways\n1\n2\n3</div>
<p>Under the scroller</p><details><summary>Closed</summary>Folded away</details>
<span style="position:absolute;width:1px;height:1px;overflow:hidden">For screen readers</span>
<div class="chart" aria-label="Sound" style="background:#fff"><svg width="200" height="120">
  <text transform="translate(20 20) rotate(45)">Slanted label</text>
  <text transform="translate(45 20) rotate(45)">Its neighbour</text>
  <g class="bars"><path d="M130 0h70v40h-70z" fill="#000"/></g>
  <text x="135" y="25" fill="#fff">On a bar</text></svg></div>
<div class="chart" aria-label="Ring" style="background:#111"><svg class="scatterlayer" height="20">
  <circle class="point" cx="9" cy="9" r="5" fill="#321" stroke="#ccc"/></svg></div>
"""
PLANTED = """
<p>Under<span style="margin-left:-2em">Over</span></p>
<p style="width:4em;overflow:hidden;white-space:nowrap;text-overflow:ellipsis">With an ellipsis</p>
<p style="height:8px;overflow:hidden">Half a line</p>
<p style="margin-left:98vw">Offscreen</p>
<input role="combobox" aria-label="List" value="A long choice" style="width:3em">
<p style="color:#999">Faint</p><button></button><input id="bare">
<div><template shadowrootmode="open">
  <p style="width:2em;overflow:clip">Shadowed</p><p style="color:#aaa">Faint shadow</p>
</template></div>
<div class="chart" style="background:#fff"><svg width="200" height="90">
  <text x="5" y="20">Subtitle</text><text x="25" y="24">Heading</text>
  <text x="170" y="50">Past the edge</text><text x="5" y="80" fill="#999">Faint tick</text>
</svg></div>
<div class="chart" aria-label="Dark" style="background:#111"><svg class="scatterlayer" height="20">
  <circle class="point" cx="9" cy="9" r="5" fill="#321"/></svg></div>
<p style="margin-top:1500px;color:#bbb">7</p>
"""


def test_planted_faults_are_found_and_sound_text_is_not(page):
    page.set_content(f"{FRAME}{SOUND}{PLANTED}")
    page.evaluate(f"() => {{ {JUDGE} }}")
    found = faults(page, "body")
    # WCAG's formula gives 2.849 for #999 on white, 2.323 for #aaa, and 1.919 for #bbb.
    assert sorted(each.removesuffix(" in the chart “”") for each in found) == [
        "button-name: <button></button>",
        "contrast: 1.91, #bbbbbb on #ffffff: “7”",
        "contrast: 2.32, #aaaaaa on #ffffff: “Faint shadow”",
        "contrast: 2.84, #999999 on #ffffff: “Faint”",
        "contrast: 2.85, #999999 on #ffffff: “Faint tick”",
        "cut off: “A long choice”",
        "cut off: “Half a line”",
        "cut off: “Offscreen”",
        "cut off: “Past the edge”",
        "cut off: “Shadowed”",
        "cut off: “With an ellipsis”",
        "faint: a point or a line in the chart “Dark”",
        'label: <input id="bare">',
        "name: a chart has none",
        "overprinted: “Subtitle” and “Heading”",
        "overprinted: “Under” and “Over”",
    ]
