"""The pages Data, Who was left out and One face, in a real browser."""

import shutil

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import trustskin_core as ts

SITE = "<i>x</i> **y**"
# Runs each page for a server on every address, with no socket opened.


@pytest.fixture(scope="module")
def study(shared, tmp_path_factory):
    """Twelve faces, of which the six from one site are grey, and a file that is empty."""
    photos = tmp_path_factory.mktemp("photos")
    sources = sorted((shared / "london" / "neutral_front").glob("0*.jpg"))[:12]
    for at, source in enumerate(sources):
        Image.open(source).reduce(4).convert("L" if at < 6 else "RGB").save(photos / source.name)
    (photos / "empty.jpg").touch()
    names = [source.name for source in sources]
    labels = pd.DataFrame({"image": names, "site": [SITE] * 6 + ["z"] * 6, "label": "neutral"})
    folder = tmp_path_factory.mktemp("studies") / "twelve"
    return ts.measure(photos, folder, labels=labels, detector="mediapipe", workers=1)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home") / "TrustSkin"


@pytest.fixture(scope="module")
def url(serve, study, home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRUSTSKIN_HOME", str(home))
        return serve(study.folder.path)


def upload(page, label, files):
    box = page.get_by_test_id("stFileUploader").filter(has_text=label)
    with page.expect_response(lambda response: "upload_file" in response.url):
        box.locator("input[type=file]").set_input_files(files)
    expect(box.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)


def test_left_out_counts_warns_and_filters(page, url, study):
    page.goto(f"{url}/left_out")
    counts = page.locator(".st-key-reasons [data-testid=stMetricValue]")
    expect(counts).to_have_text(["0", "6", "0", "1", "0", "0"])
    warning = page.get_by_test_id("stAlert").filter(has_text="uneven")
    expect(warning).to_contain_text(f"whose site is '{SITE}' were left out (6 of 6)")
    expect(page.locator(".st-key-left-out-images img")).to_have_count(6)

    page.get_by_role("combobox", name="Reason").click()
    page.get_by_role("option", name="Unreadable").click()
    expect(page.locator(".st-key-left-out-images figure")).to_have_text(
        ["empty.jpgthe file is empty"]
    )

    page.locator(".st-key-left_right_l").get_by_role("slider").press("Home")
    expect(page.locator(".st-key-quality-effect")).to_contain_text("drop 6 of 6 faces")


def test_one_face_shows_what_export_says_and_follows_the_rules(page, url, study):
    face = ts.export(study, rules=ts.Rules().set("hl.light=99", "hl.dark=98")).iloc[8]
    page.goto(f"{url}/face?image={face['image']}&set=hl.light%3D99&set=hl.dark%3D98")
    expect(page.locator(".st-key-close-up img")).to_have_count(3)
    values = [f"{face[name]:.1f}" for name in ("lab_l", "lab_a", "lab_b")]
    values += [f"{face[name]:.1f}°" for name in ("ita", "hue")]
    expect(page.locator(".st-key-colour [data-testid=stMetricValue]")).to_have_text(values)
    expect(page.locator(".st-key-why-0")).to_contain_text(f"{face['ita_group']} by ITA")
    expect(page.locator(".st-key-why-1")).to_contain_text(f"L* of {values[0]} is below 98")

    page.get_by_label("Search by name").fill("empty")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stAlert")).to_contain_text("the file is empty")


def test_an_uploaded_photo_is_measured_and_not_stored(page, url, study, home, shared):
    before = study.folder.revision(), sorted(home.rglob("*"))
    photo = shared / "photos-as-saved" / "plain.heic"
    page.goto(f"{url}/face")
    page.get_by_text("Upload a photo").click()
    upload(page, "Photo", photo)
    lightness = f"{ts.measure_image(photo).lab[0]:.1f}"
    expect(page.locator(".st-key-colour [data-testid=stMetricValue]").first).to_have_text(lightness)
    assert (study.folder.revision(), sorted(home.rglob("*"))) == before


def test_uploads_become_a_study_that_opens(page, url, home, shared, tmp_path):
    (tmp_path / "labels.csv").write_text("file;emotion\nreference.png;1\ndim.jpg;0\n")
    page.goto(f"{url}/data")
    page.get_by_text("Upload photos").click()
    photos = [shared / "photos-as-saved" / name for name in ("reference.png", "dim.jpg")]
    upload(page, "Photos, or one ZIP", photos)
    upload(page, "Table of labels", tmp_path / "labels.csv")
    page.get_by_role("button", name="Measure", exact=True).click()
    expect(page.locator(".st-key-run")).to_contain_text("holds the codes '0', '1'")

    page.get_by_text("Options").click()
    page.get_by_role("textbox", name="Class names").fill("sad,happy")
    page.get_by_role("button", name="Measure", exact=True).click()
    expect(page.locator(".st-key-run")).to_contain_text("my-study: 2 of 2 images measured.")
    page.get_by_role("button", name="Open this study").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("my-study")
    assert ts.Study.open(home / "studies" / "my-study").labels["label"].tolist() == ["sad", "happy"]


def test_labels_in_the_predictions_box_outrank_the_folders(page, url, home, shared, tmp_path):
    images = [f"{folder}_front/{number}.jpg" for folder in ("plain", "smiling") for number in "12"]
    for image in images:
        (tmp_path / image).parent.mkdir(exist_ok=True)
        shutil.copy(shared / "photos-as-saved" / "dim.jpg", tmp_path / image)
    table = pd.DataFrame({"image": images, "prediction": ["neutral", *["happy"] * 3]})
    labelled = table.assign(label=["neutral"] * 2 + ["happy"] * 2, confidence=0.75, site="York")
    page.goto(f"{url}/data")
    page.get_by_label("Folder, ZIP or Parquet file").fill(str(tmp_path))
    run = page.locator(".st-key-run")
    for name, given, alert in (("bare", table, "Warning"), ("labelled", labelled, "Success")):
        given.to_csv(tmp_path / f"{name}.csv", index=False)
        upload(page, "Table of predictions", tmp_path / f"{name}.csv")
        page.get_by_label("Name of the study").fill(name)
        page.get_by_role("button", name="Measure", exact=True).click()
        expect(run.get_by_test_id(f"stAlertContent{alert}")).to_contain_text(f"{name}: 4 of 4")
        expect(run).not_to_contain_text("accuracy")
    made = home / "studies" / "labelled"
    assert ts.audit(made).overall.accuracy == 0.75
    assert ts.export(made)[["confidence", "site"]].to_numpy().tolist() == [[0.75, "York"]] * 4


def test_a_run_shows_progress_outlives_a_reload_and_can_be_cancelled(
    page, url, home, shared, tmp_path
):
    first = shutil.copy(shared / "photos-as-saved" / "tight-crop-64.jpg", tmp_path / "first.jpg")
    for number in range(4999):
        (tmp_path / f"{number}.jpg").hardlink_to(first)
    page.goto(f"{url}/data")
    page.get_by_label("Folder, ZIP or Parquet file").fill(f'"{tmp_path}"')
    page.get_by_label("Name of the study").fill("many")
    page.get_by_role("button", name="Measure", exact=True).click()
    expect(page.locator(".st-key-run")).to_contain_text("of 5,000, ")
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".st-key-run")).to_contain_text("Cancelled with")
    assert 0 < len(ts.Study.open(home / "studies" / "many")) < 5000


def test_another_study_opens_and_a_wrong_path_is_named(page, url, tmp_path):
    ts.import_table(pd.DataFrame({"hex": ["#a07e56"], "label": "sad"}), tmp_path / "other")
    page.goto(f"{url}/data")
    for path, where, words in (
        (tmp_path, "stMain", "is not a study"),
        (tmp_path / "other", "stSidebar", "Study: other"),
    ):
        page.get_by_label("Study folder").fill(str(path))
        page.get_by_role("button", name="Open", exact=True).click()
        expect(page.get_by_test_id(where)).to_contain_text(words)
