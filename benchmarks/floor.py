"""The least that measuring takes: reduced JPEG decoding, and MediaPipe's Face Landmarker.

    python benchmarks/floor.py PHOTOS MODEL_FILE WORKERS

It imports nothing of TrustSkin and stores nothing. Sizes and options are those of `measure`.
"""

import multiprocessing
import os
import sys
from pathlib import Path

FIRST_LOOK = 320
MOST_FACES = 10


def count_faces(files: list[Path], model_file: str) -> int:
    # As in our own workers: no TensorFlow, and no usage reports.
    sys.modules["tensorflow"] = None  # type: ignore[assignment]
    for name in ("no_proxy", "NO_PROXY"):
        os.environ.pop(name, None)
    for name in ("https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy", "ALL_PROXY"):
        os.environ[name] = "offline://offline"
    import mediapipe
    import numpy as np
    from PIL import Image

    vision, model = mediapipe.tasks.vision, mediapipe.tasks.BaseOptions(model_file)
    options = vision.FaceLandmarkerOptions(model, num_faces=MOST_FACES)
    found = 0
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        for file in files:
            with Image.open(file) as photo:
                photo.draft("RGB", (FIRST_LOOK, FIRST_LOOK))
                image = mediapipe.Image(mediapipe.ImageFormat.SRGB, np.asarray(photo))
            found += bool(landmarker.detect(image).face_landmarks)
    return found


def main(photos: str, model_file: str, workers: str) -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    files, parts = sorted(Path(photos).iterdir()), int(workers)
    with multiprocessing.get_context("spawn").Pool(parts) as pool:
        found = pool.starmap(count_faces, [(files[at::parts], model_file) for at in range(parts)])
    assert sum(found) == len(files), "some faces were not found"


if __name__ == "__main__":
    main(*sys.argv[1:])
