"""Finishing a study whose run was stopped, from what the study itself knows."""

from typing import Any

from trustskin_core.faces.run import measure
from trustskin_core.models.predict import predict
from trustskin_core.models.run import run
from trustskin_core.models.runner import recalled
from trustskin_core.runtime.files import StrPath
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.pending import Measuring, Predicting, pending
from trustskin_core.study.study import Study
from trustskin_core.study.unfinished import check_measured, splits_to_predict

# A study may come from someone else, so nothing in it may send faces away or replace work.
_NEVER: dict[str, Any] = {"scheduler": None, "overwrite": False}


def resume(study: StrPath) -> None:
    """Do what is left. Nothing is replaced, even if the stopped run was told to replace."""
    folder = StudyFolder.find(study)
    if first := pending(folder, Measuring):
        measure(first.photos, folder.path, labels=first.labels, **first.options | _NEVER)
    check_measured(Study.open(folder.path))
    if then := pending(folder, Predicting):
        options = then.options | _NEVER
        run(folder.path, models=then.models, predictions=then.predictions, **options)
    opened = Study.open(folder.path)
    for name, info in opened.all_models.items():
        for split in splits_to_predict(opened, name) if info.file else ():
            predict(folder.path, recalled(info, opened), model_name=name, split=split)
