"""A guided tour, which is also a talk. Each step has its own link: `tour?step=3&present=1`."""

from collections.abc import Sequence

import streamlit as st

from pages.widgets import address, moves, session
from pages.widgets.advice import advice
from pages.widgets.charts import chart
from pages.widgets.faces import face_rows
from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, draw, headline, say
from pages.widgets.text import plain
from pages.widgets.tuner import tuner
from trustskin_core.output.sections import Faces, Plot, Verdict
from trustskin_core.output.style import caption_of
from trustskin_core.report.audit import Audit
from trustskin_core.report.primer import primer_html
from trustskin_core.report.talk import SLIDES, Live, Primer, Shown, slides_of, source_line
from trustskin_core.runtime.bundle import DEMO, DEMO_GAP_MODEL
from trustskin_core.tone.rules import Rules

# Streamlit's theme has no setting that can change while it runs, or that hides its own frame.
FRAME = """<style>
[data-testid=stMainBlockContainer] { padding-inline: 2rem !important; }
[data-testid=stMainBlockContainer] > [data-testid=stVerticalBlock] { gap: 0.35rem; }
[data-testid=stMain] h1 { padding: 0 0 1rem; }
.st-key-slide-keys { position: absolute; }
.st-key-tour-step .face-rows { row-gap: 0.6rem; margin-block: 0.3rem; }
</style>"""
PRESENTING = """<style>
html { font-size: 20px !important; }
[data-testid=stSidebar], [data-testid=stHeader] { display: none !important; }
[data-testid=stMainBlockContainer] { padding-block: 0.5rem 0 !important; }
.st-key-tour-bar { position: fixed; left: 2rem; right: 2rem; bottom: 0.5rem; width: auto; }
</style>"""
# The keys of a presenter's remote. A Streamlit button takes only one shortcut.
REMOTE_KEYS = """
export default function () {
  const buttons = { PageUp: "back", PageDown: "next", " ": "next" };
  const turn = (event) => {
    const button = document.querySelector(`.st-key-${buttons[event.key]} button`);
    const busy = event.key === " " ? "input, textarea, button" : "textarea, [role=combobox]";
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (!button || modified || event.composedPath()[0].matches?.(busy)) return;
    event.preventDefault();
    event.stopPropagation(); // a focused threshold would move
    button.click();
  };
  // After a click on Present, Space should turn the slide and not press the button again.
  window.onclick = (event) => {
    if (!event.detail || !document.querySelector(".st-key-slide-keys")) return;
    event.composedPath().find((at) => at.type === "button")?.blur();
  };
  removeEventListener("keydown", window.turnSlide, true);
  addEventListener("keydown", (window.turnSlide = turn), true);
}
"""
PLOT_HEIGHT, PLOT_TYPE = 380, 18


def begin_the_demos_story() -> None:
    """The demo's first model has no gap, so a new viewer's tour begins with one that has."""
    chosen = any(address.values(name) for name in ("step", "model", "set", "split"))
    demo = session.study_path() == str(DEMO) and DEMO_GAP_MODEL in session.study().models
    if demo and not chosen and not st.session_state.get("toured"):
        session.choose("model", DEMO_GAP_MODEL)
        session.refresh()
        address.put("step", 1)
        st.session_state["toured"] = True
        st.rerun()


def draw_slide(items: Sequence[Shown], result: Audit, view: PageView) -> None:
    """Sentences and plots stand side by side, and the rest below them."""
    beside = [each for each in items if isinstance(each, Verdict | Plot)]
    columns = st.columns(len(beside), gap="medium", vertical_alignment="center") if beside else []
    for column, item in zip(columns, beside, strict=True):
        with column:
            _say(item) if isinstance(item, Verdict) else _plot(item)
    face_rows([each for each in items if isinstance(each, Faces)])
    for other in items:
        if isinstance(other, Primer):
            st.html(primer_html())
        elif isinstance(other, Live):
            tuner(result, view, 5 + 2.5 * (len(items) > 1), parts=other.parts, letGo=True)
        elif isinstance(other, str):
            say(other)
        elif not isinstance(other, Verdict | Plot | Faces):
            draw([other])


