"""The dashboard under valence and under an action unit, after guided rating."""

import numpy as np
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from pages.widgets.navigation import HOME, JOB_OF
from tests.dashboard.browsing import choose, expect_query, go_to, settled
from tests.dashboard.tuning import grab, point, ready, values_agree_with_python
from tests.rating.studies import rate_guided, toned_faces
from trustskin_core.errors import InputError
from trustskin_core.questions.ratings.progress import compute_progress
from trustskin_core.questions.review.leave_out import without_marked
from trustskin_core.questions.review.marks import add_mark, add_note, read_marks, shown_under
from trustskin_core.questions.review.queue import BY_ERROR, Filters, review_queue
from trustskin_core.report.saved_talk import talk_html
from trustskin_core.study.targets import under_target


def with_targets(n=400):
    table, steps = toned_faces(n)
    rng = np.random.default_rng(1)
    true, unit = rng.uniform(-1, 1, n).round(3), rng.integers(2, size=n)
    table["valence"] = np.where(np.arange(n) % 20, true, np.nan)
    table["pred_valence"] = (0.8 * true + rng.normal(0, 0.2, n)).round(5)
    return table.assign(AU12=unit, AU12_pred=unit ^ (rng.random(n) < 0.2)), steps


@pytest.fixture(scope="module")
def table():
    return with_targets()[0]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table, steps = with_targets()
    study = ts.import_table(table, tmp_path_factory.mktemp("targets") / "study")
    rate_guided(study, steps, 150, at_once=75)
    return study


def test_the_sidebars_target_goes_into_commands_and_marks_and_across_pages(page, link, study):
    page.goto(link(study.folder.path, "/rules?target=AU99"))
    main = page.get_by_test_id("stMain")
    expect(main).to_contain_text("no true values of AU99")
    choose(page, "Target", "Valence")
    expect(main).to_contain_text("--target valence")
    go_to(page, "review")
    expect(page.locator(".marker .kinds button")).to_have_text(["Bad mask1", "Bad lighting2"])
    first = page.locator(".marker .image").inner_text()
    page.locator(".marker .kinds button").last.click()
    expect(main).to_contain_text("1 mark on 1 face")
    (mark,) = read_marks(study)[["image", "kind", "model"]].to_numpy().tolist()
    assert mark == [first, "bad_lighting", f"{study.models[0]} (valence)"]
    go_to(page, "models")
    page.get_by_role("tab", name="Mitigation").click()
    kept = {"study": [str(study.folder.path)], "tab": ["mitigation"]}
    expect_query(page, **kept, target=["valence"])
    page.get_by_role("button", name="Audit the expression").click()
    expect_query(page, **kept)


@pytest.mark.parametrize("target", ["valence", "AU12"])
def test_every_page_opens(page, link, study, target):
    page.goto(link(study.folder.path, f"/?target={target}"))
    for name in JOB_OF:
        if name != HOME:
            go_to(page, name)
        settled(page, 150)
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def test_the_saved_talks_heatmaps_follow_a_drag_under_valence(page, study, table, tmp_path):
    (tmp_path / "talk.html").write_text(talk_html(ts.audit(study, target="valence")), "utf-8")
    page.goto((tmp_path / "talk.html").as_uri() + "#tune")
    ready(page)
    expect(page.locator("section.hl .standing").nth(1)).not_to_have_text("Not tested")
    before = values_agree_with_python(page, study, "valence")
    assert list(before) == ["rated", "hl"]
    page.locator("section.rated .handle").first.press("ArrowRight")
    page.locator("section.rated .handle").first.press("ArrowRight")
    grab(page, page.locator("section.hl .handle").first.get_attribute("aria-label"))
    page.mouse.move(*point(page, "hl", 50, 52), steps=3)
    after = values_agree_with_python(page, study, "valence")
    assert all(after[name]["cells"] != before[name]["cells"] for name in before)
    expect(page.locator("section.hl .standing").nth(1)).to_have_text("Not tested")

    dark = ts.export(study, rules=ts.Rules().set(f"hl.dark={after['hl']['thresholds'][0]}"))
    own = table[table["image"].isin(dark["image"][dark["hl_group"] == "Dark"])]
    errors = (own["pred_valence"] - own["valence"]).dropna()
    by_hand = [np.sqrt((errors**2).mean()), errors.mean()]
    assert after["hl"]["cells"][-2:] == pytest.approx(by_hand)
    for row, at in (("closest", errors.abs().idxmin()), ("furthest", errors.abs().idxmax())):
        said = page.locator(f".row.{row}[data-group=Dark] figcaption").first.inner_text()
        shown = [float(each) for each in said.replace("−", "-").split("\nas ")]
        assert shown == pytest.approx([own["valence"][at], own["pred_valence"][at]], abs=0.0051)


def test_review_begins_with_the_largest_error_or_with_the_units_mistakes(study, table):
    errors = (table["pred_valence"] - table["valence"]).abs().dropna()
    rows = review_queue(ts.audit(study, target="valence"), Filters("All", order=BY_ERROR[0]))
    assert list(study.images[rows[:20]]) == list(table["image"][errors.nlargest(20).index])
    assert len(rows) == len(errors)
    rows = review_queue(ts.audit(study, target="AU12"), Filters())
    assert set(study.images[rows]) == set(table["image"][table["AU12"] != table["AU12_pred"]])


def test_marks_under_a_target_and_on_the_expression_leave_each_other_alone(table, tmp_path):
    study = ts.import_table(table, tmp_path / "study")
    who = {"reviewer": "ann", "model": study.models[0]}
    add_mark(study, 0, "wrong_label", right_label="anger", note="a frown", **who)
    add_mark(study, 1, "model_error", **who)
    for row in (0, 1):
        add_mark(study, row, "bad_lighting", target="AU12", **who)
        add_note(study, row, "dim", was="", target="AU12", **who)
    for kind in ("wrong_label", "model_error"):
        with pytest.raises(InputError):
            add_mark(study, 2, kind, right_label="absent", target="AU12", **who)

    marks = read_marks(under_target(study, "AU12"))
    assert list(marks["kind"]) == ["wrong_label", "model_error", "bad_lighting", "bad_lighting"]
    assert marks["current"].all() and list(marks["right_label"].dropna()) == ["anger"]
    shown = shown_under(marks, who["model"], "AU12")
    assert list(shown["note"]) == ["dim", "dim"]
    assert shown[["label", "prediction"]].isna().all(axis=None)
    add_mark(study, 3, "wrong_label", **who)
    assert without_marked(ts.audit(study, target="AU12")).overall.n == len(table) - 2


def test_the_precision_of_valence_is_that_of_a_difference_in_mean_error(tmp_path):
    table, steps = with_targets()
    study = ts.import_table(table, tmp_path / "study")
    ts.add_labels(study, table[["image"]].assign(monk=steps.to_numpy(), rater="ann"))
    result = ts.audit(tmp_path / "study", target="valence")
    found = compute_progress(result)
    errors = (table["pred_valence"] - table["valence"]).dropna()
    codes = result.methods["rated"].grouping
    row_errors = errors.set_axis(table["image"][errors.index])
    valued = result.cohort.study.images[result.cohort.rows].isin(row_errors.index)
    sizes = [(codes.members(group) & valued).sum() for group in ("Dark", found.against)]
    assert found.margin == pytest.approx(
        1.96 * errors.std(ddof=0) * np.hypot(*np.power(sizes, -0.5))
    )
    assert "mean error for valence" in found.sentence and "accuracy" not in found.sentence
