"""Real parts for the tests: the shared photos and models, the command, a server and a browser."""

import gc
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import loky
import pytest
from filelock import FileLock
from hypothesis import settings

import trustskin_core as ts
from start import BROWSERS
from tests.kept_workers import KeptPool, stop_kept_workers
from trustskin_core.cli import main
from trustskin_core.runtime.serving import cookie_name

SHARED = Path(__file__).resolve().parents[2] / "shared"
TOKEN = "the-tests-token"
# These folders have the longest tests. They run first, so that both processes finish together.
LONGEST = ("training", "dashboard", "faults", "models", "faces")
BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--process-per-site",  # see Profile
    # Requests to other hosts fail. Playwright's routes could do this, but turn off the cache.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
# Without a GPU, drawing each frame of Streamlit's fades takes much of a core.
NO_ANIMATIONS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`*, ::before, ::after {
        animation-duration: 0s !important; transition: none !important; caret-color: transparent;
    }`);
    document.adoptedStyleSheets.push(sheet);
}"""

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_configure():
    gc.set_threshold(20_000)  # Keras and Matplotlib make objects by the million


def pytest_collection_modifyitems(items):
    place = {folder: at for at, folder in enumerate(LONGEST)}
    items.sort(key=lambda item: place.get(item.path.parent.name, len(LONGEST)))
    gc.freeze()  # or every full collection would visit all of TensorFlow and PyTorch


@pytest.fixture(scope="session", autouse=True)
def _kept_workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loky, "ProcessPoolExecutor", KeptPool)
        yield
    stop_kept_workers()


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """No test downloads from the internet, or touches the user's own cache."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        patch.setenv("TRUSTSKIN_MIRROR", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        patch.setenv("TRUSTSKIN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TRUSTSKIN_MODELS", str(SHARED / "models"))
        patch.setenv("TRUSTSKIN_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("TRUSTSKIN_TOKEN", TOKEN)
        patch.delenv("TRUSTSKIN_STUDY", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        if os.environ.get("CI") == "true":
            pytest.fail(f"{SHARED} is absent, and CI must not pass without it")
        pytest.skip("needs the photos and models in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Give the path of this name. The first of pytest's processes to ask calls `make` on it."""
    root = tmp_path_factory.getbasetemp()
    root = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "made-once"
    root.mkdir(exist_ok=True)

    def path_of(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return path_of


@pytest.fixture(scope="session")
def london(shared, made_once):
    """The London Set, measured with the defaults. Copy its folder before changing it."""
    measure = partial(ts.measure, shared / "london", labels=shared / "london" / "labels.csv")
    return ts.Study.open(made_once("london", measure))


@pytest.fixture(scope="session")
def london_model(london, made_once):
    train = partial(ts.train, london, backbone="mobilenet-0.25", epochs=1)
    return made_once("mobilenet.keras", train)


@pytest.fixture(scope="session")
def london_explained(london, london_model, made_once):
    """A copy of the London study, with predictions and maps."""

    def explain(folder):
        ts.explain(ts.predict(shutil.copytree(london.folder.path, folder), london_model))

    return ts.Study.open(made_once("explained", explain))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def refused(self, *words):
        """Whether the command ended as bad input should: one message, with these words in it."""
        last = self.err.splitlines()[-1] if self.err else ""
        assert (self.code, self.out) == (2, ""), self.err
        assert last.startswith("Error: ") and self.err.count("Error: ") == 1, self.err
        assert all(str(word) in last for word in words), last
        return True


@pytest.fixture
def trustskin(capsys):
    """Run the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def mirror():
    """Serve a folder on loopback. The function gives its URL and the list of paths asked for."""
    servers = []

    def start(folder):
        asked = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                asked.append(self.path)

            def log_error(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}", asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def unused_port():
    """A port below those that the system hands out, so no connection takes it meanwhile."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """Start `trustskin view` on a study, once for each set of arguments, and give its address."""
    servers, urls = [], {}

    def start(*arguments, python=sys.executable, cwd=None):
        key = (python, *map(str, arguments))
        if key not in urls:
            log = tmp_path_factory.mktemp("server") / "log.txt"
            command = [python, "-m", "trustskin_core", "view", *key[1:], "--no-browser"]
            command += ["--port", str(unused_port())]
            with log.open("w") as errors:
                server = subprocess.Popen(
                    command, stdout=subprocess.PIPE, stderr=errors, text=True, cwd=cwd
                )
            servers.append(server)
            found = re.search(r"http://[^/]+", server.stdout.readline())
            assert found, log.read_text()
            urls[key] = found[0]
        return urls[key]

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def restartable():
    """To start `trustskin view` on a study, always at the same address, and to kill it."""
    options, running = ["--no-browser", "--port", str(unused_port())], []

    def stop():
        for each in running:
            each.kill()
            each.communicate()
        running.clear()

    def start(study):
        command = [sys.executable, "-m", "trustskin_core", "view", study, *options]
        running.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return re.search(r"http://[^/]+", running[0].stdout.readline())[0]

    yield start, stop
    stop()


@pytest.fixture(scope="session")
def link(serve):
    """The address of a study's page on the demo's server, which is quicker than starting one."""

    def address(folder, page):
        return f"{serve()}{page}{'&' if '?' in page else '?'}study={quote(str(folder))}"

    return address


def _outlasting_redraws(method):
    """While it redraws, Streamlit briefly shows an element's old and new self side by side.

    Playwright fails at once on that. An element that stays doubled still fails.
    """

    def patient(*args, **kwargs):
        for _ in range(100):
            try:
                return method(*args, **kwargs)
            except Exception as error:
                if "strict mode violation" not in str(error):
                    raise
                time.sleep(0.1)
        return method(*args, **kwargs)

    return patient


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import Locator, LocatorAssertions, expect, sync_playwright

    for owner in (Locator, LocatorAssertions):
        for name, method in list(vars(owner).items()):
            if callable(method) and not name.startswith("_"):
                setattr(owner, name, _outlasting_redraws(method))
    expect.set_options(timeout=60_000)
    found = os.environ.get("TRUSTSKIN_BROWSER") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found, args=BROWSER_FLAGS)
        yield chromium
        chromium.close()


class Profile:
    """One visitor's browser. Between tests it forgets everything but the scripts it has loaded.

    Compiling Streamlit and Plotly is half the cost of opening a page. One blank tab stays open on
    the servers' site, so that the process which holds the compiled code lives on.
    """

    def __init__(self, browser):
        self.context = browser.new_context(viewport={"width": 1440, "height": 1000})
        self.context.set_default_timeout(60_000)
        self.context.add_init_script(NO_ANIMATIONS)
        self._blank = self.context.new_page()
        self._blank.route("**", lambda route: route.fulfill(content_type="text/html"))
        self._blank.goto("http://127.0.0.1/")
        self._devtools = self.context.new_cdp_session(self._blank)
        self.origins = set()
        self.context.on("request", self._note_origin)

    def _note_origin(self, request):
        self.origins.update(re.findall(r"^https?://[^/]+", request.url))

    def clear(self):
        for tab in self.context.pages:
            if tab is not self._blank:
                tab.close()
        self.context.clear_cookies()
        while self.origins:
            stored = {"origin": self.origins.pop(), "storageTypes": "local_storage"}
            self._devtools.send("Storage.clearDataForOrigin", stored)


@pytest.fixture(scope="session")
def _idle_profiles():
    return []


@pytest.fixture
def new_page(browser, _idle_profiles):
    """Open a tab in a browser of its own, which has the token unless told otherwise.

    The test fails on any error in the console, and on any request beyond this machine.
    """
    profiles, faults = [], []

    def open_tab(*, token=True, size=(1440, 1000), offline=False):
        profiles.append(_idle_profiles.pop() if _idle_profiles else Profile(browser))
        context = profiles[-1].context
        if token:
            cookie = {"name": cookie_name(TOKEN), "value": TOKEN, "url": "http://127.0.0.1"}
            context.add_cookies([cookie])
        tab = context.new_page()
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.on("pageerror", lambda error: faults.append(str(error)))
        if not offline:  # a server that is stopped fills the console
            tab.on("console", lambda said: said.type == "error" and faults.append(said.text))
        return tab

    yield open_tab
    origins = {origin for profile in profiles for origin in profile.origins}
    found = faults + [each for each in origins if urlsplit(each).hostname != "127.0.0.1"]
    for profile in reversed(profiles):
        profile.clear()
        _idle_profiles.append(profile)
    assert found == []


@pytest.fixture
def page(new_page):
    return new_page()
