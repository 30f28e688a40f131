"""A dashboard and a real browser on it, for benchmarks and screenshots."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

from start import BROWSERS


@contextmanager
def dashboard(study: str) -> Iterator[tuple[Page, str]]:
    """A tab that holds the token, and the dashboard's address."""
    command = [sys.executable, "-m", "trustskin_core", "view", study, "--no-browser"]
    found = os.environ.get("TRUSTSKIN_BROWSER") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            assert server.stdout is not None
            link = re.search(r"(http://[^/]+)\S+", server.stdout.readline())
            assert link is not None
            chromium = playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])
            page = chromium.new_context(viewport={"width": 1440, "height": 900}).new_page()
            page.set_default_timeout(120_000)
            page.context.request.get(link[0])
            yield page, link[1]
        finally:
            server.kill()
