"""The researcher's job, in a real browser: tuning thresholds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from trustskin_core.fairness.cohort import select_cohort
from trustskin_core.report.audit import Audit

SHOWN = """section => ({
    sizes: [...section.querySelectorAll('td.size')].map(
        cell => +cell.textContent.replaceAll(',', '')),
    cells: [...section.querySelectorAll('.value')].map(cell => JSON.parse(cell.dataset.value)),
    gaps: Object.fromEntries([...section.querySelectorAll('dd')].map(
        cell => [cell.dataset.gap, JSON.parse(cell.dataset.value)])),
    thresholds: [...section.querySelectorAll('.handle')].map(handle => +handle.ariaValueNow),
})"""


def agrees_with_python(page, cohort, method, metric="recall", rules=None):
    """Compare all that the component shows with an audit at the thresholds that it shows."""
    page.evaluate("new Promise(requestAnimationFrame)")
    shown = page.locator(f"section.{method}").evaluate(SHOWN)
    dark, light = shown["thresholds"]
    rules = rules or ts.Rules()
    rules = replace(rules, **{method: replace(getattr(rules, method), dark=dark, light=light)})
    audit = Audit.of(cohort, rules).methods[method]
    scores = getattr(audit.metrics, metric)
    cells = np.column_stack([scores, audit.metrics.macro(scores)])[:3].ravel()
    assert shown["sizes"] == list(audit.grouping.sizes.values())[:3]
    assert np.array(shown["cells"], dtype=float) == pytest.approx(cells, abs=1e-12, nan_ok=True)
    assert shown["gaps"] == pytest.approx({name: gap.value for name, gap in audit.gaps.items()})
    return dark, light


def grab(page, name):
    box = page.get_by_role("slider", name=name, exact=True).bounding_box()
    start = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*start)
    page.mouse.down()
    return start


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
def test_during_a_drag_every_number_is_pythons(page, serve, awkward, metric):
    cohort, rules = select_cohort(awkward), ts.Rules().set("hl.dark=36.77")
    groups = Audit.of(cohort, rules).groups
    assert groups.caught["brown"] and groups.methods["hl"].sizes["Implausible"]
    page.goto(serve(awkward.folder.path) + "/tune?set=hl.dark%3D36.77")
    page.get_by_role("radio", name=metric).click()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_timeout(1000)
    assert agrees_with_python(page, cohort, "hl", metric) == (36.77, 67)
    seen = set()
    for method, name, axis in (("hl", "L* light", (0, 1)), ("ita", "ITA dark", (1, 0))):
        x, y = grab(page, f"{name} threshold")
        address = page.url
        for pixels in range(-240, 241, 17):
            page.mouse.move(x + pixels * axis[0], y + pixels * axis[1])
            seen.add(agrees_with_python(page, cohort, method, metric))
        assert page.url == address
        page.mouse.up()
        page.wait_for_url(lambda url, address=address: url != address)
    assert len(seen) > 25


def test_setting_implausible_colours_aside_under_ita_gives_pythons_numbers(page, serve, awkward):
    cohort, rules = select_cohort(awkward), ts.Rules().set("ita.plausible=true")
    aside = Audit.of(cohort, rules).methods["ita"].grouping.sizes["Implausible"]
    page.goto(serve(awkward.folder.path) + "/tune")
    expect(page.locator("section.ita .about")).to_contain_text(f"{aside} implausible (kept)")
    page.get_by_text("Apply it to ITA too").click()
    page.wait_for_url("**/tune?set=ita.plausible%3Dtrue")
    page.reload()
    expect(page.locator("section.ita .about")).to_contain_text(f"{aside} implausible (set aside)")
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    x, y = grab(page, "ITA light threshold")
    seen = set()
    for pixels in range(-40, 161, 40):
        page.mouse.move(x + pixels, y)
        seen.add(agrees_with_python(page, cohort, "ita", rules=rules))
    assert len(seen) > 3


def test_keys_release_pin_undo_and_the_rules_file(page, serve, tmp_path):
    demo = ts.Study.open("demo")
    page.goto(serve() + "/tune")
    page.get_by_role("button", name="Pin these rules").click()
    expect(page.locator(".st-key-pinned-rules")).to_be_visible()
    handle = page.get_by_role("slider", name="L* dark threshold", exact=True)
    handle.press("PageUp")
    handle.press("ArrowUp")
    page.wait_for_url("**/tune?set=hl.dark%3D42.5")
    assert agrees_with_python(page, select_cohort(demo), "hl") == (42.5, 67)

    table = ts.export(demo, split="test", rules=ts.Rules().set("hl.dark=42.5")).set_index("image")
    expect(page.locator(".st-key-pinned-rules")).to_contain_text(
        str((table["hl_group"] == "Dark").sum())
    )
    over = table[table["hl_group"] == "Medium"]["lab_l"].nsmallest(5).index
    expect(page.locator(".st-key-Medium-over")).to_contain_text("L* 42.5")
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


def test_hovering_shows_a_face_and_lasso_bar_and_cell_list_theirs(page, serve):
    table = ts.export(ts.Study.open("demo"), split="test").query("status == 'ok'")
    page.goto(serve() + "/tune")
    listed = page.locator(".st-key-picked-faces")
    page.locator("section.hl [data-group=Dark] .cell").nth(1).click()
    happy = table.query("hl_group == 'Dark' and label == 'happy'")
    expect(listed).to_contain_text(f"{len(happy)} faces in Dark by H*-L*, labelled happy")

    def at(method, x, y):
        return page.locator(f"section.{method} canvas").evaluate(
            """(canvas, [at, x, y]) => {
                const { plot } = canvas.getRootNode().tuner.panels[at];
                const { left, top } = canvas.getBoundingClientRect();
                return [left + plot.x(x), top + plot.y(y)];
            }""",
            [("ita", "hl").index(method), x, y],
        )

    page.mouse.click(*at("ita", 11, 2))
    expect(listed).to_contain_text(
        f"{table['ita'].between(10, 12.5, 'left').sum()} faces with ITA from 10°"
    )

    face = table.loc[(table["lab_l"] - 50).abs().idxmin()]
    page.mouse.move(*at("hl", face["hue"], face["lab_l"]))
    expect(page.locator(".tip img")).to_have_js_property("naturalWidth", 128)

    page.mouse.move(*at("hl", 40, 45))
    page.mouse.down()
    for corner in ((60, 45), (60, 60), (40, 60)):
        page.mouse.move(*at("hl", *corner))
    page.mouse.up()
    expect(listed).to_contain_text("in the lasso")
    caught = int(listed.get_by_role("heading").inner_text().split()[0])

    def within(margin):
        return (
            table["hue"].between(40 - margin, 60 + margin)
            & table["lab_l"].between(45 - margin, 60 + margin)
        ).sum()

    assert 50 < within(-0.3) <= caught <= within(0.3)
