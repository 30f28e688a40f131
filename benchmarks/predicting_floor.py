"""The least that predicting takes: reduced JPEG decoding, resizing, and LiteRT on each core.

    python benchmarks/predicting_floor.py PHOTOS MODEL.tflite WORKERS

It imports nothing of TrustSkin, is given a model that is already converted, and stores nothing.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

SIDE = 224


def answers(files: list[Path], model: str) -> list[int]:
    runtime = tf.lite.Interpreter(model, num_threads=1)
    runtime.allocate_tensors()
    taken, given = runtime.get_input_details()[0]["index"], runtime.get_output_details()[0]["index"]
    found = []
    for file in files:
        with Image.open(file) as photo:
            photo.draft("RGB", (2 * SIDE, 2 * SIDE))  # a face is about half of these photos
            pixels = np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR), np.float32)
        runtime.set_tensor(taken, pixels[None] / 127.5 - 1)
        runtime.invoke()
        found.append(int(runtime.get_tensor(given).argmax()))
    return found


def main(photos: str, model: str, workers: str) -> None:
    files, parts = sorted(Path(photos).iterdir()), int(workers)
    with ThreadPoolExecutor(parts) as pool:
        found = pool.map(answers, [files[at::parts] for at in range(parts)], [model] * parts)
        assert sum(map(len, found)) == len(files)


if __name__ == "__main__":
    main(*sys.argv[1:])
