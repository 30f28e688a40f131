"""Storing a measuring run's table. Given again, it adds what is new and undoes nothing."""

from dataclasses import replace

import pandas as pd

from trustskin_core.errors import InputError, counted, examples
from trustskin_core.faces.plan import Plan
from trustskin_core.progress import notice
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.folder_labels import folder_labels, give_way
from trustskin_core.study.from_tables import store_labels, store_predictions
from trustskin_core.study.study import Study


def store_listed_labels(folder: StudyFolder, plan: Plan, *, given_table: bool) -> None:
    """Only what the table has not said before, so corrections made with `labels` stand."""
    labels, said = plan.labels.astype(str), folder.read_listed()
    if not given_table:
        labels = labels[~labels.index.isin(said.index)]
    if labels.empty:
        return
    news = labels.mask(
        labels == said.reindex(index=labels.index, columns=labels.columns).astype(str)
    )
    if not given_table:  # the layout only labels images that are new to the study
        news = news[~news.index.isin(folder.read_labels().index)]
    names = pd.Series(dtype=str)
    if "label" in news:
        named = news.index.isin(plan.from_folders)
        # Nor may a folder's name take the place of what some table has said since.
        news["label"] = news["label"].mask(named & news.index.isin(_labelled(folder)))
        give_way(folder, labels["label"].mask(labels.index.isin(plan.from_folders)), "The table")
        names = news["label"][named].dropna()
    folder.write_folder_labels(names.combine_first(folder_labels(folder)))
    if not news.empty:
        store_labels(folder, news)
    folder.write_listed(labels.combine_first(said))


def _labelled(folder: StudyFolder) -> pd.Index:
    return folder.read_labels().reindex(columns=["label"]).dropna().index


def check_listed_model(study: Study, plan: Plan) -> None:
    """A table that has gained rows is the same model. One that changes its answers is not."""
    if plan.model is None or plan.model.info.name not in study.models:
        return
    stored, given = study.predictions(plan.model.info.name), _given(plan)
    was = stored.predicted.set_axis(study.images).reindex(given.index)
    changed = given.index[was.notna() & given.notna() & (was != given)]
    if len(changed) or stored.info.input or stored.info.classes != plan.model.info.classes:
        which = f" for {examples(changed)}" if len(changed) else ""
        raise InputError(
            f"The study already has other predictions named {stored.info.name!r}{which}. Replace "
            "just those with `trustskin predict --table TABLE --overwrite`, then measure again."
        )


def store_listed_model(folder: StudyFolder, plan: Plan) -> None:
    if plan.model is None:
        return
    study, model = Study.open(folder.path), plan.model
    faces = study.faces.set_index("image").reindex(plan.predicted_images).reset_index()
    if model.info.name in study.models:
        store, given = study.model_store(model.info.name), _given(plan)
        rows = store.predictions.read(["image", "digest", "prediction"])
        # Only an answer about a photo that was really there can have outlived that photo.
        rows = rows[rows["digest"] != ""].drop_duplicates("image", keep="last").set_index("image")
        repeated = (rows["prediction"].reindex(given.index) == given).to_numpy()
        outdated = repeated & (rows["digest"].reindex(given.index).to_numpy() != faces["digest"])
        if outdated.any():
            notice(
                f"Left out the old predictions for {counted(int(outdated.sum()), 'photo')} that "
                f"changed ({examples(given.index[outdated])}). If they are for the new photos, "
                "add them with `trustskin predict --table`."
            )
        replace(store, info=replace(store.info, digest=model.info.digest)).begin()
        model = replace(model, predicted=model.predicted.mask(repeated))
    store_predictions(folder, model, faces, overwrite=False)


def _given(plan: Plan) -> pd.Series:
    assert plan.model is not None
    return plan.model.predicted.set_axis(pd.Index(plan.predicted_images))
