"""The Explanations page in a real browser, against the command line."""

import json

from playwright.sync_api import expect


def test_each_tab_shows_the_commands_numbers_under_the_links_rules(page, serve, trustskin):
    def printed(command, *options):
        rules = ("--set", "hl.dark=45", "--model-name", "balanced")
        return json.loads(trustskin(command, "demo", "--json", *rules, *options).out)

    def expect_row(name, mean, form="{:.1f}%", table=""):
        tables = main.locator(".results").filter(has_text=table)
        row = tables.get_by_role("row").filter(has=page.get_by_text(name, exact=True)).first
        for figure in (mean["value"], *mean["ci"]):
            expect(row).to_contain_text(form.format(100 * figure).replace("-", "−"))

    main = page.get_by_test_id("stMain")
    page.goto(serve() + "/explanations?set=hl.dark%3D45&model=balanced")
    expect(page.locator(".headline")).to_contain_text("maps favour the")
    expect(page.locator(".st-key-Correct-Dark img").first).to_be_in_viewport()
    page.get_by_role("tab", name="Attention and faithfulness").click()
    page.get_by_text("Details and method").click()
    expect_row("Dark, wrong", printed("attention")["methods"]["hl"]["Dark"]["wrong"]["mouth"])
    expect(page.locator(".st-key-mean-maps-gradcam .imagelayer image")).to_have_count(6)

    page.get_by_role("radio", name="LRP").click()
    sampled = printed("attention", "--method", "lrp")
    expect_row("Dark", sampled["methods"]["hl"]["Dark"]["all"]["eyes"])
    expect(main).to_contain_text(f"Only {sampled['counts']['mapped']} of the")
    tested = printed("faithfulness", "--method", "lrp")
    expect_row("Dark", tested["methods"]["hl"]["Dark"]["all"]["gain"], "{:+z.1f}", "Faithfulness")

    page.goto(serve() + "/measurement?set=hl.dark%3D45&model=balanced")
    page.get_by_text("Dimming and recolouring").click()
    probed = printed("probe")
    for sentence in probed["verdict"].split(". "):
        expect(main).to_contain_text(sentence)
    expect_row("Dark", probed["methods"]["hl"]["Dark"]["lighter"]["skin"], table="flip, by H*-L*")
