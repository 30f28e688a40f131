"""A table whose rows open their faces on Review. Its cells wrap, so that none is cut off."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.widgets import address
from pages.widgets.url_widgets import mirroring
from trustskin_core.output.markup import table_html
from trustskin_core.output.table import Table

_PER_PAGE = 20

_table = st.components.v2.component(
    "trustskin_face_table",
    html="<section></section>",
    css="""
    td { overflow-wrap: anywhere; min-width: 5em; }
    tbody tr { cursor: pointer; }
    tbody tr:is(:hover, :focus) { background: rgb(151 166 195 / 0.15); }
    """,
    js="""
    export default function ({ parentElement, data, setTriggerValue }) {
      const root = parentElement.querySelector("section");
      if (root.drawn !== data.html) root.innerHTML = root.drawn = data.html;
      root.querySelectorAll("tbody tr").forEach((line, at) => {
        const open = () => {
          setTriggerValue("chosen", { row: data.rows[at] });
          document.querySelector("[data-testid=stMain]").scrollTo({ top: 0 });
        };
        Object.assign(line, { tabIndex: 0, onclick: open });
        line.onkeydown = (event) => void (event.key === "Enter" && open());
      });
    }
    """,
)


def face_table(
    name: str, title: str, cells: pd.DataFrame, rows: pd.Series, on_choice: Callable[[int], None]
) -> None:
    """`rows` are the study's rows for the `cells`. The address has the page under `name`."""
    key, pages = f"{name}-table", -(-len(cells) // _PER_PAGE)
    page = address.one(name, range(1, pages + 1), 1)
    part = slice((page - 1) * _PER_PAGE, page * _PER_PAGE)

    def report() -> None:
        if choice := st.session_state[key].get("chosen"):
            on_choice(choice["row"])

    table = Table(name, title, list(cells), cells.iloc[part].fillna("").to_numpy().tolist())
    data = {"html": table_html(table), "rows": rows.iloc[part].tolist()}
    _table(key=key, data=data, on_chosen_change=report)
    if pages > 1:
        shown = mirroring(f"{name}-page", page, lambda new: address.put(name, new))
        st.pagination(pages, default=page, **shown)
