"""The `trustskin` command. Each command imports its work only when it is run."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from trustskin_core.cli import options
from trustskin_core.errors import InputError
from trustskin_core.runtime.files import NO_ROOM
from trustskin_core.runtime.progress import notice
from trustskin_core.version import __version__

BAD_INPUT = 2

# Each command's module and function, under the headings of --help and in its order.
_COMMANDS: dict[str, dict[str, str]] = {
    "Everyday commands": {
        "run": "running:run",
        "view": "viewing:view",
        "audit": "auditing:audit",
        "report": "publishing:report",
        "models": "predicting:models",
    },
    "Build a study step by step": {
        "download": "downloading:download",
        "measure": "measuring:measure",
        "import": "measuring:import_table",
        "labels": "measuring:labels",
        "predict": "predicting:predict",
        "explain": "explaining:explain",
    },
    "Look closer": {
        "compare": "auditing:compare",
        "thresholds": "auditing:thresholds",
        "slices": "auditing:slices",
        "agreement": "auditing:agreement",
        "faces-needed": "auditing:faces_needed",
        "calibration": "auditing:calibration",
        "check": "checking:check",
        "lighting": "checking:lighting",
        "attention": "explaining:attention",
        "faithfulness": "explaining:faithfulness",
        "probe": "explaining:probe",
    },
    "Train a fairer model": {
        "train": "training:train",
        "balance": "training:balance",
        "mitigate": "training:mitigate",
    },
    "Take results out": {
        "export": "publishing:export",
        "marks": "reviewing:marks",
        "copy": "publishing:copy",
    },
}


class _UnderHeadings(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        side = max(map(len, self.commands))
        for heading, names in _COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(side), self.commands[name].get_short_help_str(99))
                        for name in names
                    ]
                )


def application(only: str | None = None) -> typer.Typer:
    """The program. Setting up every command is slow, so it has `only` one if that is a command."""
    app = typer.Typer(
        cls=_UnderHeadings,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(invoke_without_command=True)(trustskin)
    places = {name: place for each in _COMMANDS.values() for name, place in each.items()}
    for name in [only] if only in places else places:
        app.command(name)(options.expanded(resolve_name(f"{__name__}.{places[name]}")))
    return app


def trustskin(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Measure skin tone in face photos, and audit an expression model across skin tones.

    With no command, open the dashboard on the bundled demo. To audit a real model on public photos:

    \b
        trustskin run london --model mini-xception
    """
    if version:
        print(f"trustskin {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from trustskin_core.cli.viewing import view

        view()


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Most of a short command is imports, whose objects all stay. Collecting often only slows it.
    gc.set_threshold(50_000)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        application(*arguments[:1])(arguments, prog_name="trustskin")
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
