"""The pages of the audit in a real browser, against the command line."""

import json
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import go_to, settled
from tests.dashboard.test_targets import with_targets
from tests.fairness.faces import counted_faces, happy, random_faces
from trustskin_core.cohorts.cohort import FACES_AT_ONCE


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Large enough that resampling its people follows the redraw."""
    table = random_faces(FACES_AT_ONCE + 200, dark_deficit=0.1)
    rows = np.arange(len(table))
    table = table.assign(image=rows.astype(str), subject=rows // 20)
    table["site"] = np.where(rows % 2, "<b>north</b>", "south")
    folder = tmp_path_factory.mktemp("pages") / "study"
    ts.import_table(table, folder, model_name="old")
    ts.add_predictions(folder, table[["image"]].assign(prediction=table["label"]), model_name="new")
    return folder


def test_rules_made_on_one_page_give_the_command_lines_numbers_on_all(
    page, serve, study, trustskin
):
    def printed(command, *options):
        rules = ("--set", "hl.dark=40", "--set", "scale.thong=true")
        return json.loads(trustskin(command, study, "--json", *rules, *options).out)

    main = page.get_by_test_id("stMain")
    page.goto(serve(study) + "/rules?set=hl.dark%3D40")
    page.get_by_role("button", name="Add Thong").click()
    expect(page.locator(".st-key-row-scale-thong")).to_be_visible()
    page.get_by_role("button", name="Add grouping").click()
    expect(main.locator("code")).to_contain_text("--set scale.thong=true --by site")

    go_to(page, "fairness")
    audit = printed("audit", "--by", "site")
    page.get_by_role("radio", name="site").click()
    expect(page.locator(".st-key-recall-site")).to_contain_text("<b>north</b>")
    page.get_by_role("tab", name="Gaps").click()
    for name, method in audit["methods"].items():
        expect(page.locator(f".st-key-verdict-{name}")).to_contain_text(
            method["gaps"]["f1"]["verdict"]
        )
    card = page.locator(".st-key-verdict-hl")
    expect(page.locator(".st-key-finding")).to_contain_text(audit["finding"][0])
    paper = audit["under_paper_rules"]["hl"]["gaps"]["f1"]
    expect(card).to_contain_text(
        f"Under the published thresholds this gap is {100 * paper['value']:.1f} points"
    )
    searched = f"p = {audit['methods']['hl']['gaps']['f1']['p_searched']:.3f}"
    expect(card).to_contain_text(searched)
    north = audit["methods"]["site"]["groups"]["<b>north</b>"]
    sizes = f"<b>north</b>{north['faces']:,}{north['n']:,}{north['accuracy']:.1%}"
    for tab, box, wanted in [
        ("Gaps", "Every gap", audit["methods"]["site"]["other_gaps"]["fpr"]["verdict"]),
        ("Groups", "Details and method", sizes),
        ("Groups", "Overall", f"{audit['overall']['ci']['macro_f1'][0]:.1%}–"),
        ("Groups", "Faces needed", "Faces needed to detect a gap (Accuracy, by site)"),
        ("Errors", "Calibration", "no probabilities"),
    ]:
        page.get_by_role("tab", name=tab, exact=True).click()
        panel = page.get_by_role("tabpanel", name=tab, exact=True)
        panel.locator("summary").filter(has_text=box).click()
        expect(panel).to_contain_text(wanted)
    expect(panel).to_contain_text("Confusion in south")
    expect(page.locator(".st-key-recall-site")).to_have_count(0)
    page.get_by_role("radio", name="H*-L*").click()
    expect(panel).to_contain_text("Confusion in Dark")

    go_to(page, "thresholds")
    page.get_by_role("radio", name="Macro F1").click()
    expect(page.locator(".st-key-f1-over-hl-dark").first).to_contain_text("95% of fair models")
    page.get_by_text("Details and method").click()
    expect(page.locator(".st-key-searched")).to_contain_text(searched)
    for part, key in (("Both at once", "f1-map-hl"), ("Without thresholds", "accuracy-over-hue")):
        main.get_by_text(part, exact=True).click()
        expect(page.locator(f".st-key-{key}").first).to_contain_text("faces")

    go_to(page, "skin_tone")
    page.get_by_role("tab", name="Compared with others").click()
    expect(main).to_contain_text(f"put {audit['agreement']['share']:.1%} of")

    go_to(page, "models")
    page.get_by_text("Details and method").click()
    change = printed("compare")["methods"]["hl"]["gaps"]["tpr"]
    expect(main).to_contain_text(change["verdict"])

    go_to(page, "report")
    with page.expect_download() as download:
        page.get_by_role("button", name="Tables (CSV").click()
    with zipfile.ZipFile(download.value.path()) as tables:
        assert repr(audit["methods"]["site"]["gaps"]["f1"]["p_value"]) in (
            tables.read("gaps-site.csv").decode()
        )


def expect_a_picture_and_few_words(page, chart, answer):
    picture = page.locator(f".st-key-{chart} .main-svg").first
    expect(picture).to_be_in_viewport(ratio=0.99)  # its edges lie between pixels
    settled(page, 150)
    expect(page.locator(".headline").first).to_have_text(answer.to_dict()["finding"][0])
    assert len(page.get_by_test_id("stMain").inner_text().split()) <= 450


@pytest.mark.parametrize(
    "model",
    [
        "light-only",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("skewed", "balanced")),
    ],
)
def test_gaps_opens_on_the_answer_and_one_picture(new_page, serve, model):
    page = new_page(size=(1366, 768))
    page.goto(f"{serve()}/fairness?model={model}")
    expect_a_picture_and_few_words(page, "recall-hl", ts.audit("demo", model=model))
    expect(page.locator(".js-plotly-plot")).to_have_count(1)
    expect(page.get_by_role("tab")).to_have_count(6)


@pytest.mark.slow
def test_gaps_is_as_short_on_photos_and_under_valence(new_page, link, tmp_path):
    page = new_page(size=(1366, 768))
    study = ts.import_table(with_targets()[0], tmp_path / "photos")
    page.goto(link(tmp_path / "photos", "/fairness"))
    expect_a_picture_and_few_words(page, "recall-hl", ts.audit(study))
    expect(page.locator(".st-key-recall-hl")).to_contain_text("photos and not skin")
    page.goto(link(tmp_path / "photos", "/fairness?target=valence"))
    expect_a_picture_and_few_words(page, "rmse-by-truth-hl", ts.audit(study, target="valence"))


def test_without_colours_gaps_opens_on_the_answers_attribute(new_page, link, tmp_path):
    """The gap is by site, and gender is the first attribute."""
    page = new_page(size=(1366, 768))
    table = counted_faces(Light=happy(90, 100), Dark=happy(50, 100))
    table = table[["label", "prediction"]].assign(
        gender=["f", "m"] * 100, site=np.where(table["lab_l"] > 50, "north", "south")
    )
    study = ts.import_table(table, tmp_path / "no colours")
    page.goto(link(tmp_path / "no colours", "/fairness"))
    expect_a_picture_and_few_words(page, "recall-site", ts.audit(study))
    expect(page.locator(".headline").last).to_have_text(
        "As measured, recall differs most on happy: from 50.0% in south to 90.0% in north."
    )


def test_overrides_and_scales_are_added_ordered_and_removed(page, serve, study):
    main = page.get_by_test_id("stMain")
    page.goto(serve(study) + "/rules")
    main.get_by_text("Add an override").click()
    page.locator(".st-key-new-override-name input").fill("brown")
    page.get_by_role("button", name="Add override").click()
    expect(main).to_contain_text("The name 'brown' is taken")
    page.locator(".st-key-new-override-name input").fill("olive")
    page.get_by_role("button", name="Add override").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Olive override")
    page.locator(".st-key-up-olive button").click()
    expect(main.locator("code")).to_contain_text("override_order=olive,brown")
    page.locator(".st-key-remove-override-brown button").click()
    expect(main.locator("code")).to_contain_text("override.brown.remove=true")

    page.locator("[data-test-script-state=notRunning]").wait_for()
    main.get_by_text("Add a scale of your own").click()
    page.locator(".st-key-new-scale-name input").fill("halves")
    page.get_by_label("Cuts, from").fill("50")
    page.get_by_label("Groups, from").fill("Upper, Lower")
    # By key, since the button may still be sliding open under a click.
    page.get_by_role("button", name="Add scale").press("Enter")
    upper = (ts.Study.open(study).colours.lightness > 50).sum()
    expect(page.locator(".st-key-row-scale-halves")).to_contain_text(f"Upper ({upper:,})")


def test_pages_with_nothing_to_show_name_the_control_that_supplies_it(page, link, tmp_path):
    ts.import_table(random_faces(40).drop(columns=["label", "prediction"]), tmp_path / "tones")
    main = page.get_by_test_id("stMain")
    page.goto(link(tmp_path / "tones", "/fairness"))
    expect(main).to_contain_text("“Add to this study” on Data")
    for name, wanted in {
        "thresholds": "“Add to this study” on Data",
        "models": "needs two models",
        "report": "no answer about a model",
    }.items():
        go_to(page, name)
        expect(main).to_contain_text(wanted)
    page.get_by_role("link", name="More rules and groups").click()
    expect(main).to_contain_text("gender on Data")
