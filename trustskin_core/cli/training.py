"""The commands that train models."""

from typing import Annotated

from typer import Option

import trustskin_core as ts
from trustskin_core.cli import options


def train(
    study: options.StudyPath,
    output: Annotated[
        str, Option("-o", "--output", metavar="MODEL.keras", help="The file to save.")
    ],
    backbone: Annotated[
        str,
        Option(metavar="NAME", help="mobilenet (the paper's), mobilenet-0.75, -0.5 or -0.25."),
    ] = "mobilenet",
    epochs: Annotated[
        int | None,
        Option(metavar="N", help="Default: 10 to 25, by the set's size. 0 fits only the head."),
    ] = None,
    holdout: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="With no splits, the people kept for the audit. Default: 0.3."
        ),
    ] = None,
    seed: options.Seed = 0,
    photos: options.Photos = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Fine-tune a MobileNet from ImageNet weights on the study's labelled faces."""
    file = ts.train(
        study,
        output,
        backbone=backbone,
        epochs=epochs,
        holdout=holdout,
        seed=seed,
        photos=photos,
        workers=workers,
        overwrite=overwrite,
    )
    print(f"Saved {file}. Next: trustskin predict {study} --model {file}")


COMMANDS = {"train": train}
