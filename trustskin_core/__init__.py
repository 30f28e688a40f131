"""Measure skin tone in face photos and audit a facial-expression model across skin tones.

    import trustskin_core as ts

    study = ts.Study.open("my-study")
    ts.audit(study, rules=ts.Rules.load("rules.toml")).to_dict()

Each name is imported on first use, so auditing never loads TensorFlow, MediaPipe or OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trustskin_core.errors import InputError as InputError
from trustskin_core.version import __version__ as __version__

if TYPE_CHECKING:
    from trustskin_core.faces.one_photo import measure_image as measure_image
    from trustskin_core.faces.relight import lighting as lighting
    from trustskin_core.faces.run import measure as measure
    from trustskin_core.models.explain import explain as explain
    from trustskin_core.models.faithfulness import faithfulness as faithfulness
    from trustskin_core.models.model_faces import model_faces as model_faces
    from trustskin_core.models.predict import predict as predict
    from trustskin_core.models.probe import probe as probe
    from trustskin_core.models.run import run as run
    from trustskin_core.questions.measurement.check import check_measurement as check_measurement
    from trustskin_core.questions.review.corrections import corrections_table as corrections_table
    from trustskin_core.questions.review.marks import marks_table as marks_table
    from trustskin_core.report.audit import Audit as Audit
    from trustskin_core.report.audit import audit as audit
    from trustskin_core.report.audit import compare as compare
    from trustskin_core.report.questions import agreement as agreement
    from trustskin_core.report.questions import attention as attention
    from trustskin_core.report.questions import calibration as calibration
    from trustskin_core.report.questions import faces_needed as faces_needed
    from trustskin_core.report.questions import slices as slices
    from trustskin_core.report.questions import threshold_sensitivity as threshold_sensitivity
    from trustskin_core.report.questions import tone_sources as tone_sources
    from trustskin_core.report.report import Report as Report
    from trustskin_core.study.copy import copy_study as copy_study
    from trustskin_core.study.export import export as export
    from trustskin_core.study.from_tables import add_labels as add_labels
    from trustskin_core.study.from_tables import add_predictions as add_predictions
    from trustskin_core.study.from_tables import import_table as import_table
    from trustskin_core.study.ratings import ratings_table as ratings_table
    from trustskin_core.study.study import Study as Study
    from trustskin_core.tone.rules import Rules as Rules
    from trustskin_core.training.balanced_list import balanced_list as balanced_list
    from trustskin_core.training.mitigate import mitigate as mitigate
    from trustskin_core.training.train import train as train

_HOMES = {
    "Audit": "report.audit",
    "Report": "report.report",
    "Rules": "tone.rules",
    "Study": "study.study",
    "add_labels": "study.from_tables",
    "add_predictions": "study.from_tables",
    "agreement": "report.questions",
    "attention": "report.questions",
    "audit": "report.audit",
    "balanced_list": "training.balanced_list",
    "calibration": "report.questions",
    "check_measurement": "questions.measurement.check",
    "compare": "report.audit",
    "copy_study": "study.copy",
    "corrections_table": "questions.review.corrections",
    "explain": "models.explain",
    "export": "study.export",
    "faces_needed": "report.questions",
    "faithfulness": "models.faithfulness",
    "import_table": "study.from_tables",
    "lighting": "faces.relight",
    "marks_table": "questions.review.marks",
    "measure": "faces.run",
    "measure_image": "faces.one_photo",
    "mitigate": "training.mitigate",
    "model_faces": "models.model_faces",
    "predict": "models.predict",
    "probe": "models.probe",
    "ratings_table": "study.ratings",
    "run": "models.run",
    "slices": "report.questions",
    "threshold_sensitivity": "report.questions",
    "tone_sources": "report.questions",
    "train": "training.train",
}
__all__ = ["InputError", "__version__"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
