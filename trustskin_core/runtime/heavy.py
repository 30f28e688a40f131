"""Importing the large native libraries, with a plain message where one is absent or broken."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from trustskin_core.errors import InputError

_DEBIAN = "sudo apt-get install libgl1 libglib2.0-0 libegl1 libgles2"
_FEDORA = "sudo dnf install mesa-libGL glib2 mesa-libEGL libglvnd-gles"


@contextmanager
def loading(package: str) -> Iterator[None]:
    """Wrap the import and first use of `package`, and hide what it prints as it starts."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GLOG_minloglevel", "3")
    try:
        with _native_stderr_silenced():
            yield
    except (ImportError, OSError) as error:
        if library := re.search(r"\blib(GL|EGL|GLESv2|glib|gthread)[\w.-]*\.so[.\d]*", str(error)):
            raise InputError(
                f"{package} needs the system library {library[0]}. On Debian or Ubuntu run "
                f"`{_DEBIAN}`; on Fedora, `{_FEDORA}`."
            ) from None
        fix = "Install" if isinstance(error, ModuleNotFoundError) else "Try to repair"
        again = "" if isinstance(error, ModuleNotFoundError) else "--force-reinstall --no-deps "
        raise InputError(
            f"This step needs {package}, which could not be loaded ({error}). {fix} it with "
            f"`pip install {again}{package}`. Viewing and auditing work without it."
        ) from None


@contextmanager
def _native_stderr_silenced() -> Iterator[None]:
    sys.stderr.flush()
    original = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
