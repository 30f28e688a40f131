"""The form that makes a study or adds to one. It shows what it understood before it starts."""

from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from pages.widgets import advice as words
from pages.widgets import jobs, session, url_widgets
from pages.widgets.advice import ADD, RESUME, advice, role_in_words
from pages.widgets.drafts import drafted, drafts, typed_path, uploader_key
from pages.widgets.model_choice import ModelChoice, choose_model, preview
from pages.widgets.text import plain
from trustskin_core.datasets.uploads import Intake, save_uploads, scratch
from trustskin_core.errors import InputError
from trustskin_core.faces.dry_run import DryRun, Reading, of_addition, of_colours, of_photos
from trustskin_core.runtime.background import Call
from trustskin_core.runtime.limits import LARGEST_UPLOAD_MB, check_uploads
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import home, private_folder, uploads_of
from trustskin_core.tables.class_map import parse_class_map
from trustskin_core.tables.columns import RATING_ROLES
from trustskin_core.tables.table import TableFile

ON_DISK, UPLOADED, COLOURS = "Photos on this machine", "Upload photos", "A table alone"
_DETECTORS = {
    None: "MediaPipe, then MTCNN",
    "mediapipe": "MediaPipe only",
    "mtcnn": "MTCNN only",
    "none": "None: aligned crops",
}
_FURTHER_ROLES = {COLOURS: ("r", "g", "b"), ADD: RATING_ROLES}
_TABLE_HOLDS = {COLOURS: "colours, labels or predictions", ADD: "labels, predictions or ratings"}
_MOST_CLASSES = 12
_RESUMING = (
    "Give the same photos, table and model. The study keeps what it has, and does what is left."
)
_REPLACING = (
    "Replaces that study's measurements, the labels of its table or layout, and the models given "
    "here. Its ratings, marks, corrections, labels added later and other models stay wherever the "
    "photos are the same."
)
_REPLACING_PARTS = (
    "Replaces a model of the same name, and the labels that the table gives. All else stays."
)


@dataclass
class _Given:
    """What the form holds. If there are `uploads`, `photos` is the path of their temporary copy."""

    source: str
    photos: str = ""
    uploads: list[Path] = field(default_factory=list)
    table: TableFile | None = None
    model: ModelChoice | None = None
    how: Reading = field(default_factory=Reading)
    measuring: dict[str, Any] = field(default_factory=dict)
    replace: bool = False
    resume: bool = False

    @property
    def enough(self) -> bool:
        return bool(self.photos or (self.source in (COLOURS, ADD) and (self.table or self.model)))


def draw() -> None:
    sources = {"folder": ON_DISK, "uploads": UPLOADED, "table": COLOURS}
    if jobs.own_folder():
        sources["add"] = ADD
    # Paths stay out of the address, or a link could make the server read any folder.
    chosen = url_widgets.buttons("from", "Start from", sources, "folder")
    try:
        given = _files(sources[chosen])
        with st.container(border=given.enough, key="understood"):
            said = st.container()
            corrections = st.container()
        found = _corrected(given, corrections)
        with said:
            _say(given, found)
        _start(given, found)
    except (InputError, OSError) as error:
        st.error(advice(error))


def _files(source: str) -> _Given:
    given, limit = _Given(source), LARGEST_UPLOAD_MB
    if source == ON_DISK:
        typed = st.text_input("Folder, ZIP or Parquet file", placeholder="/path/to/photos")
        given.photos = typed_path(typed)
    elif source == UPLOADED:
        files = st.file_uploader(
            "Photos, or one ZIP of them",
            accept_multiple_files=True,
            key=uploader_key("photos"),
            max_upload_size=limit,
        )
        zipped = any(file.name.lower().endswith(".zip") for file in files)
        if zipped and len(files) > 1:
            raise InputError("Upload one ZIP by itself, or photos with no ZIP.")
        check_uploads(len(files), sum(file.size for file in files))
        if files:
            given.uploads = drafted("photos", files)
            given.photos = str(given.uploads[0] if zipped else given.uploads[0].parent)
    table = st.file_uploader(
        f"{words.TABLE} of {_TABLE_HOLDS.get(source, 'labels or predictions')}",
        help="CSV, TSV, xlsx, Parquet or JSON Lines, with a row for each image. Without one, "
        "labels come from the folders' names or the data set's own files.",
        key=uploader_key("colours" if source == COLOURS else "table"),
        max_upload_size=limit,
    )
    given.table = TableFile(table.name, table.getvalue()) if table else None
    if source != COLOURS and (source != ADD or session.stored_study().manifest.settings):
        given.model = choose_model()
    if not given.uploads:
        drafts().drop("photos")
    if not (given.model and given.model.uploaded):
        drafts().drop("model")
    if not (given.model and given.enough):
        drafts().drop_preview()
    return given


