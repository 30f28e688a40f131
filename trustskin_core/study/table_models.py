"""Storing a table's predictions, and telling a table that has grown from one that has changed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from trustskin_core.errors import Message, Remedy, counted, examples
from trustskin_core.runtime.progress import notice
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_store import ModelStore, Predictions

_ANSWER = ["prediction", "probabilities", "confidence"]


def conflict(folder: StudyFolder, model: Predictions, images: pd.Index) -> str | None:
    """A sentence if storing this model would change predictions that the study has by its name."""
    if (store := _named(folder, model)) is None:
        return None
    said = f"The study already has other predictions named {model.info.name!r}"
    if store.info.input or store.info.classes != model.info.classes:
        return f"{said}."
    stored = _latest(store)
    differing = stored.index[~_same(stored, _rows(model, images).reindex(stored.index))]
    return f"{said}, as for {examples(differing)}." if len(differing) else None


def store_predictions(
    folder: StudyFolder, model: Predictions, faces: pd.DataFrame, *, confirmed: bool = False
) -> None:
    """Store the predictions for these faces (`image` and `digest`), in place of any by that name.

    An answer that the table only repeats stays with the photo that it was first given for, unless
    the user has `confirmed` that it is for the photo that has replaced that one.
    """
    rows = _rows(model, pd.Index(faces["image"])).assign(digest=faces["digest"].to_numpy())
    earlier = _named(folder, model)
    if earlier is not None and not earlier.info.input and not confirmed:
        rows["digest"] = _digests_answered(rows, _latest(earlier))
    rows = rows[rows["prediction"].notna()]
    store = ModelStore.claim(folder, model.info, overwrite=True)
    grown = earlier is not None and not conflict(folder, model, pd.Index(faces["image"]))
    if earlier is not None and grown:
        policy = model.info.unknown_labels or earlier.info.unknown_labels
        imported = model.info.imported or earlier.info.imported
        store = replace(store, info=replace(model.info, unknown_labels=policy, imported=imported))
        rows = rows[_latest(earlier)["digest"].reindex(rows.index) != rows["digest"]]
    store.begin(afresh=not grown)
    if len(rows):
        store.predictions.append(rows.reset_index(names="image"))


def _digests_answered(rows: pd.DataFrame, stored: pd.DataFrame) -> pd.Series:
    was = stored.reindex(rows.index)
    # Only an answer about a photo that was really there can have outlived that photo.
    changed = (was["digest"].fillna("") != "") & (was["digest"] != rows["digest"])
    old = changed & _same(was, rows)
    present = rows["digest"] != ""
    # Bare class names often repeat by chance, so one new answer shows that they were all made anew.
    if rows["probabilities"].isna().all() and (changed & present & ~old).any():
        old &= ~present
    if (left_out := old & present).any():
        notice(
            Message(
                f"Left out the old predictions for {counted(int(left_out.sum()), 'photo')} that "
                f"changed ({examples(rows.index[left_out])}).",
                Remedy(
                    "add them, if they are for the new photos",
                    command="predict STUDY --table TABLE",
                    option="overwrite",
                ),
            )
        )
    return rows["digest"].mask(old, was["digest"])


def _named(folder: StudyFolder, model: Predictions) -> ModelStore | None:
    stores = ModelStore.all_in(folder)
    return next((store for store in stores if store.info.name == model.info.name), None)


def _latest(store: ModelStore) -> pd.DataFrame:
    rows = store.predictions.read(["image", "digest", *_ANSWER])
    return rows.drop_duplicates("image", keep="last").set_index("image")


def _rows(model: Predictions, images: pd.Index) -> pd.DataFrame:
    scores: list[np.ndarray | None] | None = None
    if model.probabilities is not None:
        scores = [None if np.isnan(row[0]) else row for row in model.probabilities]
    return pd.DataFrame(
        {
            "prediction": model.predicted.array,
            "probabilities": pd.Series(scores, index=images, dtype=object),
            "confidence": np.nan if model.stated_confidence is None else model.stated_confidence,
        },
        index=images,
    )


def _same(stored: pd.DataFrame, given: pd.DataFrame) -> pd.Series:
    """Which rows give one answer, to the precision in which it is stored."""

    def scores(rows: pd.DataFrame) -> np.ndarray:
        lists = rows["probabilities"]
        packed = lists.map(lambda row: np.float32(row).tobytes(), na_action="ignore")
        return packed.astype(object).where(lists.notna(), b"").to_numpy()

    confidences = (rows["confidence"].fillna(-1).to_numpy(np.float32) for rows in (stored, given))
    same = (stored["prediction"] == given["prediction"]) & (scores(stored) == scores(given))
    return same & np.equal(*confidences)
