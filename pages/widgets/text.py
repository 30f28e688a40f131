"""Keeping text as text. Streamlit reads most strings as Markdown, and a label can hold anything."""

import re


def plain(text: str) -> str:
    """Markdown that shows exactly this text. Only `trustskin` commands are set as code."""
    parts = re.split(r"(`trustskin [\w -]+`)", " ".join(text.split()))
    return "".join(part if at % 2 else _escaped(part) for at, part in enumerate(parts))


def _escaped(text: str) -> str:
    # Links, emoji and icons are found after escapes are undone; an invisible joiner breaks them up.
    broken = re.sub(r"(:(?=\S)|www(?=\.)|@)", "\\1\u2060", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", broken)
