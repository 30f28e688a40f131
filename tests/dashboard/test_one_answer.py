"""Every page and slide follows the one answer, and one switch gives the paper's method."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from tests.dashboard.browsing import choose, expect_query, go_to, settled
from tests.dashboard.tuning import ready
from tests.fairness.faces import audited
from tests.fairness.test_answer import alone, people, rated, with_reference
from trustskin_core.compute import Deferred, deferring
from trustskin_core.output.sections import Verdict, View, Working
from trustskin_core.output.table import PValue, Table, p_text
from trustskin_core.questions.answer.verdicts import verdicts
from trustskin_core.questions.answer.wording import finding
from trustskin_core.questions.comparison.sections import comparison_section
from trustskin_core.questions.gaps.pair_sections import pairs_section
from trustskin_core.questions.gaps.sections import every_gap_section, gap_plots, gaps_section
from trustskin_core.questions.thresholds.sections import each_threshold
from trustskin_core.report.talk import SLIDES
from trustskin_core.report.tuner import tuner_data
from trustskin_core.stats.gaps import GAP_TITLES

SLIDE = {each.name: each for each in SLIDES}


def named(items, name):
    return next(each for each in items if getattr(each, "name", "") == name)


def p_of(table, title):
    row = next(row for row in table.rows if row[0].startswith(title))
    return row[table.columns.index("p")]


def with_three_models(table, folder):
    study = ts.import_table(table, folder, model_name="first")
    for name in ("second", "third"):
        answers = table[["image"]].assign(prediction=table["label"])
        study = ts.add_predictions(study, answers, model_name=name)
    return ts.audit(study, draws=199)


def test_each_gap_has_one_p_value_and_one_verdict_wherever_it_is_shown(tmp_path):
    result = with_three_models(alone(people(600, 1, on_skin=0.12)), tmp_path / "study")
    gaps = result.to_dict()["methods"]["hl"]["gaps"]
    table = named(gaps_section(result, View()), "gaps-hl")
    on_tune = tuner_data(result)["tested"][0]["verdicts"]["hl"]
    plotted = " ".join(it.text for it in gap_plots(result, View())[0].draw().layout.annotations)
    for name, title in GAP_TITLES.items():
        view, (p, verdict) = (
            View(gap=name, method="hl"),
            map(gaps[name].get, ("p_value", "verdict")),
        )
        card, swept = named(verdicts(result, view), "verdict-hl"), each_threshold(result, view)
        models = [it for it in comparison_section(result, view) if isinstance(it, Table)]
        assert p_text(p) in verdict and (name == "eod" or p_text(p) in plotted)
        assert {*card.sentences, *named(swept, "searched").sentences, on_tune[name][1]} == {verdict}
        shown = p_of(table, title), p_of(named(swept, "searched-hl"), title), p_of(*models, "first")
        assert shown == (PValue(p),) * 3
        assert [*card.badges] == [row[3] for row in table.rows if row[0].startswith(title)]
        assert result.thresholds("hl").searched[name].p_value >= p
    answer = result.to_dict()["answer"]
    assert answer["p_value"] == gaps["eod" if answer["class"] else "accuracy"]["p_value"]
    slide = named(SLIDE["Answer"].items(result, View()), "finding")
    assert [*slide.sentences, slide.asides[0]] == result.to_dict()["finding"][:2]
    others = named(every_gap_section(result, View(method="hl"))[2:], "other-gaps-hl")
    assert len(others.sentences) == 2 and "parity" not in " ".join(others.sentences)


def guessing(table):
    return table.assign(prediction=np.random.default_rng(0).permutation(table["prediction"]))


def unanswered(table):
    return table[(table["lab_l"] >= 37) | (table.index % 5 >= 3)]


@pytest.mark.parametrize("spoil", [guessing, unanswered])
def test_a_withheld_verdict_is_withheld_everywhere(spoil, tmp_path):
    table, view = people(300, 2), View(gap="accuracy", method="hl")
    study = ts.import_table(table.drop(columns="prediction"), tmp_path / "study")
    result = ts.audit(ts.add_predictions(study, spoil(table)[["image", "prediction"]]), draws=199)
    assert finding(result, view)[0].sentences[0].startswith("There is no verdict")
    on_tune = tuner_data(result)["tested"][0]["verdicts"]["hl"]
    assert {words for words, _ in on_tune.values()} == {"Withheld"}
    assert {row[3] for row in named(gaps_section(result, view), "gaps-hl").rows} == {"Withheld"}
    for said in (
        named(verdicts(result, view), "verdict-hl"),
        named(each_threshold(result, view), "searched"),
        named(pairs_section(result, View(contrast=("Dark", "Light"))), "contrast"),
        named(SLIDE["Cause"].items(result, view), "skin-or-light"),
    ):
        assert "withheld" in said.sentences[0]
        assert "chance" not in " ".join([*said.sentences, *said.asides])


def test_no_change_is_judged_from_a_model_whose_verdict_is_withheld(tmp_path):
    result = with_three_models(guessing(alone(people(300, 1))), tmp_path / "study")
    two = named(comparison_section(result, View(against="second", method="hl")), "changes-hl")
    three = named(SLIDE["Remedy"].items(result, View()), "models-hl")
    for said in (two, three):
        assert said.sentences[0].startswith("The verdict on 'first' is withheld")


def test_on_a_large_study_nothing_provisional_looks_final(monkeypatch):
    class Hurried(View):
        def computed(self, compute):
            with deferring(Deferred()):
                return compute()

    monkeypatch.setattr("trustskin_core.cohorts.cohort.FACES_AT_ONCE", 100)
    for table in (people(300, 3, shared=True), people(900, 2, light=18, on_skin=0.2)):
        result, view = audited(table, draws=199), Hurried(gap="accuracy")
        for name in ("Answer", "Cause"):
            first = SLIDE[name].items(result, view)[0]
            assert isinstance(first, Working)
        assert all("Provisional" in each.badges for each in verdicts(result, view))
        assert (
            view.computed(lambda result=result: tuner_data(result))["tested"][0]["verdicts"] == {}
        )
        final = finding(result, View())[0]
        assert isinstance(final, Verdict) and "provisional" not in final.sentences[0]


def test_one_switch_gives_the_papers_method_and_undo_brings_back_the_rules(page, link, tmp_path):
    table = with_reference(alone(people(300, 1)))
    ts.import_table(table, tmp_path / "study")
    kept = {"study": [str(tmp_path / "study")], "pin": ["paper"]}
    page.goto(link(tmp_path / "study", "/tune?set=ita.dark=20&pin=paper"))
    side, light = page.get_by_test_id("stSidebar"), page.locator("section.hl td.size").first
    switch = side.get_by_role("switch", name="The paper's method")
    by_reference, by_photo = (str((table[name] > 67).sum()) for name in ("skin", "lab_l"))
    expect(side).to_contain_text("In use: the reference colour")
    expect(light).to_have_text(by_reference)
    expect(switch).not_to_be_checked()
    pinned = page.locator(".st-key-pinned-rules")
    expect(pinned.get_by_role("row", name=re.compile(rf"L\* Pinned {by_photo} "))).to_be_visible()

    side.get_by_text("The paper's method").click()
    expect_query(page, set=["tone=photo", "ita.plausible=false"], **kept)
    expect(light).to_have_text(by_photo)
    expect(switch).to_be_checked()
    side.get_by_role("button", name="Undo").click()
    expect_query(page, set=["ita.dark=20"], **kept)
    expect(switch).not_to_be_checked()

    page.goto(link(tmp_path / "study", "/?set=tone=photo&set=ita.plausible=false"))
    expect(switch).to_be_checked()
    answer = page.locator(".st-key-finding")
    expect(answer).to_contain_text("This is about photos, not skin: by the paper's H*-L* method")
    expect(answer).to_contain_text("choose the Tone “The best that the study supports”")
    choose(page, "Tone", "The best that the study supports")
    expect(answer).to_contain_text("By skin tone,")
    page.get_by_text("Details and method").click()
    expect(page.get_by_text("Skin tone is taken from the reference colours.")).to_be_visible()
    expect(switch).not_to_be_checked()


def test_pages_open_on_the_ratings_where_the_answer_is_by_them(page, link, tmp_path):
    ts.import_table(rated(alone(people(300, 1))), tmp_path / "study")
    result = ts.audit(tmp_path / "study", contrast="Dark,Light")
    by_ratings = result.to_dict()["methods"]["rated"]
    asked = "/fairness?tab=other-causes&like-faces=1&contrast=Dark:Light&notes=1"
    page.goto(link(tmp_path / "study", asked))
    expect(page.get_by_test_id("stMain")).to_contain_text("taken from ratings")
    lead = f"{100 * by_ratings['contrast']['accuracy']['value']:+.1f}".replace("-", "−")
    expect(page.get_by_role("tabpanel", name="Other causes")).to_contain_text(
        f"Dark differs from Light by {lead}"
    )
    go_to(page, "thresholds")
    expect(page.locator(".headline")).to_contain_text("accuracy gap by rated tone")
    page.get_by_text("Details and method").click()
    verdict = by_ratings["gaps"]["accuracy"]["verdict"]
    expect(page.locator(".st-key-searched")).to_contain_text(verdict)
    go_to(page, "tune")
    ready(page)
    expect(page.locator("section.rated td.size")).to_have_text(["200", "0", "100"])
    settled(page)
    expect(page.locator(".gallery").get_by_role("button", name="by rated tone")).to_have_attribute(
        "aria-pressed", "true"
    )


@pytest.mark.parametrize("command", ["compare", "faces-needed", "thresholds"])
@pytest.mark.parametrize(("evidence", "title"), [(rated, "rated tone"), (with_reference, "H*-L*")])
def test_a_command_that_lists_every_grouping_starts_with_the_answers(
    command, evidence, title, tmp_path, trustskin
):
    with_three_models(evidence(alone(people(300, 1))), tmp_path / "study")
    printed = trustskin(command, tmp_path / "study").out
    titles = re.findall(r"[Bb]y (ITA|H\*-L\*|rated tone)", printed)
    assert titles[0] == title
    assert {"ITA", "H*-L*"} <= set(titles)
