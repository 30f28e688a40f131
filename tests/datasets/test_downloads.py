import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import h5py
import pytest

from trustskin_core import InputError
from trustskin_core.datasets import downloads
from trustskin_core.datasets.model_files import FACE_LANDMARKER, MOBILENET_WEIGHTS

WEB_PAGE = b"<!DOCTYPE html><title>Sign in to use this network</title>"
# Keras publishes no digest for this file.
MOBILENET = MOBILENET_WEIGHTS[1.0]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("TRUSTSKIN_MODELS")
    monkeypatch.setenv("TRUSTSKIN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("file", [FACE_LANDMARKER, MOBILENET_WEIGHTS[0.25]])
def test_a_model_is_downloaded_checked_and_then_kept(shared, mirror, cache, monkeypatch, file):
    url, asked = mirror(shared / "models")
    monkeypatch.setenv("TRUSTSKIN_MIRROR", url)
    assert file.locate() == file.locate() == cache / file.name
    assert file.locate().read_bytes() == (shared / "models" / file.name).read_bytes()
    assert asked == [f"/{file.name}"]


def test_a_wrong_file_is_not_kept_and_can_be_supplied_by_hand(mirror, cache, tmp_path, monkeypatch):
    (tmp_path / FACE_LANDMARKER.name).write_bytes(b"another release")
    url, asked = mirror(tmp_path)
    monkeypatch.setenv("TRUSTSKIN_MIRROR", url)
    with pytest.raises(InputError, match=r"checksum.*by hand.*TRUSTSKIN_MODELS"):
        FACE_LANDMARKER.locate()
    assert not list(cache.iterdir())

    monkeypatch.setenv("TRUSTSKIN_MODELS", str(tmp_path))
    assert FACE_LANDMARKER.locate() == tmp_path / FACE_LANDMARKER.name
    assert len(asked) == 1


@pytest.fixture
def weights(tmp_path):
    with h5py.File(tmp_path / "weights.h5", "w") as file:
        file.create_dataset("conv_pw_13/conv_pw_13/kernel:0", (1, 1, 1024, 1024), "f4")
    return (tmp_path / "weights.h5").read_bytes()


@pytest.fixture
def answers(weights, cache, monkeypatch):
    """A mirror that gives each answer that is put in this list, and then the right file."""
    planned, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = planned.pop(0) if planned else weights
            if isinstance(answer, int):
                self.send_error(answer)
            elif isinstance(answer, bytes):
                self.send(answer, len(answer))
            elif answer in ("stall", "break off"):
                self.send(weights[:100], len(weights))
            if answer in ("stall", "hang"):
                finished.wait()

        def send(self, content, length):
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    monkeypatch.setenv("TRUSTSKIN_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(downloads, "SECONDS_BETWEEN_TRIES", (0, 0, 0))
    yield planned
    finished.set()
    server.shutdown()
    server.server_close()


def test_a_file_without_a_digest_is_checked_by_its_content(answers, weights, cache, shared):
    narrower = (shared / "models" / MOBILENET_WEIGHTS[0.25].name).read_bytes()
    for wrong, words in ((WEB_PAGE, "web page"), (weights[:-9], "content"), (narrower, "content")):
        answers.append(wrong)
        with pytest.raises(InputError, match=words):
            MOBILENET.locate()
        assert not list(cache.iterdir())
    assert MOBILENET.locate().read_bytes() == weights


def test_the_check_by_content_accepts_the_publishers_file(shared):
    published = shared / "models" / MOBILENET_WEIGHTS[0.25].name
    assert type(MOBILENET)(MOBILENET.url, width=0.25).is_right(published)


def test_a_wrong_file_in_the_cache_is_replaced(answers, weights, cache):
    cache.mkdir()
    (cache / MOBILENET.name).write_bytes(WEB_PAGE)
    assert MOBILENET.locate().read_bytes() == weights


def test_a_wrong_file_in_the_users_folder_is_replaced_only_when_asked(
    shared, mirror, tmp_path, trustskin
):
    name = "fer2013_mini_XCEPTION.102-0.66.hdf5"
    (tmp_path / name).write_bytes(WEB_PAGE)
    url, _ = mirror(shared / "models")
    command = ("download", "mini-xception", "-o", tmp_path, "--mirror", url)
    assert trustskin(*command).refused("not the published file", "--overwrite")
    assert trustskin(*command, "--overwrite").code == 0
    assert (tmp_path / name).read_bytes() == (shared / "models" / name).read_bytes()


def test_a_busy_server_and_a_broken_connection_are_tried_again(answers, weights):
    answers += [503, "break off", "close at once"]
    assert MOBILENET.locate().read_bytes() == weights


@pytest.mark.parametrize(("status", "tries"), [(503, 4), (404, 1)])
def test_a_download_that_keeps_failing_ends(answers, status, tries):
    answers += [status] * 10
    with pytest.raises(InputError, match=f"answered {status}.*try again"):
        MOBILENET.locate()
    assert len(answers) == 10 - tries


@pytest.mark.parametrize("answer", ["hang", "stall"])
def test_a_hung_download_ends_with_its_cause(answers, answer, cache, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.5)
    answers.append(answer)
    with pytest.raises(InputError, match=r"sent nothing for 0\.5 seconds.*try again"):
        MOBILENET.locate()
    assert not list(cache.iterdir())
