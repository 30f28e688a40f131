"""Report keeps its choices, and no link can put faces into a file."""

from playwright.sync_api import expect

from tests.dashboard.browsing import choose, expect_query


def test_choices_outlast_back_and_a_reload_but_faces_must_be_asked_for_again(page, serve):
    page.goto(f"{serve()}/report")
    against, faces = (
        page.get_by_role("combobox", name="Compare with"),
        page.get_by_label("Include faces", exact=True),
    )
    expect(page.get_by_role("button", name="Figures (SVG")).to_be_in_viewport()
    expect(page.get_by_test_id("stMain")).not_to_contain_text("We used TrustSkin")
    choose(page, "Compare with", "balanced")
    expect_query(page, against=["balanced"])
    page.get_by_text("Include faces", exact=True).click()
    page.get_by_text("Compact LaTeX tables", exact=True).click()
    page.get_by_text("Methods, to paste into a paper").click()
    chosen = {"against": ["balanced"], "compact": ["1"], "methods": ["1"]}
    expect_query(page, **chosen)
    choose(page, "Compare with", "light-only")
    expect_query(page, **chosen | {"against": ["light-only"]})
    page.go_back()
    expect(against).to_have_value("balanced")
    expect(faces).to_be_checked()

    page.reload()
    expect(against).to_have_value("balanced")
    expect(page.get_by_label("Compact LaTeX tables", exact=True)).to_be_checked()
    expect(page.get_by_test_id("stMain")).to_contain_text("We used TrustSkin")
    expect(faces).not_to_be_checked()
