"""The dashboard in a real browser, against what `audit --json` prints."""

import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import go_to, menu, settled

TONES = ("Light", "Medium", "Dark")


def move(page, slider, handle, steps):
    """Move a handle with the arrow keys, as a keyboard user would."""
    thumb = page.locator(f".st-key-{slider.replace('.', '-')}").get_by_role("slider").nth(handle)
    thumb.focus()
    for _ in range(abs(steps)):
        page.keyboard.press("ArrowRight" if steps > 0 else "ArrowLeft")


def expect_counts(page, audit):
    for name, method in audit["methods"].items():
        counts = [f"{group['faces']:,}" for group in method["groups"].values() if group["faces"]]
        expect(page.locator(f".st-key-counts-{name} [data-testid=stMetricValue]")).to_have_text(
            counts
        )


def expect_recall_heatmap(page, audit):
    groups = audit["methods"]["hl"]["groups"]
    wanted = [
        [groups[tone]["per_class"][label]["recall"] for tone in TONES]
        for label, scores in audit["overall"]["per_class"].items()
        if scores["n"]
    ] + [[groups[tone]["macro_recall"] for tone in TONES]]
    page.wait_for_function(
        """wanted => {
            const traces = document.querySelector('.st-key-recall-hl .js-plotly-plot')?.data;
            return traces && wanted.every((row, y) => row.every((value, x) =>
                value === (traces[0].customdata[x][y] ?? traces[1].customdata[x][y] ?? null)));
        }""",
        arg=wanted,
    )


@pytest.fixture
def audited(trustskin, london_explained):
    def run(*settings):
        options = [part for setting in settings for part in ("--set", setting)]
        return json.loads(trustskin("audit", london_explained.folder.path, "--json", *options).out)

    return run


def test_one_slider_moves_counts_heatmap_and_galleries_to_the_audits_values(
    page, serve, london_explained, audited
):
    before, after, last = audited(), audited("hl.light=62"), audited("hl.light=72")
    light = [each["methods"]["hl"]["groups"]["Light"]["n"] for each in (before, after, last)]
    assert len(set(light)) == 3
    page.goto(serve(london_explained.folder.path) + "/skin_tone")
    expect_counts(page, before)

    move(page, "hl", 1, -10)
    expect_counts(page, after)
    table = ts.export(london_explained, rules=ts.Rules().set("hl.light=62")).set_index("image")
    medium = page.locator(".face-rows > div").filter(has_text="Medium")
    expect(medium).to_contain_text(f"{after['methods']['hl']['groups']['Medium']['faces']} faces")
    shown = medium.locator("+ div img").evaluate_all("all => all.map(i => i.alt)")
    assert shown and set(table["hl_group"][shown]) == {"Medium"}

    go_to(page, "fairness")
    expect_recall_heatmap(page, after)
    move(page, "hl", 1, 20)
    expect_recall_heatmap(page, last)

    go_to(page, "explanations")
    for rules, audit, steps in (("hl.light=72", last, -10), ("hl.light=67", before, 0)):
        table = ts.export(london_explained, rules=ts.Rules().set(rules))
        right = table[(table["label"] == table["prediction"]) & (table["hl_group"] == "Light")]
        group = audit["methods"]["hl"]["groups"]["Light"]
        gallery = page.locator(".st-key-Correct-Light")
        expect(gallery).to_contain_text(
            f"{round(group['accuracy'] * group['n'])} of {group['n']} faces"
        )
        expect(gallery.locator("img")).to_have_count(min(6, len(right)))
        assert set(gallery.locator("img").evaluate_all("all => all.map(i => i.alt)")) <= set(
            right["image"]
        )
        move(page, "hl", 1, steps)


