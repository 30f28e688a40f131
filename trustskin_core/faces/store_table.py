"""Storing what a measuring run's table or layout says about its photos."""

import pandas as pd

from trustskin_core.errors import InputError, Remedy
from trustskin_core.faces.plan import Plan
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.label_sources import FOLDER_NAME, LabelSources
from trustskin_core.study.study import Study
from trustskin_core.study.table_models import conflict, store_predictions


def take_labels(sources: LabelSources, plan: Plan, *, afresh: bool) -> None:
    cells = plan.labels
    if len(plan.from_folders) and "label" in cells:
        named = cells.index.isin(plan.from_folders)
        names = {"label": cells["label"].mask(named), FOLDER_NAME: cells["label"].where(named)}
        cells = cells.assign(**names)
    sources.take(plan.source, cells, split=plan.split, complete=plan.has_table, alone=afresh)


def check_listed_model(folder: StudyFolder, plan: Plan) -> None:
    if plan.model and (found := conflict(folder, plan.model, pd.Index(plan.predicted_images))):
        raise InputError(
            found,
            Remedy("replace them and measure the photos again", option="overwrite"),
            Remedy(
                "replace them without measuring again",
                command="predict STUDY --table TABLE",
                option="overwrite",
            ),
        )


def store_listed_model(study: Study, folder: StudyFolder, plan: Plan) -> None:
    if plan.model is not None:
        faces = study.columns("image", "digest").set_index("image").reindex(plan.predicted_images)
        store_predictions(folder, plan.model, faces.reset_index())
