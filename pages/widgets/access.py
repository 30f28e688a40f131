"""What this viewer may do. On a shared machine, other users can reach a loopback port too."""

import os
import secrets

import streamlit as st

from trustskin_core.runtime.serving import WRITABLE_VARIABLE, cookie_name, is_loopback, token

NO_TOKEN_NOTE = (
    "Without the token, only the bundled demo is shown. Open the link that was printed in the "
    "terminal when the dashboard started."
)
NO_RATING_NOTE = "Rating needs the link with the token and, over a network, `--writable`."
SHARED_NOTE = (
    "This dashboard can be reached from other machines, so it shows its own study and nothing "
    "else. To open other studies or measure photos, start it without --host."
)


def has_token() -> bool:
    given = str(st.context.cookies.get(cookie_name(token()), ""))
    return secrets.compare_digest(given.encode(), token().encode())


def is_private() -> bool:
    """Whether the viewer may reach files other than the study being served."""
    return has_token() and is_loopback(st.get_option("server.address") or "")


def why_not_private() -> str:
    return SHARED_NOTE if has_token() else NO_TOKEN_NOTE


def may_mark() -> bool:
    return is_private() or (has_token() and os.environ.get(WRITABLE_VARIABLE) == "1")
