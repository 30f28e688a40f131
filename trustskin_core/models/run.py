"""The whole job in one call: from photos and a model to a study that is ready to audit."""

import os
import shlex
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
from trustskin_core.errors import InputError, Message, Remedy, examples
from trustskin_core.faces.plan import Plan
from trustskin_core.faces.run import measure, measure_again
from trustskin_core.models.classifier import ModelSettings
from trustskin_core.models.describe import Numbers, user_settings
from trustskin_core.models.explain import explain, unexplained
from trustskin_core.models.explainers import GRAD_CAM
from trustskin_core.models.opening import OpenedModel, open_model
from trustskin_core.models.origin import ModelSource, Origin
from trustskin_core.models.predict import add_model, check_runs_on
from trustskin_core.runtime.files import StrPath, existing_file
from trustskin_core.runtime.progress import noted, notice, together, waiting
from trustskin_core.runtime.workers import worker_count
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.from_tables import PredictionTable
from trustskin_core.study.manifest import recall
from trustskin_core.study.model_store import MAP_OPTIONS, ModelStore
from trustskin_core.study.model_warnings import warn_of_class_order
from trustskin_core.study.pending import Measuring, Predicting, clear_pending, note_pending, pending
from trustskin_core.study.study import EVERY_SPLIT, Study, stored_folder
from trustskin_core.tables.class_map import parse_class_map
from trustskin_core.tables.table import TableSource
from trustskin_core.tables.targets import true_target

LONDON = "london"
_REPLACE = Remedy(
    "replace them and keep other models, ratings, marks and corrections", option="overwrite"
)
# A column with more different values than this is not offered as the labels.
_MOST_LABELS = 30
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
    class_map: Mapping[str, str] | None = None,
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
        class_map: Renames or merges every model's classes, as in `{"calm": "neutral"}`.
        size, scale, mean, std, channels, crop, resample: As for `predict`, for the models that
            are neither named nor trained by TrustSkin; or for all, if there are no others.
        columns: Which column is which. "prediction" is for `predictions`, if there are any.
        unknown_labels: "keep" or "drop" the faces whose label a model cannot predict.
        split, layout, detector, mask, preset, white_balance: As for `measure`.
        maps: Whether to make Grad-CAM maps of the audit split, for the models that allow it.
        workers: How many cores to use.
        scheduler: The address of a Dask cluster.
        overwrite: Replaces the models that are given here, and measures afresh unless `photos` is
            the study itself. Other models, ratings, marks and corrections stay.
    """
    workers, (files, tables) = worker_count(workers), _models_and_tables(models, predictions)
    folder = StudyFolder.for_output(output or default_output(photos))
    source = photos_of(photos)
    if isinstance(labels, str | os.PathLike):
        existing_file(labels, "table")
    origins = [Origin.of(each) for each in files]
    _check_names([*(each.name for each in origins), *(Path(each).stem for each in tables)])
    undescribed = [each for each in origins if not (each.by_name or each.cards)]
    codes = label_classes or (None if undescribed else classes)
    shown = size, scale, mean, std, channels, crop, resample
    given = user_settings(classes if undescribed else None, *shown)
    if given != ModelSettings() and not origins:
        raise InputError(
            "The input size, scale, crop and similar settings need a model.",
            Remedy("give one", option="model", value="FILE"),
        )
    of_labels, of_tables = _columns(columns or {}, labels is not None, bool(tables))
    reading: dict[str, Any] = {"classes": codes, "split": split, "unknown_labels": unknown_labels}
    reading["class_map"] = class_map
    given_tables = [PredictionTable(table, columns=of_tables, **reading) for table in tables]
    stated = {"size": size, "scale": scale, "mean": mean, "std": std, "channels": channels}
    stated |= {"crop": crop, "resample": resample}
    again = reading | stated | {"classes": classes, "label_classes": label_classes}
    again |= {"columns": of_tables, "maps": maps}
    then = _to_predict(origins, tables, again)
    itself = Path(photos).expanduser().resolve() == folder.path.resolve()
    if itself and overwrite and not (origins or tables or labels is not None):
        raise InputError(
            f"{photos} is a study. To measure it afresh, give its photos as the input and the "
            "study as the output."
        )
    with together():
        earlier = Study.open(folder.path) if folder.is_study else None
        opened = []
        for origin in origins:
            check_runs_on(origin, scheduler)
            own = given if origin in (undescribed or origins) else ModelSettings()
            own = replace(own, class_map=parse_class_map(class_map) or None)
            with waiting(f"Checking {origin.name}"):
                opened.append(_opened(origin, own, earlier, unknown_labels, overwrite))
        if source is None:
            source = fetch_london()
            labels = source / "labels.csv" if labels is None else labels
        check = partial(_check, folder, opened, given_tables, overwrite)
        how: dict[str, Any] = {"layout": layout, "detector": detector, "mask": mask}
        how |= {"preset": preset, "white_balance": white_balance, "labels": labels}
        unchanged = itself and all(each is None for each in how.values())
        with _codes_named_by("label-classes" if undescribed or label_classes else "classes"):
            # Listing its folder again would bring in what a split or a layout had left out.
            if earlier is not None and unchanged and not earlier.unfinished:
                check(earlier.labels.set_axis(earlier.images))
                study = measure_again(folder.path, None, workers, scheduler)
                if then:
                    note_pending(folder, then)
            elif unchanged and (first := pending(folder, Measuring)):
                how = first.options | {"workers": workers, "scheduler": scheduler, "then": then}
                study = measure(source, folder.path, labels=first.labels, check=check, **how)
            else:
                how |= {"columns": of_labels, "workers": workers, "scheduler": scheduler}
                # A study's own photos are measured afresh only for other labels or settings.
                afresh = overwrite and not unchanged
                study = measure(
                    source, folder.path, overwrite=afresh, check=check, then=then, **how, **reading
                )
        for table in given_tables:
            table.add_to(study, overwrite=overwrite, confirming=False)
        for model in opened:
            _add(folder, model, split, maps, workers, scheduler, overwrite)
        if then:
            clear_pending(folder, Predicting)
    return Study.open(folder.path)


def _to_predict(
    origins: list[Origin], tables: list[StrPath], options: dict[str, Any]
) -> Predicting | None:
    """None if there is nothing to predict, or if a model exists only in the caller's memory."""
    models = [
        each.name if each.by_name else each.on_hub or str(each.path.absolute())
        for each in origins
        if each.path
    ]
    if len(models) < len(origins) or not (models or tables):
        return None
    return Predicting(models, [str(Path(each).absolute()) for each in tables], options)


