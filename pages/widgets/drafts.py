"""What a viewer has put into the form on Data. It goes when the viewer leaves that page."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from trustskin_core.datasets.uploads import remove_uploads, save_uploads, scratch
from trustskin_core.runtime.background import Job


@dataclass
class _Draft:
    ids: list[str]
    folder: Path
    paths: list[Path]


@dataclass
class Drafts:
    """The uploaded `files` of each kind, and the job that cuts out faces for the `preview`."""

    files: dict[str, _Draft] = field(default_factory=dict)
    preview: Job | None = None

    def drop(self, kind: str) -> None:
        if draft := self.files.pop(kind, None):
            remove_uploads(draft.folder)

    def drop_preview(self) -> None:
        if self.preview:
            self.preview.discard()
        self.preview = None

    def drop_all(self) -> None:
        self.drop_preview()
        for kind in list(self.files):
            self.drop(kind)


# Streamlit releases this as the tab closes. It keeps a session's state for much longer.
@st.cache_resource(scope="session", on_release=Drafts.drop_all, show_spinner=False)
def drafts() -> Drafts:
    return Drafts()


def drafted(kind: str, files: Sequence[UploadedFile]) -> list[Path]:
    """Save the uploads. Changed uploads get a new folder, so a path's content never changes."""
    own, ids = drafts(), [file.file_id for file in files]
    if kind not in own.files or own.files[kind].ids != ids:
        own.drop(kind)
        folder = scratch() / secrets.token_hex(8)
        paths = save_uploads(folder, [(file.name, file.getvalue()) for file in files])
        own.files[kind] = _Draft(ids, folder, paths)
    return own.files[kind].paths


def uploader_key(name: str) -> str:
    return f"upload-{name}-{st.session_state.get('uploaders', 0)}"


def empty_uploaders() -> None:
    """Empty the file uploaders by changing their keys, which is the only way in Streamlit."""
    st.session_state["uploaders"] = st.session_state.get("uploaders", 0) + 1
    drafts().drop_all()


def typed_path(text: str) -> str:
    """A typed path, without the quotes that Windows puts around a copied one."""
    return text.strip().strip("\"'")
