"""The whole job in one call: from photos and a model to a study that is ready to audit."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from trustskin_core.datasets.london import CREDIT, download_london
from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import open_source
from trustskin_core.errors import InputError, examples
from trustskin_core.faces.run import measure, measure_again
from trustskin_core.files import StrPath, existing_file
from trustskin_core.models.classifier import Stated
from trustskin_core.models.describe import Numbers, stated_by_user
from trustskin_core.models.explain import explain, unexplained
from trustskin_core.models.opening import Opened, open_model
from trustskin_core.models.origin import ModelSource, Origin
from trustskin_core.models.predict import GRAD_CAM, add_model, check_runs_on
from trustskin_core.progress import noted, notice, together, waiting
from trustskin_core.study.class_order import warn_of_class_order
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.from_tables import add_predictions, check_predictions
from trustskin_core.study.model_store import MAP_OPTIONS, ModelStore
from trustskin_core.study.study import EVERY_SPLIT, Study, stored_folder
from trustskin_core.tables.table import TableSource
from trustskin_core.workers import worker_count

LONDON = "london"
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".json")


def run(
    photos: StrPath,
    output: StrPath | None = None,
    *,
    labels: TableSource | None = None,
    models: ModelSource | Sequence[ModelSource] = (),
    predictions: StrPath | Sequence[StrPath] = (),
    classes: str | Sequence[str] | None = None,
    label_classes: str | Sequence[str] | None = None,
    size: Numbers = None,
    scale: Numbers = None,
    mean: Numbers = None,
    std: Numbers = None,
    channels: str | None = None,
    crop: str | None = None,
    resample: str | None = None,
    columns: Mapping[str, str] | None = None,
    unknown_labels: str | None = None,
    split: str | None = None,
    layout: str | None = None,
    detector: str | None = None,
    mask: str | None = None,
    preset: str | None = None,
    white_balance: bool | None = None,
    maps: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Study:
    """Measure, predict and explain. All is checked first, and the same call resumes.

    Progress goes to standard error, and a `KeyboardInterrupt` keeps what was finished.

    Args:
        photos: A folder, ZIP or Parquet file; a study, to add to it; or "london", to download that.
        output: The study's folder. The default is named after the photos.
        labels: A table of labels, which may hold predictions too.
        models: One or more, each as `predict` takes it.
        predictions: One or more tables of predictions, each a model.
        classes: The outputs of the models that do not name theirs. If all do, the tables' codes.
        label_classes: The classes that the tables' codes stand for.
        size, scale, mean, std, channels, crop, resample: As for `predict`, for the models that
            are neither named nor trained by TrustSkin; or for all, if there are no others.
        columns: Which column is which. "prediction" is for `predictions`, if there are any.
        unknown_labels: "keep" or "drop" the faces whose label a model cannot predict.
        split, layout, detector, mask, preset, white_balance: As for `measure`.
        maps: Whether to make Grad-CAM maps of the audit split, for the models that allow it.
        workers: How many cores to use.
        scheduler: The address of a Dask cluster.
        overwrite: Start the study afresh.
    """
    workers, (files, tables) = worker_count(workers), _models_and_tables(models, predictions)
    folder = StudyFolder.for_output(output or default_output(photos))
    source = photos_of(photos, overwrite=overwrite)
    if isinstance(labels, str | os.PathLike):
        existing_file(labels, "table")
    origins = [Origin.of(each) for each in files]
    _check_names([*(each.name for each in origins), *(Path(each).stem for each in tables)])
    undescribed = [each for each in origins if not (each.by_name or each.cards)]
    codes = label_classes or (None if undescribed else classes)
    shown = size, scale, mean, std, channels, crop, resample
    given = stated_by_user(classes if undescribed else None, *shown)
    if given != Stated() and not origins:
        raise InputError("Only --model has a use for --size, --scale, --crop and the like.")
    of_labels, of_tables = _columns(columns or {}, labels is not None, bool(tables))
    reading: dict[str, Any] = {"classes": codes, "split": split, "unknown_labels": unknown_labels}
    with together():
        earlier = Study.open(folder.path) if folder.is_study and not overwrite else None
        opened = []
        for origin in origins:
            check_runs_on(origin, scheduler)
            own = given if origin in (undescribed or origins) else Stated()
            with waiting(f"Checking {origin.name}"):
                opened.append(_opened(origin, own, earlier, unknown_labels))
        if source is None:
            source = fetch_london()
            labels = source / "labels.csv" if labels is None else labels
        check = partial(_check, opened, tables, reading | {"columns": of_tables}, earlier)
        how: dict[str, Any] = {"layout": layout, "detector": detector, "mask": mask}
        how |= {"preset": preset, "white_balance": white_balance, "labels": labels}
        itself = Path(photos).expanduser().resolve() == folder.path.resolve()
        unchanged = itself and all(each is None for each in how.values())
        with _codes_named_by("--label-classes" if undescribed or label_classes else "--classes"):
            # Listing its folder again would bring in what a split or a layout had left out.
            if earlier is not None and unchanged and not earlier.unfinished:
                check(pd.DataFrame(index=earlier.images))
                study = measure_again(folder.path, None, workers, scheduler)
            else:
                how |= {"columns": of_labels, "workers": workers, "scheduler": scheduler}
                study = measure(
                    source, folder.path, overwrite=overwrite, check=check, **how, **reading
                )
        for table in tables:
            add_predictions(study, table, columns=of_tables, **reading)
        for model in opened:
            _add(folder, model, split, maps, workers, scheduler)
    return Study.open(folder.path)


def photos_of(photos: StrPath, *, overwrite: bool = False) -> Path | None:
    """Where the photos are. None for the London Set, which may still have to be downloaded."""
    folder = StudyFolder(Path(photos).expanduser())
    if photos == LONDON and (folder.is_study or not folder.path.exists()):
        return None
    if not folder.is_study:
        open_source(photos)
        return Path(photos)
    if overwrite:
        raise InputError(f"{photos} is a study. To start it afresh, give its photos, and -o.")
    return find_photos(Study.open(folder.path), None).path


def fetch_london() -> Path:
    folder = download_london(f"{LONDON}-photos", mirror=os.environ.get("TRUSTSKIN_MIRROR"))
    notice(CREDIT.strip())
    return folder


def default_output(photos: StrPath) -> Path:
    path = Path(photos).expanduser()
    if StudyFolder(path).is_study or (photos == LONDON and not path.exists()):
        return path
    path = path.resolve()
    name = f"{path.stem if path.is_file() else path.name}-study"
    return path.with_name(name) if Path.cwd().is_relative_to(path) else Path(name)


def _models_and_tables(models: Any, predictions: Any) -> tuple[list[ModelSource], list[StrPath]]:
    """A table serves as a model too."""
    files, tables = (
        [*each] if isinstance(each, list | tuple) else [each] for each in (models, predictions)
    )
    for model in list(files):
        if not callable(model) and Path(str(model)).suffix.lower() in _TABLES:
            files.remove(model)
            tables.append(model)
    return files, [existing_file(table, "table") for table in tables]


def _check_names(names: list[str]) -> None:
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(
            f"Two models would be named {examples(twice)}. Rename a file, or add the second "
            "afterwards with `trustskin predict --model-name`."
        )


def _columns(
    columns: Mapping[str, str], has_labels: bool, has_tables: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """Those of the labels, and those of the tables of predictions."""
    if not has_tables:
        return dict(columns), {}
    if not has_labels:
        return {}, dict(columns)
    theirs = {role: name for role, name in columns.items() if role in ("prediction", "confidence")}
    return {role: name for role, name in columns.items() if role not in theirs}, theirs


def _opened(origin: Origin, given: Stated, study: Study | None, policy: str | None) -> Opened:
    model = open_model(origin, given, study, unknown_labels=policy, try_out=True)
    if study is None:
        return model
    try:
        store = ModelStore.claim(stored_folder(study), model.info, overwrite=False)
    except InputError:
        raise InputError(
            f"{study.name} already has predictions named {origin.name!r}, from another file or "
            "other settings. Use `trustskin predict` with a new --model-name, or with --overwrite."
        ) from None
    return replace(model, info=store.info)


@contextmanager
def _codes_named_by(option: str) -> Iterator[None]:
    """A model's order must never be taken for a table's: that would give plausible numbers."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace("--classes", option)) from None


