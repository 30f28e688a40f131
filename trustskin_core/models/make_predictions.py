"""Running a model over a study's faces, and storing its predictions as they come."""

from contextlib import closing

import numpy as np
import pandas as pd

from trustskin_core.models.batch_answers import batch_answers
from trustskin_core.models.explainers import GRAD_CAM
from trustskin_core.models.runner import Runner, under_way
from trustskin_core.runtime.progress import progress


def make_predictions(
    runner: Runner,
    rows: np.ndarray,
    mapped: np.ndarray,
    scheduler: str | None,
    *,
    proven: bool,
    afresh: bool,
) -> None:
    """The study's faces that are `mapped` get Grad-CAM too. A `proven` model has answered before.

    Nothing is stored or replaced until the model has answered for a face.
    """
    store, with_maps = runner.store, bool(mapped.any())
    with (
        closing(batch_answers(runner, rows, mapped, scheduler, proven=proven)) as found,
        progress("Predicting and explaining" if with_maps else "Predicting", len(rows)) as advance,
    ):
        results = under_way(found)
        store.begin([card.trained_on for card in runner.origin.cards], afresh=afresh)
        if with_maps:
            store.begin_maps(GRAD_CAM, {}, afresh=False)
        with store.predictions.writer() as writer, store.maps(GRAD_CAM).writer() as maps:
            for result in results:
                some = np.array(result.rows, dtype=int)
                keys, folds = runner.study.keys(some), runner.folds[some]
                answers = zip(keys, result.codes, result.probabilities, folds, strict=True)
                writer.add(
                    dict(key, prediction=runner.classes[code], probabilities=shares, fold=fold)
                    for key, code, shares, fold in answers
                )
                # A row with no prediction tells a photo that failed from one that is still to come.
                if failed := [each for images in result.failed.images.values() for each in images]:
                    writer.add(runner.study.keys(runner.study.images.get_indexer(pd.Index(failed))))
                maps.add(result.maps)
                advance(result.asked)
