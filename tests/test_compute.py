"""Results are kept on their owner, bounded, made once, and never mixed between owners."""

import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.compute import (
    MOST_KINDS,
    Deferred,
    PendingError,
    cached,
    deferring,
    lazy,
    remember,
)


@dataclass(frozen=True, eq=False)
class Owner:
    number: int


@cached(2)
def paired(owner, other):
    return [owner, other]


def test_the_most_recently_used_results_are_kept_for_each_owner():
    owner = Owner(1)
    first, second = paired(owner, "a"), paired(owner, "b")
    assert paired(owner, "a") is first
    paired(owner, "c")
    assert paired(owner, "a") is first and paired(owner, "b") is not second
    assert paired(replace(owner, number=2), "a")[0].number == 2
    assert paired(pickle.loads(pickle.dumps(owner)), "a") is not first


def test_results_go_with_their_owner_and_kinds_are_bounded():
    owner = Owner(1)
    results = [weakref.ref(remember(owner, kind, None, lambda: Owner(0))) for kind in range(99)]
    assert sum(each() is not None for each in results) == MOST_KINDS
    paired(owner, "a")
    gone = weakref.ref(owner)
    del owner
    gc.collect()
    assert gone() is None and not any(each() for each in results)


def test_work_is_done_once_and_holds_up_no_other_work():
    owner, calls, begun, release = Owner(1), [], threading.Event(), threading.Event()

    def slow():
        calls.append(1)
        begun.set()
        return release.wait(30)

    with ThreadPoolExecutor(3) as threads:
        asked = [threads.submit(remember, owner, "slow", None, slow) for _ in range(3)]
        begun.wait(30)
        assert remember(owner, "quick", None, lambda: 2) == 2
        release.set()
    assert [each.result() for each in asked] == [True] * 3 and calls == [1]


def test_a_failure_is_not_kept():
    owner = Owner(1)
    with pytest.raises(ZeroDivisionError):
        remember(owner, "kind", None, lambda: 1 / 0)
    assert remember(owner, "kind", None, lambda: 1) == 1


def test_an_audit_keeps_its_study_while_a_command_updates_the_callers(tmp_path):
    table = pd.DataFrame({"image": list("abcd"), "lab_l": [30, 50, 70, 75], "lab_a": 9, "lab_b": 9})
    study = ts.import_table(table.assign(label="sad", prediction="sad"), tmp_path / "study")
    before = ts.audit(study)
    ts.add_labels(study, pd.DataFrame({"image": ["a"], "label": "happy", "site": "north"}))
    assert ts.audit(study).overall.accuracy == 0.75
    assert before.cohort.study.labels["label"].tolist() == ["sad"] * 4
    assert "site" not in before.cohort.attributes


@cached(slow=True, meanwhile=lambda owner: "provisional")
def slowly(owner):
    return "final"


@cached()
def resting_on_slow_work(owner):
    return [slowly(owner)]


class Reader:
    @lazy
    def seen(self):
        return resting_on_slow_work(self)


def test_deferred_work_gives_a_provisional_result_that_is_never_kept():
    owner, deferred = Reader(), Deferred()
    with deferring(deferred):
        assert owner.seen == ["provisional"]
    assert [work() for _, work in deferred.jobs] == ["final"]
    with deferring(again := Deferred()):
        assert (owner.seen, again.jobs) == (["final"], [])


def test_slow_work_is_deferred_once_even_if_the_cache_drops_it():
    slow = cached(slow=lambda owner: owner.number > 1)(lambda owner, given: given)
    large = Owner(2)
    with deferring(deferred := Deferred()):
        assert slow(Owner(1), "a") == "a"
        with pytest.raises(PendingError):
            slow(large, "a")
    assert slow(large, "b") == "b"
    with deferring(Deferred(done=[key for key, _ in deferred.jobs])):
        assert slow(large, "a") == "a"
