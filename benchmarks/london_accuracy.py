"""How well models do on people of the London Set that they never saw, by cross-validation.

python -m benchmarks.london_accuracy LONDON_FOLDER [BACKBONE[:EPOCHS] ...]
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import trustskin_core as ts

FOLDS = 5
MODELS = ("mobilenet-0.25", "mobilenet-0.25:0", "handcrafted")


def held_out_accuracies(london: Path, models: Sequence[str]) -> list[float]:
    accuracies = []
    with tempfile.TemporaryDirectory() as scratch:
        study = ts.measure(london, Path(scratch, "study"), labels=london / "labels.csv")
        for at, model in enumerate(models):
            backbone, _, epochs = model.partition(":")
            folder = Path(scratch, f"folds-{at}")
            ts.train(
                study,
                folder,
                backbone=backbone,
                epochs=int(epochs) if epochs else None,
                folds=FOLDS,
            )
            overall = ts.audit(ts.predict(study, folder, model_name=model), model=model).overall
            accuracies.append(float(overall.accuracy))
            print(f"{model}: {accuracies[-1]:.3f} on {overall.n} photos", flush=True)
    return accuracies


if __name__ == "__main__":
    held_out_accuracies(Path(sys.argv[1]), sys.argv[2:] or MODELS)
