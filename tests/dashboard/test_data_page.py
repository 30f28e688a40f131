"""Data changes only what it is asked to, keeps no stray upload, and survives a bad download."""

import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.conftest import unused_port
from tests.dashboard import browsing
from tests.dashboard.browsing import go_to, settled, upload
from tests.dashboard.test_no_terminal import SLOW, fill, start
from tests.fairness.test_unfinished import add_photos, measured
from tests.models.stand_ins import mean_colour_network
from trustskin_core.study.ratings.store import ratings_of


class Mirror(BaseHTTPRequestHandler):
    """By its `mood`, it answers 503, or begins a file and then falls silent or never ends it."""

    mood = "busy"
    asked = threading.Event()

    def do_GET(self):
        self.asked.set()
        busy = Mirror.mood == "busy"
        self.send_response(503 if busy else 200)
        self.send_header("Content-Length", "0" if busy else "1000000")
        self.end_headers()
        with suppress(OSError):
            while Mirror.mood != "busy":
                self.wfile.write(b"0" if Mirror.mood == "endless" else b"")
                time.sleep(0.1)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home") / "TrustSkin"


@pytest.fixture(scope="module")
def url(serve, home):
    mirror = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    threading.Thread(target=mirror.serve_forever, args=(0.05,), daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRUSTSKIN_HOME", str(home))
        patch.setenv("TRUSTSKIN_MIRROR", f"http://127.0.0.1:{mirror.server_port}")
        patch.setenv("TRUSTSKIN_CACHE", str(home.with_name("cache")))
        patch.delenv("TRUSTSKIN_MODELS")
        address = serve("demo", "--host=127.0.0.1")
    yield address
    Mirror.mood = "busy"
    mirror.shutdown()
    mirror.server_close()


@pytest.fixture
def network(tmp_path):
    """It calls every skin colour happy."""
    weights = np.array([[1, 0], [0, 0], [0, 1]])
    return mean_colour_network(tmp_path / "net.onnx", 3, 8, weights)


def zipped(folder, numbers):
    add_photos(folder, numbers)
    return shutil.make_archive(folder, "zip", folder)


def stored(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


def choose(page, label, option):
    """A list closes when the page moves, as it does while a box unfolds or scrolls into view."""
    settled(page)
    page.get_by_role("combobox", name=label, exact=True).scroll_into_view_if_needed()
    settled(page)
    browsing.choose(page, label, option)


def start_button(page):
    return page.get_by_test_id("stMain").get_by_role("button", name="Start", exact=True)


def tick(page, label):
    page.get_by_text(label, exact=True).click()
    expect(page.get_by_role("checkbox", name=label)).to_be_checked()


def upload_photos(page, url, file):
    page.goto(f"{url}/data")
    page.get_by_text("Upload photos").click()
    upload(page, "Photos, or one ZIP", file)
    as_aligned_crops(page)


def as_aligned_crops(page):
    expect(page.locator(".st-key-understood")).to_contain_text("What was understood")
    page.get_by_text("Correct it", exact=True).click()
    choose(page, "Face detector", "None: aligned crops")
    settled(page)


def give_model(page, file):
    choose(page, "Model to run", "Upload a file")
    upload(page, "Model file", file)
    fill(page, "Class names, in the model's order", "happy,sad")
    fill(page, "Black and white", "0,1")
    settled(page)


def test_making_a_study_never_changes_another_unasked(page, url, home, tmp_path):
    photos, folder = tmp_path / "photos", home / "studies" / "my-study"
    add_photos(photos, range(4))
    table = pd.DataFrame({"image": sorted(each.name for each in photos.iterdir())})
    table = table.assign(label="happy", prediction="happy")
    ts.measure(photos, folder, labels=table, detector="none", workers=1)
    table.assign(label=["happy", "sad"] * 2).to_csv(tmp_path / "other.csv", index=False)
    before = stored(folder)

    page.goto(f"{url}/data")
    fill(page, "Folder, ZIP or Parquet file", photos)
    upload(page, "Table of labels", tmp_path / "other.csv")
    as_aligned_crops(page)
    expect(page.get_by_role("textbox", name="Name of the study")).to_have_value("my-study-2")
    start(page, "my-study-2: 4 of 4")
    fill(page, "Name of the study", "my-study")
    expect(page.get_by_test_id("stMain")).to_contain_text("already a study named 'my-study'")
    expect(start_button(page)).to_be_disabled()
    assert stored(folder) == before
    assert ts.audit(folder.with_name("my-study-2")).overall.accuracy == 0.5

    run = page.locator(".st-key-run")
    for query, shown in ((f"?study={folder}", 0), ("", 1)):
        page.goto(f"{url}/data{query}")
        expect(start_button(page)).to_be_visible()
        expect(run).to_have_count(shown)
    shutil.rmtree(folder.with_name("my-study-2"))
    page.reload()
    expect(start_button(page)).to_be_visible()
    expect(run).to_have_count(0)


def test_a_refusal_keeps_the_old_photos_and_deleting_leaves_no_upload(page, url, home, tmp_path):
    folder, uploads = home / "studies" / "zipped", home / "uploads"
    (bad := tmp_path / "bad.onnx").write_text("no model")
    old, new = zipped(tmp_path / "old", range(3)), zipped(tmp_path / "new", range(3, 7))
    upload_photos(page, url, old)
    fill(page, "Name of the study", "zipped")
    start(page, "zipped: 3 of 3")
    before = stored(folder), stored(uploads / "zipped")

    upload_photos(page, url, new)
    give_model(page, bad)
    fill(page, "Name of the study", "zipped")
    tick(page, "Replace what is there")
    start(page, "bad.onnx")
    expect(page.locator(".st-key-run").get_by_test_id("stAlertContentError")).to_be_visible()
    assert eventually(lambda: (stored(folder), stored(uploads / "zipped")) == before)

    upload_photos(page, url, new)
    fill(page, "Name of the study", "zipped")
    tick(page, "Replace what is there")
    start(page, "zipped: 4 of 4")
    assert eventually(lambda: [each.name for each in stored(uploads / "zipped")] == ["new.zip"])

    page.get_by_role("button", name="Open this study").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Study: zipped")
    assert eventually(lambda: len([*uploads.rglob("*.zip")]) == 1)
    go_to(page, "data")
    page.get_by_text("Upload photos").click()
    upload(page, "Photos, or one ZIP", new)
    expect(page.locator(".st-key-understood")).to_contain_text("What was understood")
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete this study").click()
    expect(page.get_by_test_id("stMain")).to_contain_text("'zipped' was deleted")
    expect(page.locator(".st-key-run")).to_have_count(0)
    settled(page)
    assert not stored(uploads)


def test_an_addition_is_made_whole_or_not_at_all(page, url, home, network, tmp_path):
    study = measured(tmp_path, range(4))
    page.goto(f"{url}/data?study={study}")
    page.get_by_role("radio", name="Add to this study").click()
    give_model(page, network)
    before = stored(study)
    (tmp_path / "beyond.csv").write_text("image,label\n000.png,fear\n001.png,sad\n")
    upload(page, "Table of labels", tmp_path / "beyond.csv")
    expect(page.locator(".st-key-understood")).to_contain_text("1 fear")
    start(page, "cannot predict 'fear'")
    assert stored(study) == before
    assert eventually(lambda: not [*home.glob("uploads/[!.]*/*/net.onnx")])

    (tmp_path / "within.csv").write_text("image,label\n000.png,sad\n001.png,sad\n")
    upload(page, "Table of labels", tmp_path / "within.csv")
    expect(page.locator(".st-key-understood")).to_contain_text("2 sad")
    start(page, "with predictions by net")
    assert ts.audit(study).overall.accuracy == 0.5

    fill(page, "Class names, in the model's order", "sad,happy")
    settled(page)
    start(page, "already has predictions named 'net'")
    tick(page, "Replace what is there")
    start(page, "with predictions by net")
    assert set(ts.Study.open(study).predictions().predicted) == {"sad"}


def test_classes_can_be_merged_as_the_page_advises(page, url, network, tmp_path):
    study, understood = measured(tmp_path, range(3)), page.locator(".st-key-understood")
    labels = {"image": ["000.png", "001.png", "002.png"], "label": ["smile", "non-smile", "smile"]}
    ts.add_labels(study, pd.DataFrame(labels))
    (tmp_path / "vendor.csv").write_text("image,prediction\n000.png,happy\n001.png,sad\n")
    page.goto(f"{url}/data?study={study}")
    page.get_by_role("radio", name="Add to this study").click()
    give_model(page, network)
    upload(page, "Table of labels", tmp_path / "vendor.csv")
    expect(understood).to_contain_text("“Rename or merge classes” with “happy=smile,*=non-smile”")
    page.get_by_text("Correct it", exact=True).click()
    fill(page, "Rename or merge classes", "happy=smile,*=non-smile")
    expect(understood).to_contain_text("1 non-smile, 1 smile")
    start(page, "with predictions by vendor")
    vendor, net = (ts.audit(study, model=name).overall.accuracy for name in ("vendor", "net"))
    assert (vendor, net) == (1, pytest.approx(2 / 3))


@pytest.mark.slow
def test_a_batchs_results_and_a_table_with_no_colours_are_taken_in(page, url, tmp_path):
    study, understood = measured(tmp_path, range(4)), page.locator(".st-key-understood")
    tasks = [each.name for each in ts.export_batch(study, tmp_path / "batch", 2).rglob("rate-*")]
    results = {"WorkerId": "W1", "Input.image_url": tasks, "Answer.monk.label": 5}
    pd.DataFrame(results).to_csv(tmp_path / "results.csv", index=False)
    page.goto(f"{url}/data?study={study}&from=add")
    upload(page, "Table of labels", tmp_path / "results.csv")
    expect(understood).to_contain_text("2 ratings of 2 images, by 1 rater")
    start(page, "4 of 4")
    assert ratings_of(ts.Study.open(study)).current["monk"].tolist() == [5, 5]

    (tmp_path / "plain.csv").write_text("image,label,sex\na.jpg,happy,f\nb.jpg,sad,m\n")
    page.get_by_role("radio", name="A table alone").click()
    upload(page, "Table of colours", tmp_path / "plain.csv")
    expect(understood).to_contain_text("choose “red”, “green” and “blue” under “Columns”")
    fill(page, "Name of the study", "plain")
    start(page, "plain: 2 images, no colours")


def test_the_column_of_ratings_can_be_chosen_as_the_page_advises(page, url, tmp_path):
    study, understood = measured(tmp_path, range(2)), page.locator(".st-key-understood")
    (tmp_path / "rated.csv").write_text("image,monk,mst\n000.png,2,3\n001.png,8,9\n")
    page.goto(f"{url}/data?study={study}")
    page.get_by_role("radio", name="Add to this study").click()
    upload(page, "Table of labels", tmp_path / "rated.csv")
    expect(understood).to_contain_text("To pick one, choose “Monk step” under “Columns”")
    page.get_by_text("Correct it", exact=True).click()
    choose(page, "Monk step", "mst")
    expect(understood).not_to_contain_text("Choose one")
    start(page, "2 of 2")
    assert sorted(ratings_of(ts.Study.open(study)).current["monk"]) == [3, 9]


def test_a_stopped_model_is_not_final_on_any_page_and_can_be_resumed(
    page, url, home, network, tmp_path
):
    folder = home / "studies" / "stopped"
    add_photos(photos := tmp_path / "photos", range(4))
    labels = pd.DataFrame({"image": [f"{n:03d}.png" for n in range(6)], "label": "happy"})
    how = {"labels": labels, "detector": "none", "workers": 1}
    ts.run(photos, folder, models=network, classes="happy,sad", scale="0,1", **how)
    add_photos(photos, range(4, 6))
    ts.measure(photos, folder, **how)
    said = page.locator(".st-key-unfinished")
    for name in ("", "fairness", "tune", "review", "tour", "report", "data"):
        page.goto(f"{url}/{name}?study={folder}")
        expect(said).to_contain_text("Predicting with 'net' is unfinished, with 2 images to go")
        expect(said).not_to_contain_text("trustskin")

    go_to(page, "review")
    said.get_by_role("button", name="Resume").click()
    run = page.locator(".st-key-run")
    expect(run).to_contain_text("stopped: 6 of 6", timeout=SLOW)
    expect(said).to_have_count(0)
    assert ts.audit(folder).overall.n == 6

    add_photos(photos, [6])
    fill(page, "Folder, ZIP or Parquet file", photos)
    as_aligned_crops(page)
    give_model(page, network)
    fill(page, "Name of the study", "stopped")
    tick(page, "Resume that study")
    start(page, "stopped: 7 of 7")
    expect(run.get_by_test_id("stAlert")).to_be_in_viewport()
    assert ts.Study.open(folder).predictions().predicted.count() == 7


def test_the_preview_obeys_hide_all_faces_and_goes_with_the_tab(page, url, home, network, tmp_path):
    upload_photos(page, url, zipped(tmp_path / "previewed", range(2)))
    give_model(page, network)
    understood = page.locator(".st-key-understood")
    expect(understood.locator("img")).to_be_visible()
    page.get_by_text("Hide all faces", exact=True).click()
    expect(understood.locator("img")).to_have_count(0)
    expect(understood).to_contain_text("net is shown")

    def drafts():
        names = ("previewed.zip", "net.onnx", "answer")
        return [path for name in names for path in home.glob(f"uploads/.draft-*/*/{name}")]

    assert len(drafts()) == 3
    page.close()
    assert eventually(lambda: not drafts())


@contextmanager
def own_server():
    port = str(unused_port())
    command = [sys.executable, "-m", "trustskin_core", "view", "--no-browser", "--port", port]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http://[^/]+", server.stdout.readline())[0]
        finally:
            server.kill()


def test_uploads_outlast_neither_a_stopped_nor_a_killed_server(new_page, tmp_path, monkeypatch):
    monkeypatch.setenv("TRUSTSKIN_HOME", str(home := tmp_path / "home"))
    with own_server() as (server, url):
        upload_photos(new_page(offline=True), url, zipped(tmp_path / "first", range(2)))
    assert [*home.rglob("first.zip")]
    with own_server() as (server, url):
        upload_photos(new_page(offline=True), url, zipped(tmp_path / "second", range(2)))
        assert [each.name for each in home.rglob("*.zip")] == ["second.zip"]
        if sys.platform != "win32":  # there, it is the same as a kill
            server.terminate()
            server.wait(30)
            assert not [*(home / "uploads").iterdir()]


def ask_for_a_public_model(page, url, photos):
    add_photos(photos, range(2))
    page.goto(f"{url}/data")
    fill(page, "Folder, ZIP or Parquet file", photos)
    as_aligned_crops(page)
    choose(page, "Model to run", "mini-xception")
    fill(page, "Name of the study", "downloaded")
    settled(page)


@pytest.mark.parametrize(
    ("mood", "cause"),
    [("busy", "answered 503"), pytest.param("silent", "sent nothing", marks=pytest.mark.slow)],
)
def test_a_failed_download_names_its_cause_and_a_remedy(page, url, home, tmp_path, mood, cause):
    Mirror.mood = mood
    ask_for_a_public_model(page, url, tmp_path / "photos")
    start(page, cause)
    expect(page.locator(".st-key-run")).to_contain_text("set TRUSTSKIN_MODELS")
    expect(start_button(page)).to_be_enabled()
    assert not (home / "studies" / "downloaded").exists()


def test_a_hung_download_leaves_the_page_usable_and_can_be_cancelled(page, url, home, tmp_path):
    Mirror.mood, run = "endless", page.locator(".st-key-run")
    ask_for_a_public_model(page, url, tmp_path / "photos")
    Mirror.asked.clear()
    start_button(page).click()
    assert Mirror.asked.wait(60)
    expect(run.get_by_role("button", name="Cancel")).to_be_in_viewport(ratio=1)
    page.get_by_text("Hide all faces", exact=True).click()
    expect(page).to_have_url(re.compile("faces=hidden"))
    run.get_by_role("button", name="Cancel").click()
    expect(run).to_contain_text("Cancelled")
    expect(start_button(page)).to_be_enabled()
    assert not (home / "studies" / "downloaded").exists()
    assert {each.name for each in home.with_name("cache").iterdir()} <= {"demo-results"}
