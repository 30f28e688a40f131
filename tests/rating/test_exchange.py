"""Batches go out and results come back, and the audit is that of rating the same cards here."""

import csv
import json
import shutil
import stat
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from tests.rating.studies import guided_study, rate_guided, toned_faces
from trustskin_core.faces import dry_run
from trustskin_core.faces.plan import Reading
from trustskin_core.rating import batch
from trustskin_core.runtime.progress import noted
from trustskin_core.study.ratings.store import ratings_of
from trustskin_core.study.ratings.tasks import task_rows
from trustskin_core.tables.table import TableFile


def design(study):
    """All that the rated groups are computed from: each image's weight on each step."""
    study = ts.Study.open(study.folder.path)
    ratings, rows = ratings_of(study), study.in_split(study.audit_split()).nonzero()[0]
    faces, steps, weights = ratings.sample.weights(rows)
    found = pd.Series(weights).groupby([study.images[rows[faces]], steps]).sum()
    return found[found != 0].round(9).to_dict()


def rated_audit(study):
    return ts.audit(study, by="rated", draws=99).to_dict()["methods"]["rated"]


def shown(study, folder):
    """The image behind each task of a batch, by the name of its picture."""
    names = pd.read_csv(folder / "tasks.csv")["image"]
    return pd.Series(study.images[task_rows(study)[names]], names)


def blank_pictures(patch):
    """A study from a table has no photos, but its true tones are known."""
    picture = batch.io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "JPEG")
    patch.setattr(batch, "in_its_photo", lambda study, row: picture.getvalue())
    patch.setattr(batch, "SIDE", 8)


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    """A study with 60 guided ratings and a batch that is out, and the batch's true answers."""
    root = tmp_path_factory.mktemp("sent")
    study, _, steps = guided_study(root / "study", 60, n=600, photos=2)
    with pytest.MonkeyPatch.context() as patch:
        blank_pictures(patch)
        images = shown(study, ts.export_batch(study, root / "batch", 30))
    answers = images.map(steps).astype(str).mask(images == images.iloc[3], "cannot tell")
    return root / "study", images, answers


@pytest.fixture
def fresh(sent, tmp_path):
    return lambda name="study": ts.Study.open(shutil.copytree(sent[0], tmp_path / name))


def rated_here(study, images, rows):
    for rater, own in pd.DataFrame(rows, columns=["task", "rater", "step"]).groupby("rater"):
        steps = [int(step) if step.isdecimal() else None for step in own["step"]]
        ts.rate(study, rater, dict(zip(images[own["task"]], steps, strict=True)))
    return study


def label_studio_json(rows, file):
    tasks = {}
    for number, (task, rater, step) in enumerate(rows):
        choice = {"from_name": "monk", "to_name": "image", "type": "choices"}
        annotation = {"id": number, "completed_by": int(rater), "was_cancelled": False}
        annotation["updated_at"] = f"2026-01-01T10:00:00.{number:06d}Z"
        annotation["result"] = [choice | {"value": {"choices": [step]}}]
        skipped = {"id": 900 + number, "completed_by": 9, "was_cancelled": True, "result": []}
        tasks.setdefault(task, [skipped]).append(annotation)
    listed = [
        {"id": at, "annotations": own, "data": {"image": f"/data/local-files/?d=pictures/{task}"}}
        | {"drafts": [], "predictions": []}
        for at, (task, own) in enumerate(tasks.items())
    ]
    file.write_text(json.dumps(listed))


def label_studio_csv(rows, file):
    header = "annotation_id annotator created_at id image lead_time monk updated_at"
    lines = [
        [
            at,
            rater,
            "2026-01-01T10:00:00Z",
            at,
            f"/data/upload/1/0a1b2c3d-{task}",
            2.5,
            step,
            f"2026-01-01T10:00:00.{at:06d}Z",
        ]
        for at, (task, rater, step) in enumerate(rows)
    ]
    with file.open("w", newline="") as out:
        csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows([header.split(), *lines])


def mechanical_turk(answer, status=lambda rater: "Submitted"):
    def write(rows, file):
        header = ["HITId", "Title", "AssignmentId", "WorkerId", "AssignmentStatus", "Input.image"]
        lines = [
            [
                "3X",
                "Rate skin, quickly",
                f"3Y{at}",
                f"A{rater}",
                status(rater),
                f"https://example.org/{task}?Expires=1",
                *answer(step).values(),
            ]
            for at, (task, rater, step) in enumerate(rows)
        ]
        # Its rows end before the last two columns.
        header += [*answer("1"), "Approve", "Reject"]
        with file.open("w", newline="") as out:
            csv.writer(out, quoting=csv.QUOTE_ALL).writerows([header, *lines])

    return write


