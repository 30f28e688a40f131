"""Keeping what was worked out from an object on that object, so that both go together."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

MOST_KINDS = 64

Owner = TypeVar("Owner")
Value = TypeVar("Value")
Given = ParamSpec("Given")


class Memo:
    """The last few results of each kind of work. Viewers' threads share it."""

    def __init__(self) -> None:
        self._kinds: dict[Hashable, list[_Entry]] = {}
        self._choosing = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy or a pickle of the owner begins with nothing."""
        return Memo, ()

    def get(self, kind: Hashable, given: object, make: Callable[[], Value], keep: int = 1) -> Value:
        """What `make` gave before, if all that it depends on, which is `given`, is equal.

        Whoever asks while it is being made waits for it. A failure is not kept.
        """
        with self._choosing:
            entries = self._kinds.pop(kind, [])
            entry = next((each for each in entries if each.given == given), None) or _Entry(given)
            self._kinds[kind] = [entry, *(each for each in entries if each is not entry)][:keep]
            if len(self._kinds) > MOST_KINDS:
                del self._kinds[next(iter(self._kinds))]
        with entry.making:
            if not entry.made:
                entry.made.append(make())
        return entry.made[0]


class _Entry:
    def __init__(self, given: object) -> None:
        self.given, self.making = given, threading.Lock()
        self.made: list[Any] = []


def memo_of(owner: object) -> Memo:
    """It is no field of the owner, so `dataclasses.replace` does not carry it over."""
    return vars(owner).get("_memo") or vars(owner).setdefault("_memo", Memo())


def memoised(
    keep: int = 1,
) -> Callable[
    [Callable[Concatenate[Owner, Given], Value]], Callable[Concatenate[Owner, Given], Value]
]:
    """Keep a function's last few results on its first argument."""

    def decorate(
        work: Callable[Concatenate[Owner, Given], Value],
    ) -> Callable[Concatenate[Owner, Given], Value]:
        # By its place, since a page defines its functions anew on every run.
        kind = (work.__code__.co_filename, work.__qualname__)

        @wraps(work)
        def kept(owner: Owner, /, *args: Given.args, **options: Given.kwargs) -> Value:
            given = (args, options)
            return memo_of(owner).get(kind, given, lambda: work(owner, *args, **options), keep)

        return kept

    return decorate


class lazy(Generic[Value]):
    """`functools.cached_property` without the lock that Python 3.11 shares among all instances.

    Under that lock, one audit's resampling in a background thread would hold up every other's.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
