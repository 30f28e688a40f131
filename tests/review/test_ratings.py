"""Ratings: how they come in and go out, how far raters agree, and the grouping `rated`."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.stats.raters import ordinal_alpha
from trustskin_core.study.ratings.store import RANDOM, Rating, add_ratings
from trustskin_core.study.ties import timestamp

N = None
# The worked example of Krippendorff's "Computing Krippendorff's Alpha-Reliability" (2011).
OBSERVERS = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, N, N, N],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, N, 3],
    [N, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, N],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, N],
]


@pytest.fixture
def study(tmp_path):
    """The last face has no colour."""
    faces = pd.DataFrame(
        {
            "image": [f"{name}.jpg" for name in "abcdef"],
            "subject": ["007", "007", "8", "9", None, None],
            "lab_l": [80, 30, 30, 60, 30, None],
            "lab_a": [10] * 5 + [None],
            "lab_b": [16] * 5 + [None],
            "gender": [*"ffmmfm"],
            "label": ["happy"] * 5 + ["fear"],
            "prediction": ["happy", "sad", "happy", "happy", "sad", "fear"],
        }
    )
    return ts.import_table(faces, tmp_path / "study")


def rate(study, *rows):
    table = pd.DataFrame(rows, columns=["image", "subject", "rater", "monk"])
    return ts.add_labels(study, table.dropna(axis="columns", how="all"))


def steps(study):
    return ts.export(study)["rated_step"].fillna(0).tolist()


def noisy(n, seed=0):
    """Faces rated by two, a tenth of them with no colour, and a model that fails on dark skin."""
    rng = np.random.default_rng(seed)
    monk, true = rng.integers(1, 11, n), rng.choice(["happy", "sad"], n)
    faces = pd.DataFrame(
        {
            "image": [f"{at}.jpg" for at in range(n)],
            "lab_l": 90 - 6 * monk + rng.normal(0, 5, n),
            "lab_a": 10.0,
            "lab_b": 16.0,
            "label": true,
            "prediction": np.where(rng.random(n) < 0.9 - 0.2 * (monk > 6), true, "fear"),
        }
    )
    faces.loc[rng.random(n) < 0.1, ["lab_l", "lab_a", "lab_b"]] = np.nan
    ratings = pd.concat(
        faces[["image"]].assign(rater=name, monk=(monk + rng.integers(-1, 2, n)).clip(1, 10))
        for name in "AB"
    )
    return faces, ratings


def test_alpha_equals_the_published_example():
    table = pd.DataFrame(OBSERVERS).melt().dropna()
    found = ordinal_alpha(table["variable"].to_numpy(int), table["value"].to_numpy(float))
    assert (round(found.value, 3), found.units) == (0.815, 11)
    assert found.ci[0] < found.value < found.ci[1]


@pytest.mark.parametrize("seed", range(3))
def test_alpha_equals_a_count_of_every_pair(seed):
    rng = np.random.default_rng(seed)
    units = rng.integers(25, size=70)
    values = (units % 9 + rng.integers(0, 3, 70)).astype(float)
    several = [own for unit in set(units) if len(own := values[units == unit]) > 1]
    every = np.concatenate(several)

    def distance(a, b):
        low, high = sorted((a, b))
        between = ((low <= every) & (every <= high)).sum()
        return (between - ((every == a).sum() + (every == b).sum()) / 2) ** 2

    within = sum(
        distance(*pair) / (len(own) - 1) for own in several for pair in permutations(own, 2)
    )
    anyhow = sum(distance(*pair) for pair in permutations(every, 2)) / (len(every) - 1)
    assert ordinal_alpha(units, values, units // 2).value == pytest.approx(1 - within / anyhow)


def test_a_face_has_the_median_of_its_own_and_its_persons_ratings(study):
    rate(study, (N, "7", "Ann", 2), (N, "7", "Bo", 3), (N, "7", "Cy", 9), (N, "8", "Ann", "?"))
    assert steps(study) == [3, 3, 0, 0, 0, 0]
    rate(study, ("b", N, "Ann", "MST 8"), ("photos/b.jpg", N, "Di", 8), ("f.jpg", N, "Ann", 10))
    assert steps(study) == [3, 8, 0, 0, 0, 10]
    rate(study, ("f.jpg", N, "Ann", 9))
    assert steps(study)[-1] == 9 and "monk" not in study.labels


def test_ratings_by_subject_need_no_rater(study):
    ts.add_labels(study, pd.DataFrame({"subject": ["007", "9", "nobody"], "monk": [2, 7, 1]}))
    assert steps(study) == [2, 2, 0, 7, 0, 0]


def test_a_plain_column_is_one_raters_ratings(study):
    ts.add_labels(study, pd.DataFrame({"image": ["a.jpg", "f.jpg"], "monk": [2, 7]}))
    result = ts.audit(study, by="monk")
    sizes = result.method("monk").grouping.sizes
    assert {step: size for step, size in sizes.items() if size} == {"2": 1, "7": 1, "Unrated": 4}
    assert result.method("rated").grouping.sizes == {
        "Light": 1,
        "Medium": 0,
        "Dark": 1,
        "Unrated": 4,
    }


def test_other_columns_are_stored_if_the_raters_rows_agree_on_them(study):
    table = {"image": ["a.jpg"] * 2, "rater": [*"AB"], "monk": [1, 2]}
    ts.add_labels(study, pd.DataFrame(table | {"site": ["x", None], "seconds": [3, 4]}))
    assert study.labels["site"][0] == "x" and "seconds" not in study.labels


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("a.jpg", N, "Ann", 11)], "'11' is not a Monk step"),
        ([("a.jpg", N, "Ann", 0)], "'0' is not a Monk step"),
        ([("a.jpg", N, "Ann", 1), ("b.jpg", N, N, 2)], "has no rater"),
        ([("a.jpg", N, "Ann", 1), ("x/a.jpg", N, "Ann", 2)], "different ratings of 'a.jpg'"),
        ([(N, "8", N, 1), (N, "8", N, 2)], "Add a column 'rater'"),
        ([(N, "nobody", "Ann", 1)], "the study has '007', '8'"),
        ([("z.jpg", N, "Ann", 1)], "No row"),
    ],
)
def test_bad_ratings_are_refused_and_none_is_stored(study, rows, words):
    with pytest.raises(ts.InputError, match=words):
        rate(study, *rows)
    assert ts.ratings_table(study).empty


def test_the_latest_word_counts_and_a_sample_stays_out_of_the_audit(study):
    def say(subject, monk, second, queue=RANDOM):
        add_ratings(study, [Rating("", "", subject, "Ann", queue, monk, timestamp(second))])

    say("8", 9, 1, "Dark by H*-L*")
    say("007", 2, 2, "Dark by H*-L*")
    found = ts.audit(study).to_dict()
    assert "rated" not in found["methods"]
    assert found["ratings"]["samples"]["Dark by H*-L*"]["same"]["value"] == 0.5
    for monk, second in ((5, 3), (None, 4), (5, 3)):  # the first is sent again
        say("9", monk, second)
    say("8", 8, 5)
    assert steps(study) == [0, 0, 8, 0, 0, 0]


def test_ratings_survive_export_import_and_copy(study, tmp_path, trustskin):
    bare = ts.copy_study(study, tmp_path / "bare")
    rate(study, (N, "7", "=Ann", 2), ("f.jpg", N, "Bo", 9), ("e.jpg", N, "Bo", "cannot tell"))
    add_ratings(study, [Rating("", "", "8", "Cy", "Dark by ITA", 7, timestamp())])
    assert trustskin("marks", study.folder.path, "--ratings", "-o", tmp_path / "r.csv").code == 0
    assert trustskin("labels", bare.folder.path, tmp_path / "r.csv").code == 0
    wanted = ts.ratings_table(study).drop(columns="time")
    for each in (bare.folder.path, ts.copy_study(study, tmp_path / "copy")):
        pd.testing.assert_frame_equal(ts.ratings_table(each).drop(columns="time"), wanted)
    shared = ts.copy_study(study, tmp_path / "shared", faces=False)
    assert steps(shared) == steps(study)
    assert set(ts.ratings_table(shared)["rater"]) == {"rater 1", "rater 2", "rater 3"}


def test_rated_includes_faces_with_no_colour_and_leaves_the_other_methods_alone(study):
    before = ts.audit(study).to_dict()["methods"]
    rate(study, (N, "7", "Ann", 2), ("e.jpg", N, "Ann", 7), ("f.jpg", N, "Ann", 10))
    result = ts.audit(study, by=["rated+gender", "hl+rated", "monk"])
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))["methods"]
    assert {name: found[name] for name in before} == before
    dark = found["rated"]["groups"]["Dark"]
    assert (dark["n"], dark["faces"], dark["per_class"]["fear"]["recall"]) == (2, 2, 1)
    assert found["rated+gender"]["groups"]["Dark & m"]["n"] == 1
    assert found["hl+rated"]["groups"]["Dark & Dark"]["n"] == 1
    assert found["monk"]["groups"]["10"]["n"] == 1
    held = result.to_dict()["ratings"]["groups"]["hl"]["Dark"]
    assert held["rated"] == {"Light": 1, "Medium": 0, "Dark": 1}
    assert "groups-against-ratings" in result.tables


def test_a_set_with_no_colour_at_all_is_audited_by_its_ratings(tmp_path, trustskin):
    faces, ratings = noisy(60)
    faces.loc[1:, ["lab_l", "lab_a", "lab_b"]] = np.nan
    faces.loc[0, ["lab_l", "lab_a", "lab_b", "label"]] = 50, 10, 16, None
    ts.add_labels(ts.import_table(faces, tmp_path / "grey"), ratings)
    said = trustskin("audit", tmp_path / "grey", "--full").out
    assert "Gaps by rated tone" in said and "59 rated faces with no measured colour" in said


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    faces, ratings = noisy(400)
    study = ts.import_table(faces, tmp_path_factory.mktemp("rated") / "study")
    ts.add_predictions(study, faces[["image"]].assign(prediction=faces["label"]), model_name="best")
    return ts.add_labels(study, ratings), faces, ratings


@pytest.mark.parametrize(("light", "dark"), [(3.5, 6.5), (2, 8), (5, 5)])
def test_the_gap_at_any_cuts_is_that_of_a_plain_count_and_of_the_sweep(rated, light, dark):
    study, faces, ratings = rated
    step = faces["image"].map(ratings.groupby("image")["monk"].median())
    group = np.select([step < light, step > dark], ["Light", "Dark"], "Medium")
    accuracy = (faces["label"] == faces["prediction"]).groupby(group).mean()
    rules = ts.Rules().set(f"rated.light={light}", f"rated.dark={dark}")
    method = ts.audit(study, rules=rules).method("rated")
    assert method.gaps["accuracy"].value == pytest.approx(np.ptp(accuracy))
    assert method.exploratory == (light != 3.5)
    swept = ts.audit(study).thresholds("rated").map()
    at = (swept.light == light) & (swept.dark == dark)
    assert swept.gaps["accuracy"][at] == pytest.approx(np.ptp(accuracy))
    assert swept.sizes["Dark"][at] == (group == "Dark").sum()
    change = ts.compare(study, "table", "best", rules=rules).gaps("rated")["accuracy"]
    assert change.ci[0] < -np.ptp(accuracy) < change.ci[1]


def test_crossed_cuts_and_missing_ratings_are_explained(study):
    with pytest.raises(ts.InputError, match="Higher Monk steps are darker"):
        ts.Rules().set("rated.light=7")
    with pytest.raises(ts.InputError, match="Nobody has rated"):
        ts.audit(study, by="rated")
