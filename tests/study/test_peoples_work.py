"""No command loses a rating, mark, correction or model, or moves one to another face."""

import os
import random
import shutil
import stat

import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.questions.review.marks import add_mark, read_marks
from trustskin_core.study.from_tables import undo_corrections
from trustskin_core.study.ratings.store import RANDOM, Rating, add_ratings, ratings_of
from trustskin_core.study.ties import applied_corrections, rows_named, timestamp

NAMES = [f"{letter}.png" for letter in "abcdef"]
OURS, THEIRS = range(100, 160, 10), range(190, 250, 10)
QUICKLY = {"detector": "none", "workers": 1}
FLAGS = ("--detector", "none", "--workers", 1)


class Lab:
    """Plain photos, whose red tells whose face each is, and a study of them."""

    def __init__(self, root):
        self.root, self.photos, self.path = root, root / "photos", root / "study"
        self.photos.mkdir()
        self.paint(OURS)
        self.labels = self.save("labels", label="happy", subject=list("112233"), site="York")

    def paint(self, reds, names=NAMES):
        for name, red in zip(names, reds, strict=True):
            Image.new("RGB", (24, 24), (red, 70, 50)).save(self.photos / name)

    def save(self, name, images=NAMES, **columns):
        file = self.root / f"{name}.csv"
        pd.DataFrame({"image": images, **columns}).to_csv(file, index=False)
        return file

    def measure(self, **options):
        return ts.measure(self.photos, self.path, **{"labels": self.labels} | QUICKLY | options)

    @property
    def study(self):
        return ts.Study.open(self.path)

    def column(self, name):
        return ts.export(self.path).reindex(columns=[name])[name].astype(str).fillna("").tolist()

    def correct(self, row, label):
        add_mark(self.study, row, "wrong_label", reviewer="Ann", right_label=label)
        ts.add_labels(self.path, ts.corrections_table(self.path))

    def judge(self):
        """One of each kind of work, and a second model."""
        ts.add_labels(self.path, self.save("rated", NAMES[:1], monk=3, rater="Ann"))
        ts.add_labels(self.path, pd.DataFrame({"subject": ["2"], "monk": 8, "rater": "Bo"}))
        add_ratings(self.study, [Rating("", "", "3", "Cy", RANDOM, 5, timestamp())])
        add_mark(self.study, 4, "bad_mask", reviewer="Ann", note="hair")
        self.correct(1, "sad")
        ts.add_labels(self.path, self.save("ages", age="young"))
        ts.add_predictions(self.path, self.save("other", prediction="sad"))
        return work(self.study)


def work(study):
    """What people have said of each face, by its red."""
    reds = study.column("r").round(-1).fillna(-1).astype(int).to_numpy()
    marks, ratings = read_marks(study), ratings_of(study).current
    subjects = study.labels["subject"]
    return {
        *((reds[x.row], "rated", x.rater, x.monk) for x in ratings.itertuples() if x.row >= 0),
        *(
            (red, "rated", x.rater, x.monk)
            for x in ratings[ratings["row"] < 0].itertuples()
            for red in reds[subjects == x.subject]
        ),
        *((reds[x.row], "marked", x.reviewer, x.kind) for x in marks.itertuples() if x.row >= 0),
        *(
            (reds[row], "corrected", "", study.labels["label"][row])
            for row in applied_corrections(study)["row"]
        ),
    }


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def judged(lab):
    lab.measure()
    return lab.judge()


def test_each_kind_of_work_reaches_its_own_faces(judged):
    assert judged == {
        (100, "rated", "Ann", 3),
        *((red, "rated", "Bo", 8) for red in (120, 130)),
        *((red, "rated", "Cy", 5) for red in (140, 150)),
        (140, "marked", "Ann", "bad_mask"),
        (110, "marked", "Ann", "wrong_label"),
        (110, "corrected", "", "sad"),
    }


