"""The commands that run and explain a model."""

from pathlib import Path
from typing import Annotated

from typer import Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.errors import InputError, counted
from trustskin_core.tables.columns import parse_choices


def predict(
    study: options.StudyPath,
    model: Annotated[str | None, Option(metavar="FILE", help="A .keras model to run.")] = None,
    table: Annotated[
        str | None, Option("--table", metavar="TABLE", help="Predictions made by any framework.")
    ] = None,
    model_name: options.NewModelName = None,
    classes: options.Classes = None,
    scale: Annotated[
        str | None, Option(metavar="LOW,HIGH", help="The model's values for black and white.")
    ] = None,
    crop: Annotated[
        str | None,
        Option(
            metavar="face|box|none",
            help="A square around the face (default), the detector's box, or the whole photo.",
        ),
    ] = None,
    split: options.OnlySplit = None,
    columns: options.Columns = None,
    unknown_labels: options.UnknownLabels = None,
    photos: options.Photos = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Add a model's predictions to the study, by running it or from a table."""
    if table is not None and model is None:
        if scale or crop or photos:
            raise InputError("--scale, --crop and --photos are for --model. Leave them out.")
        name = Path(table).stem if model_name is None else model_name
        updated = ts.add_predictions(
            study,
            table,
            model_name=name,
            classes=classes,
            columns=parse_choices(columns or ()),
            split=split,
            unknown_labels=unknown_labels,
            overwrite=overwrite,
        )
    elif model is not None and table is None:
        name = Path(model).stem if model_name is None else model_name
        updated = ts.predict(
            study,
            model,
            model_name=name,
            classes=classes,
            scale=scale,
            crop=crop,
            split=split,
            unknown_labels=unknown_labels,
            photos=photos,
            workers=workers,
            overwrite=overwrite,
        )
    else:
        raise InputError("Give either --model FILE or --table TABLE.")
    predicted = int(updated.predictions(name).predicted.notna().sum())
    print(
        f"{study}: {name!r} has predictions for {predicted:,} of {counted(len(updated), 'image')}."
    )


def explain(
    study: options.StudyPath,
    model_name: options.ModelName = None,
    method: Annotated[str, Option(metavar="gradcam", help="The kind of map.")] = "gradcam",
    split: options.AuditSplit = None,
    model: Annotated[
        str | None, Option(metavar="FILE", help="Where the model is, if it moved.")
    ] = None,
    photos: options.Photos = None,
    workers: options.Workers = None,
) -> None:
    """Map which parts of each face led to its prediction."""
    ts.explain(
        study,
        model,
        model_name=model_name,
        method=method,
        split=split,
        photos=photos,
        workers=workers,
    )
    print(f"{study}: the maps are ready. See them with: trustskin view {study}")
