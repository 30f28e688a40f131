"""The command that adds a model's predictions."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.errors import InputError, counted
from trustskin_core.tables.columns import parse_choices


def predict(
    study: options.StudyPath,
    model: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="A .keras, .h5 or .onnx file; the folder of a SavedModel, a Hugging Face model or "
            "cross-validation's folds; or OWNER/NAME on the Hugging Face Hub.",
        ),
    ] = None,
    table: Annotated[
        str | None, Option("--table", metavar="TABLE", help="Predictions made by any framework.")
    ] = None,
    model_name: options.NewModelName = None,
    classes: options.Classes = None,
    size: Annotated[
        str | None, Option(metavar="HEIGHT,WIDTH", help="The input's size, if the file gives none.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="LOW,HIGH", help="The model's values for black and white.")
    ] = None,
    mean: Annotated[
        str | None, Option(metavar="A,B,C", help="Taken off each channel after scaling.")
    ] = None,
    std: Annotated[
        str | None, Option(metavar="A,B,C", help="What each channel is then divided by.")
    ] = None,
    channels: Annotated[
        str | None, Option(metavar="rgb|bgr|grey", help="The model's channels. Default: rgb.")
    ] = None,
    crop: Annotated[
        str | None,
        Option(
            metavar="face|box|none|padded",
            help="A square around the face (default), the detector's box, the whole photo, or the "
            "square with grey where it leaves the photo.",
        ),
    ] = None,
    split: options.OnlySplit = None,
    columns: options.Columns = None,
    unknown_labels: options.UnknownLabels = None,
    photos: options.Photos = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Add a model's predictions, by running it or from a table."""
    shared: dict[str, Any] = {
        "classes": classes,
        "split": split,
        "unknown_labels": unknown_labels,
        "overwrite": overwrite,
    }
    running: dict[str, Any] = {
        "size": size,
        "scale": scale,
        "mean": mean,
        "std": std,
        "channels": channels,
        "crop": crop,
        "photos": photos,
        "scheduler": scheduler,
    }
    if table is not None and model is None:
        if needless := [f"--{option}" for option, value in running.items() if value is not None]:
            raise InputError(f"Only --model has a use for {', '.join(needless)}. Leave that out.")
        name = Path(table).stem if model_name is None else model_name
        chosen = parse_choices(columns or ())
        updated = ts.add_predictions(study, table, model_name=name, columns=chosen, **shared)
    elif model is not None and table is None:
        from trustskin_core.models.origin import default_name

        if columns:
            raise InputError("Only --table has a use for --column. Leave that out.")
        name = default_name(model) if model_name is None else model_name
        updated = ts.predict(study, model, model_name=name, workers=workers, **shared, **running)
    else:
        raise InputError("Give either --model FILE or --table TABLE.")
    predicted = int(updated.predictions(name).predicted.notna().sum())
    print(
        f"{study}: {name!r} has predictions for {predicted:,} of {counted(len(updated), 'image')}."
    )
