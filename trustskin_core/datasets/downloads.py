"""Checked downloads, from the publisher or from a mirror that the user names."""

import time
from collections.abc import Callable
from pathlib import Path

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import atomic

TIMEOUT_SECONDS = 15
SECONDS_BETWEEN_TRIES = (0.5, 1.5, 4.0)
_BUSY = (408, 429, 500, 502, 503, 504)


class DownloadError(InputError):
    """A download failed. The message gives only the cause, and the caller adds the remedy."""


class _TemporaryError(DownloadError):
    """The server was busy or the connection broke, so another try may succeed."""


def fetch(url: str, target: Path, is_right: Callable[[Path], bool]) -> Path:
    """Download a file. It takes the place of `target` only if it is whole and `is_right`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic(target) as draft:
        _download_with_retries(url, draft)
        if not is_right(draft):
            if draft.read_bytes().lstrip().startswith(b"<"):
                raise DownloadError(
                    f"{url} gave a web page in its place, as a network's sign-in page does"
                )
            raise DownloadError(f"the file at {url} does not have the expected checksum or content")
    return target


def _download_with_retries(url: str, file: Path) -> None:
    for seconds in SECONDS_BETWEEN_TRIES:
        try:
            return _download(url, file)
        except _TemporaryError:
            time.sleep(seconds)
    return _download(url, file)


def _download(url: str, file: Path) -> None:
    import pooch
    import requests

    try:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, str(file), None)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "an error")
        kind = _TemporaryError if status in _BUSY else DownloadError
        raise kind(f"{url} answered {status}") from None
    except (requests.RequestException, ValueError) as error:
        if _caused_by(error, TimeoutError):
            raise DownloadError(f"{url} sent nothing for {TIMEOUT_SECONDS:g} seconds") from None
        if _caused_by(error, requests.exceptions.ChunkedEncodingError, ConnectionResetError):
            raise _TemporaryError(f"the connection to {url} broke off") from None
        raise DownloadError(f"{url} could not be reached") from None


def _caused_by(error: BaseException | None, *kinds: type[BaseException]) -> bool:
    """Search an error's causes, since Requests reports timeouts, resets and refusals alike."""
    return error is not None and (isinstance(error, kinds) or _caused_by(error.__context__, *kinds))
