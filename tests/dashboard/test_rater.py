"""Rating skin tone, in a real browser."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from data.simulated_ratings import monk_step
from trustskin_core.rating.cards import cards_of
from trustskin_core.rating.unguided import rating_queue
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.ratings.store import ratings_of

FACES = 50
LOADED_AHEAD = "(it) => [0, 1, 2, 3].every((at) => it.view.sitting.cards[at]?.pictures)"


@pytest.fixture
def study(tmp_path):
    left_out = shutil.ignore_patterns("keras", "ratings.parquet")
    return ts.Study.open(shutil.copytree(DEMO, tmp_path / "study", ignore=left_out))


@pytest.fixture
def server(study, restartable):
    start, stop = restartable
    return lambda: start(study.folder.path), stop


def sit_down(page, url, name, query=""):
    page.goto(f"{url}/rate{query}")
    page.get_by_role("textbox", name="Your name").fill(name)
    page.keyboard.press("Enter")


def rate(page, step):
    expect(page.locator(".rater .stage img").first).to_be_visible()
    page.keyboard.press(str(step % 10) if step else "x")


def await_pictures(pages):
    """Keys come faster here than from a person, so the next pictures may not have arrived."""
    for page in pages:
        page.wait_for_function(LOADED_AHEAD, arg=page.locator(".rater").element_handle())


def test_two_raters_rate_fifty_random_faces_by_keys_through_a_restart(new_page, server, study):
    start, stop = server
    url = start()
    pages = {name: new_page(offline=True) for name in ("ana", "ben")}
    steps = {
        "ana": [1 + at % 10 for at in range(FACES)],
        "ben": [1 + at % 7 for at in range(FACES)],
    }
    for name, page in pages.items():
        sit_down(page, url, name, "?queue=0")
    for at in range(FACES):
        if at == 20:
            await_pictures(pages.values())
            stop()
        if at == 24:
            expect(pages["ana"].locator(".rater .saving")).to_contain_text("unsaved")
            start()
        for name, page in pages.items():
            if at == 10:
                rate(page, 9)
                page.keyboard.press("Backspace")
            rate(page, steps[name][at])

    for page in pages.values():
        expect(page.locator(".rater .saving")).to_have_text("All saved")
    table, queue = ts.ratings_table(study), rating_queue(ts.audit(study))
    assert len(table) == 2 * FACES
    for name, given in steps.items():
        cards = cards_of(queue.study, queue.order(name)[:FACES], queue.shown)
        own = table[table["rater"] == name].fillna("").set_index(["image", "subject"])["monk"]
        assert [own[card["of"]["image"], card["of"]["subject"]] for card in cards] == given
    assert table.duplicated(["image", "subject"]).sum() >= 20
    pages["ben"].reload()
    expect(pages["ben"].locator(".rater .progress")).to_contain_text(f"{FACES} of {len(queue)}")


def test_a_rater_can_click_on_while_the_server_is_away(new_page, server, study):
    start, stop = server
    page = new_page(offline=True)
    sit_down(page, start(), "ana")
    expect(page.locator(".rater .stage img").first).to_be_visible()
    page.evaluate(
        """() => new MutationObserver((changes) => {
            const added = changes.flatMap((change) => [...change.addedNodes]);
            window.warned ||= added.some((node) => node.textContent.includes("Connection error"));
        }).observe(document.body, { childList: true, subtree: true })"""
    )
    stop()
    page.wait_for_function("window.warned")
    page.locator(".rater .swatches button").nth(2).click()
    expect(page.locator(".rater .saving")).to_contain_text("cannot be reached. 1 unsaved")
    start()
    expect(page.locator(".rater .saving")).to_have_text("All saved")
    assert ts.ratings_table(study)["monk"].tolist() == [3]


def test_the_view_is_blind_and_takes_cannot_tell(page, serve, study):
    sit_down(page, serve(study.folder.path), "cy")
    expect(page.locator(".rater .progress")).to_contain_text("one person in 3 photos")
    expect(page.locator(".rater .precision")).to_contain_text("Nobody has rated")
    shown = page.locator(".rater").inner_html()
    assert not re.search(r"test_s|L\*|ITA|Dark|Light|happy|neutral", shown)
    for width, height in ((1366, 768), (1440, 1000), (1100, 1400)):
        page.set_viewport_size({"width": width, "height": height})
        for last in (".stage img", ".swatches button"):
            expect(page.locator(f".rater {last}").last).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("x")
    expect(page.locator(".rater .last")).to_have_text("Last: cannot tell")
    expect(page.locator(".rater .saving")).to_have_text("All saved")
    assert len(ts.ratings_table(study)) == 1 and ts.audit(study).rated is None

    # A name that differs only in case or spaces is the same rater's, and another name is not.
    for name, rated in (("Di", 0), (" C y ", 1)):
        page.get_by_role("textbox", name="Your name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(".rater .progress")).to_have_text(re.compile(f"^{rated} rated"))
    rate(page, 4)
    expect(page.locator(".rater .progress")).to_have_text(re.compile("^2 rated"))
    expect(page.locator(".rater .saving")).to_have_text("All saved")
    assert ts.ratings_table(study)["rater"].tolist() == ["cy", "cy"]


def test_ratings_and_raters_can_be_changed_after_a_reload(page, link, study):
    def given():
        return ts.ratings_table(study)[["rater", "monk"]].to_numpy().tolist()

    page.goto(link(study.folder.path, "/rate"))
    page.get_by_role("textbox", name="Your name").fill("ana")
    page.keyboard.press("Enter")
    for step in (2, 3, 4):
        rate(page, step)
    expect(page.locator(".rater .saving")).to_have_text("All saved")
    page.reload()
    page.get_by_role("button", name="Your ratings").click()
    tiles = page.locator(".rater figure")
    expect(tiles.locator("img")).to_have_count(3)
    page.keyboard.press("7")  # no face is shown, so this rates nothing
    expect(tiles.first.get_by_role("combobox")).to_have_value("4")
    tiles.first.get_by_role("combobox").select_option("Monk 8")
    tiles.last.get_by_role("button", name="Withdraw").click()
    page.get_by_role("button", name="Back to rating").click()
    expect(page.locator(".rater .progress")).to_have_text(re.compile("^2 rated"))
    assert given() == [["ana", 3], ["ana", 8]]

    page.get_by_role("button", name="Raters").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox", name="New name").fill("Ana *B*")
    dialog.get_by_role("button", name="Rename or merge").click()
    dialog.get_by_role("button", name="Yes, rename").click()
    expect(dialog).to_contain_text("“ana” became “Ana *B*”.")
    dialog.get_by_role("button", name="Remove").click()
    expect(dialog).to_contain_text("Stop counting the 2 ratings of “Ana *B*”?")
    page.keyboard.press("7")
    assert given() == [["Ana *B*", 3], ["Ana *B*", 8]]
    dialog.get_by_role("button", name="Yes, remove").click()
    expect(dialog).to_contain_text("This study has no ratings.")
    dialog.get_by_role("button", name="Undo").first.click()
    expect(dialog).not_to_contain_text("was removed")
    assert given() == [["Ana *B*", 3], ["Ana *B*", 8]]

    person = ts.ratings_table(study)["subject"].iloc[-1]
    image = study.images[study.labels["subject"] == person][0]
    page.goto(link(study.folder.path, f"/face?image={image}&details=1"))
    expect(page.get_by_role("row", name="Ana *B* Monk 8 (of the person)")).to_be_visible()


@pytest.mark.slow
class TestFromPhotosToSkin:
    @pytest.fixture
    def study(self, study):
        """The demo's photos, with nothing that tells skin from light. The raters see the skin."""
        labels = study.folder.read_labels()
        self.steps = monk_step(labels["ref_l"].astype(float)).round().clip(1, 10).fillna(0)
        study.folder.write_labels(labels[["label", "split"]].assign(subject=labels.index))
        return ts.Study.open(study.folder.path)

    def test_two_raters_reach_an_answer_about_skin_through_a_restart(self, new_page, server, study):
        start, stop = server
        url = start()
        ana, ben = pages = [new_page(offline=True) for _ in range(2)]
        ana.goto(url)
        expect(ana.get_by_text("This is about photos, not skin")).to_be_visible()
        offer = ana.get_by_role("button", name=re.compile("faces to answer for skin"))
        promised = int(re.search(r"\d+", offer.inner_text())[0])
        offer.click()
        ana.get_by_role("textbox", name="Your name").fill("ana")
        ana.keyboard.press("Enter")
        sit_down(ben, url, "ben")

        seen, turn = set(), 0
        while len(seen) < promised:
            turn += 1
            if turn == 40:
                await_pictures(pages)
                stop()
            if turn == 43:
                expect(ana.locator(".rater .saving")).to_contain_text("unsaved")
                start()
            if turn == 60:
                ben.reload()
            for page in pages:
                expect(page.locator(".rater .stage img").first).to_be_visible()
                row = page.locator(".rater").evaluate("(it) => it.view.sitting.cards[0].photos[0]")
                if turn == 30:
                    rate(page, 1)
                    page.keyboard.press("Backspace")
                rate(page, int(self.steps[study.images[row]]))
                seen.add(row)

        for page in pages:
            expect(page.locator(".rater .saving")).to_have_text("All saved")
            expect(page.locator(".rater .progress")).to_have_text(f"{turn} rated")
        expect(ana.locator(".rater .precision")).to_contain_text("is known to within")
        expect(ana.locator(".rater .colours-alone")).to_be_visible()
        ratings, rows = ratings_of(study), np.array(sorted(seen))
        assert len(ratings.current) == 2 * turn and ratings.queues == ["guided"]
        assert ratings.steps()[rows].tolist() == self.steps[study.images[rows]].tolist()
        assert 2 * turn - len(seen) >= 20 and ratings.sample.covered.sum() > 1.5 * len(seen)
        ana.goto(url)
        expect(ana.get_by_text(re.compile("^By skin tone,"))).to_be_visible()
        ana.get_by_text("Details and method").click()
        expect(ana.get_by_text(re.compile(r"from ratings of \d+ faces"))).to_be_visible()
