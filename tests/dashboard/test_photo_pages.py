"""The pages Data, Who was left out and One face, in a real browser."""

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import choose, expect_query, settled, upload

SITE = "<i>x</i> **y**"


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


def test_left_out_counts_warns_and_filters_and_keeps_each_choice(page, url, study):
    page.goto(f"{url}/left_out?details=1&quality=1")
    expect(page.locator(".headline")).to_contain_text("7 of the 13 images (53.8%) could not be")
    expect(page.get_by_role("row", name="Greyscale or one tint 6 6")).to_be_visible()
    warning = page.get_by_test_id("stAlert").filter(has_text="uneven")
    expect(warning).to_contain_text(f"whose site is '{SITE}' were left out (6 of 6)")
    expect(page.locator(".st-key-left-out-images img")).to_have_count(6)
    expect(page.get_by_test_id("stMain")).not_to_contain_text("_colour")

    choose(page, "Reason", "Unreadable")
    images = page.locator(".st-key-left-out-images figure")
    expect(images).to_have_text(["empty.jpgthe file is empty"])
    page.locator(".st-key-left_right_l").get_by_role("slider").press("Home")
    effect = page.locator(".st-key-quality-effect")
    expect(effect).to_contain_text("drop 6 of 6 faces")
    expect_query(page, details=["1"], quality=["1"], reason=["unreadable"], left_right_l=["0"])

    page.reload()
    expect(effect).to_contain_text("100.0%")
    expect(images).to_have_count(1)
    page.go_back()
    expect(page.get_by_text("These limits drop no face.")).to_be_visible()
    expect(images).to_have_count(1)
    page.go_back()
    expect(images).to_have_count(7)


def test_left_out_keeps_its_group_and_its_page(page, link, tmp_path):
    table = pd.DataFrame({"image": [f"{at:02}.jpg" for at in range(90)], "hex": "#a07e56"})
    table["status"] = ["no_face"] * 60 + ["ok"] * 30
    ts.import_table(table.assign(site=["north", "south"] * 45), tmp_path / "study")
    page.goto(link(tmp_path / "study", "/left_out"))
    images = page.locator(".st-key-left-out-images figure")
    choose(page, "Whose site is", "south")
    choose(page, "Page", "2 of 2")
    last = [f"{at}.jpgNo face found" for at in range(49, 60, 2)]
    expect(images).to_have_text(last)
    settled(page)
    page.reload()
    expect(images).to_have_text(last)
    choose(page, "Whose site is", "north")
    expect(images.first).to_contain_text("00.jpg")
    page.go_back()
    expect(images).to_have_text(last)


def test_skin_or_light_opens_with_the_cause(page, serve):
    page.goto(serve() + "/measurement?model=light-only")
    expect(page.locator(".headline")).to_contain_text("Both skin and light matter: the model does")
    expect(page.locator(".st-key-slopes")).to_be_in_viewport(ratio=1)
    expect(page.locator("figure img").first).to_be_in_viewport()


def test_one_face_shows_what_export_says_and_follows_the_rules(page, url, study):
    face = ts.export(study, rules=ts.Rules().set("hl.light=99", "hl.dark=98")).iloc[8]
    page.goto(f"{url}/face?image={face['image']}&set=hl.light%3D99&set=hl.dark%3D98&details=1")
    expect(page.locator(".st-key-close-up img")).to_have_count(3)
    groups = f"{face['ita_group']} by ITA and Dark by H*-L*"
    expect(page.locator(".headline")).to_have_text(f"This face measures {groups}.")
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
    page.goto(f"{url}/face?details=1")
    page.get_by_text("Upload a photo").click()
    upload(page, "Photo", photo)
    lightness = f"{ts.measure_image(photo).lab[0]:.1f}"
    expect(page.locator(".st-key-colour [data-testid=stMetricValue]").first).to_have_text(lightness)
    assert (study.folder.revision(), sorted(home.rglob("*"))) == before


def test_another_study_opens_and_a_wrong_path_is_named(page, url, tmp_path):
    ts.import_table(pd.DataFrame({"hex": ["#a07e56"], "label": "sad"}), tmp_path / "other")
    page.goto(f"{url}/data")
    for path, where, words in (
        (tmp_path, "stMain", "is not a study"),
        (tmp_path / "other", "stSidebar", "Study: other"),
    ):
        page.get_by_label("Study folder").fill(str(path))
        page.get_by_test_id("stMain").get_by_test_id("stFormSubmitButton").get_by_role(
            "button"
        ).click()
        expect(page.get_by_test_id(where)).to_contain_text(words)


def test_implausible_faces_are_among_those_left_out_and_a_face_opens_in_one_click(page, serve):
    aside = ts.audit("demo", rules=ts.Rules().set("plausible.hue=30,100")).groups.implausible.sum()
    page.goto(serve() + "/left_out?set=plausible.hue%3D30,100")
    expect(page.locator(".headline")).to_contain_text(f"{aside} measured faces have a colour that")
    page.get_by_text("What if poor photos").click()
    page.get_by_text("of nearly one tint").click()
    expect_query(page, set=["plausible.hue=30,100"], quality=["1"], tinted=["1"])
    page.reload()
    expect(page.locator(".st-key-quality-effect")).to_contain_text("The limits drop 3 of")
    face = page.locator("a.face").filter(has=page.locator("img")).last
    image = face.get_attribute("aria-label")
    face.click()
    expect(page.get_by_role("heading", name="One face")).to_be_visible()
    expect_query(page, set=["plausible.hue=30,100"], image=[image])
