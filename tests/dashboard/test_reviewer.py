"""The reviewer's job, in a real browser: going through mistakes and marking them."""

import shutil

import pandas as pd
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import choose
from tests.fairness.faces import random_faces
from trustskin_core.bundle import DEMO
from trustskin_core.review.marks import marks_table

NOTE = "=1+1 <b>too</b> **dim**"


def press(page, key):
    """A key pressed while the next face is still being drawn is ignored, on purpose."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_timeout(300)
    page.keyboard.press(key)


def test_two_reviewers_filter_mark_and_see_the_audit_without_their_marks(new_page, serve, tmp_path):
    folder = shutil.copytree(
        DEMO, tmp_path / "study", ignore=shutil.ignore_patterns("photos", "keras")
    )
    study = ts.Study.open(folder)
    table = ts.export(study, split="test").query("status == 'ok'")
    mistakes = table.query("label != prediction").sort_values("confidence", ascending=False)
    dark = mistakes.query("hl_group == 'Dark'")["image"].tolist()

    page, other = new_page(), new_page()
    page.goto(serve(folder) + "/review")
    face = page.locator(".st-key-open-face")
    expect(page.locator(".st-key-review-bar")).to_contain_text(f"{len(mistakes)} faces")
    choose(page, "Group", "Dark by H*-L*")
    expect(face).to_contain_text(f"1 of {len(dark)}")
    first = mistakes.set_index("image").loc[dark[0]]
    for text in (
        dark[0],
        "Skin mask",
        f"Grad-CAM for {first['prediction']}",
        "Grad-CAM, for the label",
        "balanced: ",
        f"{first['confidence']:.2f}",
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
    other.goto(serve(f"{folder}/") + "/review")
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
        f"from {right / len(table):.3f} to {right / (len(table) - 2):.3f}"
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download marks as CSV").click()
    assert pd.read_csv(download.value.path())["note"].dropna().tolist() == [f"'{NOTE}"]


def test_under_a_second_model_a_reviewer_keeps_the_first_models_marks(page, serve, tmp_path):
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

    page.goto(serve(folder) + "/review")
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
    expect(main).to_contain_text("1 bad lighting, 0 true model error. Other models have 1")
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
    expect(main).to_contain_text("0 bad lighting, 2 true model error")
    press(page, "4")
    expect(main).to_contain_text("0 bad lighting, 1 true model error")
    assert marks_table(study)["note"].tolist() == ["of the first", "of the second", "in shade"]


def test_marks_are_listed_and_corrections_applied_and_a_reload_forgets_nothing(
    page, serve, tmp_path
):
    folder = shutil.copytree(
        DEMO, tmp_path / "study", ignore=shutil.ignore_patterns("photos", "keras")
    )
    table = ts.export(ts.Study.open(folder), split="test").query("status == 'ok'")
    one, two, three = sorted(table.query("label == 'sad' and prediction != 'sad'")["image"])[:3]
    face, main = page.locator(".st-key-open-face"), page.get_by_test_id("stMain")
    page.goto(serve(folder) + "/review")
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
    expect(page.locator(".st-key-review-bar")).to_contain_text("1 face")
    expect(main).to_contain_text("1 mark, the newest first")

    page.get_by_role("button", name="Apply to the study").click()
    page.get_by_role("button", name="Change the labels").click()
    expect(page.get_by_text("Changed 1 label")).to_be_visible()
    study = ts.Study.open(folder)
    assert study.labels["label"][study.images.get_loc(one)] == "fear"
    assert set(marks_table(study)["reviewer"]) == {"dee"}
    assert any("old labels" in each.text for each in ts.audit(study, draws=39).warnings)


def test_a_model_without_scores_offers_no_order_by_confidence(page, serve, tmp_path):
    ts.import_table(random_faces(40), tmp_path / "study")
    page.goto(serve(tmp_path / "study") + "/review")
    page.get_by_role("combobox", name="Order").click()
    expect(page.get_by_role("option", name="By name")).to_be_visible()
    expect(page.get_by_role("option", name="confident")).to_have_count(0)