def _check(
    models: list[Opened],
    tables: list[StrPath],
    reading: dict[str, Any],
    earlier: Study | None,
    labels: pd.DataFrame,
) -> None:
    labels = labels.reindex(columns=["label", "split"]).astype(str)
    if earlier is not None:  # its labels may have been corrected since
        stored = earlier.labels[["label", "split"]].set_axis(earlier.images)
        labels = stored.reindex(labels.index).combine_first(labels)
    found = set(labels["label"].dropna().unique())
    for table in tables:
        with noted():
            found |= check_predictions(table, labels, **reading)
    for model in models:
        model.info.check_labels(found)
    if not found and (models or tables):
        notice("No photo has a label, so there will be no accuracy to audit. Give --labels TABLE.")


def _add(
    folder: StudyFolder,
    model: Opened,
    split: str | None,
    maps: bool,
    workers: int,
    scheduler: str | None,
) -> None:
    name = model.info.name
    if maps and model.maps_lack:
        notice(f"No maps for {name!r}; `trustskin explain` can add some. {model.maps_lack}")
    with folder.locked():
        study = Study.open(folder.path)
        # Maps that were begun at a layer of the user's choice are theirs to go on with.
        theirs = name in study.models and study.model_store(name).maps(GRAD_CAM).folder
        maps = maps and not model.maps_lack and not (theirs and (theirs / MAP_OPTIONS).exists())
        shown = split or _audit_split(study)
        wanted, mapped = study.in_split(split), study.in_split(shown) & maps
        source = find_photos(study, None)
        add_model(study, model, source, wanted, workers, scheduler, overwrite=False, mapped=mapped)
    study = Study.open(folder.path)
    warn_of_class_order(study, name)
    if maps and unexplained(study, name, GRAD_CAM, mapped):
        in_memory = None if model.origin.path else model.origin.parts[0]
        explain(study, in_memory, model_name=name, split=shown, workers=workers)


def _audit_split(study: Study) -> str:
    try:
        return study.audit_split()
    except InputError:
        return EVERY_SPLIT
