"""What the pages draw and read when a study is large, or still being written."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

import trustskin_core as ts
from pages.widgets import charts
from pages.widgets.navigation import JOB_OF
from pages.widgets.page_view import PageView
from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.compute import cached
from trustskin_core.questions.measurement.tones import hue_lightness_scatter
from trustskin_core.questions.thresholds.tuning import face_columns
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.manifest import Manifest
from trustskin_core.study.shards import Shards
from trustskin_core.study.watched import FOLLOWED_IMAGES
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups


def light_crowd_and_few_dark(crowd, dark):
    rng = np.random.default_rng(0)
    lightness = np.concatenate([rng.normal(68, 5, crowd).clip(45, 90), rng.uniform(22, 36, dark)])
    return np.column_stack([lightness, rng.normal([12, 17], [2, 3], (crowd + dark, 2))])


def test_a_large_scatter_keeps_every_rare_dark_face_and_says_what_it_draws():
    lab = light_crowd_and_few_dark(449_948, 52)
    colours = Colours.from_lab(lab)
    figure = hue_lightness_scatter(colours, assign_groups(colours, ts.Rules()))
    drawn = np.array(figure.data[0].y)
    assert len(drawn) == 3000
    assert sorted(drawn[drawn < 37]) == sorted(lab[-52:, 0].round(2))
    assert drawn.max() > lab[:, 0].max() - 2
    assert figure.layout.title.subtitle.text.startswith("3,000 of 450,000 faces, thinned")


def test_the_tuner_draws_every_rare_dark_face_and_counts_every_face():
    table = pd.DataFrame(light_crowd_and_few_dark(9948, 52), columns=["lab_l", "lab_a", "lab_b"])
    cohort, rules = select_cohort(ts.Study.from_table(table)), ts.Rules()
    sent = face_columns(cohort, np.arange(10_000), rules.ita.formula)
    assert len(sent["drawn"]) == 3000 and set(range(9948, 10_000)) <= set(sent["drawn"])
    assert np.count_nonzero(sent["lightness.values"][sent["lightness"]] < 37) == 52


def test_a_gallery_reads_only_the_thumbnails_on_screen_and_each_once(monkeypatch, tmp_path):
    study = shutil.copytree(DEMO, tmp_path / "s", ignore=shutil.ignore_patterns("photos", "keras"))
    fetched, fetch, read = [], Shards.fetch, Shards.read

    def spying_fetch(shards, places, columns):
        fetched.extend(row["image"] for row in fetch(shards, places, ["image"]))
        return fetch(shards, places, columns)

    def spying_read(shards, columns):
        assert "thumbnail" not in columns
        return read(shards, columns)

    monkeypatch.setattr(Shards, "fetch", spying_fetch)
    monkeypatch.setattr(Shards, "read", spying_read)
    monkeypatch.setattr("pages.widgets.session._study_path", lambda: str(study))
    monkeypatch.setattr(charts, "_component", lambda **_: None)  # it needs a browser
    script = (
        "from pages.widgets import address, session\n"
        "address.follow('skin_tone'), session.refresh()\n"
        "__import__('runpy').run_module('pages.skin_tone')"
    )
    page = AppTest.from_string(script, default_timeout=60).run().run()
    assert not page.exception
    html = "".join(each.proto.body for each in page.get("html"))
    shown = re.findall(r'<img [^>]* alt="([^"]+)"', html)
    assert len(shown) == 36 and sorted(fetched) == sorted(shown)


def begun(path):
    """The demo as `measure` leaves it before its first shard."""
    path.mkdir()
    for name in ("manifest.json", "labels.parquet"):
        shutil.copy(DEMO / name, path)
    (path / "faces").mkdir()
    (path / "faces" / ".000001.parquet.draft").write_bytes(b"PAR1")
    return path


def arrives(study, part):
    (study / part).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(DEMO / part, study / "draft").rename(study / part)


def test_a_study_is_followed_from_its_first_moment_to_its_predictions(page, serve, tmp_path):
    study = begun(tmp_path / "study")
    page.goto(serve(study) + "/fairness")
    main, note = page.get_by_test_id("stMain"), page.locator(".st-key-growing")
    expect(note).to_contain_text("cover 0 of 1,806 images")

    arrives(study, "faces/000001.parquet")
    arrives(study, "models/001/model.json")
    note.get_by_role("button").click()
    expect(note).to_contain_text(f"cover {len(pd.read_parquet(study / 'faces/000001.parquet'))} of")
    expect(main).to_contain_text("No labelled face of this split has a prediction")

    for part in ("faces", "models/001/predictions"):
        for shard in sorted((DEMO / part).iterdir()):
            if not (study / part / shard.name).exists():
                arrives(study, shard.relative_to(DEMO))
    note.get_by_role("button").click()
    overall = ts.audit("demo").overall
    main.get_by_text("The rest of the answer").click()
    expect(main).to_contain_text(f"right on {overall.accuracy:.0%} of {overall.n:,} faces")
    expect(note).to_have_count(0)


def test_a_large_study_stays_as_it_is_until_the_viewer_asks(page, serve, tmp_path):
    def write(first, count):
        colour = {"r": 160, "g": 126, "b": 86, "lab_l": 55.1, "lab_a": 7.8, "lab_b": 26.7}
        images = np.arange(first, first + count).astype(str)
        folder.faces.append(pd.DataFrame({"image": images, "status": "ok", **colour}))

    folder, size = StudyFolder(tmp_path), FOLLOWED_IMAGES + 1
    folder.write_manifest(Manifest(found=size + 500))
    write(0, size)
    page.goto(serve(tmp_path) + "/data")
    main, note = page.get_by_test_id("stMain"), page.locator(".st-key-growing")
    expect(main).to_contain_text(f"{size:,} of {size:,} images measured")

    write(size, 500)
    page.get_by_text("Hide all faces").click()
    expect(note).to_contain_text("More has been written")
    expect(main).to_contain_text(f"{size:,} of {size:,} images measured")
    note.get_by_role("button").click()
    expect(main).to_contain_text(f"{size + 500:,} of {size + 500:,} images measured")


@pytest.mark.slow
@pytest.mark.parametrize("parts", [(), ("faces/000002.parquet", "models/001/model.json")])
def test_every_page_draws_a_half_made_study(page, serve, tmp_path, parts):
    study = begun(tmp_path / "study")
    for part in parts:
        arrives(study, part)
    for name in JOB_OF:
        page.goto(f"{serve(study)}/{name.replace('start', '')}")
        page.locator(".st-key-growing").wait_for()
        page.locator("[data-test-script-state=notRunning]").wait_for()
        assert not page.get_by_test_id("stAlertContentError").all_inner_texts(), name


def test_one_viewers_failed_job_is_tried_again_for_the_next(monkeypatch):
    monkeypatch.setattr("pages.widgets.address.finish", lambda: None)  # it needs a viewer
    divisors, owner, first, second = [1, 0], PageView(), PageView(), PageView()
    slow = cached(slow=True, meanwhile=lambda _: None)(lambda _: 1 / divisors.pop())
    assert first.computed(lambda: slow(owner)) is None
    with pytest.raises(ZeroDivisionError):
        first.finish()
    assert second.computed(lambda: slow(owner)) is None
    second.finish()
    assert PageView().computed(lambda: slow(owner)) == 1
