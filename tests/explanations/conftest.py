import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts


@pytest.fixture(scope="session")
def smiles(tmp_path_factory):
    """The demo's happy and neutral faces, halved by person into `train` and `test`."""
    study = ts.copy_study("demo", tmp_path_factory.mktemp("attention") / "smiles", split="test")
    labels = study.labels
    half = pd.factorize(labels["subject"])[0] % 2
    wanted = labels["label"].isin(["happy", "neutral"]) & study.measured
    split = np.where(wanted, np.where(half, "train", "test"), "other")
    return ts.add_labels(study, pd.DataFrame({"image": study.faces["image"], "split": split}))
