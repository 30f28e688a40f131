"""The speaker's job, in a real browser: the opening page, the tour and the switch for faces."""

import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import expect_query, settled
from tests.dashboard.tuning import agrees_with_python, grab, point, ready
from tests.fairness.faces import random_faces

DOTS = ".js-plotly-plot .scatterlayer .point"
STEPS = (
    ("Does the model read every skin tone equally well?", DOTS),
    ("Who is in each group?", "figure img"),
    ("How does a photo get a skin tone?", "figure img"),
    ("What does the Dark group really hold?", "figure img"),
    ("Does the gap depend on the lines? Drag one", ".tuner dd"),
    ("Is it the skin, or the light?", DOTS),
    ("Where did the model look?", ".tuner .gallery img"),
    ("What narrows the gap?", ".js-plotly-plot .point"),
)


@pytest.mark.parametrize("model", ["skewed", "light-only"])
def test_start_gives_the_answer_and_each_groups_faces_on_one_screen(new_page, serve, model):
    result, page = ts.audit("demo", model=model), new_page(size=(1366, 768))
    first, second, *rest = result.to_dict()["finding"]
    page.goto(f"{serve()}/?model={model}")
    expect(page.locator(".st-key-finding :is(.headline, .said)")).to_have_text([first, second])
    expect(page.locator(DOTS)).to_have_count(3)
    settled(page)
    main = page.get_by_test_id("stMain")
    assert main.evaluate("main => main.scrollHeight <= main.clientHeight")
    assert len(main.inner_text().split()) <= 250
    expect(main.get_by_test_id("stButton")).to_have_text(["Take the tour"])

    names = result.cohort.study.images[result.cohort.rows]
    for at, group in enumerate(("Light", "Medium", "Dark"), 1):
        row = page.locator(f".face-rows > :nth-child({2 * at}) img")
        shown = set(row.evaluate_all("all => all.map(each => each.alt)"))
        assert len(shown) == 12
        assert shown <= set(names[result.methods["hl"].grouping.members(group)])

    main.get_by_text("Details and method").click()
    expect(main).to_contain_text(" ".join(rest))
    with page.expect_popup() as opened:
        main.get_by_role("link", name="95% interval").first.click()
    expect(opened.value.locator(":target")).to_contain_text("also called a confidence interval")
    page.get_by_role("button", name="Take the tour").click()
    expect(page.get_by_role("button", name="Present")).to_be_visible()


def test_page_down_turns_the_slide_and_reset_takes_back_a_presenters_moves(page, serve):
    page.goto(serve() + "/tour?step=5&present=1&set=hl.light=70&where=yaw<20")
    ready(page)
    expect(page.locator(".st-key-tour-bar")).to_contain_text("only faces where yaw < 20")
    kept = {"present": ["1"], "where": ["yaw<20"]}
    page.get_by_role("slider", name="L* dark threshold").focus()
    page.keyboard.press("ArrowUp")
    moved = ["hl.light=70", "hl.dark=37.5"]
    expect_query(page, step=["5"], set=moved, **kept)
    page.keyboard.press("PageDown")
    expect_query(page, step=["6"], set=moved, **kept)
    page.get_by_role("button", name="Reset the rules").click()
    expect_query(page, step=["6"], set=["hl.light=70"], **kept)


def test_reset_straight_after_a_move_goes_back_to_the_rules_of_the_talk(page, serve):
    page.goto(serve() + "/tour?step=5&present=1&set=hl.light=70")
    ready(page)
    settled(page)
    reset = page.get_by_role("button", name="Reset the rules")
    # Both at once, so that the button has not been drawn again since the move.
    reset.evaluate("button => { moves.make({ set: { 'hl.dark': 40 } }); button.click(); }")
    settled(page)
    expect_query(page, step=["5"], present=["1"], set=["hl.light=70"])
    reset.click()
    expect_query(page, step=["5"], present=["1"])


def test_slides_with_nothing_to_show_are_skipped(page, link, tmp_path):
    ts.import_table(random_faces(60), tmp_path / "study")
    page.goto(link(tmp_path / "study", "/tour?step=7"))
    expect(page.get_by_role("heading", name="Is it the skin, or the light?")).to_be_visible()
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    expect(page.locator(".st-key-tour-bar").get_by_role("link")).to_have_count(6)