def _corrected(given: _Given, place: Any) -> DryRun:
    """Draw the controls that correct how the input is read, and return the dry run under them."""
    if not given.enough:
        return DryRun()
    state, table = st.session_state, given.table and hash(given.table)
    roles = (*words.USUAL_ROLES, *_FURTHER_ROLES.get(given.source, ()))
    keys = {role: f"column-{role}-{given.photos}-{table}" for role in roles}
    with place.expander("Correct it", key="correct-it"):
        columns = st.container()
        first, second, third = st.columns(3)
        classes = first.text_input(
            words.CLASSES,
            placeholder="neutral,happy,sad",
            help="In the order of the codes, where labels or predictions are numbers.",
        )
        unknown = _select(second, words.UNKNOWN, words.UNKNOWN_LABELS)
        split = third.text_input(words.SPLIT, placeholder="all", disabled=given.source == COLOURS)
        class_map = st.text_input(
            words.CLASS_MAP,
            placeholder="happy=smile,*=non-smile",
            help="Gives the model's classes the labels' names. A star stands for all the others. "
            "The top class is renamed, and merged classes' probabilities are added.",
        )
        if given.photos:
            given.measuring = {
                "layout": _select(first, words.LAYOUT, words.LAYOUTS),
                "detector": _select(second, words.DETECTOR, _DETECTORS),
                "mask": _select(third, "Skin mask", {None: "Landmarks", "paper": "The paper's"}),
                "white_balance": first.checkbox("Correct white balance") or None,
            }
    picked = {role: state[key] for role, key in keys.items() if state.get(key)}
    renaming = parse_class_map(class_map.strip(" '\"“”")) or None
    given.how = Reading(classes.strip() or None, picked, split.strip() or None, unknown, renaming)
    found = _dry_run(given)
    if found.choices:
        columns.caption(words.COLUMNS)
        with columns.container(horizontal=True):
            for role, key in keys.items():
                usual = found.columns.get(role, "none")
                title = role_in_words(role)
                st.selectbox(title, found.choices, None, key=key, placeholder=usual, width=150)
    return found


def _select(place: Any, label: str, options: dict[str | None, str]) -> str | None:
    title = place.selectbox(label, list(options.values()))
    return next(name for name, each in options.items() if each == title)


def _dry_run(given: _Given) -> DryRun:
    layout, adding = given.measuring.get("layout"), given.source == ADD
    asked = (given.photos, given.table, given.how, layout, adding and session.stored_study())
    last = st.session_state.get("understanding")
    # After a refusal, read again: the user may have fixed the files on disk.
    if last is None or last[0] != (given.source, asked) or last[1].refusal:
        with st.spinner("Reading"):
            if given.photos:
                found = of_photos(given.photos, given.table, given.how, layout)
            elif given.table is None:
                found = DryRun()
            elif adding:
                found = of_addition(session.stored_study(), given.table, given.how)
            else:
                found = of_colours(given.table, given.how)
        st.session_state["understanding"] = last = (given.source, asked), found
    return last[1]


def _say(given: _Given, found: DryRun) -> None:
    if not given.enough:
        return
    st.subheader("What was understood", anchor=False)
    parts = {
        words.COLUMNS: [
            f"{role_in_words(role)} is “{name}”"
            for role, name in found.columns.items()
            if name != role
        ],
        "Labels": _counts(found.labels),
        "Predictions": _counts(found.predicted),
        "Also kept": found.attributes,
    }
    lines = [advice(note) for note in dict.fromkeys(found.notes)]
    lines += [f"**{title}:** {plain(', '.join(each))}" for title, each in parts.items() if each]
    if lines:
        st.markdown("  \n".join(lines))
    if found.refusal:
        st.error(f"{advice(found.refusal)}\n\nThe controls are under “Correct it”.")
    elif given.model:
        preview(given.photos or session.study_path(), given.model, given.measuring.get("detector"))


