"""The viewer's place outlasts reloads, new tabs, Back, quick hands and mistyped links."""

import json
import random
import re
from functools import cache
from urllib.parse import quote, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from pages.widgets.navigation import JOB_OF, NAVIGATION
from tests.dashboard.browsing import expect_query, menu, query, settled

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
    expect(heading(page, "Data")).to_be_visible()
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
    menu(page, "Start").click()
    page.get_by_role("button", name="Take the tour").click()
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
    page.get_by_role("radio", name="Accuracy").first.click()
    expect_query(page, gap=["accuracy"])
    for at in (1, 2):
        tab(at).click()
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
    expect(heading(page, "Faces of each group")).to_be_attached()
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
@pytest.mark.parametrize(
    ("text", "why"), [("", "holds no rules"), ("# none", "holds no rules"), ("hl.drak=1", "drak")]
)
def test_a_refused_rules_file_changes_nothing_and_says_so_in_sight(page, serve, text, why):
    page.goto(serve() + "/fairness?set=hl.dark=40")
    settled(page)
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, main.scrollHeight)")
    page.get_by_role("button", name="Rules file").click()
    file = {"name": "mine.toml", "mimeType": "text/plain", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(NOTICES)).to_contain_text(re.compile(rf"mine\.toml.*{why}"))
    expect(page.locator(NOTICES)).to_be_in_viewport(ratio=1)
    assert query(page) == {"set": ["hl.dark=40"]}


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
    page.get_by_label("Study folder").fill(str(tmp_path / "after"))
    page.get_by_test_id("stFormSubmitButton").get_by_text("Open", exact=True).click()
    expect(side(page)).to_contain_text("Study: after")
    expect_query(page, study=[str(tmp_path / "after")], by=["gender"])


@slow
@pytest.mark.parametrize("seed", range(3))
def test_after_any_walk_the_page_is_the_audit_of_its_address(page, serve, trustskin, seed):
    """The walk keeps its own history, so a step that is lost fails as a wrong number does."""
    chance, jobs = random.Random(seed), {"Tune": "/tune", "Skin tone": "/skin_tone"}
    jobs["Fairness"] = "/fairness"

    @cache
    def audit(*options):
        return json.loads(trustskin("audit", "demo", "--json", *options).out)

    def place():
        given = query(page)
        options = [part for each in given.get("set", []) for part in ("--set", each)]
        options += [part for each in given.get("model", []) for part in ("--model-name", each)]
        found = audit(*options)
        thresholds = found["rules"]["hl"]
        expect_audit(page, found)
        return urlsplit(page.url).path, found["model"], thresholds["dark"], thresholds["light"]

    def leave():
        job = chance.choice([job for job in jobs if jobs[job] != history[-1][0]])
        menu(page, job).click()
        history.append((jobs[job], *history[-1][1:]))

    page.goto(serve() + "/tune")
    settled(page)
    history, taken = [place()], []
    for _ in range(25):
        path, model, dark, upper = history[-1]
        steps = ["leave", "reload", "new tab", "slider", "model", *["back"] * 2 * bool(history[1:])]
        taken.append(step := chance.choice(steps + ["drag", "keys"] * 3 * (path == "/tune")))
        if step in ("drag", "keys"):
            handle = page.get_by_role("slider", name="L* light threshold", exact=True)
            if step == "drag":
                box = handle.bounding_box()
                x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
                page.mouse.move(x, y)
                page.mouse.down()
                page.mouse.move(x, y + chance.randint(6, 30) * (1 if upper > 60 else -1), steps=3)
            else:
                handle.press(chance.choice(["ArrowUp", "ArrowDown"]))
            expect(handle).not_to_have_attribute("aria-valuenow", f"{upper:g}")
            history.append((path, model, dark, float(handle.get_attribute("aria-valuenow"))))
            page.mouse.up()
            if chance.random() < 0.4:
                leave()
                del history[:-1]  # whether the move had an entry of its own is a matter of time
        elif step == "slider":
            page.locator(".st-key-hl").get_by_role("slider").first.press("ArrowLeft")
            history.append((path, model, dark - 0.5, upper))
        elif step == "model":
            other = chance.choice([each for each in ts.Study.open("demo").models if each != model])
            page.locator(".st-key-choose-model").get_by_role("combobox").click()
            page.get_by_role("option", name=other, exact=True).click()
            history.append((path, other, dark, upper))
        elif step == "leave":
            leave()
        elif step == "reload":
            page.reload()
        elif step == "back":
            page.go_back()
            history.pop()
        else:
            job = chance.choice(list(jobs))
            with page.context.expect_page() as opened:
                menu(page, job).click(button="middle")
            page.close()
            page, history = opened.value, [(jobs[job], model, dark, upper)]
        expect(page).to_have_url(re.compile(history[-1][0]))
        expect(light(page)).to_have_value(f"{history[-1][3]:g}")
        settled(page)
        assert place() == history[-1], taken


def expect_audit(page, audit):
    thresholds, groups = audit["rules"]["hl"], audit["methods"]["hl"]["groups"]
    tones = [groups[tone] for tone in ("Light", "Medium", "Dark")]
    sizes = [f"{each['faces']:,}" for each in tones]
    for at, end in enumerate(("dark", "light")):
        slider = page.locator(".st-key-hl").get_by_role("slider").nth(at)
        expect(slider).to_have_value(f"{thresholds[end]:g}")
    expect(page.locator(".st-key-choose-model input")).to_have_value(audit["model"])
    if "/tune" in page.url:
        expect(page.locator("section.hl td.size")).to_have_text(sizes)
    elif "/skin_tone" in page.url:
        expect(page.locator(".st-key-counts-hl [data-testid=stMetricValue]")).to_contain_text(sizes)
    else:
        page.wait_for_function(
            """wanted => {
                const traces = document.querySelector('.st-key-recall-hl .js-plotly-plot')?.data;
                return traces && wanted.every((value, x) =>
                    value === (traces[0].customdata.at(-1)[x] ?? traces[1].customdata.at(-1)[x]));
            }""",
            arg=[each["macro_recall"] for each in tones],
        )
