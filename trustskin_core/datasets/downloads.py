"""Checked downloads, from the publisher or from a mirror that the user names."""

import logging
from pathlib import Path

from trustskin_core.errors import InputError

TIMEOUT_SECONDS = 15


class DownloadError(InputError):
    """The message is only the cause, for the caller to complete with a fix."""


def fetch(url: str, target: Path, sha256: str | None) -> Path:
    """Download unless `target` is already there and right. A wrong or partial file is not kept."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.ERROR)
    try:
        pooch.retrieve(
            url,
            known_hash=sha256,
            fname=target.name,
            path=target.parent,
            downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS),
        )
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "an error")
        raise DownloadError(f"{url} answered {status}") from None
    except requests.RequestException:
        raise DownloadError(f"{url} could not be reached") from None
    except ValueError:
        raise DownloadError(f"the file at {url} does not have the expected checksum") from None
    return target
