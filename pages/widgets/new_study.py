"""The form that makes a study, and the run that it starts."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import session
from pages.widgets.text import plain
from trustskin_core.datasets.uploads import save_uploads
from trustskin_core.errors import InputError, counted
from trustskin_core.faces.background import Job, Request
from trustskin_core.limits import LARGEST_UPLOAD_MB, check_uploads
from trustskin_core.study.class_order import unrelated_classes
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import home, private_folder
from trustskin_core.study.watched import watched
from trustskin_core.tables.columns import parse_choices

ON_DISK, UPLOADED, COLOURS = "Photos on this machine", "Upload photos", "Colours from a table"
_DETECTORS = {
    "auto": "MediaPipe, then MTCNN",
    "mediapipe": "MediaPipe only",
    "mtcnn": "MTCNN only",
    "none": "None: aligned crops",
}
_UNKNOWN_LABELS = {None: "Stop and say so", "drop": "Leave out", "keep": "Count as errors"}
# The latest run. It belongs to the server, so that it outlives a reload of the tab.
_JOBS: list[Job] = []


def draw() -> None:
    job = next(iter(_JOBS), None)
    running = job is not None and job.running
    # The run's place is kept even when empty, so that the form below it keeps what was typed.
    with st.container():
        if job:
            with st.container(border=True, key="run"):
                (_watch if running else _outcome)(job)
    _form(running)


def _form(running: bool) -> None:
    source = st.segmented_control(
        "Start from", (ON_DISK, UPLOADED, COLOURS), default=ON_DISK, required=True
    )
    with st.form("new-study", border=False, enter_to_submit=False):
        folder, photos = "", []
        if source == ON_DISK:
            folder = st.text_input("Folder, ZIP or Parquet file", placeholder="/path/to/photos")
        elif source == UPLOADED:
            photos = st.file_uploader(
                "Photos, or one ZIP of them",
                accept_multiple_files=True,
                max_upload_size=LARGEST_UPLOAD_MB,
            )
        left, right = st.columns(2)
        labels = left.file_uploader(
            "Table of colours" if source == COLOURS else "Table of labels (optional)",
            help="CSV, TSV, xlsx, Parquet or JSON Lines, with a row for each image.",
            max_upload_size=LARGEST_UPLOAD_MB,
        )
        predictions = right.file_uploader(
            "Table of predictions (optional)",
            help="A column of predictions, or a column of scores for each class.",
            max_upload_size=LARGEST_UPLOAD_MB,
        )
        with st.expander("Options"):
            classes, columns, unknown_labels = _table_options()
            measuring = {} if source == COLOURS else _measuring_options()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of the study", "my-study", width=320).strip()
            start = st.form_submit_button(
                "Import" if source == COLOURS else "Measure", type="primary", disabled=running
            )
        st.caption(plain(f"Uploads and the study are kept in {home()}, which only you can open."))
    if not start or running:
        return
    try:
        if not (folder.strip() or photos or (labels and source == COLOURS)):
            raise InputError("Give the table first." if source == COLOURS else "Give photos first.")
        uploads = private_folder("uploads", name)
        output = private_folder("studies", name)
        request = Request(
            str(output),
            _photos(uploads / "photos", photos, StudyFolder(output).is_study)
            if photos
            else typed_path(folder) or None,
            _table(uploads / "labels", labels),
            _table(uploads / "predictions", predictions),
            classes or None,
            parse_choices(filter(str.strip, columns.split(","))),
            unknown_labels,
            measuring,
        )
        _JOBS[:] = [Job(request)]
    except (InputError, OSError) as error:
        st.error(plain(str(error)))
    else:
        st.rerun()


def typed_path(text: str) -> str:
    """Windows puts quotes around a path that is copied."""
    return text.strip().strip("\"'")


def _table_options() -> tuple[str, str, str | None]:
    first, second, third = st.columns(3)
    classes = first.text_input(
        "Class names",
        placeholder="neutral,happy,sad",
        help="As `--classes`: in the order of the codes, where labels or predictions are numbers.",
    )
    columns = second.text_input(
        "Columns",
        placeholder="image=file, label=emotion",
        help="As `--column`: which column is which, where that cannot be told from its name.",
    )
    unknown_labels = third.selectbox(
        "Unknown labels",
        list(_UNKNOWN_LABELS.values()),
        help="As `--unknown-labels`: for labels that the model cannot predict.",
    )
    choice = next(key for key, title in _UNKNOWN_LABELS.items() if title == unknown_labels)
    return classes.strip(), columns, choice


def _measuring_options() -> dict[str, Any]:
    first, second, third = st.columns(3)
    return {
        "detector": first.selectbox(
            "Face detector", _DETECTORS, format_func=_DETECTORS.__getitem__
        ),
        "mask": second.selectbox("Skin mask", ("landmarks", "paper")),
        "split": third.text_input("Only this split", help="As `--split`.").strip() or None,
        "layout": "flat"
        if first.checkbox("Ignore the layout", help="As `--layout flat`: folders give no labels.")
        else None,
        "white_balance": second.checkbox("Correct white balance"),
    }


def _photos(folder: Path, files: list[UploadedFile], in_use: bool) -> str:
    zipped = any(file.name.lower().endswith(".zip") for file in files)
    if zipped and len(files) > 1:
        raise InputError("Upload one ZIP by itself, or photos with no ZIP.")
    check_uploads(len(files), sum(file.size for file in files))
    uploads = [(file.name, file.getvalue()) for file in files]
    saved = save_uploads(folder, uploads, in_use=in_use)
    return str(saved[0] if zipped else folder)


def _table(folder: Path, file: UploadedFile | None) -> str | None:
    return None if file is None else str(save_uploads(folder, [(file.name, file.getvalue())])[0])


@st.fragment(run_every=1)
def _watch(job: Job) -> None:
    if not job.running:
        st.rerun()
    step = job.step()
    if job.cancelled or step is None:
        share, text = 0.0, "Stopping" if job.cancelled else "Reading the files"
    else:
        share = step.done / step.total
        count = f"{step.title}: {step.done:,} of {step.total:,}"
        text = f"{count}, {step.time_left}" if step.time_left else count
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(share, plain(text))
        st.button("Cancel", on_click=job.cancel, disabled=job.cancelled)
    _notices(job)


def _outcome(job: Job) -> None:
    output = job.request.output
    study = watched(output).study(catch_up=True) if StudyFolder(Path(output)).is_study else None
    doubts: list[str] = []
    if error := job.error():
        st.error(plain(error))
    elif job.cancelled:
        kept = counted(len(study) if study else 0, "image")
        st.info(f"Cancelled with {kept} done. Start it again under the same name to go on.")
    elif study:
        found = counted(len(study), "image")
        done = f"{study.name}: {int(study.measured.sum()):,} of {found} measured."
        doubts = [doubt for model in study.models if (doubt := unrelated_classes(study, model))]
        (st.warning if doubts else st.success)(plain(" ".join([done, *doubts])))
    _notices(job, doubts)
    with st.container(horizontal=True):
        if study and st.button("Open this study", type="primary" if job.succeeded else "secondary"):
            session.switch_study(output)
            st.switch_page(Path(__file__).parents[1] / "skin_tone.py")
        st.button("Dismiss", on_click=_JOBS.clear, type="tertiary")


def _notices(job: Job, shown: Collection[str] = ()) -> None:
    if notices := [line for line in job.notices() if line not in shown]:
        st.text("\n".join(notices))
