"""Slow work that a page starts. It belongs to the server, so it outlives a reload of the tab."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from pages.widgets import access, address, session
from pages.widgets.advice import advice, reworded
from pages.widgets.scrolling import scroll_to_top
from pages.widgets.text import plain
from trustskin_core.datasets.uploads import Intake, scratch
from trustskin_core.errors import Message, counted, joined
from trustskin_core.output.sections import Missing
from trustskin_core.runtime.background import Call, Job
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_warnings import unrelated_classes
from trustskin_core.study.study import Study
from trustskin_core.study.unfinished import can_resume, unfinished_work
from trustskin_core.study.watched import watched

# Each function's button, and whether it runs the sidebar's model on the sidebar's split.
_BUTTONS = {
    "explain": ("Make the maps", True),
    "faithfulness": ("Test the maps", True),
    "probe": ("Run the probe", True),
    "lighting": ("Relight the photos", False),
    "mitigate": ("Compare ways to train", False),
}


@dataclass
class _Work:
    """A job and its study. `page` is the page that started it, and reports how it ended.

    It does so only `beside` the studies that were open while the job ran, and only while the study
    has the revision that the job `left`.
    """

    job: Job
    study: Path
    page: str
    intake: Intake | None
    beside: set[str]
    left: tuple[int, ...] | None = None


_LATEST: list[_Work] = []
_LINES_IN_VIEW = 5


def busy() -> bool:
    return any(work.job.running for work in _LATEST)


def start(study: Path, *calls: Call, intake: Intake | None = None, page: str = "") -> None:
    """Start a job unless one is running, since each uses every core. `intake` has its uploads."""
    if not access.is_private() or busy():
        return
    dismiss(keeping=intake)
    job = Job(*calls, scratch=intake.scratch if intake else None)
    work = _Work(job, study.resolve(), page or address.page(), intake, {session.study_path()})
    _LATEST[:] = [work]
    threading.Thread(target=_settle_after, args=(work,), daemon=True).start()


def _settle_after(work: _Work) -> None:
    """Delete unused uploads when the job ends, even if the tab has closed.

    A cancelled job keeps its uploads, since it needs them to resume.
    """
    work.job.wait()
    with suppress(OSError):  # another command is changing the study already
        work.left = StudyFolder(work.study).revision()
    if work.intake and not work.job.cancelled:
        work.intake.settle()


def resume(study: Path) -> None:
    if not busy():
        dismiss()
        call = Call("models.resume:resume", (str(study),))
        start(study, call, intake=Intake(study, scratch()), page="data")


def say_unfinished(sentences: list[str]) -> None:
    """Say what is unfinished, with the button that finishes it if nothing has to be given again."""
    place = st.empty()  # kept when empty, so that the page stays in place
    folder, on_data = own_folder(), address.page() == "data"
    resumable = folder and (sentences or on_data) and can_resume(session.stored_study())
    if resumable:
        sentences = [Message(each).cause for each in sentences]
        if not sentences and not busy():
            sentences = ["The last run on this study has not finished."]
    if not sentences:
        return
    with place.container(horizontal=True, vertical_alignment="center", key="unfinished"):
        st.warning(advice(joined(*sentences)))
        if folder and resumable and st.button("Resume", type="primary", disabled=busy()):
            resume(folder)
            address.go("data")


def dismiss(keeping: Intake | None = None) -> None:
    """Forget work that has ended, and delete the uploads that its study does not use."""
    if _LATEST and not busy():
        work = _LATEST.pop()
        work.job.discard()
        if work.intake and work.intake is not keeping:
            work.intake.settle()


def own_folder() -> Path | None:
    """The folder of the open study, if this viewer may change it."""
    folder = Path(session.study_path()).resolve()
    return folder if access.is_private() and folder != DEMO.resolve() else None


def offer(missing: Missing) -> None:
    """Say what is lacking, with the button that makes it."""
    st.info(advice(missing.cause if missing.work else missing))
    if missing.work is None or session.study().manifest.settings is None:
        return
    if (folder := own_folder()) is None:
        st.caption(
            "The bundled demo is read-only."
            if access.is_private()
            else "This viewer cannot add it."
        )
        return
    function, options = missing.work
    label, of_model = _BUTTONS[function]
    if session.study().target and function != "lighting":
        return  # it would be of the expression, and so would not appear here
    chosen = {"model_name": session.model(), "split": session.split()} if of_model else {}
    call = Call(function, (str(folder),), {**chosen, **options})
    key = f"make-{function}-{options.get('method', '')}"
    st.button(label, key, type="primary", disabled=busy(), on_click=start, args=(folder, call))


def draw() -> None:
    """Show the latest job, and bring it into view as it starts and as it ends."""
    place = st.empty()  # kept when empty, so that the controls below keep their values
    if not _LATEST or not access.is_private():
        return
    work = _LATEST[0]
    running, here = work.job.running, address.page() == work.page
    if running:
        work.beside.add(session.study_path())
    if (here or work.study == own_folder()) if running else (here and _still_true(work)):
        with place.container(border=True, key="run", gap="xsmall"):
            (_watch if running else _outcome)(work)
            scroll_to_top(f"{id(work)} {running}")


def _still_true(work: _Work) -> bool:
    folder = StudyFolder(work.study)
    with suppress(OSError):  # a part of it is being deleted
        return session.study_path() in work.beside and work.left in (None, folder.revision())
    return False


@st.fragment(run_every=1)
def _watch(work: _Work) -> None:
    job = work.job
    if not job.running:
        session.catch_up()
        st.rerun()
    step = job.step()
    if job.cancelled or step is None:
        share, text = 0.0, "Stopping" if job.cancelled else "Getting ready"
    else:
        share = step.done / step.total
        count = f"{step.title}: {step.done:,} of {step.total:,}"
        text = f"{count}, {step.time_left}" if step.time_left else count
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(share, plain(text))
        st.button("Cancel", on_click=job.cancel, disabled=job.cancelled)
    _notices(job.notices())


def _outcome(work: _Work) -> None:
    job, made = work.job, StudyFolder(work.study).is_study
    study = watched(work.study).study(catch_up=True) if made else None
    doubts: list[str] = []
    if error := job.error():
        st.error(advice(error))
    elif job.cancelled:
        said = f"Cancelled with {counted(len(study) if study else 0, 'image')} in the study."
        if study and unfinished_work(study, study.all_models):
            said += " The work is unfinished, so its figures are not final."
        st.info(said)
    elif study:
        doubts = [doubt for model in study.models if (doubt := unrelated_classes(study, model))]
        done = _summary(study) if work.page == "data" else "Done."
        (st.warning if doubts else st.success)(advice(joined(done, *doubts)))
    _notices([line for line in job.notices() if line not in doubts])
    with st.container(horizontal=True):
        if study and work.page == "data" and st.button("Open this study", type="primary"):
            session.switch_study(str(work.study))
            dismiss()
            address.go("start" if study.models else "skin_tone")
        if study and work.page == "data" and can_resume(study):
            if work.study != own_folder():  # the open study's button is above
                st.button("Resume", "resume-run", on_click=resume, args=(work.study,))
        # Repeating a call with `overwrite` would throw away what was done.
        elif job.cancelled and not any(call.options.get("overwrite") for call in job.calls):
            again = partial(start, work.study, *job.calls, intake=work.intake)
            st.button("Resume", "resume-run", on_click=again)
        st.button("Dismiss", on_click=dismiss, type="tertiary")


def _summary(study: Study) -> str:
    models = f", with predictions by {', '.join(study.all_models)}" if study.all_models else ""
    return f"{study.name}: {study.size_in_words}{models}."


def _notices(lines: list[str]) -> None:
    if lines:
        with st.container(height=150 if len(lines) > _LINES_IN_VIEW else "content", border=False):
            st.text("\n".join(map(reworded, lines)))
