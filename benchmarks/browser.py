"""A dashboard and a real browser on it, for benchmarks and screenshots."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Browser, Page, sync_playwright

from start import BROWSERS


@dataclass(frozen=True)
class Server:
    """`link` holds the token, if there is one."""

    process: subprocess.Popen[str]
    address: str
    link: str


@contextmanager
def chromium() -> Iterator[Browser]:
    found = os.environ.get("TRUSTSKIN_BROWSER") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


@contextmanager
def serving(*arguments: str, cwd: os.PathLike[str] | None = None) -> Iterator[Server]:
    """Run `python -m ARGUMENTS`, and wait until it prints its address."""
    command = [sys.executable, "-u", "-m", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            assert process.stdout is not None
            links = (re.search(r"(http://[\w.:]+)\S*", line) for line in process.stdout)
            link = next(filter(None, links))
            yield Server(process, link[1], link[0])
        finally:
            process.kill()


def view(study: object) -> tuple[str, ...]:
    """The arguments that serve a study."""
    return "trustskin_core", "view", str(study), "--no-browser"


def new_tab(browser: Browser) -> Page:
    """With cookies and a cache of its own, as another viewer has."""
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.set_default_timeout(300_000)
    return page


@contextmanager
def dashboard(study: str) -> Iterator[tuple[Page, str]]:
    """A tab that holds the token, and the dashboard's address."""
    with serving(*view(study)) as server, chromium() as browser:
        page = new_tab(browser)
        page.context.request.get(server.link)
        yield page, server.address
