"""The measuring run: a folder of photos in, a study out."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from trustskin_core.datasets.dataset import open_dataset
from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.faces.detector_rounds import measure_all
from trustskin_core.faces.plan import Plan, Reading, plan_run
from trustskin_core.faces.remeasuring import announce_remeasuring, remember_faces
from trustskin_core.faces.settings import Options
from trustskin_core.faces.task import MISSING, TOOLS, Measurer, MeasureTask, PhotoJob
from trustskin_core.runtime.files import StrPath, digest
from trustskin_core.runtime.progress import notice
from trustskin_core.runtime.workers import worker_count
from trustskin_core.study.folder import StudyFolder, remove
from trustskin_core.study.label_sources import FOLDER_NAME, LabelSources
from trustskin_core.study.manifest import Manifest, recall, tool_versions, ways_to
from trustskin_core.study.model_store import sort_models
from trustskin_core.study.pending import Measuring, Predicting, clear_pending, note_pending
from trustskin_core.study.provenance import mixture, ways_measured
from trustskin_core.study.revision import (
    Revision,
    digests_of,
    judged_rows,
    report_changes,
    report_lapsed,
)
from trustskin_core.study.schema import MEASURE_VERSION, Status
from trustskin_core.study.study import Study, stored_folder
from trustskin_core.study.table_models import conflict, store_predictions
from trustskin_core.study.unfinished import check_measured
from trustskin_core.tables.table import TableSource


def measure(
    photos: StrPath,
    output: StrPath,
    *,
    labels: TableSource | None = None,
    layout: str | None = None,
    detector: str | None = None,
    mask: str | None = None,
    preset: str | None = None,
    paper_ranges: Sequence[str] = (),
    white_balance: bool | None = None,
    split: str | None = None,
    classes: str | Sequence[str] | None = None,
    class_map: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    unknown_labels: str | None = None,
    note: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    check: Callable[[pd.DataFrame, Plan], None] | None = None,
    then: Predicting | None = None,
) -> Study:
    """Measure photos into a study. Run again, it reads only the photos that are new or changed.

    Photos that an earlier release measured in another way are measured again. A study keeps the
    detector, mask and white balance that it began with.

    Args:
        photos: A folder or ZIP of face photos, or a Parquet file.
        output: The study folder.
        labels: A file or DataFrame of labels, splits, subjects, attributes, boxes or predictions.
        layout: The data set's layout. By default it is recognised; `flat` takes no labels from it.
        detector: `auto` (MediaPipe, then MTCNN), `mediapipe`, `mtcnn`, or `none` for aligned crops.
        mask: The skin mask: `landmarks`, the default, or `paper`.
        preset: `paper` selects MTCNN and the paper's mask.
        paper_ranges: Changes to the chroma ranges of the paper's mask, as in `cr=133,173`.
        white_balance: Corrects the light's colour by what is white in the photo.
        split: Only this split. By default every image.
        classes: The names of coded classes, in order, or as in `1=happy,2=sad`.
        class_map: Renames or merges the classes of the table's predictions.
        columns: Says which column has a role, as in `{"label": "emotion"}`.
        unknown_labels: `drop` or `keep` the faces whose label the model cannot predict.
        note: A line that every page of the dashboard shows.
        workers: How many processes read the photos. By default one for each core.
        scheduler: A Dask cluster to run on, as in `tcp://HOST:8786`.
        overwrite: Measures afresh, so the photos and the settings may differ. Ratings, marks,
            corrections, added labels and other models stay with the photos that they are about.
        check: It is called with the labels and the plan, before anything is measured or stored.
        then: What the caller will do next. The study keeps it, in case the work is stopped.
    """
    workers = worker_count(workers)
    folder = StudyFolder.for_output(output)
    dataset = open_dataset(
        photos, layout=layout, classes=classes, columns=columns, labelled=labels is not None
    )
    stored = folder.read_manifest() if folder.is_study and not overwrite else None
    if stored is not None:
        _check_same_photos(stored, folder, dataset.source)
    how = Reading(classes, columns or {}, split, unknown_labels, class_map)
    plan = plan_run(dataset, labels, how, layout)
    if check is not None and not folder.is_study:
        check(plan.labels, plan)
    options = Options(detector, mask, preset, paper_ranges, white_balance)
    settings = options.settle(stored.settings if stored else None)
    task = MeasureTask(Measurer.using(settings.detector, settings), dataset.source)
    manifest = stored or Manifest(0, settings, tools=tool_versions(*TOOLS))
    manifest = replace(
        manifest,
        photos=ways_to(task.source.path, folder.path),
        note=manifest.note if note is None else note,
    )

    with folder.locked():
        existed = folder.is_study
        if not overwrite and stored != (folder.read_manifest() if existed else None):
            raise InputError(
                f"Another TrustSkin command changed {folder.path} while this one was listing the "
                "photos. Run it again."
            )
        if not existed:
            folder.write_manifest(replace(manifest, found=len(plan.labels)))
        revision = Revision.of(folder)
        if overwrite:
            revision.sources.tie_to(digests_of(revision.study))
        else:
            _check_same_models(revision.study, folder, plan)
        _take_labels(revision.sources, plan, afresh=overwrite)
        if check is not None and existed:
            check(revision.labels_of(revision.study).reindex(plan.labels.index), plan)
        if overwrite:
            clear_pending(folder, Predicting)
        if isinstance(labels, pd.DataFrame):  # only the caller can give it again
            clear_pending(folder, Measuring)
        else:
            table = _absolute(labels) if isinstance(labels, str | os.PathLike) else labels
            asked = vars(how) | vars(options) | {"layout": layout}
            note_pending(folder, Measuring(_absolute(photos), table, asked))
        if then:
            note_pending(folder, then)
        study = _carry_out(revision, manifest, task, plan, workers, scheduler, afresh=overwrite)
        clear_pending(folder, Measuring)
    if warning := mixture(ways_measured(study)):
        notice(warning)
    return study


def _absolute(path: StrPath) -> str:
    return str(Path(path).expanduser().absolute())


def measure_again(
    study: StrPath,
    photos: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Bring the study's own images up to date, and add none. `photos` is their new place."""
    folder = StudyFolder.find(study)
    with folder.locked():
        revision = Revision.of(folder)
        opened = revision.study
        manifest, source = opened.manifest, find_photos(opened, photos)
        check_measured(opened)
        assert manifest.settings is not None
        _check_same_photos(manifest, folder, source)
        task = MeasureTask(Measurer.using(manifest.settings.detector, manifest.settings), source)
        manifest = replace(manifest, photos=ways_to(source.path, folder.path))
        plan = Plan(pd.DataFrame(index=opened.images))
        return _carry_out(revision, manifest, task, plan, worker_count(workers), scheduler)


