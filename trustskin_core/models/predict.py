"""Running a model over a study's photos, and keeping its predictions."""

from collections.abc import Sequence

import numpy as np

from trustskin_core.datasets.photos import find_photos
from trustskin_core.errors import counted
from trustskin_core.files import StrPath, existing_file
from trustskin_core.models.card import Card
from trustskin_core.models.describe import describe, file_digest
from trustskin_core.models.inputs import batches, decodable, scaled
from trustskin_core.progress import notice, progress
from trustskin_core.study.manifest import remember, tool_versions
from trustskin_core.study.model_store import ModelInfo, ModelStore
from trustskin_core.study.study import Study, stored_folder, updated
from trustskin_core.workers import worker_count


def predict(
    study: Study | StrPath,
    model: StrPath,
    *,
    model_name: str | None = None,
    classes: str | Sequence[str] | None = None,
    scale: str | Sequence[float] | None = None,
    crop: str | None = None,
    split: str | None = None,
    unknown_labels: str | None = None,
    photos: StrPath | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Study:
    """Predict each image that has no prediction yet, and return the study as it then is.

    Faces that the model was trained on get none, so no export or audit can count them.
    """
    folder = stored_folder(study)
    file = existing_file(model, "model")
    workers = worker_count(workers)
    with folder.locked():
        opened = Study.open(folder.path)
        source = find_photos(opened, photos)
        wanted = opened.in_split(split) & decodable(opened)
        name = file.stem if model_name is None else model_name
        card, identity = Card.read(file), file_digest(file)
        earlier = opened.model_store(name).info if name in opened.models else None

        from trustskin_core.models.network import Network

        network = Network.load(file)
        known = card or (earlier if earlier and earlier.digest == identity else None)
        names, model_input = describe(network, known, classes, scale, crop)
        info = ModelInfo(
            name,
            identity,
            names,
            model_input,
            remember(file, folder.path),
            unknown_labels,
            tool_versions("tensorflow", "keras"),
        )
        store = ModelStore.claim(folder, info, overwrite=overwrite)
        if card and (seen := wanted & opened.seen_in(card.trained_on)).any():
            notice(f"Leaving out {counted(int(seen.sum()), 'photo')} of people it was trained on.")
            wanted &= ~seen
        store.info.check_labels(opened.labels["label"][wanted].dropna().unique())
        store.begin(card.trained_on if card else None, afresh=overwrite)

        rows = np.flatnonzero(wanted & store.read(opened.faces, None).predicted.isna().to_numpy())
        with store.predictions.writer() as writer, progress("Predicting", len(rows)) as advance:
            for batch in batches(opened, rows, source, model_input, workers):
                if len(batch.rows):
                    probabilities = network.probabilities(scaled(batch.pixels, model_input.scale))
                    writer.add(
                        key | {"prediction": names[each.argmax()], "probabilities": each}
                        for key, each in zip(opened.keys(batch.rows), probabilities, strict=True)
                    )
                advance(batch.asked)
    return updated(study)
