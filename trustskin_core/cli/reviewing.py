"""The command that saves reviewers' marks, ratings and corrections as a table."""

from typing import Annotated

from typer import Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.errors import InputError, counted
from trustskin_core.runtime.files import new_file
from trustskin_core.runtime.progress import notice

LeaveOut = Annotated[
    str | None,
    Option(
        metavar="KIND,…",
        help="Also audit without the faces marked wrong_label, bad_mask or bad_lighting.",
    ),
]


def marks(
    study: options.StudyPath,
    output: options.NewTable,
    ratings: Annotated[
        bool, Option("--ratings", help="Save the ratings of skin tone instead.")
    ] = False,
    corrections: Annotated[
        bool, Option("--corrections", help="Save the corrected labels instead, for `labels`.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Save the marks or ratings made in the dashboard."""
    from trustskin_core.study.journal import damage
    from trustskin_core.tables.write import write_table

    if ratings and corrections:
        raise InputError("Give --ratings or --corrections, not both.")
    file = new_file(output, overwrite=overwrite)
    noun = "rating" if ratings else "correction" if corrections else "mark"
    table_of = getattr(ts, f"{noun}s_table")
    opened = ts.Study.open(study)
    if not ratings and (damaged := damage(opened)):  # `ratings_table` reports damage itself
        notice(damaged)
    table = table_of(opened)
    write_table(table, file)
    print(f"Saved {counted(len(table), noun)} to {file}.")
