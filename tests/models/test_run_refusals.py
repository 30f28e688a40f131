"""`run` stops before it measures where there would be nothing to audit, and says what to do."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from tests.models.stand_ins import mean_colour_network


@pytest.fixture
def genki(tmp_path):
    """Files 2 and 4 of GENKI-4K's layout, of which only the first is a smile."""
    (files := tmp_path / "genki" / "files").mkdir(parents=True)
    for number in (2, 4):
        Image.new("RGB", (64, 64), (150, 110, 90 + number)).save(files / f"file{number:04d}.jpg")
    (files.parent / "labels.txt").write_text("".join(f"{n} -0.02 0.05 0.1\n" for n in "0110"))
    return files.parent


@pytest.fixture
def run(tmp_path):
    """The model calls every skin colour happy."""
    model = mean_colour_network(tmp_path / "net.onnx", 3, 8, np.eye(3))
    how = {"classes": "happy,sad,neutral", "scale": "0,1", "detector": "none", "workers": 1}

    def run(photos, **options):
        return ts.run(photos, tmp_path / "study", models=model, maps=False, **how, **options)

    return run


def test_each_refusal_leads_to_the_next_step(genki, run, tmp_path):
    table = pd.DataFrame({"image": ["file0002.jpg", "file0004.jpg"], "smile": [1, 0]})
    given = {"labels": table}
    for words, more in [
        ("add --column label=smile", {"columns": {"label": "smile"}}),
        ("add --label-classes non-smile,smile", {"label_classes": "non-smile,smile"}),
        ("add --class-map 'happy=smile,*=non-smile'", {"unknown_labels": "keep"}),
        ("add --class-map 'happy=smile,*=non-smile'", {"class_map": "happy=smile,*=non-smile"}),
    ]:
        with pytest.raises(ts.InputError) as refusal:
            run(genki / "files", **given)
        assert words in str(refusal.value) and not (tmp_path / "study").exists()
        given |= more
    assert ts.audit(run(genki / "files", **given)).overall.accuracy == 0.5


def test_genki_is_read_as_it_comes(genki, run):
    with pytest.raises(ts.InputError, match="whole folder and no table"):
        run(genki / "files", labels=genki / "labels.txt")
    study = run(genki, class_map={"happy": "smile", "*": "non-smile"})
    assert study.labels["label"].tolist() == ["smile", "non-smile"]