def photos_of(photos: StrPath) -> Path | None:
    """Where the photos are. None for the London Set, which may still have to be downloaded."""
    folder = StudyFolder(Path(photos).expanduser())
    if photos == LONDON and (folder.is_study or not folder.path.exists()):
        return None
    if not folder.is_study:
        open_source(photos)
        return Path(photos)
    study = Study.open(folder.path)
    if study.manifest.photos and recall(study.manifest.photos, folder.path) is None:
        raise InputError(
            f"The study's photos are no longer at {study.manifest.photos[-1]}.",
            Remedy(
                "continue from their new folder, PHOTOS",
                command="run PHOTOS",
                option="output",
                value=shlex.quote(str(photos)),
            ),
        )
    return find_photos(study, None).path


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
    """Separate the models from the tables of predictions, which may be given as models too."""
    files, tables = (
        [*each] if isinstance(each, list | tuple) else [each] for each in (models, predictions)
    )
    for model in list(files):
        if not callable(model) and Path(str(model)).suffix.lower() in _TABLES:
            files.remove(model)
            tables.append(model)
    # OpenFace saves a folder of tables.
    return files, [each if Path(each).is_dir() else existing_file(each, "table") for each in tables]


def _check_names(names: list[str]) -> None:
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Two models would be named {examples(twice)}. Rename one of the files.")


