"""The commands that make a study and label it."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.errors import counted, examples
from trustskin_core.tables.class_map import parse_class_map
from trustskin_core.tables.columns import parse_choices

KEPT = "Ratings, marks, corrections, added labels and other models are kept."
Labels = Annotated[
    str | None, Option(metavar="TABLE", help="Labels, splits, subjects and attributes.")
]


@dataclass(frozen=True)
class MeasuringOptions:
    """The options that `measure` and `run` share."""

    layout: Annotated[
        str | None,
        Option(metavar="NAME", help="Default: recognised. `flat` takes no labels from the files."),
    ] = None
    detector: Annotated[
        str | None,
        Option(
            metavar="auto|mediapipe|mtcnn|none",
            help="Default: auto, which is MediaPipe and then MTCNN. `none` is for aligned crops.",
        ),
    ] = None
    mask: Annotated[
        str | None, Option(metavar="landmarks|paper", help="The skin mask. Default: landmarks.")
    ] = None
    preset: Annotated[
        str | None, Option(metavar="paper", help="Use MTCNN and the paper's mask.")
    ] = None
    white_balance: Annotated[
        bool,
        Option("--white-balance", help="Correct the light's colour by what is white in a photo."),
    ] = False
    split: options.OnlySplit = None
    class_map: options.ClassMap = None
    columns: options.Columns = None
    unknown_labels: options.UnknownLabels = None
    workers: options.Workers = None
    scheduler: options.Scheduler = None

    def keywords(self) -> dict[str, Any]:
        """The options as `ts.measure` and `ts.run` take them."""
        return vars(self) | {
            # Without the flag, a study keeps the choice that it began with.
            "white_balance": self.white_balance or None,
            "class_map": parse_class_map(self.class_map),
            "columns": parse_choices(self.columns or ()),
        }


def measure(
    photos: Annotated[
        str, Argument(metavar="PHOTOS", help="A folder or ZIP of face photos, or a Parquet file.")
    ],
    output: options.NewStudy,
    given: MeasuringOptions,
    labels: Labels = None,
    classes: options.Classes = None,
    paper_range: Annotated[
        list[str] | None,
        Option(metavar="h|cr|cb=LOW,HIGH", help="Change a chroma range of the paper's mask."),
    ] = None,
    note: Annotated[
        str | None, Option(metavar="TEXT", help="A line that every page of the dashboard shows.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help=f"Measure afresh, with any photos and settings. {KEPT}")
    ] = False,
) -> None:
    """Measure the skin colour in photos. Run it again to resume, or to add new photos."""
    study = ts.measure(
        photos,
        output,
        labels=labels,
        classes=classes,
        paper_ranges=paper_range or (),
        note=note,
        overwrite=overwrite,
        **given.keywords(),
    )
    summarise(study, output)


def import_table(
    table: options.TablePath,
    output: options.NewStudy,
    model_name: options.NewModelName = None,
    classes: options.Classes = None,
    class_map: options.ClassMap = None,
    columns: options.Columns = None,
    unknown_labels: options.UnknownLabels = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help=f"Replace what an earlier table gave. {KEPT}")
    ] = False,
) -> None:
    """Make a study from a table, with or without colours. It needs no photos."""
    study = ts.import_table(
        table,
        output,
        model_name=model_name,
        classes=classes,
        class_map=parse_class_map(class_map),
        columns=parse_choices(columns or ()),
        unknown_labels=unknown_labels,
        overwrite=overwrite,
    )
    summarise(study, output)


def labels(
    study: options.StudyPath,
    table: options.TablePath,
    split: options.OnlySplit = None,
    classes: options.Classes = None,
    columns: options.Columns = None,
    overwrite: Annotated[
        bool,
        Option(
            "--overwrite",
            help="Also replace reviewers' corrections, or a Label Studio user's earlier ratings.",
        ),
    ] = False,
) -> None:
    """Add or correct labels and attributes.

    Nothing is measured again.
    """
    chosen = parse_choices(columns or ())
    updated = ts.add_labels(
        study, table, split=split, classes=classes, columns=chosen, overwrite=overwrite
    )
    labelled = int(updated.labels["label"].notna().sum())
    print(f"{study}: {labelled:,} of {counted(len(updated), 'image')} labelled.")


def summarise(study: "ts.Study", path: str) -> None:
    from trustskin_core.study.schema import REASONS

    print(f"{path}: {study.size_in_words}.")
    for status, faces in study.columns("image", "status")[~study.measured].groupby("status"):
        print(f"  {REASONS[str(status)].lower()}: {len(faces):,} ({examples(faces['image'])})")
    if len(close := study.column("image")[study.column("close_call").eq(True)]):
        print(
            f"Another face could be the one meant in {counted(len(close), 'photo')} "
            f"({examples(close)}). Face boxes in --labels settle it."
        )