def _carry_out(
    revision: Revision,
    manifest: Manifest,
    task: MeasureTask,
    plan: Plan,
    workers: int,
    scheduler: str | None,
    *,
    afresh: bool = False,
) -> Study:
    """Change the study, now that everything has been checked."""
    before, folder = revision.study, stored_folder(revision.study)
    judged = len(judged_rows(before))
    if not afresh and (before.column("measure_version") > MEASURE_VERSION).any():
        raise InputError(f"A newer TrustSkin measured {before.name}. Upgrade to add to it.")
    revision.save()
    if afresh:
        remember_faces(folder)
        remove(*folder.measurements)
    try:
        due = _begin(folder, manifest, task.source, plan)
        measure_all(folder, task, due, workers, scheduler)
    finally:
        # Only the photos' digests say which corrections and earlier labels still hold.
        if len(revision.corrections) or revision.sources.has_ties:
            revision.save(study=Study.open(folder.path))
    if due:
        folder.write_manifest(replace(folder.read_manifest(), tools=tool_versions(*TOOLS)))
    if plan.model is not None or afresh:
        faces = Study.open(folder.path).columns("image", "digest")
        if plan.model is not None:
            predicted = faces.set_index("image").reindex(plan.predicted_images)
            store_predictions(folder, plan.model, predicted.reset_index())
        if afresh:
            sort_models(folder, faces)
    after = Study.open(folder.path)
    report_changes(before, after)
    report_lapsed(judged, after)
    return after