def plain(rows, file):
    pd.DataFrame(rows, columns=["image", "rater", "monk"]).to_csv(file, index=False)


CHOICES = [*map(str, range(1, 11)), "cannot tell"]
WRITERS = {
    "Label Studio JSON": label_studio_json,
    "Label Studio CSV": label_studio_csv,
    "a field": mechanical_turk(lambda step: {"Answer.comment": "ok", "Answer.monk": step}),
    "a classifier": mechanical_turk(lambda step: {"Answer.category.label": step}),
    "radio buttons": mechanical_turk(
        lambda step: {f"Answer.monk.{each}": str(each == step).lower() for each in CHOICES}
    ),
    "a packed form": mechanical_turk(
        lambda step: {
            "Answer.taskAnswers": json.dumps([{"monk": {each: each == step for each in CHOICES}}])
        }
    ),
    "plain": plain,
}


def results(answers):
    """Most tasks are answered, and some by a second rater who disagrees."""
    first = [(task, "1", step) for task, step in answers.iloc[:-5].items()]
    return first + [(task, "2", "9") for task in answers.index[:6]]


@pytest.fixture(scope="module")
def expected(sent, tmp_path_factory):
    study = ts.Study.open(shutil.copytree(sent[0], tmp_path_factory.mktemp("here") / "study"))
    return rated_here(study, sent[1], results(sent[2]))


@pytest.mark.parametrize("tool", WRITERS)
def test_results_count_as_the_same_ratings_made_here_however_often_they_are_added(
    tool, sent, fresh, expected, tmp_path
):
    study, rows, file = fresh(), results(sent[2]), tmp_path / "results"
    labels = study.labels.copy()
    for part in (rows[:10], rows):
        WRITERS[tool](part, file)
        ts.add_labels(study, file)
    assert design(study) == design(expected) != design(ts.Study.open(sent[0]))
    assert len(ts.ratings_table(study)) == 60 + len(rows)
    pd.testing.assert_frame_equal(study.labels, labels)
    if tool == "plain":
        assert rated_audit(study) == rated_audit(expected)


def renamed_answer(sent, file, change):
    """Six annotations with the steps 2 to 7. `change` edits the results of the third."""
    label_studio_json([(task, "1", str(at + 2)) for at, task in enumerate(sent[1].index[:6])], file)
    tasks = json.loads(file.read_text())
    change(tasks[2]["annotations"][1]["result"])
    file.write_text(json.dumps(tasks))


def imported_steps(study):
    return sorted(ts.ratings_table(study).query("rater != 'ann'")["monk"])


@pytest.mark.parametrize("name", ["Monk", " monk", "MST"])
def test_an_answer_under_another_name_of_the_scale_is_read(sent, fresh, tmp_path, name):
    renamed_answer(sent, tmp_path / "results", lambda own: own[0].update(from_name=name))
    assert imported_steps(ts.add_labels(fresh(), tmp_path / "results")) == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    "change", [{"from_name": "skin"}, {"from_name": "image"}, {"type": "choice"}]
)
def test_an_answer_that_cannot_be_placed_is_counted(sent, fresh, tmp_path, change):
    study, file = fresh(), tmp_path / "results"
    renamed_answer(sent, file, lambda own: own[0].update(change))
    with noted() as notices:
        assert imported_steps(ts.add_labels(study, file)) == [2, 3, 5, 6, 7]
    assert "'monk' is empty in 1 answer" in notices[0]
    if change == {"from_name": "skin"}:
        assert "--column monk=skin" in notices[0]
        ts.add_labels(study, file, columns={"monk": "skin"})
        assert imported_steps(study) == [2, 3, 4, 5, 6, 7]


def test_two_answers_in_one_annotation_are_refused(sent, fresh, tmp_path):
    second = {"value": {"choices": ["9"]}}
    renamed_answer(sent, tmp_path / "results", lambda own: own.append(own[0] | second))
    with pytest.raises(ts.InputError, match="is not a Monk step"):
        ts.add_labels(fresh(), tmp_path / "results")


