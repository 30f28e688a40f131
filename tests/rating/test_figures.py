"""After guided rating, every figure by ratings is that of rating everyone, in whole numbers."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import trustskin_core as ts
from tests.rating.studies import CLASSES, rate_guided, toned_faces
from tests.test_describing import QUESTIONS
from trustskin_core.output.sections import Caveat, Plot, Verdict, View
from trustskin_core.output.table import Estimate, Share, Table, is_thin
from trustskin_core.questions.gaps.figures import method_counts
from trustskin_core.questions.gaps.tables import confusion_table
from trustskin_core.questions.ratings.against_colours import against_ratings
from trustskin_core.report.prose import methods_paragraph
from trustskin_core.stats.means import cell_means, of_rate
from trustskin_core.study.ratings.store import ratings_of

FACES, RATINGS = 3000, 600
ASKED = {"contrast": "Dark,Light", "adjust": "setting", "draws": 99}
COUNT_KEYS = {"n", "faces", "people", "without_subject", "has", "more", "effective_n", "removed"}
COUNT_COLUMNS = {"n", "Faces", "Audited", "Images", "Has", "Needs", "More", "Removed", "Maps"}
FRACTIONAL = re.compile(r"\d\.\d+ (more |rated )?(faces?|photos?|people|so far)\b|\bn = \d+\.\d")


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """The same faces and two models, after guided rating and with every face rated."""
    table, steps = toned_faces(FACES, seed=3, dark_deficit=0.2)
    rng = np.random.default_rng(0)
    sure = np.where(steps > 6, 0.9, 0.8)
    for name in CLASSES:
        table[f"p_{name}"] = np.where(table["prediction"] == name, sure, (1 - sure) / 2)
    mended = (steps.to_numpy() > 6) & (rng.random(FACES) < 0.4)
    better = table[["image"]].assign(prediction=table["prediction"].mask(mended, table["label"]))
    found = []
    for given in (table, table.assign(monk=steps.to_numpy())):
        study = ts.import_table(given, tmp_path_factory.mktemp("rated") / "study")
        found.append(ts.add_predictions(study, better, model_name="better"))
    rate_guided(found[0], steps, RATINGS, at_once=75)
    return *found, table.assign(step=steps.to_numpy())


@pytest.fixture(scope="module")
def figures(studies):
    return [ts.audit(study, **ASKED).to_dict() for study in studies[:2]]


def counts_in(value, key=""):
    if isinstance(value, dict):
        for name, each in value.items():
            yield from counts_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from counts_in(each, key)
    elif key in COUNT_KEYS and not isinstance(value, str | None):
        yield value


def test_no_question_or_json_has_a_fractional_count(studies):
    audit = ts.audit(studies[0], by=["monk", "rated+setting"], **ASKED | {"draws": 39})
    values = audit.to_dict()
    both = ts.compare(studies[0], *studies[0].models, draws=39).to_dict()
    counts = [*counts_in([values, both]), *values["funnel"]["grouped"].values()]
    texts = [json.dumps([values, both], allow_nan=False)]
    for item in (item for question in QUESTIONS for item in question(audit, View())):
        if isinstance(item, Table):
            texts.append(item.note)
            for column, cell in (at for row in item.rows for at in zip(item.columns, row)):  # noqa: B905
                if isinstance(cell, Share):
                    counts += [cell.value, cell.n]
                elif isinstance(cell, Estimate):
                    counts.append(cell.n or 0)
                elif column in COUNT_COLUMNS and not isinstance(cell, str | None):
                    counts.append(cell)
        elif isinstance(item, Plot):
            texts.append(item.draw().to_json())
        elif isinstance(item, Verdict):
            texts += [*item.sentences, *item.asides]
        elif isinstance(item, Caveat | str):
            texts.append(getattr(item, "text", item))
    assert len(counts) > 1000 and {type(each) for each in counts} == {int}
    assert [found for text in texts for found in FRACTIONAL.finditer(text)] == []
    assert pd.api.types.is_integer_dtype(audit.to_frame()["audited"])


@pytest.mark.slow
def test_the_report_has_no_fractional_count(studies, tmp_path, trustskin):
    assert trustskin("report", studies[0].folder.path, "-o", tmp_path / "report.html").code == 0
    text = (tmp_path / "report.html").read_text()
    assert "counts are estimates" in text and not FRACTIONAL.search(text)


def test_groups_and_their_calibration_are_those_of_rating_everyone(figures):
    guided, whole = (each["methods"]["rated"] for each in figures)
    reached = guided["estimated_from"]["covered"] / FACES
    assert guided["estimated_from"]["rated"] == RATINGS and whole["estimated_from"] is None
    for name in ("Light", "Medium", "Dark"):
        own, true = guided["groups"][name], whole["groups"][name]
        assert own["faces"] == own["n"] == pytest.approx(reached * true["n"], rel=0.15)
        assert own["effective_n"] < own["n"] and true["effective_n"] == true["n"]
        assert own["calibration"]["accuracy"] == pytest.approx(own["accuracy"], abs=0.005)
        assert own["calibration"]["ece"] == pytest.approx(true["calibration"]["ece"], abs=0.07)
        assert own["calibration"]["chance"] > true["calibration"]["chance"]
    assert guided["faces_needed"]["has"] == guided["groups"]["Dark"]["effective_n"]
    assert f"ratings of {RATINGS} faces, which were sampled" in figures[0]["answer"]["sentence"]


def test_leads_and_changes_hold_those_of_rating_everyone_and_are_less_certain(studies, figures):
    def leads(study, values):
        own, both = values["methods"]["rated"], ts.compare(study, *study.models, draws=199)
        change = both.gaps("rated")["accuracy"]
        unadjusted = own["adjusted"]["accuracy"]["before"]
        assert unadjusted == pytest.approx(own["contrast"]["accuracy"]["value"], abs=0.005)
        found = [*own["contrast"].values(), own["adjusted"]["accuracy"]]
        return [*((each["value"], each["ci"]) for each in found), (change.change, change.ci)]

    for (_, ci), (true, narrow) in zip(*map(leads, studies[:2], figures), strict=True):
        assert ci[0] < true < ci[1] < 0
        assert np.ptp(ci) > np.ptp(narrow)


def test_colours_are_held_against_ratings_as_if_everyone_were_rated(studies, figures):
    study, _, table = studies
    guided, whole = (each["ratings"]["groups"]["hl"] for each in figures)
    for name, each in guided.items():
        low, high = each["same"]["ci"]
        assert low <= whole[name]["same"]["value"] <= high
        share = each["rated"][name] / sum(each["rated"].values())
        assert share == pytest.approx(each["same"]["value"], abs=0.01)
    (found,) = against_ratings(ratings_of(study), study, np.ones(FACES, dtype=bool))
    true = spearmanr(table["step"], table["lab_l"]).statistic
    assert found.rank_correlation["lightness"] == pytest.approx(true, abs=0.04)


def test_the_export_has_only_peoples_ratings_and_weights_that_undo_the_sampling(studies):
    table, truth = ts.export(studies[0]), studies[2]
    rated = table.dropna(subset="rated_step")
    assert len(rated) == RATINGS == table["rated_weight"].count() == table["rated_group"].count()
    dark, share = rated["rated_group"] == "Dark", (truth["step"] > 6).mean()
    assert np.average(dark, weights=rated["rated_weight"]) == pytest.approx(share, abs=0.03)
    assert dark.mean() > share + 0.03
    assert "rated_weight" not in ts.export(studies[1])


def test_the_methods_paragraph_describes_the_sampling_only_where_there_was_some(studies):
    guided, whole = (methods_paragraph(ts.audit(each, draws=39)) for each in studies[:2])
    for said in ("Zrnic and Candès, 2024", f"{RATINGS} of those were rated", "Kish", "swayed"):
        assert said in guided and said not in whole


def test_a_row_is_faded_by_what_its_ratings_are_worth(studies):
    counts = method_counts(ts.audit(studies[0], by="monk", draws=39), "monk")
    cells = [row[1] for step in counts.compared for row in confusion_table(counts, step).rows]
    assert any(is_thin(cell) and cell.n >= 10 for cell in cells)


def test_a_weighted_rates_interval_covers():
    rng, covered = np.random.default_rng(0), 0
    chances = np.where(np.arange(1000) < 100, 0.9, 0.08)
    rates = np.where(chances > 0.5, 0.7, 0.1)
    for _ in range(300):
        weights = (rng.random(1000) < chances) / chances
        values = (rng.random(1000) < rates).astype(float)[:, None]
        (found,) = cell_means(values, {"x": of_rate}, np.zeros(1000, int), 1, None, weights)
        covered += found["x"].ci[0] < rates.mean() < found["x"].ci[1]
    assert 0.93 < covered / 300 < 1


def test_guided_ratings_alone_give_a_report_and_say_why_there_are_no_slices(tmp_path):
    table, steps = toned_faces(300)
    study = ts.import_table(table[["image", "label", "prediction"]], tmp_path / "study")
    rate_guided(study, steps, 150, at_once=75)
    result = ts.audit(study, draws=99)
    assert "Slices need colours or attributes" in ts.Report(result).html()
    with pytest.raises(ts.InputError, match="Slices need colours or attributes"):
        ts.slices(result)
