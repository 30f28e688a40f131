"""The `trustskin` command. Each command imports its work only when it is run."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from trustskin_core.cli import (
    auditing,
    checking,
    downloading,
    explaining,
    measuring,
    options,
    predicting,
    publishing,
    reviewing,
    training,
    viewing,
)
from trustskin_core.errors import InputError
from trustskin_core.files import NO_ROOM
from trustskin_core.progress import notice
from trustskin_core.version import __version__

BAD_INPUT = 2

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
# In the order of the job's steps, which --help keeps.
_COMMANDS: dict[str, Callable[..., None]] = {
    "download": downloading.download,
    "measure": measuring.measure,
    "import": measuring.import_table,
    "labels": measuring.labels,
    "check": checking.check,
    "lighting": checking.lighting,
    "train": training.train,
    "predict": predicting.predict,
    "explain": explaining.explain,
    "view": viewing.view,
    "audit": auditing.audit,
    "thresholds": auditing.thresholds,
    "agreement": auditing.agreement,
    "faces-needed": auditing.faces_needed,
    "calibration": auditing.calibration,
    "attention": explaining.attention,
    "faithfulness": explaining.faithfulness,
    "probe": explaining.probe,
    "balance": training.balance,
    "mitigate": training.mitigate,
    "compare": auditing.compare,
    "report": publishing.report,
    "export": publishing.export,
    "marks": reviewing.marks,
    "copy": publishing.copy,
}
for name, command in _COMMANDS.items():
    app.command(name)(options.expanded(command))


@app.callback(invoke_without_command=True)
def trustskin(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Measure skin tone in face photos, and audit an expression model across skin tones.

    With no command, open the dashboard on the bundled demo.
    """
    if version:
        print(f"trustskin {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        viewing.view()


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="trustskin")
    except InputError as error:
        notice(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        if error.errno is None:
            raise
        place = f"{error.filename}: " if error.filename else ""
        fix = (
            "Free some space and run the command again."
            if error.errno in NO_ROOM
            else "Check the path and its permissions."
        )
        notice(f"Error: {place}{os.strerror(error.errno)}. {fix}")
        sys.exit(BAD_INPUT)