@pytest.mark.parametrize("with_table", [True, False])
def test_measuring_afresh_keeps_all_but_the_measurements(lab, judged, with_table):
    study = lab.measure(overwrite=True, mask="paper", labels=lab.labels if with_table else None)
    assert study.manifest.settings.mask == "paper"
    assert work(study) == judged
    assert lab.column("label") == ["happy", "sad", *["happy"] * 4]
    assert (lab.column("age"), lab.column("prediction")) == (["young"] * 6, ["sad"] * 6)


def test_other_people_inherit_nothing_and_the_work_returns_with_its_photos(lab, judged, capsys):
    lab.paint(THEIRS)
    study = lab.measure(overwrite=True)
    assert (work(study), study.models) == (set(), ())
    assert (lab.column("label"), lab.column("age")) == (["happy"] * 6, [""] * 6)
    assert "no longer has 6 faces that people rated" in capsys.readouterr().err
    ts.add_labels(study, pd.DataFrame({"subject": ["2"], "monk": 1, "rater": "Bo"}))

    lab.paint(OURS)
    study = lab.measure(overwrite=True)
    assert (work(study), study.models, lab.column("age")) == (judged, ("other",), ["young"] * 6)


def test_work_follows_photos_that_are_renamed_and_subjects_that_are_renumbered(lab, judged):
    lab.paint(reversed(OURS))
    lab.labels = lab.save("labels", label="happy", subject=list("778899"))
    assert work(lab.measure()) == judged
    assert ts.ratings_table(lab.path)[["image", "subject"]].fillna("").values.tolist() == [
        ["f.png", ""],
        ["", "8"],
        ["", "7"],
    ]


def test_work_lapses_when_another_person_becomes_the_face_of_a_photo(lab):
    box = {"face_y": 0, "face_width": 10, "face_height": 20}
    lab.labels = lab.save("labels", label="happy", face_x=0, **box)
    lab.measure()
    ts.add_labels(lab.path, lab.save("rated", NAMES[:2], monk=3, rater="Ann"))
    lab.labels = lab.save("labels", label="happy", face_x=[13, 1, 0, 0, 0, 0], **box)
    lab.measure(overwrite=True)
    assert ts.ratings_table(lab.path)["image"].tolist() == ["b.png"]


def colours(lab, name, images=NAMES, reds=OURS, **columns):
    return lab.save(name, images, r=reds, g=70, b=50, subject=list("112233"), **columns)


def test_importing_again_keeps_the_work_and_replaces_only_its_own_model(lab):
    ts.import_table(colours(lab, "first", label="happy", prediction="happy"), lab.path)
    judged = lab.judge()
    again = colours(lab, "second", label="happy", prediction="fear")
    study = ts.import_table(again, lab.path, overwrite=True)
    assert (work(study), study.models) == (judged, ("second", "other"))

    strangers = colours(lab, "third", [f"other-{name}" for name in NAMES], THEIRS)
    assert work(ts.import_table(strangers, lab.path, overwrite=True)) == set()
    assert work(ts.import_table(again, lab.path, overwrite=True)) == judged
    with pytest.raises(ts.InputError, match="may be other faces"):
        ts.import_table(colours(lab, "fourth", reds=THEIRS), lab.path, overwrite=True)
    assert work(lab.study) == judged


def test_a_table_from_before_the_review_undoes_no_correction_unless_asked(lab, judged):
    assert work(ts.add_labels(lab.path, lab.labels)) == judged
    ts.add_labels(lab.path, lab.labels, overwrite=True)
    assert lab.column("label") == ["happy"] * 6
    lab.correct(2, "fear")
    assert applied_corrections(undo_corrections(lab.path, ["b.png", "c.png"])).empty
    assert lab.column("label") == ["happy"] * 6


def test_what_is_removed_from_the_table_leaves_the_study(lab, judged):
    lab.save("labels", NAMES[:5], label=["happy"] * 3 + [None, "happy"], subject=list("11223"))
    lab.measure()
    assert lab.column("label") == ["happy", "sad", "happy", "", "happy", ""]
    assert (lab.column("site"), lab.column("age")) == ([""] * 6, ["young"] * 6)


