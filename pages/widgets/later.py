"""Slow statistics follow the redraw: the page is drawn without them, and again once they exist.

The work only fills its owner's own cache. One thread does it all, so that quick moves of a slider
cannot pile up computations.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import streamlit as st

from pages.widgets.memory import handed_back
from trustskin_core.fairness.audit import MethodAudit
from trustskin_core.fairness.cohort import Cohort
from trustskin_core.fairness.uncertainty import Uncertainty
from trustskin_core.memo import memoised

_WORKER = ThreadPoolExecutor(max_workers=1, thread_name_prefix="statistics")
_SECONDS_BETWEEN_LOOKS = 0.01
_FOLLOWING = (
    '<small class="following" role="status" style="opacity:.6">Still resampling. The page will '
    "be drawn again with the results.</small>"
)
# Up to this many faces, resampling people takes no longer than a redraw does.
FACES_AT_ONCE = 5000


def is_slow(cohort: Cohort) -> bool:
    """Whether resampling its people would hold up a redraw."""
    return cohort.people is not None and len(cohort.true) > FACES_AT_ONCE


class Later:
    """One run's slow work. Call `finish` last on the page."""

    def __init__(self) -> None:
        self._wanted: list[tuple[object, str, Callable[[], object]]] = []

    def ready(self, owner: object, name: str, work: Callable[[], object]) -> bool:
        """Whether `work` has been done for this owner. If not, `finish` will start it."""
        if name in _done(owner):
            return True
        self._wanted.append((owner, name, work))
        return False

    def uncertainty(self, method: MethodAudit) -> Uncertainty:
        """By person if that is quick or done. Until then, provisional figures from the cube."""
        if is_slow(method.cohort) and not self.ready(
            method, "gaps", lambda: method.uncertainty.p_all_gaps
        ):
            return method.quick_uncertainty
        return method.uncertainty

    def finish(self) -> None:
        if not self._wanted:
            return
        jobs = [_WORKER.submit(_do, *each) for each in self._wanted]
        st.html(_FOLLOWING)
        try:
            while not all(job.done() for job in jobs):
                wait(jobs, _SECONDS_BETWEEN_LOOKS)
                # Streamlit can stop a run for a newer one only when it draws or reads its state.
                st.session_state.get("rules")
        finally:
            for job in jobs:
                job.cancel()
        for job in jobs:
            job.result()  # a failure is this viewer's alone, and the next one tries again
        st.rerun()


@memoised()
def _done(owner: object) -> set[str]:
    return set()


def _do(owner: object, name: str, work: Callable[[], object]) -> None:
    if name not in _done(owner):  # another viewer may have asked first
        with handed_back():
            work()
        _done(owner).add(name)
