"""The reviewer's job, in a real browser: going through mistakes and marking them."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import choose, settled
from tests.fairness.faces import caveats, counted_faces, happy, random_faces
from trustskin_core.questions.review.marks import add_mark, marks_table
from trustskin_core.runtime.bundle import DEMO

NOTE = "=1+1 <b>too</b> **dim**"


def press(page, key):
    """A key pressed while the next face is still being drawn is ignored, on purpose."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_timeout(300)
    page.keyboard.press(key)


def test_two_reviewers_filter_mark_and_see_the_audit_without_their_marks(
    new_page, serve, link, tmp_path
):
    folder = shutil.copytree(
        DEMO, tmp_path / "study", ignore=shutil.ignore_patterns("photos", "keras")
    )
    study = ts.Study.open(folder)
    table = ts.export(study, split="test").query("status == 'ok'")
    mistakes = table.query("label != prediction").sort_values("confidence", ascending=False)
    dark = mistakes.query("hl_group == 'Dark'")["image"].tolist()

    page, other = new_page(), new_page()
    page.goto(link(folder, "/review"))
    face = page.locator(".st-key-open-face")
    expect(page.locator(".headline")).to_contain_text(f"gets {len(mistakes)} faces wrong")
    choose(page, "Group", "Dark by H*-L*")
    expect(face).to_contain_text(f"1 of {len(dark)}")
    first = mistakes.set_index("image").loc[dark[0]]
    for text in (
        dark[0],
        "Skin mask",
        f"Grad-CAM for {first['prediction']}",
        "Grad-CAM, for the label",
        "balanced: ",
        f"{first['confidence']:.1%}",
    ):
        expect(face).to_contain_text(text)

    face.get_by_role("textbox", name="Note").fill(NOTE)
    face.get_by_role("textbox", name="Note").press("Enter")
    expect(page.get_by_test_id("stMain")).to_contain_text("1 mark on")
    face.get_by_role("button", name="Bad lighting").click()
    expect(face).to_contain_text(dark[1])
    press(page, "1")
    expect(face).to_contain_text(dark[2])
    page.locator(".st-key-review-faces").get_by_alt_text(dark[11]).click()
    expect(face).to_contain_text(dark[11])
    press(page, "ArrowRight")
    expect(page.locator(".st-key-review-faces img").first).to_have_attribute("alt", dark[12])

    # Another server on the same study stands for both a colleague and a restart.
    other.goto(serve(folder) + "/review")
    other.get_by_role("textbox", name="Your name").fill("second")
    other.keyboard.press("Enter")
    choose(other, "Group", "Dark by H*-L*")
    expect(other.locator(".st-key-open-face")).to_contain_text(f"Bad lighting: {NOTE}")
    other.get_by_role("button", name="True model error").click()
    expect(other.get_by_test_id("stMain")).to_contain_text("3 marks on")
    assert marks_table(study)[["image", "kind", "note"]].to_numpy().tolist() == [
        [dark[0], "bad_lighting", NOTE],
        [dark[1], "wrong_label", ""],
        [dark[0], "model_error", ""],
    ]

    leave_out = page.locator(".st-key-leave-out")
    leave_out.get_by_text("Bad lighting").click()
    expect(page.locator(".st-key-without-marked")).to_contain_text("1 face marked as bad lighting")
    leave_out.get_by_text("Wrong label").click()
    right = len(table) - len(mistakes)
    expect(page.locator(".st-key-without-marked")).to_contain_text(
        f"from {right / len(table):.1%} to {right / (len(table) - 2):.1%}"
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download marks as CSV").click()
    assert pd.read_csv(download.value.path())["note"].dropna().tolist() == [f"'{NOTE}"]


def test_under_a_second_model_a_reviewer_keeps_the_first_models_marks(page, link, tmp_path):
    folder = shutil.copytree(
        DEMO, tmp_path / "study", ignore=shutil.ignore_patterns("photos", "keras")
    )
    study = ts.Study.open(folder)
    first, second = study.models[:2]
    one, two = sorted(ts.export(study, split="test").query("status == 'ok'")["image"])[:2]
    face, main = page.locator(".st-key-open-face"), page.get_by_test_id("stMain")

    def note_and_mark(note, kind):
        face.get_by_role("textbox", name="Note").fill(note)
        face.get_by_role("button", name=kind).click()

    page.goto(link(folder, "/review"))
    choose(page, "Show", "All")
    choose(page, "Order", "By name")
    expect(face).to_contain_text(one)
    note_and_mark("of the first", "True model error")
    expect(face).to_contain_text(two)
    note_and_mark("in shade", "Bad lighting")
    expect(main).to_contain_text("2 marks on")
    page.locator(".st-key-review-faces").get_by_alt_text(one).click()
    expect(face.get_by_role("textbox", name="Note")).to_have_value("of the first")

    choose(page, "Model", second)
    expect(face).to_contain_text(f"You marked this under '{first}'. True model error: of the first")
    expect(face.get_by_role("textbox", name="Note")).to_have_value("")
    expect(main).to_contain_text(": 1 bad lighting. Other models have 1")
    expect(page.locator(".st-key-review-faces")).not_to_contain_text("true model error")
    note_and_mark("of the second", "True model error")
    expect(face).to_contain_text("Bad lighting: in shade")
    press(page, "4")
    expect(main).to_contain_text("3 marks on")
    assert marks_table(study)[["image", "model", "kind", "note"]].to_numpy().tolist() == [
        [one, first, "model_error", "of the first"],
        [two, first, "bad_lighting", "in shade"],
        [one, second, "model_error", "of the second"],
        [two, second, "model_error", ""],
    ]

    page.locator(".st-key-review-faces").get_by_alt_text(two).click()
    expect(face).to_contain_text(two)
    press(page, "3")
    expect(main).to_contain_text(": 2 true model error")
    press(page, "4")
    expect(main).to_contain_text(": 1 true model error")
    assert marks_table(study)["note"].tolist() == ["of the first", "of the second", "in shade"]


def test_marks_are_listed_and_corrections_applied_and_a_reload_forgets_nothing(
    page, link, tmp_path
):
    folder = shutil.copytree(
        DEMO, tmp_path / "study", ignore=shutil.ignore_patterns("photos", "keras")
    )
    table = ts.export(ts.Study.open(folder), split="test").query("status == 'ok'")
    one, two, three = sorted(table.query("label == 'sad' and prediction != 'sad'")["image"])[:3]
    face, main = page.locator(".st-key-open-face"), page.get_by_test_id("stMain")
    page.goto(link(folder, "/review"))
    face.get_by_role("textbox", name="Your name").fill("dee")
    page.keyboard.press("Enter")
    choose(page, "Order", "By name")
    choose(page, "Labelled", "sad")
    expect(face).to_contain_text(one)
    press(page, "5")
    face.get_by_role("button", name="fear").click()
    expect(face).to_contain_text(two)
    press(page, "n")
    page.keyboard.type("too dim")
    expect(face.locator(".saving")).to_have_text("All saved")

    page.reload()
    expect(face.get_by_role("textbox", name="Note")).to_have_value("too dim")
    expect(face.get_by_role("textbox", name="Your name")).to_have_value("dee")
    press(page, "3")
    expect(face).to_contain_text(three)
    press(page, "f")
    assert face.locator(".pictures img").first.bounding_box()["width"] > 400
    press(page, "Escape")
    choose(page, "Marked", "Bad lighting")
    expect(page.locator(".headline")).to_contain_text("1 face")
    expect(main).to_contain_text("1 mark, the newest first")
    choose(page, "Marked", "Any mark or note")
    expect(face.locator(".image")).to_have_text(one)
    listed = page.locator(".st-key-marks-table")
    assert listed.locator(".results").evaluate("(it) => it.scrollWidth <= it.clientWidth")
    page.set_viewport_size({"width": 1366, "height": 500})
    page.get_by_role("button", name="Download marks as CSV").scroll_into_view_if_needed()
    expect(face.locator(".image")).not_to_be_in_viewport()
    listed.get_by_role("cell", name="too dim").click()
    expect(face.locator(".image")).to_have_text(two)
    expect(face.locator(".image")).to_be_in_viewport()

    page.get_by_role("button", name="Apply to the study").click()
    page.get_by_role("button", name="Change the labels").click()
    expect(page.get_by_text("Changed 1 label")).to_be_visible()
    study = ts.Study.open(folder)
    assert study.labels["label"][study.images.get_loc(one)] == "fear"
    assert set(marks_table(study)["reviewer"]) == {"dee"}
    assert any("old labels" in each.text for each in ts.audit(study, draws=39).warnings)


def test_a_model_without_scores_offers_no_order_by_confidence(page, link, tmp_path):
    ts.import_table(random_faces(40), tmp_path / "study")
    page.goto(link(tmp_path / "study", "/review"))
    page.get_by_role("combobox", name="Order").click()
    expect(page.get_by_role("option", name="By name")).to_be_visible()
    expect(page.get_by_role("option", name="confident")).to_have_count(0)


@pytest.fixture
def three_mistakes(tmp_path):
    table = counted_faces(Dark=happy(2, 5)).assign(image=[f"{name}.jpg" for name in "deabc"])
    return ts.import_table(table, tmp_path / "study")


@pytest.fixture
def url(link, three_mistakes):
    return link(three_mistakes.folder.path, "/review?order=By+name")


def open_review(page, url, name):
    page.goto(url)
    page.get_by_role("textbox", name="Your name").fill(name)
    page.keyboard.press("Enter")
    settled(page)
    return page.locator(".marker")


def saved(study):
    return marks_table(study)[["image", "kind", "note", "reviewer"]].fillna("").to_numpy().tolist()


def test_a_note_begun_just_after_a_mark_key_stays_whole_on_the_marked_face(
    page, url, three_mistakes
):
    face = open_review(page, url, "dee")
    # In one turn of the browser, so that the next face cannot come between the two keys.
    page.evaluate("""() => ["3", "n"].forEach(
        (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))
    """)
    page.keyboard.type("the left cheek is in deep shade", delay=80)
    expect(face.locator(".image")).to_have_text("a.jpg")
    page.keyboard.press("Enter")
    expect(face.locator(".image")).to_have_text("b.jpg")
    settled(page)
    expect(face.locator(".note")).to_have_value("")
    assert saved(three_mistakes) == [
        ["a.jpg", "bad_lighting", "the left cheek is in deep shade", "dee"]
    ]


def test_any_class_can_be_given_and_left_returns_to_faces_that_a_mark_took_out(
    page, link, three_mistakes
):
    study = three_mistakes
    scores = {"image": study.images, "happy": 0.1, "sad": 0.8, "fear": 0.1}
    ts.add_predictions(study, pd.DataFrame(scores), model_name="scores")
    face = open_review(page, link(study.folder.path, "/review?order=By+name&marked=none"), "dee")
    page.keyboard.press("5")
    # No face is labelled sad, and none is labelled or read as fear.
    expect(face.locator(".classes button")).to_have_text(["sad1", "fear2"])
    page.keyboard.press("2")
    expect(face.locator(".place")).to_have_text("1 of 2")
    page.keyboard.press("5")
    page.keyboard.press("a")
    page.keyboard.type(" Bored")
    page.keyboard.press("Enter")
    expect(face.locator(".place")).to_have_text("1 of 1")
    for key, image in (("Left", "b"), ("Left", "a"), ("Right", "b")):
        page.keyboard.press(f"Arrow{key}")
        expect(face.locator(".image")).to_have_text(f"{image}.jpg")
    expect(face).to_contain_text("Should be bored")

    expect(page.get_by_test_id("stMain")).to_contain_text("'bored' are kept, but cannot be applied")
    page.get_by_role("button", name="Apply to the study").click()
    page.get_by_role("button", name="Change the labels").click()
    expect(page.locator(".st-key-applied")).to_contain_text("1 applied correction")
    now = ts.Study.open(study.folder.path)
    assert now.labels["label"].set_axis(now.images)[["a.jpg", "b.jpg"]].tolist() == [
        "fear",
        "happy",
    ]


def test_the_demo_takes_a_correction_but_does_not_offer_to_apply_it(page, serve):
    face = open_review(page, f"{serve()}/review", "demo-reviewer")
    first = face.locator(".image").inner_text()
    page.keyboard.press("5")
    page.keyboard.press("1")
    expect(page.get_by_role("button", name="Apply to the study")).to_be_disabled()
    expect(page.get_by_test_id("stMain")).to_contain_text("The bundled demo is read-only")
    page.keyboard.press("ArrowLeft")
    expect(face.locator(".image")).to_have_text(first)
    page.keyboard.press("1")
    expect(page.locator(".st-key-corrections")).to_have_count(0)


def test_two_tabs_of_one_reviewer_keep_each_others_notes_and_marks(new_page, url, three_mistakes):
    tabs = [new_page() for _ in range(3)]
    names = ("Zo\u00eb", "zoe\u0308", "ZO\u00cb")
    first, second, third = (open_review(*each) for each in zip(tabs, [url] * 3, names, strict=True))

    def write(face, note):
        face.locator(".note").fill(note)
        face.locator(".note").press("Enter")
        expect(face.locator(".saving")).to_have_text("All saved")

    write(first, "in shade")
    second.get_by_role("button", name="Bad lighting").click()
    expect(second.locator(".image")).to_have_text("b.jpg")
    assert saved(three_mistakes) == [["a.jpg", "bad_lighting", "in shade", names[0]]]
    write(third, "blurred")
    assert saved(three_mistakes) == [["a.jpg", "bad_lighting", "in shade / blurred", names[0]]]
    tabs[2].reload()
    expect(third.locator(".note")).to_have_value("in shade / blurred")
    expect(third.get_by_role("button", name="Bad lighting")).to_have_attribute(
        "aria-pressed", "true"
    )
    expect(third.locator(".others")).to_be_empty()


def test_an_applied_correction_outlasts_a_note_and_can_be_undone(page, link, url, three_mistakes):
    study = three_mistakes
    for image in ("a.jpg", "b.jpg"):
        row, given = study.images.get_loc(image), {"model": study.models[0], "right_label": "sad"}
        add_mark(study, row, "wrong_label", reviewer="dee", **given)
    (study.folder.reviews / "other.jsonl").write_text('{"format": 1, "ima\n\n{"fo\n')

    def labels_and_warnings():
        now = ts.Study.open(study.folder.path)
        labels = now.labels["label"].set_axis(now.images)[["a.jpg", "b.jpg"]].tolist()
        return labels, " ".join(caveats(ts.audit(now, draws=39)))

    face = open_review(page, url, "dee")
    expect(page.get_by_test_id("stAlert")).to_contain_text("damaged line")
    page.get_by_role("button", name="Apply to the study").click()
    page.get_by_role("button", name="Change the labels").click()
    expect(page.locator(".st-key-applied")).to_contain_text("2 applied corrections")

    page.goto(link(study.folder.path, "/review?image=a.jpg"))
    face.locator(".note").fill("checked twice")
    face.locator(".note").press("Enter")
    expect(page.get_by_test_id("stMain")).to_contain_text("1 note alone")
    expect(page.locator(".st-key-applied-table td")).to_have_text(
        ["a.jpg", "sad", "happy", "b.jpg", "sad", "happy"]
    )
    labels, warnings = labels_and_warnings()
    assert labels == ["sad", "sad"]
    assert "corrected 2 labels" in warnings and "damaged line" in warnings

    page.get_by_role("button", name="Undo corrections").click()
    choose(page, "Faces", "a.jpg")
    page.get_by_test_id("stPopoverBody").get_by_text("Faces", exact=True).click()
    page.get_by_role("button", name="Put back 1 earlier label").click()
    expect(page.locator(".st-key-applied")).to_contain_text("1 applied correction")
    expect(page.locator(".st-key-corrections")).to_contain_text("1 corrected label")
    expect(face).to_contain_text("Should be sad")
    labels, warnings = labels_and_warnings()
    assert labels == ["happy", "sad"] and "corrected 1 label," in warnings
    assert saved(study)[-1] == ["a.jpg", "wrong_label", "checked twice", "dee"]