def test_a_table_in_the_folder_is_followed_too(lab):
    for labels in (["happy"] * 6, ["sad", None, *["happy"] * 4]):
        shutil.copy(lab.save("labels", label=labels), lab.photos)
        lab.measure(labels=None)
    assert lab.column("label") == ["sad", "", *["happy"] * 4]


def test_another_table_adds_to_the_first_and_a_renamed_one_replaces_it(lab):
    lab.measure()
    lab.measure(labels=lab.save("glasses", label="happy", glasses="no"))
    assert (lab.column("site"), lab.column("glasses")) == (["York"] * 6, ["no"] * 6)
    lab.measure(labels=lab.save("cleaned", NAMES[:5], label="happy"))
    assert lab.column("label") == ["happy"] * 5 + [""]


def test_a_table_for_one_split_leaves_the_other(lab):
    table = lab.save("labels", label="happy", split=["train"] * 3 + ["test"] * 3)
    lab.measure(labels=table)
    lab.save("labels", NAMES[3:5], label="sad", split="test")
    lab.measure(labels=table, split="test")
    assert lab.column("label") == ["happy"] * 3 + ["sad", "sad", ""]


@pytest.mark.parametrize("given", ["photos", "study"])
def test_damaged_labels_come_back_whole_when_the_advice_is_followed(lab, judged, trustskin, given):
    before = ts.export(lab.path)
    (lab.path / "labels.parquet").write_bytes(b"damaged")
    again = [lab.photos, "--labels", lab.labels, *FLAGS] if given == "photos" else [lab.path]
    assert trustskin("run", *again, "-o", lab.path, "--no-view").refused("delete it")
    (lab.path / "labels.parquet").unlink()
    assert trustskin("run", *again, "-o", lab.path, "--no-view").code == 0
    pd.testing.assert_frame_equal(ts.export(lab.path), before)
    assert work(lab.study) == judged


@pytest.mark.parametrize("given", ["photos", "study"])
def test_the_advice_on_an_edited_table_replaces_that_model_alone(lab, judged, trustskin, given):
    start = [lab.photos, "--labels", lab.labels, *FLAGS] if given == "photos" else [lab.path]
    command = ["run", *start, "-o", lab.path, "--no-view", "--table", lab.root / "mine.csv"]
    lab.save("mine", prediction="happy")
    assert trustskin(*command).code == 0
    lab.save("mine", prediction=["fear", *["happy"] * 5])
    stored = {file: file.read_bytes() for file in lab.path.rglob("*.parquet")}
    assert trustskin(*command).refused("'a.png'", "add --overwrite")
    assert {file: file.read_bytes() for file in lab.path.rglob("*.parquet")} == stored
    assert trustskin(*command, "--overwrite").code == 0
    study = lab.study
    assert study.predictions("mine").predicted.tolist() == ["fear", *["happy"] * 5]
    assert (work(study), lab.column("prediction")) == (judged, ["sad"] * 6)


def test_the_advice_on_photos_that_moved_works(lab, judged, trustskin):
    moved = lab.photos.rename(lab.root / "moved")
    assert trustskin("run", lab.path, "--no-view").refused(
        f"trustskin run PHOTOS --output {lab.path}"
    )
    assert trustskin("run", moved, "-o", lab.path, "--no-view").code == 0
    assert (work(lab.study), lab.column("site")) == (judged, ["York"] * 6)


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_old_prediction_is_not_attached_to_a_replaced_photo(lab, overwrite, capsys):
    table = lab.save("mine", label="happy", prediction="happy")
    for reds in (OURS, [250, *OURS[1:]], [250, *OURS[1:]]):
        lab.paint(reds)
        ts.run(lab.photos, lab.path, predictions=table, overwrite=overwrite, **QUICKLY)
    assert lab.column("prediction") == ["", *["happy"] * 5]
    assert "predict STUDY --table TABLE --overwrite" in capsys.readouterr().err
    ts.add_predictions(lab.path, table, overwrite=True)
    assert lab.column("prediction") == ["happy"] * 6


