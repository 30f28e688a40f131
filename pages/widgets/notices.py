"""What was refused or ignored. It stays in sight, above the page, until the viewer moves on."""

from dataclasses import dataclass, field

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.advice import advice


@dataclass
class _Board:
    waiting: list[str] = field(default_factory=list)
    drawn: list[str] = field(default_factory=list)
    place: DeltaGenerator | None = None
    placed: int = 0


def say(text: str) -> None:
    """Add a notice. A page or a callback may call this."""
    board = _board()
    if text not in board.waiting:
        board.waiting.append(text)


def refuse(text: str) -> None:
    """Say why an action changed nothing, in place of what was said before it."""
    expire()
    say(text)


def expire() -> None:
    _board().drawn.clear()


def here() -> None:
    _board().place, _board().placed = st.empty(), 0


def draw() -> None:
    """Fill the place that `here` kept. A run may do so again when it has more to say."""
    board = _board()
    board.drawn, board.waiting = list(dict.fromkeys([*board.drawn, *board.waiting])), []
    if len(board.drawn) > board.placed and board.place is not None:
        board.placed = len(board.drawn)
        with board.place.container(gap="xsmall", key=f"notices-{len(board.drawn)}"):
            for text in board.drawn:
                st.warning(advice(text))


def _board() -> _Board:
    return st.session_state.setdefault("notices", _Board())
