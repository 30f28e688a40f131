"""A page's view of a section: choices become controls, and slow statistics follow the redraw.

The page is drawn without those, and again once they exist. The work only fills its owner's own
cache. Two threads do it all, so that quick moves of a slider cannot pile up computations.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets import address, url_widgets
from pages.widgets.memory import handed_back
from trustskin_core.compute import Deferred, deferring
from trustskin_core.output.sections import Option, Value, View

_WORKERS = ThreadPoolExecutor(max_workers=2, thread_name_prefix="statistics")
_MOST_BUTTONS, _MOST_LETTERS = 5, 60
_SECONDS_BETWEEN_LOOKS = 0.01
_FOLLOWING = (
    '<small class="following" role="status" style="opacity:.8">Still resampling. The page will '
    "be drawn again with the results.</small>"
)


class PageView(View):
    """One run of a page. Call `finish` last."""

    def __init__(self) -> None:
        super().__init__()
        self._deferred = Deferred(done=st.session_state.pop("deferred and done", []))
        self._place: DeltaGenerator | None = None
        self._bar: DeltaGenerator | None = None

    def controls_here(self) -> None:
        """The controls of what follows go in a row at this place."""
        self._place, self._bar = st.empty(), None

    @property
    def bar(self) -> DeltaGenerator:
        if self._bar is None:
            self._bar = (self._place or st.empty()).container(
                horizontal=True, vertical_alignment="bottom", gap="medium"
            )
        return self._bar

    def one(self, name: str, label: str, options: Mapping[Option, str], default: Option) -> Option:
        """A choice is asked once a run, and kept in the address."""
        if name not in self.chosen and len(options) > 1:
            few = len(options) <= _MOST_BUTTONS and len("".join(options.values())) <= _MOST_LETTERS
            key = f"choice-{name}"  # a verdict or a plot may have the bare name as its key
            with self.bar:
                self.chosen[name] = (
                    url_widgets.buttons(name, label, options, default, key=key)
                    if few
                    else url_widgets.select(name, label, options, default, width=220, key=key)
                )
        return (
            self.chosen[name] if name in self.chosen and self.chosen[name] in options else default
        )

    def each(
        self, name: str, label: str, options: Mapping[Option, str], default: Option
    ) -> list[Option]:
        return [self.one(name, label, options, default)]

    def several(self, name: str, label: str, options: Mapping[Option, str]) -> list[Option]:
        if len(options) < 2:
            return list(options)
        with self.bar:
            return url_widgets.pills(name, label, options)

    def some(
        self, name: str, label: str, options: Callable[[], dict[str, str]], default: tuple[str, ...]
    ) -> tuple[str, ...]:
        titles = options()
        with self.bar:
            return url_widgets.some(
                name, label, list(titles), format_func=titles.get, placeholder="nothing", width=420
            )

    def number(self, name: str, label: str, default: float, steps: Sequence[float]) -> float:
        with self.bar:
            return url_widgets.steps(name, label, steps, default, width=240)

    def computed(self, compute: Callable[[], Value]) -> Value:
        with deferring(self._deferred):
            return compute()

    def finish(self) -> None:
        """Do the work that was deferred, and then draw the page again."""
        if not self._deferred.jobs:
            return
        address.finish()
        jobs = [_WORKERS.submit(_carry_out, work) for _, work in self._deferred.jobs]
        st.html(_FOLLOWING)
        try:
            while not all(job.done() for job in jobs):
                wait(jobs, _SECONDS_BETWEEN_LOOKS)
                # Streamlit can stop a run for a newer one only when it draws or reads its state.
                st.session_state.get("place")
        finally:
            for job in jobs:
                job.cancel()
        for job in jobs:
            job.result()  # a failure is this viewer's alone, and the next one tries again
        done = [key for key, _ in self._deferred.jobs]
        st.session_state["deferred and done"] = [*self._deferred.done, *done]
        st.session_state["following"] = True
        st.rerun()


def _carry_out(work: Callable[[], object]) -> None:
    with handed_back():
        work()
