"""Keeping the models of a study whose photos were replaced, for when those photos return."""

import secrets
from functools import partial

import pandas as pd

from trustskin_core.runtime.files import patiently
from trustskin_core.runtime.progress import notice
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.manifest import read_json
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.schema import OUTDATED, PREDICTIONS
from trustskin_core.study.shards import Shards, latest_places

_PREFIX = "set-aside-"
_PHOTO = ("image", "digest")


def sort_models(folder: StudyFolder, faces: pd.DataFrame) -> None:
    """Set aside the models that know none of these faces, and bring back those that know some."""

    def knows_some(predictions: Shards) -> bool:
        rows = predictions.read(_PHOTO)
        # These photos are still here, and the model only has to be shown their new crops.
        awaited = rows["image"][rows["digest"] == OUTDATED].isin(faces["image"])
        return bool(awaited.any() or (latest_places(rows, faces, _PHOTO) >= 0).any())

    waiting = sorted(folder.models.glob(f"{_PREFIX}*"))
    for store in ModelStore.all_in(folder):
        if not knows_some(store.predictions):
            aside = store.path.with_name(f"{_PREFIX}{store.path.name}-{secrets.token_hex(4)}")
            patiently(store.path, partial(store.path.rename, aside))
            notice(f"The model {store.info.name!r} is set aside, since it predicted other faces.")
    for path in waiting:
        name, stores = read_json(path / "model.json")["name"], ModelStore.all_in(folder)
        unused = all(store.info.name != name for store in stores)
        if unused and knows_some(Shards(path / "predictions", PREDICTIONS)):
            number = max((int(each.name) for each in folder.models.glob("[0-9]*")), default=0)
            patiently(path, partial(path.rename, path.with_name(f"{number + 1:03d}")))
            notice(f"The model {name!r} is back, since the study has its photos again.")
