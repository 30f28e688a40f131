"""What can be done with the rules as a whole: undo, reset, download and upload."""

import tempfile
from pathlib import Path

import streamlit as st

from pages.widgets import session
from trustskin_core.errors import InputError
from trustskin_core.tone.rules import Rules


def rules_actions(rules: Rules) -> None:
    st.button(
        "Reset to the paper's values",
        on_click=session.set_rules,
        args=(Rules(),),
        disabled=rules == Rules(),
        width="stretch",
    )
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Undo", on_click=session.undo, disabled=not session.can_undo(), width="stretch")
        with st.popover("Rules file", width="stretch"):
            st.download_button(
                "Download these rules", rules.to_toml(), "rules.toml", on_click="ignore"
            )
            st.file_uploader(
                "Load a rules file",
                key="rules-file",
                max_upload_size=1,
                on_change=_load,
                help="The TOML that `trustskin audit --rules` reads.",
            )


def _load() -> None:
    upload = st.session_state["rules-file"]
    if upload is None:
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rules.toml")
        file.write_bytes(upload.getvalue())
        try:
            session.set_rules(Rules.load(file))
        except InputError as error:
            st.session_state["rules_refused"] = str(error).replace(str(file), upload.name)
