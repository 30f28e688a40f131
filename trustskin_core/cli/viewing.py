"""The command that serves the dashboard."""

import ctypes
import getpass
import os
import platform
import socket
import sys
import threading
import time
import webbrowser
from importlib import import_module
from typing import Annotated
from urllib.parse import quote

from typer import Argument, Option

from trustskin_core.errors import InputError
from trustskin_core.runtime.bundle import APP
from trustskin_core.runtime.progress import notice
from trustskin_core.runtime.serving import (
    LOOPBACK,
    STUDY_VARIABLE,
    WRITABLE_VARIABLE,
    is_loopback,
    token,
)

USUAL_PORTS = range(8501, 8601)
_M_ARENA_MAX = -8
Port = Annotated[
    int | None, Option(metavar="N", min=1, max=65535, help="Default: the first free from 8501.")
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Do not open a browser.")]


def view(
    study: Annotated[str, Argument(metavar="STUDY", help="A study folder.")] = "demo",
    port: Port = None,
    host: Annotated[
        str,
        Option(
            metavar="H", help="The address to listen on. If others can reach it, it is read-only."
        ),
    ] = LOOPBACK,
    no_browser: NoBrowser = False,
    writable: Annotated[
        bool, Option("--writable", help="With --host, let visitors mark and rate faces.")
    ] = False,
) -> None:
    """Open the dashboard on a study."""
    # Our matrices are small, so more threads would only take CPU time away from the browser.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's default allocator never returns the memory that each page's thread has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # One huge page stays in memory whole, for as long as any array lies in it.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    if platform.libc_ver()[0] == "glibc":
        # Each page's thread would get a heap of its own, whose free end no trimming returns.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    from trustskin_core.study.watched import watched

    # The pages reuse this open study, so it is read only once.
    folder = watched(study).study().folder
    assert folder is not None
    os.environ[STUDY_VARIABLE] = str(folder.path)
    os.environ[WRITABLE_VARIABLE] = "1" if writable else "0"
    port = free_port(host, port)
    arguments = [f"--server.address={host}", f"--server.port={port}", "--server.headless=true"]
    if not is_loopback(host):
        # We cannot know the host names by which other people will reach this machine.
        arguments.append("--server.allowedHosts=*")
        notice(f"Listening on {host}: the token and the faces cross the network unencrypted.")
    else:
        arguments += [f"--server.allowedHosts={name}" for name in (host, LOOPBACK, "localhost")]
    threading.Thread(
        target=_announce, args=(host, port, token(), not no_browser), daemon=True
    ).start()

    from streamlit.web.cli import main as streamlit

    streamlit(["run", str(APP), "--logger.hideWelcomeMessage=true", *arguments])


def free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    cause = ""
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (")[0]
        else:
            return port
    raise InputError(
        f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host."
    )


def _announce(host: str, port: int, secret: str, open_browser: bool) -> None:
    """Wait until the server answers, then print its address and open the browser."""
    address = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    while True:
        try:
            socket.create_connection((address, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.05)
    place = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
    url = f"http://{place}/?token={quote(secret)}"
    print(f"TrustSkin is at {url} (Ctrl-C stops it)", flush=True)
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if has_screen and "SSH_CONNECTION" not in os.environ:
        if open_browser:
            webbrowser.open(url)
    elif is_loopback(host):
        login = f"{getpass.getuser()}@{socket.gethostname()}"
        print(f"From another computer, first run: ssh -N -L {port}:{place} {login}", flush=True)
    # Import what the first page needs now, while the browser is still loading its scripts.
    for module in ("scipy.sparse", "scipy.special"):
        import_module(module)