def test_a_copy_takes_the_work_that_a_read_only_study_keeps_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUSTSKIN_HOME", str(tmp_path / "home"))
    demo = ts.Study.open("demo")
    row = int(demo.in_split("test").argmax())
    add_mark(demo, row, "bad_mask", reviewer="Ann")
    for split in (None, "test"):
        copy = ts.copy_study(demo, tmp_path / str(split), split=split)
        assert ts.marks_table(copy)["image"].tolist() == [demo.images[row]]


def test_a_copy_never_replaces_work_that_only_the_target_has(lab, judged):
    copy = ts.copy_study(lab.path, lab.root / "copy")
    assert work(ts.copy_study(lab.path, copy.folder.path, overwrite=True)) == judged
    ts.add_labels(copy, lab.save("more", NAMES[5:], monk=2, rater="Di"))
    with pytest.raises(ts.InputError, match="ratings, marks or corrections"):
        ts.copy_study(lab.path, copy.folder.path, overwrite=True)
    assert work(ts.Study.open(copy.folder.path)) > judged


def test_a_copy_without_faces_names_no_rater_and_still_discloses_corrections(lab):
    raters = {"rater": ["Zelda", "zelda", *["Quincy"] * 4], "monk_Xavier": 4, "monk_mean": 3}
    lab.labels = lab.save("labels", label="happy", subject=list("112233"), monk=2, **raters)
    lab.measure()
    lab.judge()
    copy = ts.copy_study(lab.path, lab.root / "copy", faces=False)
    for file in copy.folder.path.rglob("*.parquet"):
        text = pd.read_parquet(file).to_csv().casefold()
        assert not any(name in text for name in ("zelda", "quincy", "xavier", "ann,", "cy,")), file
    assert ts.ratings_table(copy)["rater"].nunique() == 5 and "monk_mean" in copy.labels
    assert applied_corrections(copy)["image"].tolist() == ["b.png"]


def test_names_that_differ_in_case_or_unicode_form_are_one_rater(lab):
    study = lab.measure()
    for name, step in (("Ren\u00e9e", 2), ("RENE\u0301E ", 7)):
        add_ratings(study, [Rating("", "", "1", name, RANDOM, step, timestamp())])
    assert ts.ratings_table(study)[["rater", "monk"]].values.tolist() == [["Ren\u00e9e", 7]]
    assert len(ratings_of(study).by("ren\u00e9e")) == 1