def _say(said: Verdict) -> None:
    with st.container(key=said.name, gap="xsmall"):
        for sentence in said.sentences:
            headline(sentence)
        for aside in said.asides:
            st.caption(advice(aside))


def _plot(plot: Plot) -> None:
    """Its title goes beneath it as text, which can wrap however large the type is."""
    figure = plot.draw()
    caption = caption_of(figure)
    figure.layout.title = None
    figure.update_layout(height=PLOT_HEIGHT, margin={"t": 10, "b": 10})
    figure.update_annotations(font_size=PLOT_TYPE).update_yaxes(tickfont_size=PLOT_TYPE)
    if figure.layout.showlegend:
        above = {"x": 0, "xanchor": "left", "y": 1.01, "yanchor": "bottom", "yref": "paper"}
        figure.update_layout(legend=above)
    chart(figure, plot.name)
    st.caption(plain(caption))


def step(numbers: Sequence[int]) -> int:
    """The slide that the address names or, if that one is skipped, the next."""
    asked = address.one("step", range(1, len(SLIDES) + 1), 1)
    return next((each for each in numbers if each >= asked), numbers[-1])


def turn(numbers: Sequence[int], by: int) -> None:
    at = numbers.index(step(numbers)) + by
    address.put("step", numbers[min(max(at, 0), len(numbers) - 1)])


def reset_rules() -> None:
    """Go back to the rules that the presentation began with, and from those to the defaults."""
    moves.take()
    began = st.session_state["presented rules"]
    session.set_rules(Rules() if session.rules() == began else began)


begin_the_demos_story()
result, view = session.audit(), PageView()
if not (slides := slides_of(result)):
    audit_or_stop("colours")
numbers, presenting = list(slides), address.value("present") == "1"
number = step(numbers)
slide = slides[number]
if not presenting or "presented rules" not in st.session_state:
    st.session_state["presented rules"] = session.rules()
st.html(FRAME + PRESENTING if presenting else FRAME)

st.title(slide.title, anchor=False)
if slide.lead:
    st.write(plain(slide.lead))
with st.container(key="tour-step", gap="xsmall"):
    draw_slide(slide.items(result, view), result, view)

bar = st.container(gap=None, key="tour-bar")
bar.caption(plain(source_line(result, view)))
with bar.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    for label, key, by, end in (
        ("Back", "Left", -1, numbers[0]),
        ("Next", "Right", 1, numbers[-1]),
    ):
        st.button(
            label,
            label.lower(),
            shortcut=key,
            disabled=number == end,
            on_click=turn,
            args=(numbers, by),
            type="primary" if by > 0 else "secondary",
        )
    st.components.v2.component("trustskin_slide_keys", js=REMOTE_KEYS)(
        key="slide-keys", width="content"
    )
    for place, (at, each) in enumerate(slides.items(), 1):
        label = f"**{place} {each.name}**" if at == number else str(place)
        address.link("tour", label, step=at, present=presenting or None)
    st.space("stretch")
    hidden = session.faces_hidden()
    st.button(
        "Show faces" if hidden else "Hide faces",
        shortcut="H",
        on_click=session.hide_faces,
        args=(not hidden,),
        type="tertiary",
    )
    if presenting:
        st.button(
            "Reset the rules",
            shortcut="0",
            on_click=reset_rules,
            disabled=session.rules() == st.session_state["presented rules"] == Rules(),
            type="tertiary",
        )
        st.button("Leave", shortcut="Esc", on_click=address.put, args=("present",), type="tertiary")
    else:
        st.button("Present", shortcut="P", on_click=address.put, args=("present", 1))
view.finish()
