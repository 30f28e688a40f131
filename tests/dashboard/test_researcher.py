"""The researcher's job, in a real browser: tuning thresholds and overrides."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import expect_query, go_to, query, settled
from tests.dashboard.tuning import FAULTS, agrees_with_python, grab, point, ready, tiles
from tests.rating.studies import rate_guided, toned_faces
from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.output.units import in_points, points_number
from trustskin_core.report.audit import Audit
from trustskin_core.report.tuner import tuned_faces

LAPTOP = (1366, 768)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Faces exactly on slider steps, overridden and implausible ones, an unpredicted class."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "lab_l": random.integers(50, 160, 900) / 2,
            "lab_a": random.uniform(-2, 14, 900),
            "lab_b": random.integers(-2, 22, 900),
            "label": random.choice(["happy", "sad", "fear", None], 900, p=[0.5, 0.4, 0.03, 0.07]),
            "prediction": random.choice(["happy", "sad", "anger"], 900),
        }
    )
    return ts.import_table(table, tmp_path_factory.mktemp("awkward") / "study")


@pytest.mark.parametrize("metric", ["recall", "precision", "f1"])
def test_during_a_drag_every_number_is_pythons(page, link, awkward, metric):
    cohort = select_cohort(awkward)
    page.goto(link(awkward.folder.path, f"/tune?set=hl.dark%3D36.77&metric={metric}"))
    ready(page)
    first = agrees_with_python(page, cohort, metric)
    assert first.rules.changes() == ["hl.dark=36.77"]
    assert first.groups.caught["brown"] and first.groups.implausible.any()
    seen = set()
    for name, axis in (("L* light", (0, 1)), ("ITA dark", (1, 0))):
        x, y = grab(page, f"{name} threshold")
        before = sorted(query(page)["set"])
        for pixels in range(-240, 241, 17):
            page.mouse.move(x + pixels * axis[0], y + pixels * axis[1])
            seen.add(agrees_with_python(page, cohort, metric).rules)
        assert sorted(query(page)["set"]) == before
        page.mouse.up()
        assert sorted(query(page)["set"]) != before
    assert len(seen) > 25


@pytest.fixture(scope="module")
def guided(tmp_path_factory):
    """So few ratings that some sums of weights are negative, and some steps have no rated face."""
    table, steps = toned_faces(600)
    table.loc[::13, "lab_b"], table.loc[::17, "label"] = -9, None
    table.loc[::11, ["lab_l", "lab_a", "lab_b"]] = np.nan
    study = ts.import_table(table, tmp_path_factory.mktemp("guided") / "study")
    steps = steps.clip(upper=8)
    rate_guided(study, steps, 70)
    rate_guided(study, steps + 1, 6, rater="bob")
    return study


def test_after_guided_rating_every_number_is_pythons_and_faces_are_rated_ones(
    new_page, link, guided
):
    page, cohort = new_page(size=LAPTOP), select_cohort(guided)
    page.goto(link(guided.folder.path, "/tune?beside=rated&metric=f1&set=hl.dark%3D55"))
    ready(page)
    first = agrees_with_python(page, cohort, "f1", beside="rated")
    assert (first.methods["rated"].weights.values < 0).any()
    assert page.locator(".tuner").evaluate(FAULTS) == []
    stage, seen = page.locator(".hl .stage").bounding_box(), set()
    for name, keys in (
        ("Rated dark", ["Home", *["ArrowRight"] * 13]),
        ("Rated light", ["End", *["ArrowLeft"] * 5]),
        ("Rated dark", ["ArrowRight", "ArrowLeft"]),
        ("L* dark", ["Shift", *["ArrowDown"] * 3]),
    ):
        page.get_by_role("slider", name=f"{name} threshold").focus()
        for key in keys:
            page.keyboard.down(key)
            result = agrees_with_python(page, cohort, "f1", beside="rated")
            seen.add(result.rules)
        shown = [face for row in tiles(page) for face in row if face is not None]
        rated = result.methods["rated"].grouping.codes[tuned_faces(result).order[shown]] < 3
        assert shown and rated.all() == name.startswith("Rated")
    assert len(seen) > 18
    counts = page.locator(".rated .thin small").all_inner_texts()
    assert any(int(count or 0) >= 10 for count in counts)  # many faces, but few ratings
    assert page.locator(".hl .stage").bounding_box()["height"] == stage["height"]


def test_the_saved_talk_follows_the_weights_too(page, guided, tmp_path, trustskin):
    assert trustskin("report", guided.folder.path, "--talk", tmp_path / "talk.html").code == 0
    page.goto((tmp_path / "talk.html").as_uri())
    page.get_by_role("button", name="Tune", exact=True).click()
    ready(page)
    for beside in ("rated", "ita"):
        page.get_by_label("On the left").select_option(beside)
        expect(page.locator(f"section.{beside}")).to_be_visible()
        for name in ("brown G from", "L* dark threshold"):
            x, y = grab(page, name)
            page.mouse.move(x - 40, y - 20)
            result = agrees_with_python(page, select_cohort(guided), beside=beside)
            page.mouse.up()
    assert result.thresholds("ita").dark_group.caught.value


def test_bounds_follow_the_drag_with_pythons_numbers_and_open_wide_again(page, link, awkward):
    settings = ["override.pale.group=Light", "override.pale.r=120.25,255"]
    cohort, rules = select_cohort(awkward), ts.Rules().set(*settings)
    page.goto(link(awkward.folder.path, "/tune?" + "&".join(f"set={at}" for at in settings)))
    ready(page)
    colours = page.locator(".chip").evaluate_all(
        "all => all.map(chip => getComputedStyle(chip).borderLeftColor)"
    )
    assert len(set(colours)) == 3
    for rule, bounds in {
        "brown": ("R from", "G to", "B to", "Hue to", "R − G <", "G − B <"),
        "pale": ("Hue to", "R − G <"),
        "implausible": ("Hue to", "Chroma ≥"),
    }.items():
        page.get_by_role("button", name=rule, exact=True).click()
        for bound in bounds:
            x, y = grab(page, f"{rule} {bound}")
            counts = set()
            wide = -300 if bound in ("R from", "Chroma ≥") else 300
            for pixels in (-130, -100, -25, -8, 25, wide):
                page.mouse.move(x + pixels, y)
                result = agrees_with_python(page, cohort, rules=rules)
                counts.add((*result.groups.caught.values(), result.groups.implausible.sum()))
            page.mouse.up()
            rules = result.rules
            assert len(counts) > 1, bound
    assert rules.overrides[1] == ts.Rules().set(*settings).overrides[1]
    assert (rules.plausible.hue, rules.plausible.min_chroma) == ((0, 360), 0)
    page.wait_for_url("**min_chroma%3D0*")
    page.reload()
    ready(page)
    assert agrees_with_python(page, cohort, rules=rules).rules == rules


@pytest.mark.parametrize("setting", ["override.brown.enabled=true", "override.all.group=Medium"])
def test_an_outline_holds_what_it_catches_and_stays_in_the_plot(page, link, awkward, setting):
    result = Audit.of(select_cohort(awkward), ts.Rules().set(setting))
    page.goto(link(awkward.folder.path, f"/tune?set={setting}"))
    ready(page)
    outline, *ranges = page.locator(".tuner").evaluate(
        """root => { const { plot } = root.getRootNode().tuner.panels[1];
                     return [plot.outlines.at(-1), plot.x.range, plot.y.range]; }"""
    )
    low, high = np.transpose(ranges)
    assert ((low <= outline) & (outline <= high)).all()
    caught = result.cohort.colours[result.groups.override == len(result.rules.overrides) - 1]
    points = np.column_stack([caught.hue, caught.lightness])
    assert Path(outline).contains_points(points).mean() > 0.9
    if "brown" in setting:  # its hues run from 20 to 50, and its R from 100 to 140
        assert np.ptp(outline, axis=0) == pytest.approx([30, 12], abs=1.5)


def test_all_four_fit_a_laptop_and_faces_stay_put_unless_they_change_group(new_page, serve):
    page, cohort = new_page(size=LAPTOP), select_cohort(ts.Study.open("demo"))
    page.goto(serve() + "/tune")
    ready(page)
    expect(page.locator(".gallery img").last).to_have_js_property("naturalWidth", 128)
    expect(page.locator(".hl .standing").first).to_have_text("Could be chance")
    result, before, replaced = agrees_with_python(page, cohort), tiles(page), 0
    order, right = tuned_faces(result).order, cohort.true == cohort.predicted
    plot = page.locator(".ita .stage").bounding_box()
    assert len(before) == 6 and all(len(row) >= 3 and None not in row for row in before)
    for name, method, axis in (("L* dark", "hl", (0, -1)), ("ITA light", "ita", (-1, 0))):
        x, y = grab(page, f"{name} threshold")
        for pixels in (15, 30, 45, 600, -600, 15):
            page.mouse.move(x + pixels * axis[0], y + pixels * axis[1])
            codes = agrees_with_python(page, cohort).methods[method].grouping.codes
            rows, now = (2 * codes + ~right)[order], tiles(page)
            for row, (old, new) in enumerate(zip(before, now, strict=True)):
                shown = [face for face in new if face is not None]
                assert len(set(shown)) == min(len(new), np.count_nonzero(rows == row))
                assert (rows[shown] == row).all()
                for was, face in zip(old, new, strict=True):
                    assert was is None or face == was or rows[was] != row
                    replaced += face != was
            before = now
            assert page.locator(".tuner").evaluate(FAULTS) == []
        expect(page.locator(f".{method} .standing").first).to_have_text("Not tested")
        page.mouse.up()
        expect(page.locator(f".{method} .standing").first).to_have_text("Could be chance")
        settled(page, 0)
        assert page.locator(".ita .stage").bounding_box() == plot
    assert replaced > 10
    expect(page.locator(".upper h3")).to_have_text(["ITA (exploratory)", "H*-L* (exploratory)"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".upper h3")).to_have_text(["ITA", "H*-L* (exploratory)"])

    cell = page.locator(".cell").first.bounding_box()
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function(
        "([canvas, least]) => canvas.height > least",
        arg=[page.locator(".ita .front").element_handle(), 1.5 * plot["height"]],
    )
    assert page.locator(".cell").first.bounding_box()["height"] > 1.2 * cell["height"]
    assert page.locator(".tuner").evaluate(FAULTS) == []


def test_keys_release_pin_undo_and_the_rules_file(new_page, serve, tmp_path):
    page, demo = new_page(size=LAPTOP), ts.Study.open("demo")
    page.goto(serve() + "/tune")
    ready(page)
    plot = page.locator(".hl .stage").bounding_box()
    page.get_by_role("button", name="Pin these rules").click()
    expect(page.locator(".st-key-pinned-rules")).to_be_visible()
    handle = page.get_by_role("slider", name="L* dark threshold", exact=True)
    handle.focus()
    for key in ("PageUp", "ArrowUp", "Shift", "ArrowUp"):
        page.keyboard.down(key)
    page.keyboard.up("Shift")
    expect_query(page, set=["hl.dark=42.5"], pin=["defaults"])
    result = agrees_with_python(page, select_cohort(demo))
    assert result.rules.changes() == ["hl.dark=42.5"]

    now, pinned = result.methods["hl"], ts.audit(demo).methods["hl"]
    moved = now.sizes["Dark"] - pinned.sizes["Dark"]
    gaps = [each.value - pinned.gaps[gap].value for gap, each in now.gaps.items()]
    assert page.locator(".hl [data-change]").evaluate_all(
        "all => all.map(each => JSON.parse(getComputedStyle(each, '::after').content))"
    ) == ["±0", f"−{moved}", f"+{moved}", *(points_number(gap, signed=True) for gap in gaps)]
    expect(page.locator(".st-key-pinned-rules")).to_contain_text(in_points(now.gaps["eod"].value))
    expect(page.get_by_role("button", name="Unpin")).to_be_in_viewport(ratio=1)
    assert page.locator(".tuner").evaluate(FAULTS) == []
    assert page.locator(".hl .stage").bounding_box() == plot

    table = ts.export(demo, split="test", rules=ts.Rules().set("hl.dark=42.5")).set_index("image")
    expect(page.locator(".st-key-pinned-rules")).to_contain_text(
        str((table["hl_group"] == "Dark").sum())
    )
    over = table[table["hl_group"] == "Medium"]["lab_l"].nsmallest(5).index
    expect(page.locator(".st-key-Medium-over")).to_contain_text("L* 42.5")
    expect(page.locator(".st-key-Medium-over img").last).to_have_attribute("alt", over[-1])
    assert page.locator(".st-key-Medium-over img").evaluate_all(
        "all => all.map(i => i.alt)"
    ) == list(over)

    page.get_by_role("button", name="Rules file").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download these rules").click()
    assert ts.Rules.load(download.value.path()).changes() == ["hl.dark=42.5"]
    (tmp_path / "mine.toml").write_text("ita.dark = 10")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.toml")
    expect(page.get_by_role("slider", name="ITA dark threshold", exact=True)).to_have_text(
        "Dark < 10"
    )
    page.keyboard.press("Escape")
    for shown in ("Dark < 42.5", "Dark < 37"):
        page.get_by_role("button", name="Undo").click()
        expect(handle).to_have_text(shown)


def test_hovering_shows_a_face_and_what_is_picked_appears_in_view(new_page, serve):
    table = ts.export(ts.Study.open("demo"), split="test").query("status == 'ok'")
    page = new_page(size=LAPTOP)
    page.goto(serve() + "/tune")
    listed = page.locator(".gallery h3")
    page.locator("section.hl [data-group=Dark] .cell").nth(1).click()
    happy = table.query("hl_group == 'Dark' and label == 'happy'")
    expect(listed).to_contain_text(f"{len(happy)} faces in Dark by H*-L*, labelled happy")
    expect(page.locator(".picked img").last).to_be_in_viewport(ratio=1)
    assert page.locator(".tuner").evaluate(FAULTS) == []

    page.locator(".chip .count").first.click()
    order = tuned_faces(ts.audit("demo")).order
    shown = [face for face in tiles(page, ".picked")[0] if face is not None]
    assert list(table["override"].iloc[order[shown]]) == ["brown"] * table["override"].count()
    picture = page.request.get(page.locator(".picked img").first.evaluate("image => image.src"))
    demo = ts.Study.open("demo")
    row = np.flatnonzero(demo.images == table["image"].iloc[order[shown[0]]])
    assert [picture.body()] == list(demo.thumbnails(row))

    page.mouse.click(*point(page, "ita", 11, 2))
    expect(listed).to_contain_text(
        f"{table['ita'].between(10, 12.5, 'left').sum()} faces with ITA from 10°"
    )

    face = table.loc[(table["lab_l"] - 50).abs().idxmin()]
    page.mouse.move(*point(page, "hl", face["hue"], face["lab_l"]))
    expect(page.locator(".tip img")).to_have_js_property("naturalWidth", 128)

    page.mouse.move(*point(page, "hl", 40, 45))
    page.mouse.down()
    for corner in ((60, 45), (60, 60), (40, 60)):
        page.mouse.move(*point(page, "hl", *corner))
    page.mouse.up()
    expect(listed).to_contain_text("in the lasso")

    def within(margin):
        return (
            table["hue"].between(40 - margin, 60 + margin)
            & table["lab_l"].between(45 - margin, 60 + margin)
        ).sum()

    assert 50 < within(-0.6) <= int(listed.inner_text().split()[0]) <= within(0.6)

    pages = [tiles(page, ".picked")]
    for way in ("Next", "Previous", "Previous"):
        page.get_by_role("button", name=f"{way} faces").click()
        pages.append(tiles(page, ".picked"))
    assert pages[2] == pages[0] and pages[0] != pages[1] != pages[3] != pages[0]
    assert page.locator(".tuner").evaluate(FAULTS) == []

    page.locator(".picked a").first.click()
    expect_query(page, image=[table["image"].iloc[order[pages[3][0][0]]]])
    expect(page.get_by_role("combobox", name="Image")).to_be_visible()


def test_the_gallery_cuts_no_long_class_name(new_page, link, tmp_path):
    random, names = np.random.default_rng(0), ["happily surprised", "sadly angry"]
    table = pd.DataFrame({"lab_l": random.uniform(25, 80, 90), "lab_a": 12, "lab_b": 18})
    table["label"], table["prediction"] = random.choice(names, (2, 90))
    page = new_page(size=LAPTOP)
    page.goto(link(ts.import_table(table, tmp_path / "study").folder.path, "/tune"))
    ready(page)
    expect(page.locator(".gallery .groups")).to_contain_text("as happily surprised")
    assert page.locator(".tuner").evaluate(FAULTS) == []
    page.locator(".cell").first.click()
    expect(page.locator(".gallery .picked")).to_contain_text("as sadly angry")
    assert page.locator(".tuner").evaluate(FAULTS) == []


def test_a_filter_is_shown_in_words(page, serve):
    page.goto(serve() + "/?where=skin_share>%3D0.8")
    expect(page.locator(".st-key-filters")).to_contain_text("skin share ≥ 0.8")


def test_rated_groups_keep_their_colours_above_the_maps(page, serve):
    page.goto(serve() + "/explanations?method=rated")
    heading = page.locator(".st-key-Correct-Dark [style*=border-left]")
    expect(heading).to_have_css("border-left-color", "rgb(122, 79, 201)")


def test_one_click_sets_suggested_thresholds(new_page, serve):
    page = new_page(size=LAPTOP)
    page.goto(serve() + "/tune")
    ready(page)
    upper = page.locator(".tuner .upper").bounding_box()
    page.get_by_text("Suggest", exact=True).click()
    offered = page.locator(".st-key-suggestions")
    expect(offered.get_by_text("None of these looks at")).to_be_in_viewport(ratio=1)
    assert page.locator(".tuner .upper").bounding_box() == upper
    assert offered.bounding_box()["y"] >= upper["y"] + upper["height"]
    page.get_by_role("button", name="Set H*-L* to give equal thirds").click()
    page.wait_for_url("**set=hl.*")
    settled(page)
    result = agrees_with_python(page, select_cohort(ts.Study.open("demo")))
    sizes = list(result.methods["hl"].grouping.sizes.values())[:3]
    assert sizes == pytest.approx([1360 / 3] * 3, abs=5)

    dark = result.rules.hl.dark
    assert dark % 0.5  # it lies between two steps of a handle
    page.get_by_role("slider", name="L* light threshold", exact=True).press("ArrowUp")
    expect_query(page, set=["hl.light=67.5", f"hl.dark={dark}"], suggest=["1"])
    go_to(page, "rules")
    settled(page, 0)
    page.locator(".st-key-hl").get_by_role("slider").last.press("ArrowRight")
    expect_query(page, set=["hl.light=68", f"hl.dark={dark}"])
