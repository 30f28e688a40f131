"""What a viewer has uploaded for a study that is not begun yet. It goes when the viewer does."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from trustskin_core.datasets.uploads import save_uploads
from trustskin_core.study.home import home, make_private


def drafted(kind: str, files: Sequence[UploadedFile]) -> list[Path]:
    """In a new folder whenever they change, so that a path stands for one content."""
    names = [file.file_id for file in files]
    if st.session_state.get(f"draft-{kind}", (None,))[0] != names:
        make_private(home() / "uploads")
        folder = tempfile.TemporaryDirectory(prefix=".draft-", dir=home() / "uploads")
        paths = save_uploads(Path(folder.name), [(file.name, file.getvalue()) for file in files])
        st.session_state[f"draft-{kind}"] = names, folder, paths
    return st.session_state[f"draft-{kind}"][2]


def typed_path(text: str) -> str:
    """Windows puts quotes around a path that is copied."""
    return text.strip().strip("\"'")
