"""The measuring run: a folder of photos in, a study out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from trustskin_core.datasets.dataset import open_dataset
from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.faces.detector_rounds import measure_all
from trustskin_core.faces.plan import Plan, plan_run
from trustskin_core.faces.remeasuring import announce_remeasuring, measured_earlier
from trustskin_core.faces.settings import Options
from trustskin_core.faces.store_table import (
    check_listed_model,
    store_listed_labels,
    store_listed_model,
)
from trustskin_core.faces.task import TOOLS, Measurer, MeasureTask, Wanted, missing_row
from trustskin_core.files import StrPath, digest
from trustskin_core.progress import notice
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.manifest import Manifest, recall, remember, tool_versions
from trustskin_core.study.provenance import mixture, ways_measured
from trustskin_core.study.schema import Status
from trustskin_core.study.study import Study
from trustskin_core.tables.table import TableSource
from trustskin_core.workers import worker_count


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
    columns: Mapping[str, str] | None = None,
    unknown_labels: str | None = None,
    note: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    check: Callable[[pd.DataFrame], None] | None = None,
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
        columns: Settles which column has a role, as in `{"label": "emotion"}`.
        unknown_labels: `drop` or `keep` the faces whose label the model cannot predict.
        note: A line that every page of the dashboard shows.
        workers: How many processes read the photos. By default one for each core.
        scheduler: A Dask cluster to run on, as in `tcp://HOST:8786`.
        overwrite: Starts afresh, in place of the study's measurements, labels and models.
        check: Is shown the labels, by image, before anything is measured or stored.
    """
    workers = worker_count(workers)
    folder = StudyFolder.for_output(output)
    dataset = open_dataset(
        photos, layout=layout, classes=classes, columns=columns, labelled=labels is not None
    )
    stored = folder.read_manifest() if folder.is_study and not overwrite else None
    if stored is not None:
        _check_same_photos(stored, folder, dataset.source)
    plan = plan_run(
        dataset,
        labels,
        split=split,
        classes=classes,
        columns=columns,
        unknown_labels=unknown_labels,
    )
    if check is not None:
        check(plan.labels)
    options = Options(detector, mask, preset, paper_ranges, white_balance)
    settings = options.settle(stored.settings if stored else None)
    task = MeasureTask(Measurer.using(settings.detector, settings), dataset.source)

    with folder.locked():
        if overwrite:
            folder.clear()
        elif stored != (folder.read_manifest() if folder.is_study else None):
            raise InputError(
                f"Another TrustSkin command changed {folder.path} while this one was listing the "
                "photos. Run it again."
            )
        elif stored is not None and (plan.model is not None or len(plan.boxes)):
            _check_same_models(Study.open(folder.path), plan)
        manifest = stored or Manifest(0, settings, tools=tool_versions(*TOOLS))
        manifest = replace(
            manifest,
            photos=remember(task.source.path, folder.path),
            note=manifest.note if note is None else note,
        )
        due = _begin(folder, manifest, task.source, plan, labels is not None)
        _finish(folder, task, due, workers, scheduler)
        store_listed_model(folder, plan)
    study = Study.open(folder.path)
    if warning := mixture(ways_measured(study)):
        notice(warning)
    return study


def measure_again(
    study: StrPath,
    photos: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Bring the study's own images up to date, and add none. `photos` is their new place."""
    folder = StudyFolder.find(study)
    with folder.locked():
        opened = Study.open(folder.path)
        manifest, source = opened.manifest, find_photos(opened, photos)
        if opened.unfinished:
            raise InputError(
                "Only its photos and table say what is left to measure. Start it again with those, "
                "under the same name."
            )
        assert manifest.settings is not None
        _check_same_photos(manifest, folder, source)
        task = MeasureTask(Measurer.using(manifest.settings.detector, manifest.settings), source)
        manifest = replace(manifest, photos=remember(source.path, folder.path))
        due = _begin(folder, manifest, source, Plan(pd.DataFrame(index=opened.images)), None)
        _finish(folder, task, due, worker_count(workers), scheduler)
    return Study.open(folder.path)


def _finish(
    folder: StudyFolder, task: MeasureTask, due: list[Wanted], workers: int, scheduler: str | None
) -> None:
    measure_all(folder, task, due, workers, scheduler)
    if due:
        folder.write_manifest(replace(folder.read_manifest(), tools=tool_versions(*TOOLS)))


def _begin(
    folder: StudyFolder, manifest: Manifest, source: Source, plan: Plan, given_table: bool | None
) -> list[Wanted]:
    """Store all that is known without reading a photo, and say which must be read.

    With `given_table` None, the plan says nothing of labels, and the stored ones stay.
    """
    known = _latest(folder, "stamp", "status", "given_box", "measure_version")
    earlier = measured_earlier(folder, known)
    if earlier.any():
        announce_remeasuring(folder, int(earlier.sum()))
        known["stamp"] = known["stamp"].mask(earlier)
    images = plan.labels.index.union(known.index)
    folder.write_manifest(replace(manifest, found=len(images)))
    if given_table is not None:
        store_listed_labels(folder, plan, given_table=given_table)
    due = _due(folder, source, known.reindex(images), plan.boxes)
    if len(known) and len(images) > len(due):
        notice(f"{counted(len(images) - len(due), 'image')} already in the study, unchanged.")
    return due


def _latest(folder: StudyFolder, *columns: str) -> pd.DataFrame:
    rows = folder.faces.read(["image", *columns]).drop_duplicates("image", keep="last")
    return rows.set_index("image")[list(columns)]


def _check_same_photos(stored: Manifest, folder: StudyFolder, source: Source) -> None:
    """Photos in a new place are the study's own, moved, if their content says so."""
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
        f"{folder.path} is already a study of other photos. Choose another folder, or add "
        "--overwrite to replace it."
    )


def _check_same_models(study: Study, plan: Plan) -> None:
    check_listed_model(study, plan)
    # A model's predictions are tied to the photo, so they would outlive a change of face.
    read = study.column("given_box").set_axis(study.images)[study.column("digest").to_numpy() != ""]
    given = plan.boxes.reindex(read.index)
    moved = read.index[given.notna() & (given != read)]
    if len(moved) and any(study.model_store(name).info.input for name in study.models):
        raise InputError(
            f"The face boxes of {examples(moved)} differ from those that the study's models were "
            "run on. Choose another folder, or add --overwrite to start afresh."
        )


def _due(
    folder: StudyFolder, source: Source, known: pd.DataFrame, boxes: pd.Series
) -> list[Wanted]:
    """The photos that are new, changed or newly boxed. Those that have gone are marked missing."""
    was = known["given_box"].dropna().to_dict()
    now = was | boxes.to_dict()
    missing = (known["status"] == Status.MISSING.value).to_numpy()
    due = []
    with folder.faces.writer() as gone:
        for image, old, was_missing in zip(known.index, known["stamp"], missing, strict=True):
            wanted, stamp = Wanted(image, now.get(image)), source.stamp(image)
            if stamp is None and not was_missing:
                gone.add([missing_row(wanted)])
            elif stamp is not None and (stamp, wanted.given_box) != (old, was.get(image)):
                due.append(wanted)
    return due
