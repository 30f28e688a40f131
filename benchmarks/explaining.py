"""`explain` with Grad-CAM beside `predict`, with the same model on the same photos.

The photos are the 2,040 of benchmarks/measuring.py. The model is MobileNet at its full width and
224 pixels, with eight classes and seeded random weights, which take as long as trained ones. Labels
are given in turn, so most differ from the prediction and those faces need two maps: the slow case.
Each figure is the wall time of a whole process, after a small run has warmed the disk cache.
"""

import shutil
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

import trustskin_core as ts
from benchmarks.measuring import PHOTOS, TRUSTSKIN, WARM_UP, WORKERS, distinct_photos, seconds
from benchmarks.row import Row

CLASSES = ("neutral", "happy", "sad", "surprise", "fear", "disgust", "anger", "contempt")
AT_MOST = 1.5


def rows(photos: Path, work: Path) -> Iterator[Row]:
    model, study = save_mobilenet(work / "mobilenet.keras"), work / "explained"
    for count in (WARM_UP, PHOTOS):
        shutil.rmtree(study, ignore_errors=True)
        folder = distinct_photos(photos, work, count)
        images = sorted(file.name for file in folder.iterdir())
        labels = pd.DataFrame({"image": images, "label": list(islice(cycle(CLASSES), count))})
        ts.measure(folder, study, labels=labels)
        predicting = seconds(*TRUSTSKIN, *predict_command(study, model))
        explaining = seconds(*TRUSTSKIN, "explain", study, "--workers", WORKERS)
    for of_label in (False, True):
        maps = ts.Study.open(study).maps(of_label=of_label)
        assert maps is not None and maps.available.sum() == PHOTOS, "some faces have no map"
    ratio, task = explaining / predicting, f"`explain` with Grad-CAM, {PHOTOS:,} photos"
    target = f"at most {AT_MOST}"
    yield Row(task, "`predict`", explaining, predicting, "s", ratio, target, ratio <= AT_MOST)


def predict_command(study: Path, model: Path) -> tuple[object, ...]:
    stated = ("--classes", ",".join(CLASSES), "--scale", "-1,1")
    return "predict", study, "--model", model, *stated, "--workers", WORKERS


def save_mobilenet(file: Path, side: int = 224, width: float = 1.0) -> Path:
    from trustskin_core.models.backend import keras

    keras.utils.set_random_seed(0)
    shape = (side, side, 3)
    keras.applications.MobileNet(shape, width, weights=None, classes=len(CLASSES)).save(file)
    return file
