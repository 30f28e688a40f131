"""`predict` beside its floor, and `run` with Grad-CAM beside `predict`.

The photos are 2,040, made as in benchmarks/measuring.py. The model is MobileNet at full width and
224 pixels, with eight classes and seeded random weights, which take as long as trained ones. Labels
are given in turn, so most differ from the prediction and those faces need two maps: the slow case.
Each figure is the wall time of a whole process, after a small run has warmed the disk cache.
The floor is benchmarks/predicting_floor.py. `run` is given the measured study.
"""

import shutil
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

import trustskin_core as ts
from benchmarks.measuring import TRUSTSKIN, WARM_UP, WORKERS, distinct_photos, seconds
from benchmarks.row import Row, at_least, at_most

PHOTOS = 2040
CLASSES = ("neutral", "happy", "sad", "surprise", "fear", "disgust", "anger", "contempt")
STATED = ("--classes", ",".join(CLASSES), "--scale", "-1,1", "--workers", WORKERS)


def rows(photos: Path, work: Path) -> Iterator[Row]:
    model, study, copy = save_mobilenet(work / "mobilenet.keras"), work / "predicted", work / "run"
    floor = (sys.executable, "-P", Path(__file__).with_name("predicting_floor.py"))
    converted = _converted(model)
    for count in (WARM_UP, PHOTOS):
        folder = distinct_photos(photos, work, count)
        images = sorted(file.name for file in folder.iterdir())
        labels = pd.DataFrame({"image": images, "label": list(islice(cycle(CLASSES), count))})
        for earlier in (study, copy):
            shutil.rmtree(earlier, ignore_errors=True)
        ts.copy_study(ts.measure(folder, study, labels=labels), copy)
        least = seconds(*floor, folder, converted, WORKERS)
        predicting = seconds(*TRUSTSKIN, "predict", study, "--model", model, *STATED)
        both = seconds(*TRUSTSKIN, "run", copy, "--model", model, *STATED, "--no-view")
    for of_label in (False, True):
        maps = ts.Study.open(copy).maps(of_label=of_label)
        assert maps is not None and maps.available.sum() == PHOTOS, "some faces have no map"
    task, beside = f"`predict`, {PHOTOS:,} photos", "decoding and LiteRT alone"
    yield at_least(0.7, task, beside, PHOTOS / predicting, PHOTOS / least, "photos/s")
    yield at_most(1.3, "predictions and Grad-CAM, in `run`", "`predict`", both, predicting)


def _converted(model: Path) -> Path:
    from trustskin_core.models.backend import keras, tf

    network, file = keras.saving.load_model(model), model.with_suffix(".tflite")
    graph = tf.function(lambda images: network(images)).get_concrete_function(
        tf.zeros((1, 224, 224, 3))
    )
    file.write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([graph]).convert())
    return file


def save_mobilenet(file: Path, side: int = 224, width: float = 1.0) -> Path:
    from trustskin_core.models.backend import keras

    keras.utils.set_random_seed(0)
    shape = (side, side, 3)
    keras.applications.MobileNet(shape, width, weights=None, classes=len(CLASSES)).save(file)
    return file
