"""The pages count a model's failures as errors, and never offer them as a label."""

import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import settled
from tests.dashboard.tuning import agrees_with_python, ready
from tests.fairness.faces import random_faces
from trustskin_core.cohorts.cohort import select_cohort


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = random_faces(200)
    table.loc[(table["lab_l"] < 37) & (table.index % 2 == 0), "prediction"] = "no_face"
    return ts.import_table(table, tmp_path_factory.mktemp("failing") / "study")


def test_the_tuner_counts_failures_as_errors_and_has_no_column_for_them(page, link, study):
    page.goto(link(study.folder.path, "/tune"))
    ready(page)
    assert agrees_with_python(page, select_cohort(study)).method("hl").no_answers["Dark"]
    expect(page.locator(".tuner .heatmap").last).not_to_contain_text("(no answer)")


def test_review_lists_failures_and_does_not_offer_them_as_a_label(page, link, study):
    page.goto(link(study.folder.path, "/review?read=(no answer)"))
    expect(page.get_by_test_id("stMain")).to_contain_text("read as (no answer)")
    settled(page)
    expect(page.locator(".classes button")).to_have_count(2)
