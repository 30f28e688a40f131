"""Tables of Monk ratings, as raters and their tools write them."""

import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.study.ratings.store import ratings_of

FACES = pd.DataFrame(
    {"image": ["a.jpg", "b.jpg"], "hex": ["#f6ede4", "#292420"], "subject": ["p", "q"]}
)


@pytest.fixture
def study(tmp_path):
    return ts.import_table(FACES, tmp_path / "study")


@pytest.fixture(params=["image", "subject"])
def table(request, tmp_path):
    """Ratings with no rater, by image or by subject: in a file if it is named."""

    def make(steps, name=None):
        frame = FACES[[request.param]].assign(monk=steps)
        if name is None:
            return frame
        (tmp_path / name).parent.mkdir(exist_ok=True)
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return make


def by_image(**columns):
    return FACES[["image"]].assign(**columns)


def steps(study):
    return ratings_of(study).steps().tolist()


def raters(study):
    return ts.ratings_table(study)["rater"].nunique()


@pytest.mark.parametrize(
    "cells", [["scale 1", "Scale\xa010"], ["Monk 01", "MST-10"], ["tone_1", 10]]
)
def test_steps_may_be_spelt_out(study, cells):
    assert steps(ts.add_labels(study, by_image(monk_skin_tone=cells))) == [1, 10]
    assert steps(ts.Study.from_table(FACES.assign(monk=cells))) == [1, 10]


@pytest.mark.parametrize(
    ("cells", "words"), [([4, 0], "'0' is not.*counted from 0"), ([4, "dark"], "'dark' is not")]
)
def test_a_cell_that_is_no_step_is_refused_wherever_it_comes_in(study, cells, words):
    with pytest.raises(ts.InputError, match=words):
        ts.add_labels(study, by_image(monk=cells))
    with pytest.raises(ts.InputError, match=words):
        ts.Study.from_table(FACES.assign(mst=cells))
    with pytest.raises(ts.InputError, match=words):
        ts.add_predictions(study, by_image(prediction="sad", monk=cells))
    assert raters(study) == 0


@pytest.mark.parametrize("name", ["monk_{}", "MST{}", "rater{}_monk", "monk_rater_{}"])
def test_each_rater_may_have_a_column(study, name):
    columns = {name.format(1): [1, 9], name.format(2): [2, None], name.format(3): [6, 10]}
    ts.add_labels(study, by_image(**columns, monk_std=[2.6, 0.7]))
    assert (steps(study), raters(study)) == ([2, 9.5], 3)


def test_the_columns_of_steps_and_raters_can_be_chosen(study):
    rows = pd.concat([by_image(who="A", answer=[1, 8]), by_image(who="B", answer=[3, 10])])
    ts.add_labels(study, rows.assign(mst=5), columns={"monk": "answer", "rater": "who"})
    assert (steps(study), raters(study)) == ([2, 9], 2)
    chosen = ts.Study.from_table(FACES.assign(mst=5, answer=[1, 8]), columns={"monk": "answer"})
    assert steps(chosen) == [1, 8]


def test_a_column_that_looks_like_ratings_never_passes_in_silence(study, capsys):
    ts.add_labels(study, by_image(skin_tone=[2, 5]))
    assert "'skin_tone' is kept as an attribute" in capsys.readouterr().err
    with pytest.raises(ts.InputError, match="--column monk=NAME"):
        ts.add_labels(study, by_image(monk=3, monk_2=4))
    assert raters(study) == 0


def test_a_name_in_another_case_spacing_or_unicode_form_is_one_rater(study):
    names = ["Ren\xe9e Li", "rene\u0301e  LI"]
    assert raters(ts.add_labels(study, by_image(rater=names, monk=[2, 9]))) == 1
    with pytest.raises(ts.InputError, match="one rater's different ratings"):
        ts.add_labels(study, pd.DataFrame({"image": "a.jpg", "rater": names, "monk": [2, 9]}))


def test_each_file_is_a_rater_who_can_correct_it(study, table):
    for _ in range(2):
        ts.add_labels(study, table([1, 8], "ann.csv"))
        ts.add_labels(study, table([3, 10], "bo.csv"))
    assert (steps(study), raters(study)) == ([2, 9], 2)
    ts.add_labels(study, table([5, 8], "ann.csv"))
    assert (steps(study), raters(study)) == ([4, 9], 2)


@pytest.mark.parametrize("names", [("ann/ratings.csv", "bo/ratings.csv"), (None, None)])
def test_a_table_of_the_same_name_replaces_no_rating(study, table, names):
    ts.add_labels(study, table([1, 8], names[0]))
    assert raters(ts.add_labels(study, table([1, 8], names[1]))) == 1
    with pytest.raises(ts.InputError, match="Add a column 'rater'") as refusal:
        ts.add_labels(study, table([3, 8], names[1]))
    assert steps(study) == [1, 8]
    earlier = str(refusal.value).split("Fill it with '")[1].split("'")[0]
    assert steps(ts.add_labels(study, table([3, 8]).assign(rater=earlier))) == [3, 8]
    assert steps(ts.add_labels(study, table([5, 10]).assign(rater="Bo"))) == [4, 9]


def test_the_table_that_made_the_study_is_no_second_rater(tmp_path):
    FACES.assign(monk=[1, 10], label="sad").to_csv(tmp_path / "faces.csv", index=False)
    study = ts.import_table(tmp_path / "faces.csv", tmp_path / "study")
    assert raters(ts.add_labels(study, tmp_path / "faces.csv")) == 1


def test_labels_beside_ratings_are_stored_for_one_name_in_two_splits(tmp_path):
    faces = FACES.assign(image=["train/1.jpg", "test/1.jpg"])
    study = ts.import_table(faces, tmp_path / "study")
    rows = {"split": ["train", "test"], "label": ["sad", "happy"], "date": ["May", "June"]}
    ts.add_labels(study, pd.DataFrame({"image": "1.jpg", "monk": [2, 9], **rows}))
    assert steps(study) == [2, 9]
    assert study.labels[list(rows)].to_dict("list") == rows


def test_check_compares_the_colours_with_a_table_of_ratings(study, trustskin):
    ts.add_labels(study, by_image(monk=[1, 10]))
    said = " ".join(trustskin("check", study.folder.path).out.split())
    assert "Against Monk ratings of 2 faces, the colour gives the rated step for 100%" in said