def _columns(
    columns: Mapping[str, str], has_labels: bool, has_tables: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """Divide the chosen columns between the table of labels and the tables of predictions."""
    if not has_tables:
        return dict(columns), {}
    if not has_labels:
        return {}, dict(columns)
    theirs = {role: name for role, name in columns.items() if role in ("prediction", "confidence")}
    return {role: name for role, name in columns.items() if role not in theirs}, theirs


def _opened(
    origin: Origin, given: ModelSettings, study: Study | None, policy: str | None, overwrite: bool
) -> OpenedModel:
    model = open_model(
        origin, given, study, unknown_labels=policy, overwrite=overwrite, try_out=True
    )
    if study is None or overwrite:
        return model
    try:
        store = ModelStore.claim(stored_folder(study), model.info, overwrite=False)
    except InputError:
        raise InputError(
            f"{study.name} already has predictions named {origin.name!r}, from another file or "
            "other settings.",
            _REPLACE,
        ) from None
    return replace(model, info=store.info)


@contextmanager
def _codes_named_by(option: str) -> Iterator[None]:
    """Make the remedies for a table's class codes name this option.

    A model's class order must never be taken for a table's, which would give wrong numbers.
    """
    try:
        yield
    except InputError as error:
        remedies = [
            replace(each, option=option) if each.option == "classes" and not each.command else each
            for each in error.message.remedies
        ]
        raise InputError(error.message.cause, *remedies) from None


def _check(
    folder: StudyFolder,
    models: list[OpenedModel],
    tables: list[PredictionTable],
    overwrite: bool,
    labels: pd.DataFrame,
    plan: Plan | None = None,
) -> None:
    """`plan` is given if there are photos to measure."""
    attributes = labels.columns.difference(["label", "split", "subject"])
    columns = [name for name in attributes if labels[name].nunique() <= _MOST_LABELS]
    truths = list(filter(true_target, attributes))
    labels = labels.reindex(columns=["label", "split", *truths]).astype(str)
    found = set(labels["label"].dropna().unique())
    for table in tables:
        with noted():
            added, conflict = table.check(folder, labels)
        if conflict and not overwrite:
            raise InputError(conflict, _REPLACE)
        found |= added
    for model in models:
        model.info.check_labels(found)
        # Counting such labels as errors would leave the audit with no verdict.
        needed, classes = model.info.class_map_needed(found), model.info.classes or ()
        if needed and (model.info.unknown_labels != "drop" or found.isdisjoint(classes)):
            raise InputError(needed)
    if found or truths or not (models or tables):
        return
    if plan and (plan.has_table or tables):
        others = f" The labels may be in {examples(columns, 8)}." if columns else ""
        column = shlex.quote(f"label={columns[0] if len(columns) == 1 else 'NAME'}")
        raise InputError(
            f"The table gives no photo a label, so there would be no accuracy to audit.{others}",
            Remedy("say which column holds the labels", option="column", value=column),
            Remedy("give another table of labels", option="labels", value="TABLE"),
        )
    notice(
        Message(
            "No photo has a label, so there will be no accuracy to audit.",
            Remedy("give labels", option="labels", value="TABLE"),
        )
    )


def _add(
    folder: StudyFolder,
    model: OpenedModel,
    split: str | None,
    maps: bool,
    workers: int,
    scheduler: str | None,
    overwrite: bool,
) -> None:
    name = model.info.name
    if maps and model.why_no_maps:
        notice(
            Message(f"No maps for {name!r}. {model.why_no_maps.cause}", *model.why_no_maps.remedies)
        )
    with folder.locked():
        study = Study.open(folder.path)
        # If the user began maps at a layer of their own choice, leave those maps alone.
        kept = name in study.models and not overwrite
        theirs = kept and study.model_store(name).maps(GRAD_CAM).folder
        maps = maps and not model.why_no_maps and not (theirs and (theirs / MAP_OPTIONS).exists())
        shown = split or _audit_split(study)
        wanted, mapped = study.in_split(split), study.in_split(shown) & maps
        source = find_photos(study, None)
        add_model(
            study, model, source, wanted, workers, scheduler, overwrite=overwrite, mapped=mapped
        )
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