@pytest.mark.parametrize("line", ['{"format": 1, "ima', "7", '{"format": 1}', "\x00\x00"])
@pytest.mark.parametrize("kind", ["marks", "ratings"])
def test_a_damaged_line_is_reported_and_spoils_no_other(lab, judged, trustskin, kind, line):
    [file] = (lab.path / "reviews" / ("ratings" if kind == "ratings" else "")).glob("*.jsonl")
    file.write_text(line + file.read_text())
    flags = ["--ratings"] if kind == "ratings" else []
    saved = trustskin("marks", lab.path, "-o", lab.root / "out.csv", *flags)
    assert f"1 damaged line ('{file.name}, line 1')" in saved.err
    assert "1 damaged line" in " ".join(ts.audit(lab.path).to_dict()["notes"])
    assert work(lab.study) == judged


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_studies_are_private_until_shared_and_files_keep_their_modes(lab):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    (lab.root / "empty").mkdir(mode=0o755)
    made = [
        lab.measure(),
        ts.copy_study(lab.path, lab.root / "empty"),
        ts.import_table(colours(lab, "colours"), lab.root / "imported"),
    ]
    assert [mode(study.folder.path) for study in made] == [0o700] * 3
    modes = {lab.path: 0o750, lab.path / "labels.parquet": 0o640, lab.path / "manifest.json": 0o600}
    for path, wanted in modes.items():
        path.chmod(wanted)
    lab.measure(overwrite=True)
    assert {path: mode(path) for path in modes} == modes


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_commands_loses_or_moves_peoples_work(lab, judged, seed):
    """The model of the study is only what was said of each red, whatever its file is called."""
    luck, said = random.Random(seed), set(judged)
    reds, subjects = list(OURS), {red: at // 2 for at, red in enumerate([*OURS, *THEIRS])}

    def relabel():
        numbers = luck.sample(range(1, 7), 6)
        extra = {"site": "Leeds"} if luck.random() < 0.5 else {}
        people = [numbers[subjects[red]] for red in reds]
        lab.labels = lab.save("labels", label="happy", subject=people, **extra)

    def swap_photos(overwrite):
        # People leave in whole, since a rating of a person also covers their new photos.
        people = luck.sample(range(6), 3)
        reds[:] = luck.sample([red for red in subjects if subjects[red] in people], 6)
        lab.paint(reds)
        relabel()
        lab.measure(overwrite=overwrite)

    def renumber(overwrite):
        relabel()
        lab.measure(overwrite=overwrite)

    def run(overwrite):
        table = lab.save("mine", prediction=luck.choices(["happy", "sad"], k=6))
        options = {"labels": lab.labels, "predictions": table, "overwrite": overwrite}
        ts.run(lab.photos, lab.path, **options, **QUICKLY)

    def predict(overwrite):
        table = lab.save(luck.choice(["mine", "other"]), prediction=luck.choice(["happy", "sad"]))
        ts.add_predictions(lab.path, table, overwrite=overwrite)

    def label(_):
        ts.add_labels(lab.path, lab.save("again", label="happy", age=luck.choice(["old", "young"])))

    def copy(overwrite):
        target = lab.root / luck.choice(["study", "second", "third"])
        lab.path = ts.copy_study(lab.path, target, overwrite=overwrite).folder.path

    def replace_with_a_stranger(overwrite):
        stranger = ts.import_table(colours(lab, "x"), lab.root / "stranger", overwrite=True)
        ts.copy_study(stranger, lab.path, overwrite=overwrite)

    def judge(_):
        row, name = luck.randrange(6), f"Rater {len(said)}"
        ts.add_labels(lab.path, lab.save("rated", [NAMES[row]], monk=4, rater=name))
        add_mark(lab.study, row, "bad_lighting", reviewer=name)
        person = lab.study.labels["subject"][row]
        add_ratings(lab.study, [Rating("", "", person, f"{name}b", RANDOM, 9, timestamp())])
        said.update({(reds[row], "rated", name, 4), (reds[row], "marked", name, "bad_lighting")})
        same = [red for red in reds if subjects[red] == subjects[reds[row]]]
        said.update((red, "rated", f"{name}b", 9) for red in same)

    commands = [swap_photos, renumber, run, predict, label, copy, replace_with_a_stranger, judge]
    steps = [(command, overwrite) for command in commands for overwrite in (False, True)]
    done = 0
    for command, overwrite in luck.sample(steps, len(steps)):
        try:
            command(overwrite)
            done += 1
        except ts.InputError:
            assert command not in (swap_photos, renumber, label, judge)
        assert work(lab.study) == {each for each in said if each[0] in reds}, command.__name__
    assert done >= 10


def test_names_give_their_rows_in_the_order_asked_and_an_unknown_name_gives_none(lab):
    study = ts.import_table(colours(lab, "x"), lab.root / "named")
    assert rows_named(study, ["e.png", "z.png", "b.png", "e.png"]).tolist() == [4, -1, 1, 4]
    assert rows_named(study, ["z.png"]).tolist() == [-1]
    assert rows_named(study, []).tolist() == []
    with pytest.raises(ts.InputError, match="has no image"):
        ts.rate(study, "one", {7: 5})