def _counts(classes: dict[str, int]) -> list[str]:
    counts = [f"{n:,} {name}" for name, n in classes.items()]
    rest = len(counts) - _MOST_CLASSES
    return [*counts[:_MOST_CLASSES], f"and {rest:,} more classes"] if rest > 0 else counts


def _start(given: _Given, found: DryRun) -> None:
    adding, name, taken = given.source == ADD, "", False
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not adding:
            name = st.text_input("Name of the study", _unused_name(), width=260).strip()
            taken = StudyFolder(home() / "studies" / name).is_study
        button, resumable = st.empty(), taken and given.source != COLOURS
        # The keys include the study, so that a tick does not carry over to another.
        given.replace = (adding or taken) and st.checkbox(
            words.REPLACE,
            key=f"replace-{name or session.study_path()}",
            help=_REPLACING_PARTS if adding else _REPLACING,
        )
        given.resume = resumable and st.checkbox(
            RESUME, key=f"resume-{name}", help=_RESUMING, disabled=given.replace
        )
    unasked = taken and not (given.replace or given.resume)
    ready = given.enough and not found.refusal and not unasked and not jobs.busy()
    pressed = button.button("Start", type="primary", disabled=not ready)
    caption = f"Uploads and new studies are kept in {home()}, which only you can open."
    if unasked:
        ticks = f"“{words.REPLACE}” or “{RESUME}”" if resumable else f"“{words.REPLACE}”"
        caption = f"There is already a study named {name!r}. Choose another name, or tick {ticks}."
    st.caption(plain(caption))
    if pressed and ready:
        output = jobs.own_folder() if adding else private_folder("studies", name)
        assert output is not None
        _begin(given, found, output)
        st.rerun()


def _unused_name() -> str:
    names = (f"my-study-{number}" if number > 1 else "my-study" for number in count(1))
    folders = (home() / "studies" / name for name in names)
    return next(each.name for each in folders if not (each.exists() or uploads_of(each).exists()))


def _begin(given: _Given, found: DryRun, output: Path) -> None:
    jobs.dismiss()
    intake = Intake(output, scratch())
    try:
        call = _call(_with_uploads_stored(given, intake), found, str(output), intake)
    except (InputError, OSError):
        intake.settle()
        raise
    if (job := drafts().preview) and job.running:
        job.cancel()
    jobs.start(output, call, intake=intake)


def _with_uploads_stored(given: _Given, intake: Intake) -> _Given:
    """The same input, with its uploads copied to where they last as long as the study."""
    photos, model, uploads = given.photos, given.model, given.uploads
    if uploads:
        if given.resume and not given.replace:
            uploads = intake.with_earlier_photos(uploads)
        first = intake.keep("photos", uploads)[0]
        photos = str(first if Path(photos).is_file() else first.parent)
    if model and model.uploaded:
        model = replace(model, source=str(intake.keep("model", [Path(model.source)])[0]))
    return replace(given, photos=photos, model=model)


def _call(given: _Given, found: DryRun, study: str, intake: Intake) -> Call:
    """One call, which checks all that it is given before it changes anything."""
    how, again = vars(given.how), {"overwrite": given.replace}
    table, model = given.table, given.model
    if given.source == COLOURS:
        reading = {name: value for name, value in how.items() if name != "split"}
        return Call("import_table", (table, study), reading | again)
    if given.source == ADD:
        parts = {
            "labels": table if not found.predicted or (given.replace and found.labels) else None,
            "predictions": table if found.predicted else None,
            "model": model.source if model else None,
            "stated": model.options if model else {},
        }
        return Call("models.addition:add_to_study", (study, given.how), parts | again)
    options: dict[str, Any] = {
        name: how[name] for name in ("split", "unknown_labels", "columns", "class_map")
    }
    options |= given.measuring | again | {"label_classes": how["classes"]}
    if table and found.scores_only:
        with TemporaryDirectory(dir=intake.scratch) as aside:
            options["predictions"] = intake.keep("table", save_uploads(Path(aside), [table]))
    else:
        options["labels"] = table
    options |= {"models": [model.source], **model.options} if model else {}
    return Call("run", (given.photos, study), options)