def _begin(folder: StudyFolder, manifest: Manifest, source: Source, plan: Plan) -> list[PhotoJob]:
    """Store all that is known without reading a photo, and return the photos to be read."""
    known = _latest(folder, "stamp", "status", "given_box", "measure_version")
    earlier = known["stamp"].notna() & (known["measure_version"].fillna(0) < MEASURE_VERSION)
    if earlier.any():
        announce_remeasuring(folder, int(earlier.sum()))
        known["stamp"] = known["stamp"].mask(earlier)
    images = plan.labels.index.union(known.index)
    folder.write_manifest(replace(manifest, found=len(images)))
    due, absent = _due(folder, source, known.reindex(images), plan.boxes)
    if unchanged := len(images) - len(due) - len(absent):
        notice(f"{counted(unchanged, 'image')} already in the study, unchanged.")
    if lost := known.index.intersection(absent).tolist():
        notice(f"Missing from {source.path}: {counted(len(lost), 'photo')} ({examples(lost)}).")
    return due


def _latest(folder: StudyFolder, *columns: str) -> pd.DataFrame:
    rows = folder.faces.read(["image", *columns]).drop_duplicates("image", keep="last")
    return rows.set_index("image")[list(columns)]


def _check_same_photos(stored: Manifest, folder: StudyFolder, source: Source) -> None:
    """Refuse other photos. Photos in a new place are accepted if a sample has the same content."""
    if stored.settings is not None:
        if recall(stored.photos, folder.path) == source.path.resolve():
            return
        digests = _latest(folder, "digest")["digest"].dropna()
        read = digests[digests != ""].sort_index()
        sample = read.iloc[:: max(1, len(read) // 20)]
        same = sum(
            source.stamp(image) is not None and digest(source.read(image)) == was
            for image, was in zip(sample.index, sample, strict=True)
        )
        if 2 * same > len(sample) or not len(sample):
            return
    raise InputError(
        f"{folder.path} is already a study of other photos. Choose another folder.",
        Remedy("measure these in their place", option="overwrite"),
    )


def _check_same_models(study: Study, folder: StudyFolder, plan: Plan) -> None:
    if plan.model and (found := conflict(folder, plan.model, pd.Index(plan.predicted_images))):
        raise InputError(
            found,
            Remedy("replace them and measure the photos again", option="overwrite"),
            Remedy(
                "replace them without measuring again",
                command="predict STUDY --table TABLE",
                option="overwrite",
            ),
        )
    if not len(plan.boxes):
        return
    # Predictions are stored by photo, so after a change of box they would be of the wrong face.
    read = study.column("given_box").set_axis(study.images)[study.column("digest").to_numpy() != ""]
    given = plan.boxes.reindex(read.index)
    moved = read.index[given.notna() & (given != read)]
    if len(moved) and any(info.input for info in study.all_models.values()):
        raise InputError(
            f"The face boxes of {examples(moved)} differ from those that the study's models were "
            "run on. Choose another folder.",
            Remedy("measure afresh", option="overwrite"),
        )


def _due(
    folder: StudyFolder, source: Source, known: pd.DataFrame, boxes: pd.Series
) -> tuple[list[PhotoJob], list[str]]:
    """The photos that are new, changed or newly boxed, and the missing ones, which it marks so."""
    was = known["given_box"].dropna().to_dict()
    now = was | boxes.to_dict()
    missing = (known["status"] == Status.MISSING.value).to_numpy()
    due, absent = [], []
    with folder.faces.writer() as gone:
        for image, old, was_missing in zip(known.index, known["stamp"], missing, strict=True):
            job, stamp = PhotoJob(image, now.get(image)), source.stamp(image)
            if stamp is None:
                absent.append(image)
                if not was_missing:
                    gone.add([job.row(MISSING)])
            elif (stamp, job.given_box) != (old, was.get(image)):
                due.append(job)
    return due, absent


def _take_labels(sources: LabelSources, plan: Plan, *, afresh: bool) -> None:
    cells = plan.labels
    if len(plan.from_folders) and "label" in cells:
        named = cells.index.isin(plan.from_folders)
        names = {"label": cells["label"].mask(named), FOLDER_NAME: cells["label"].where(named)}
        cells = cells.assign(**names)
    sources.take(plan.source, cells, split=plan.split, complete=plan.has_table, alone=afresh)