def test_a_crowd_workers_answer_under_another_name_is_counted(sent, fresh, tmp_path):
    def answer(step):
        return {"Answer.monk": step * (step != "4"), "Answer.skin": step * (step == "4")}

    rows = [(task, "1", step) for task, step in zip(sent[1].index, "345", strict=False)]
    mechanical_turk(answer)(rows, tmp_path / "results")
    with noted() as notices:
        assert imported_steps(ts.add_labels(fresh(), tmp_path / "results")) == [3, 5]
    assert "empty in 1 answer, where 'Answer.skin' is filled in" in notices[0]


def test_annotations_of_expressions_are_accounted_for_too(fresh, tmp_path):
    study, file = fresh(), tmp_path / "results"
    label_studio_json([(image, "1", "fear") for image in study.images[:3]], file)
    text = file.read_text().replace('"monk"', '"mood"', 1).replace('"monk"', '"label"')
    file.write_text(text.replace("/data/local-files/?d=pictures/", ""))
    with noted() as notices:
        assert (ts.add_labels(study, file).labels["label"] == "fear").sum() == 2
    assert "'label' is empty in 1 answer, where 'mood' is filled in" in notices[0]
    file.write_text(file.read_text().replace('["fear"]', '["fear", "sad"]'))
    with pytest.raises(ts.InputError, match="is not one label"):
        ts.add_labels(study, file)


def test_the_data_page_and_its_trial_copy_read_results(sent, fresh, tmp_path):
    label_studio_json(results(sent[2]), tmp_path / "results")
    table = TableFile("results.json", (tmp_path / "results").read_bytes())
    trial = ts.copy_study(fresh(), tmp_path / "trial", faces=False)
    found = dry_run.of_addition(trial, table, Reading())
    assert not found.refusal and "31 ratings of 25 subjects, by 2 raters" in found.notes[0]


def test_an_answer_that_is_rejected_later_is_taken_back(sent, fresh, tmp_path):
    study, rows, file = fresh(), results(sent[2]), tmp_path / "results.csv"
    for second in ("Submitted", "Rejected"):
        status = {"1": "Approved", "2": second}.get
        mechanical_turk(lambda step: {"Answer.monk": step}, status)(rows, file)
        ts.add_labels(study, file)
    assert ts.ratings_table(study)["rater"].value_counts().to_dict() == {"ann": 60, "A1": 25}


def test_adding_results_again_does_not_bring_back_a_removed_or_renamed_rater(sent, fresh, tmp_path):
    study, file = fresh(), tmp_path / "results.csv"
    plain(results(sent[2]), file)
    ts.add_labels(study, file)
    ts.rename_rater(study, "1", "Bo")
    ts.remove_rater(study, "2")
    ts.add_labels(study, file)
    assert ts.ratings_table(study)["rater"].value_counts().to_dict() == {"ann": 60, "Bo": 25}


def test_user_1_of_another_label_studio_does_not_replace_the_first(sent, fresh, tmp_path):
    study, file = fresh(), tmp_path / "results"
    label_studio_json([(task, "1", "2") for task in sent[1].index], file)
    ts.add_labels(study, file)
    again = [(sent[1].index[0], "1", step) for step in "56"]
    label_studio_csv(again, file)
    assert ratings_of(ts.add_labels(study, file)).by("Label Studio user 1")["monk"].sum() == 64
    label_studio_csv([(task, "1", "3") for task in sent[1].index], file)
    with pytest.raises(ts.InputError, match="may be another person"):
        ts.add_labels(study, file)
    ts.add_labels(study, file, overwrite=True)
    assert ratings_of(study).by("Label Studio user 1")["monk"].sum() == 90


def test_results_for_another_study_and_an_untouched_batch_are_refused(sent, fresh, tmp_path):
    plain(results(sent[2]), tmp_path / "results.csv")
    other = ts.import_table(toned_faces(20)[0], tmp_path / "other")
    with pytest.raises(ts.InputError, match="did not export"):
        ts.add_labels(other, tmp_path / "results.csv")
    with pytest.raises(ts.InputError, match="no ratings yet"):
        ts.add_labels(fresh(), sent[0].parent / "batch" / "tasks.csv")
    with pytest.raises(ts.InputError, match="no pictures"):
        ts.export_batch(other, tmp_path / "batch")
    with pytest.raises(ts.InputError, match="exported a batch"):
        ts.copy_study(
            ts.add_labels(other, toned_faces(20)[0]), _with_batch(tmp_path), overwrite=True
        )