def test_each_step_has_a_link_and_fits_a_1280_by_720_screen(new_page, serve):
    page = new_page(size=(1280, 720))
    page.goto(serve() + "/tour?present=1")
    for number, (title, content) in enumerate(STEPS, 1):
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        expect(page.locator(content).first).to_be_attached()
        settled(page)
        assert number == 1 or f"step={number}" in page.url
        step, bar = (
            page.locator(f".st-key-tour-{part}").bounding_box() for part in ("step", "bar")
        )
        assert step["y"] + step["height"] <= bar["y"] < 720 - bar["height"] + 1, title
        assert page.get_by_test_id("stMain").evaluate(
            "main => main.scrollHeight <= main.clientHeight"
        )
        assert (
            page.evaluate("parseFloat(getComputedStyle(document.documentElement).fontSize)") >= 18
        )
        page.keyboard.press(("ArrowRight", "Space", "PageDown")[number % 3])

    page.keyboard.press("PageUp")
    expect(page.get_by_role("heading", name=STEPS[-2][0])).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stSidebar")).to_be_visible()
    page.keyboard.press("h")
    expect_query(page, model=["light-only"], faces=["hidden"], step=["7"])


def test_the_switch_hides_faces_on_every_page_that_shows_them(page, serve):
    main = page.get_by_test_id("stMain")
    for name in ("", "skin_tone", "explanations", "review", "left_out", "face"):
        page.goto(f"{serve()}/{name}?faces=hidden")
        expect(page.locator("figure").first).to_be_attached()
        settled(page)
        assert main.locator("img").count() == 0, name
    page.get_by_text("Hide all faces").click()
    expect(page.locator("figure img").first).to_be_visible()
    for name in ("tour?step=7&", "tune?"):
        page.goto(f"{serve()}/{name}faces=hidden")
        expect(page.locator(".tuner .gallery img").first).to_be_visible()
        sources = main.locator("img").evaluate_all("all => all.map(each => each.src)")
        assert all("/outline" in each for each in sources if each), name


def test_the_saved_talk_drags_offline_and_holds_no_face_unless_asked(new_page, tmp_path, trustskin):
    for name, options in (("bare", ()), ("faces", ("--faces",))):
        assert trustskin("report", "demo", "--talk", tmp_path / f"{name}.html", *options).code == 0
    bare, with_faces = (
        (tmp_path / f"{name}.html").read_text("utf-8") for name in ("bare", "faces")
    )
    assert '"portraits": null' in bare and 'class="portrait"' not in bare and "test_s0" not in bare
    assert '"portraits": null' not in with_faces

    page = new_page(size=(1280, 720))
    page.goto((tmp_path / "bare.html").as_uri())
    for title, _ in STEPS:
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight"), title
        page.keyboard.press("Space")
    ready(page)
    x, y = grab(page, "L* dark threshold")
    page.mouse.move(x, y + point(page, "hl", 50, 50)[1] - point(page, "hl", 50, 37)[1], steps=4)
    assert agrees_with_python(page, ts.audit("demo").cohort).rules.hl.dark == pytest.approx(
        50, abs=1
    )

    page.goto((tmp_path / "faces.html").as_uri() + "#groups")
    portraits = page.locator("img.portrait:visible")
    expect(portraits.first).to_be_visible()
    for key in ("Space", "h", "Space"):
        page.keyboard.press(key)
    for turn in (page.reload, page.go_back, page.go_back, page.reload):
        turn()
        expect(page.get_by_role("button", name="Show faces")).to_be_visible()
    expect(page.get_by_role("heading", name=STEPS[1][0])).to_be_visible()
    expect(portraits).to_have_count(0)
    page.keyboard.press("h")
    page.reload()
    expect(portraits.first).to_be_visible()


def test_the_tour_says_that_faces_were_new_to_the_models_only_if_that_is_known(
    page, serve, link, tmp_path
):
    table = random_faces(60).assign(image=[f"{at}.jpg" for at in range(60)])
    study = ts.import_table(table, tmp_path / "study")
    answers = table[["image"]].assign(prediction=table["label"])
    ts.add_predictions(study, answers, model_name="second")
    said = page.locator(".st-key-models-hl")
    page.goto(link(study.folder.path, "/tour?step=8"))
    expect(said).to_contain_text("It is unknown whether any was trained on them.")
    page.goto(serve() + "/tour?step=8")
    expect(said).to_contain_text("None was trained on them.")
