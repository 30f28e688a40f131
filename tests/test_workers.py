import os
import time

import pytest

from trustskin_core import InputError
from trustskin_core.runtime.dispatch import run_all


def squaring(fault=None, broken=False):
    class Squaring:
        def prepare(self):
            if broken:
                os._exit(1)

        def run(self, item):
            if item == 11 and fault:
                {"raise": lambda: 1 / 0, "crash": os.abort, "hang": lambda: time.sleep(600)}[
                    fault
                ]()
            return item, item**2

        def failed(self, item, cause):
            return item, cause

    return Squaring()


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "ZeroDivisionError"), ("crash", "crashed"), ("hang", "too long")]
)
def test_an_item_that_raises_crashes_or_hangs_costs_only_itself(fault, cause):
    seconds = 3 if fault == "hang" else 60
    results = [each for batch in run_all(squaring(fault), range(60), 2, seconds) for each in batch]
    assert sorted(item for item, _ in results) == list(range(60))
    found = dict(results)
    assert cause in found.pop(11)
    assert found == {item: item**2 for item in range(60) if item != 11}


def test_a_worker_that_cannot_start_stops_the_run_and_blames_no_item():
    with pytest.raises(InputError, match="as it started"):
        list(run_all(squaring(broken=True), range(4), 1))
