"""The model of a new study, and some faces as it would receive them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets import session
from pages.widgets.advice import CLASSES, MODEL_INPUT, advice
from pages.widgets.drafts import drafted, drafts, typed_path, uploader_key
from pages.widgets.text import plain
from trustskin_core.datasets.named_models import NAMED_MODELS
from trustskin_core.datasets.uploads import scratch
from trustskin_core.runtime.background import Call, Job
from trustskin_core.runtime.limits import LARGEST_UPLOAD_MB
from trustskin_core.study.box import CROPS
from trustskin_core.study.model_store import CHANNELS, RESAMPLING

_ON_DISK, _UPLOADED = "A file on this machine", "Upload a file"
_TYPED = {"size": "224", "scale": "0,1", "mean": "0.485,0.456,0.406", "std": "0.229,0.224,0.225"}
_CHOSEN = {"channels": CHANNELS, "crop": CROPS, "resample": RESAMPLING}


@dataclass(frozen=True)
class ModelChoice:
    """`options` are keywords of `predict`. An `uploaded` file is only a draft."""

    source: str
    options: dict[str, Any]
    uploaded: bool = False


def choose_model() -> ModelChoice | None:
    chosen = st.selectbox(
        "Model to run",
        [_ON_DISK, _UPLOADED, *NAMED_MODELS],
        None,
        placeholder="None, or its predictions are in the table",
    )
    if chosen is None:
        return None
    if named := NAMED_MODELS.get(chosen):
        untested = "" if named.tested else " We have not run it with the publisher's weights."
        st.caption(
            plain(
                f"{named.title}, trained on {' and '.join(named.training_data)}. It is downloaded "
                f"from {named.source} ({named.licence}).{untested}"
            )
        )
        return ModelChoice(chosen, {})
    if chosen == _ON_DISK:
        source = typed_path(st.text_input("Model file or folder", placeholder="/path/model.onnx"))
    else:
        file = st.file_uploader(
            "Model file", key=uploader_key("model"), max_upload_size=LARGEST_UPLOAD_MB
        )
        source = str(drafted("model", [file])[0]) if file else ""
    options = _described()
    return ModelChoice(source, options, chosen == _UPLOADED) if source else None


def _described() -> dict[str, Any]:
    with st.expander("What the file does not say", expanded=True):
        given: dict[str, Any] = {
            "classes": st.text_input(
                f"{CLASSES}, in the model's order",
                placeholder="anger,happy,neutral",
                help="Write - for an output that is no class.",
            )
        }
        for column, (name, example) in zip(st.columns(4), _TYPED.items(), strict=True):
            given[name] = column.text_input(MODEL_INPUT[name], placeholder=example)
        for column, (name, known) in zip(st.columns(3), _CHOSEN.items(), strict=True):
            given[name] = column.selectbox(
                MODEL_INPUT[name], [*known], None, placeholder="as usual"
            )
    return {name: value.strip() for name, value in given.items() if value and value.strip()}


def preview(photos: str | Path, model: ModelChoice, detector: str | None) -> None:
    """Show faces as the model gets them.

    A separate process does it, as the dashboard loads no model.
    """
    options = model.options | {"detector": detector}
    call = Call("models.model_faces:in_plain_values", (str(photos), model.source), options, True)
    own = drafts()
    if own.preview is None or own.preview.calls != (call,):
        own.drop_preview()
        own.preview = Job(call, scratch=scratch())
    job = own.preview
    if job.running:
        _wait_for(job)
    elif error := job.error():
        st.error(advice(error))
    elif job.succeeded:
        description, picture = job.answer()
        if session.faces_hidden():
            st.caption("Turn off “Hide all faces” to see some faces as the model receives them.")
        else:
            st.image(picture, output_format="PNG")
        st.caption(plain(description))
        for line in job.notices():
            st.warning(advice(line))


@st.fragment(run_every=1)
def _wait_for(job: Job) -> None:
    if not job.running:
        st.rerun()
    st.caption("Preparing a few faces as the model would receive them…")
