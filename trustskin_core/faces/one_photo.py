"""Measuring a single photo, with no study."""

import os
from functools import cache

import loky

from trustskin_core.faces.measurement import Measurement
from trustskin_core.faces.settings import Options
from trustskin_core.faces.task import Measurer
from trustskin_core.runtime.files import StrPath, existing_file
from trustskin_core.runtime.workers import new_pool
from trustskin_core.study.box import Box
from trustskin_core.study.manifest import Settings
from trustskin_core.study.schema import Status

IDLE_SECONDS = 300


def measure_image(
    photo: StrPath | bytes,
    *,
    detector: str | None = None,
    mask: str | None = None,
    preset: str | None = None,
    white_balance: bool = False,
) -> Measurement:
    """Measure one photo, exactly as `measure` would.

    The detector lives in a worker process, so the first call takes seconds and later ones do not.

    Args:
        photo: A file, or its bytes.
        detector, mask, preset, white_balance: As for `measure`.
    """
    content = photo if isinstance(photo, bytes) else existing_file(photo, "photo").read_bytes()
    options = Options(detector, mask, preset, white_balance=white_balance)
    return measure_with(content, _settled(options, os.environ.get("TRUSTSKIN_MODELS")))


def measure_with(content: bytes, settings: Settings, box: Box | None = None) -> Measurement:
    """Measure a photo as a study with these settings does."""
    measurement = _in_worker(content, settings.detector, settings, box)
    if measurement.status == Status.NO_FACE and settings.fallback:
        return _in_worker(content, settings.fallback, settings, box)
    return measurement


@cache
def _settled(options: Options, models_folder: str | None) -> Settings:
    """Resolve the settings once. Offline, resolving `auto` has to wait for a download to fail."""
    return options.settle()


@cache
def _pool(detector: str) -> loky.ProcessPoolExecutor:
    return new_pool(1, IDLE_SECONDS)


@cache
def _measurer(detector: str, settings: Settings) -> Measurer:
    return Measurer.using(detector, settings)


def _in_worker(content: bytes, detector: str, settings: Settings, box: Box | None) -> Measurement:
    try:
        return _pool(detector).submit(_measurer(detector, settings).measure, content, box).result()
    except loky.BrokenProcessPool:
        _pool.cache_clear()
        return Measurement(Status.UNREADABLE, "reading it crashed")
