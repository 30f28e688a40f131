"""How well a MobileNet does on people of the London Set that it never saw, over several splits.

python -m benchmarks.london_accuracy LONDON_FOLDER [SPLITS]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import trustskin_core as ts


def held_out_accuracies(london: Path, splits: int) -> list[float]:
    accuracies = []
    with tempfile.TemporaryDirectory() as scratch:
        study = ts.measure(london, Path(scratch, "study"), labels=london / "labels.csv")
        for seed in range(splits):
            file = Path(scratch, f"seed-{seed}.keras")
            ts.train(study, file, backbone="mobilenet-0.25", seed=seed)
            overall = ts.audit(ts.predict(study, file), model=file.stem).overall
            accuracies.append(float(overall.accuracy))
            print(f"seed {seed}: {accuracies[-1]:.3f} on {overall.n} photos", flush=True)
    return accuracies


if __name__ == "__main__":
    found = held_out_accuracies(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 5)
    print(f"mean: {statistics.mean(found):.3f} (target: at least 0.800)")