def _with_batch(folder):
    study = ts.import_table(toned_faces(20)[0], folder / "sender")
    with pytest.MonkeyPatch.context() as patch:
        blank_pictures(patch)
        ts.export_batch(study, folder / "out", 3)
    return folder / "sender"


def test_a_second_batch_and_a_live_rater_get_other_cards(sent, fresh, tmp_path, monkeypatch):
    blank_pictures(monkeypatch)
    study = fresh()
    second = shown(study, ts.export_batch(study, tmp_path / "second", 20))
    subject = study.labels["subject"].set_axis(study.images)
    people = [*subject[sent[1]], *subject[second], *ts.ratings_table(study)["subject"]]
    assert len(set(people)) == 30 + 20 + 60
    # All raters share every tenth card, which shows their agreement.
    live = set(subject[ts.next_to_rate(study, "ann", 30)])
    assert len(live & set(people)) <= 5


def test_a_batch_is_private_and_shows_only_faces(london, tmp_path, trustskin):
    study = ts.Study.open(shutil.copytree(london.folder.path, tmp_path / "study"))
    outcome = trustskin("marks", tmp_path / "study", "--batch", 3, "-o", tmp_path / "batch")
    folder = tmp_path / "batch"
    assert outcome.code == 0 and "your decision" in outcome.err and "smaller" in outcome.err
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    images = shown(study, folder)
    assert sorted(file.name for file in (folder / "pictures").iterdir()) == sorted(images.index)
    picture = Image.open(folder / "pictures" / images.index[0])
    assert picture.size == (1280, 640) and not picture.getexif()
    tasks = json.loads((folder / "label-studio-tasks.json").read_text())
    assert tasks == [
        {"data": {"image": f"/data/local-files/?d=pictures/{name}"}} for name in images.index
    ]
    assert (folder / "tasks.csv").read_text().split() == ["image", *images.index]
    choices = ElementTree.parse(folder / "label-studio-config.xml").findall(".//Choice")
    assert [each.get("value") for each in choices] == CHOICES
    assert "#292420" in choices[9].get("html")
    assert trustskin("marks", tmp_path / "study", "--batch", 3, "-o", folder).code == 2


@pytest.mark.parametrize("by", ["image", "subject"])
def test_a_table_of_the_asked_cards_answers_the_walk(sent, fresh, by):
    study, images = fresh(), sent[1]
    names = {"image": images, "subject": study.labels["subject"].set_axis(study.images)[images]}
    ts.add_labels(study, pd.DataFrame({by: list(names[by]), "rater": "bo", "monk": list(sent[2])}))
    here = rated_here(fresh("here"), images, [(task, "bo", step) for task, step in sent[2].items()])
    assert design(study) == design(here)


@pytest.mark.parametrize("rated_before", [0, 80])
def test_outside_ratings_count_once_each_before_and_after_a_walk_began(tmp_path, rated_before):
    study, _, steps = guided_study(tmp_path / "study", rated_before, n=600)
    outside = pd.DataFrame({"image": steps.index[::2], "rater": "bo", "monk": steps.values[::2]})
    rows = study.images.get_indexer(outside["image"])
    for _ in range(2):
        assert (ratings_of(ts.add_labels(study, outside)).stands_for[rows] == 1).all()
        rate_guided(study, steps, 25)
    assert len(ratings_of(study).by("bo")) == 300


def test_guided_ratings_without_their_walk_wait_unless_they_cover_every_face(tmp_path):
    study, table, steps = guided_study(tmp_path / "study", 40, n=100, photos=2)
    other = ts.import_table(table, tmp_path / "other")
    with noted() as notices:
        ts.add_labels(other, ts.ratings_table(study))
    assert "Not counted yet: 40 ratings" in notices[-1] and "trustskin copy" in notices[-1]
    assert ratings_of(other).stands_for.sum() == 0
    before = design(study) if ratings_of(study).sample else None
    with noted() as notices:
        ts.add_labels(study, ts.ratings_table(study))
    assert len(notices) == 1 and (before is None or design(study) == before)
    rate_guided(study, steps, 100)
    ts.add_labels(other, ts.ratings_table(study))
    assert (ratings_of(other).stands_for == 1).all()
