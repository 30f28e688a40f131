"""The Mitigation tab of Models in a real browser, against the command line."""

import json

from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import query
from tests.fairness.faces import random_faces


def test_the_page_gives_the_commands_numbers_and_follows_the_sliders(page, serve, trustskin):
    def expect_the_commands(gap, *settings):
        shown = json.loads(trustskin("mitigate", "demo", "--show", "--json", *settings).out)
        method = shown["methods"]["hl"]
        answer, *reasons = method["verdicts"][gap]
        expect(page.locator(".headline")).to_contain_text(answer)
        for said in (*reasons, *method["caveats"]):
            expect(page.get_by_test_id("stMain")).to_contain_text(said)
        low, high = method["strategies"]["dro"]["gaps"][gap]["change_ci"]
        expect(page.get_by_role("row", name="Group DRO").first).to_contain_text(
            f"{100 * low:+z.1f} to {100 * high:+z.1f}".replace("-", "−")
        )

    page.goto(serve() + "/mitigation")
    expect(page.get_by_test_id("stMain")).to_contain_text("model and split play no part")
    expect(page.locator(".st-key-mitigation-change .point")).to_have_count(5)
    page.get_by_text("Details and method").click()
    expect_the_commands("accuracy")
    page.get_by_role("radio", name="Macro F1", exact=True).click()
    page.locator(".st-key-hl").get_by_role("slider").first.press("ArrowRight")
    page.wait_for_url("**set=hl.dark*")
    expect_the_commands("f1", "--set", "hl.dark=" + query(page)["set"][0].partition("=")[2])


def test_without_runs_the_page_says_what_makes_them(page, link, tmp_path):
    table = random_faces(50)
    ts.import_table(table.assign(image=table.index.astype(str)), tmp_path / "study")
    page.goto(link(tmp_path / "study", "/mitigation"))
    expect(page.get_by_test_id("stMain")).to_contain_text("trains a small model in each way")
