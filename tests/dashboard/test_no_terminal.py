"""The whole job with no command, in a real browser."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import choose, go_to, settled, upload

MODEL = "fer2013_mini_XCEPTION.102-0.66.hdf5"
SLOW = 240_000


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home") / "TrustSkin"


@pytest.fixture(scope="module")
def url(serve, home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRUSTSKIN_HOME", str(home))
        return serve("demo", "--host", "127.0.0.1")


def fill(page, label, text):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(str(text))
    box.press("Enter")


def start(page, done):
    page.get_by_test_id("stMain").get_by_role("button", name="Start", exact=True).click()
    expect(page.locator(".st-key-run")).to_contain_text(done, timeout=SLOW)


@pytest.mark.slow
def test_from_an_empty_home_to_a_verdict_a_gallery_and_a_report(page, url, home, shared):
    assert not home.exists()
    page.goto(url)
    go_to(page, "data")
    fill(page, "Folder, ZIP or Parquet file", shared / "london")
    upload(page, "Table of labels", shared / "london" / "labels.csv")
    understood = page.locator(".st-key-understood")
    expect(understood).to_contain_text("Labels: 102 neutral, 102 happy")
    choose(page, "Model to run", "Upload a file")
    upload(page, "Model file", shared / "models" / MODEL)
    expect(understood).to_contain_text("64", timeout=SLOW)
    expect(understood.locator("img")).to_be_visible(timeout=SLOW)
    fill(page, "Name of the study", "london")
    start(page, "london: 204 of 204 images measured, with predictions")

    page.get_by_role("button", name="Open this study").click()
    result = ts.audit(home / "studies" / "london")
    expect(page.locator(".st-key-finding")).to_contain_text(result.to_dict()["finding"][0])
    go_to(page, "explanations")
    expect(page.get_by_test_id("stMain")).to_contain_text("for the prediction, by Grad-CAM")
    expect(page.locator(".st-key-Correct-Dark figure img").first).to_be_visible()
    go_to(page, "report")
    with page.expect_download(timeout=SLOW) as download:
        page.get_by_role("button", name="Report (HTML)").click()
    assert f"{result.overall.accuracy:.0%} of 204 faces" in download.value.path().read_text("utf-8")


@pytest.mark.slow
def test_uploads_are_corrected_added_to_and_deleted(page, url, home, shared, tmp_path):
    folder, main = home / "studies" / "my-study", page.get_by_test_id("stMain")
    (tmp_path / "labels.csv").write_text("file;guess;truth\nreference.png;0;1\ndim.jpg;0;0\n")
    page.goto(f"{url}/data")
    page.get_by_text("Upload photos").click()
    photos = [shared / "photos-as-saved" / name for name in ("reference.png", "dim.jpg")]
    upload(page, "Photos, or one ZIP", photos)
    upload(page, "Table of labels", tmp_path / "labels.csv")
    understood = page.locator(".st-key-understood")
    expect(understood).to_contain_text("image is “file”")
    page.get_by_text("Correct it", exact=True).click()
    choose(page, "label", "truth")
    expect(understood).to_contain_text("in order from 0, fill in “Class names”")
    expect(main.get_by_role("button", name="Start", exact=True)).to_be_disabled()
    fill(page, "Class names", "sad,happy")
    expect(understood).to_contain_text("Labels: 1 happy, 1 sad")
    start(page, "my-study: 2 of 2 images measured")
    assert ts.Study.open(folder).labels["label"].tolist() == ["sad", "happy"]
    page.get_by_role("button", name="Open this study").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("my-study")

    go_to(page, "data")
    page.get_by_role("radio", name="Add to this study").click()
    for answer, replacing in (("happy", False), ("sad", True)):
        (table := tmp_path / answer / "net.csv").parent.mkdir()
        table.write_text(f"image,prediction\nreference.png,{answer}\ndim.jpg,sad")
        upload(page, "Table of labels", table)
        expect(understood).to_contain_text("Predictions: " + ("2 sad" if replacing else "1 happy"))
        if replacing:
            start(page, "“Replace what is there”")
            page.get_by_text("Replace what is there", exact=True).click()
        start(page, "with predictions by net")
        assert ts.Study.open(folder).predictions().predicted.tolist() == ["sad", answer]

    page.goto(f"{url}/measurement?the-lighting-experiment=1&study={folder}")
    page.get_by_role("button", name="Relight the photos").click()
    expect(main).to_contain_text("Too few people", timeout=SLOW)

    go_to(page, "data")
    page.get_by_role("button", name="Delete").click()
    assert folder.exists()
    page.get_by_role("button", name="Delete this study").click()
    expect(main).to_contain_text("'my-study' was deleted")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Study: demo")
    assert not folder.exists() and not (home / "uploads" / "my-study").exists()


def test_a_tables_labels_outrank_the_folders(page, url, home, shared, tmp_path):
    images = [f"{folder}_front/{number}.jpg" for folder in ("plain", "smiling") for number in "12"]
    for image in images:
        (tmp_path / "photos" / image).parent.mkdir(exist_ok=True, parents=True)
        # What follows the picture makes each file another photo, and not a copy.
        photo = (shared / "photos-as-saved" / "dim.jpg").read_bytes() + image.encode()
        (tmp_path / "photos" / image).write_bytes(photo)
    table = pd.DataFrame({"image": images, "prediction": ["neutral", *["happy"] * 3]})
    table.to_csv(tmp_path / "bare.csv", index=False)
    labelled = table.assign(label=["neutral"] * 2 + ["happy"] * 2, confidence=0.75, site="York")
    labelled.to_csv(tmp_path / "labelled.csv", index=False)
    page.goto(f"{url}/data")
    fill(page, "Folder, ZIP or Parquet file", tmp_path / "photos")
    for name, alert in (("bare", "Warning"), ("labelled", "Success")):
        upload(page, "Table of labels", tmp_path / f"{name}.csv")
        expect(page.locator(".st-key-understood")).to_contain_text(f"{name}.csv")
        fill(page, "Name of the study", name)
        start(page, f"{name}: 4 of 4")
        expect(page.locator(".st-key-run").get_by_test_id(f"stAlertContent{alert}")).to_be_visible()
    made = home / "studies" / "labelled"
    assert ts.audit(made).overall.accuracy == 0.75
    assert ts.export(made)[["confidence", "site"]].to_numpy().tolist() == [[0.75, "York"]] * 4


def test_measuring_again_takes_a_folder_that_was_typed_just_before_the_click(
    page, url, shared, tmp_path
):
    (tmp_path / "photos").mkdir()
    shutil.copy(shared / "photos-as-saved" / "dim.jpg", tmp_path / "photos")
    ts.measure(tmp_path / "photos", tmp_path / "study")
    moved = (tmp_path / "photos").rename(tmp_path / "moved")
    page.goto(f"{url}/data?study={tmp_path / 'study'}")
    settled(page)
    page.get_by_role("button", name="Measure again").click()
    box = page.get_by_role("textbox", name="Where the photos are now")
    box.fill(str(moved))
    page.get_by_role("button", name="Measure", exact=True).evaluate(
        "button => { button.focus(); setTimeout(() => button.click()); }"
    )
    run = page.locator(".st-key-run")
    expect(run.get_by_role("button", name="Dismiss")).to_be_visible(timeout=SLOW)
    assert str(moved) in ts.Study.open(tmp_path / "study").manifest.photos


@pytest.mark.slow
def test_a_run_shows_progress_outlives_a_reload_and_can_be_cancelled(
    page, url, home, shared, tmp_path
):
    first = shutil.copy(shared / "photos-as-saved" / "tight-crop-64.jpg", tmp_path / "first.jpg")
    for number in range(4999):
        (tmp_path / f"{number}.jpg").hardlink_to(first)
    page.goto(f"{url}/data")
    fill(page, "Folder, ZIP or Parquet file", f'"{tmp_path}"')
    fill(page, "Name of the study", "many")
    start(page, "of 5,000, ")
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    run = page.locator(".st-key-run")
    expect(run).to_contain_text("Cancelled with")
    done = len(ts.Study.open(home / "studies" / "many"))
    assert 0 < done < 5000
    run.get_by_role("button", name="Resume").click()
    expect(run).to_contain_text(f"of {5000 - done:,}", timeout=SLOW)
    run.get_by_role("button", name="Cancel").click()
    expect(run).to_contain_text("Cancelled with")


@pytest.mark.slow
def test_a_button_makes_the_maps_that_a_page_lacks(page, url, london, tmp_path):
    study = ts.predict(ts.copy_study(london, tmp_path / "study"), "mini-xception")
    page.goto(f"{url}/explanations?study={study.folder.path}")
    expect(page.get_by_test_id("stMain")).not_to_contain_text("trustskin")
    page.get_by_role("button", name="Make the maps").click()
    expect(page.locator(".st-key-Correct-Dark figure img").first).to_be_visible(timeout=SLOW)
    page.get_by_role("tab", name="Attention and faithfulness").click()
    expect(page.get_by_role("button", name="Test the maps")).to_be_enabled()
