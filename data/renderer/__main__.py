"""The command `python -m data.renderer`."""

import argparse
import sys
from pathlib import Path

from data.renderer import SETS, render_set


def main() -> None:
    """Render the set named on the command line."""
    parser = argparse.ArgumentParser(
        prog="python -m data.renderer", description="Render faces whose skin colour is known."
    )
    parser.add_argument("folder", type=Path, help="where the images and labels.csv go")
    parser.add_argument("--set", choices=SETS, required=True, dest="name", help="what to render")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--workers", type=int, default=1, help="processes to use (default: 1)")
    parser.add_argument("--limit", type=int, help="render only the first LIMIT images")
    try:
        labels = render_set(**vars(parser.parse_args()), progress=_show_progress)
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: run pip install --no-deps -r data/requirements.txt")
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    print(labels)


def _show_progress(done: int, total: int) -> None:
    print(f"{done}/{total}", end="\r" if done < total else "\n", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