def test_the_scatters_drawn_line_and_label_follow_the_slider(page, serve):
    page.goto(serve() + "/skin_tone")
    page.locator(".st-key-tone-hl .point").first.wait_for()
    move(page, "hl", 1, -20)
    page.wait_for_function(
        """() => {
            const plot = document.querySelector('.st-key-tone-hl .js-plotly-plot');
            const axis = plot._fullLayout.yaxis;
            const top = plot.getBoundingClientRect().y + axis._offset;
            const at = (selector, lightness) => [...plot.querySelectorAll(selector)].some(each => {
                const { y, height } = each.getBoundingClientRect();
                return Math.abs(y + height / 2 - top - axis.l2p(lightness)) < 3;
            });
            const line = '.shapelayer path';
            return at(line, 57) && at(line, 37) && !at(line, 67) && at('.annotation-text', 47);
        }"""
    )


def test_override_bounds_switch_and_reset(page, serve, london_explained, audited):
    page.goto(serve(london_explained.folder.path) + "/skin_tone")
    box = page.locator(".st-key-override-brown-box")
    wide = audited("override.brown.r=70,170")
    assert wide["counts"]["overrides"]["brown"] > audited()["counts"]["overrides"]["brown"]

    page.get_by_text("Overrides and plausibility").click()
    box.get_by_text("Bounds").click()
    move(page, "override.brown.r", 0, -30)
    expect(box).to_contain_text(f"Catches {wide['counts']['overrides']['brown']} face")
    expect_counts(page, wide)

    box.get_by_text("Brown override").click()
    expect(box).to_contain_text("Catches 0 faces")
    expect_counts(page, audited("override.brown.enabled=false"))

    page.get_by_role("button", name="Reset to the defaults").click()
    expect_counts(page, audited())
    expect(page.locator(".st-key-override-brown-r")).to_contain_text("100")


def test_a_cold_link_opens_a_page_under_its_rules(page, serve, london_explained, audited):
    page.goto(serve(london_explained.folder.path) + "/fairness?set=hl.dark%3D58")
    expect_recall_heatmap(page, audited("hl.dark=58"))
    assert len(page.get_by_test_id("stMain").inner_text().split()) <= 450


def test_crossed_thresholds_in_a_link_get_a_message(page, serve, london_explained, audited):
    page.goto(serve(london_explained.folder.path) + "/skin_tone?set=hl.dark%3D90")
    expect(page.get_by_test_id("stMain")).to_contain_text("thresholds are crossed")
    expect_counts(page, audited())


def test_labels_stay_text_and_pages_say_what_is_missing(page, link, tmp_path):
    hostile = ["<b>bold</b>", "**strong** [link](x) :smile:"]
    random = np.random.default_rng(0)
    table = pd.DataFrame({"lab_l": np.linspace(25, 80, 60), "lab_a": 12, "lab_b": 16})
    table["label"] = np.where(table["lab_l"] < 37, hostile[0], random.choice(hostile, 60))
    table["prediction"] = random.choice(hostile, 60)
    ts.import_table(table, tmp_path / "study")

    page.goto(link(tmp_path / "study", "/fairness?notes=1"))
    expect(page.locator(".st-key-recall-hl")).to_contain_text(hostile[0])
    notes = page.get_by_test_id("stAlert").filter(has_text="has no face labelled").first
    expect(notes).to_contain_text("**strong** [link](x)")
    assert notes.locator("a, strong, b").count() == 0
    go_to(page, "explanations")
    expect(page.get_by_test_id("stMain")).to_contain_text("predictions under “Add to this study”")


def test_clicking_through_pages_before_they_are_drawn_changes_no_setting(page, serve):
    query = "?set=hl.dark%3D40&model=balanced&faces=hidden"
    page.goto(f"{serve()}/tune{query}")
    for turn, title in enumerate(["Review", "Fairness", "Skin tone", "Tune", "Start"] * 5):
        menu(page, title).dispatch_event("click")
        page.wait_for_timeout(turn * 7 % 90)
    for name in ("review", "explanations"):
        go_to(page, name)
        settled(page)
    assert sorted(page.url.partition("?")[2].split("&")) == sorted(query[1:].split("&"))
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
