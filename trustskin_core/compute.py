"""The one cache of results, and the one place that defers slow ones.

A result is kept on the object that it was computed from, its owner, so that both are freed
together. A function says that it is slow, and only a page chooses not to wait for it.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

MOST_KINDS = 64

Owner = TypeVar("Owner")
Value = TypeVar("Value")
Given = ParamSpec("Given")


class PendingError(Exception):
    """A slow result was asked for inside `deferring`, and nothing can stand in for it."""


@dataclass
class Deferred:
    """The slow work that was put off, by a key that is the same whenever it is asked for again.

    Work whose key is among those `done` is not put off again, even if the cache has dropped it.
    """

    done: list[object] = field(default_factory=list)
    jobs: list[tuple[object, Callable[[], object]]] = field(default_factory=list)


_deferred: ContextVar[Deferred | None] = ContextVar("deferred", default=None)


@contextmanager
def deferring(deferred: Deferred | None) -> Iterator[None]:
    """In this block and this thread, slow work is added to `deferred` and is not waited for."""
    token = _deferred.set(deferred)
    try:
        yield
    finally:
        _deferred.reset(token)


def cached(
    keep: int = 1,
    *,
    slow: bool | Callable[[Any], bool] = False,
    meanwhile: Callable[..., Any] | None = None,
    stored: bool = False,
) -> Callable[
    [Callable[Concatenate[Owner, Given], Value]], Callable[Concatenate[Owner, Given], Value]
]:
    """Keep a function's last few results on its first argument.

    Args:
        keep: How many results to keep, for different further arguments.
        slow: Whether it would hold up a redraw. It may be a function of the first argument.
        meanwhile: Takes the same arguments, and gives a provisional result while the work is
            deferred. Without it, deferring raises `PendingError`.
        stored: Whether to keep the result on disk too, where the first argument offers a place.
            The result must not depend on the rules, and the function must annotate its type.
    """

    def decorate(
        work: Callable[Concatenate[Owner, Given], Value],
    ) -> Callable[Concatenate[Owner, Given], Value]:
        # By its place in the source, since a page defines its functions anew on every run.
        kind = (work.__code__.co_filename, work.__qualname__)

        @wraps(work)
        def kept(owner: Owner, /, *args: Given.args, **options: Given.kwargs) -> Value:
            entry = _cache_of(owner).entry(kind, (args, options), keep)
            job = partial(entry.value, partial(work, owner, *args, **options))
            deferred, key = _deferred.get(), (id(owner), kind, args, options)
            if deferred is None or entry.made or not (slow(owner) if callable(slow) else slow):
                return job()
            if key in deferred.done:
                with deferring(None):
                    return job()
            deferred.jobs.append((key, job))
            if meanwhile is None:
                raise PendingError
            return meanwhile(owner, *args, **options)

        return kept

    return decorate


def remember(
    owner: object, kind: Hashable, given: object, make: Callable[[], Value], keep: int = 1
) -> Value:
    """Like `cached`, for a result that depends only on `given` and not on all of its arguments."""
    return _cache_of(owner).entry(kind, given, keep).value(make)


class lazy(Generic[Value]):
    """An attribute that is computed when it is first read.

    It is `functools.cached_property` without the lock that Python 3.11 shares among all instances.
    Under that lock, one audit's resampling in a background thread would hold up every other's.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value, final = _made(partial(self._compute, instance))
        return vars(instance).setdefault(self._compute.__name__, value) if final else value


def _made(make: Callable[[], Value]) -> tuple[Value, bool]:
    """A value, and whether it is final. One that rests on a provisional result is not."""
    deferred = _deferred.get() or Deferred()
    before = len(deferred.jobs)
    return make(), len(deferred.jobs) == before


class _Entry:
    def __init__(self, given: object) -> None:
        self.given, self._making = given, threading.Lock()
        self.made: list[Any] = []

    def value(self, make: Callable[[], Value]) -> Value:
        """Whoever asks while it is being made waits for it. A failure is not kept."""
        with self._making:
            if self.made:
                return self.made[0]
            value, final = _made(make)
            if final:
                self.made.append(value)
            return value


class _Cache:
    """The last few results of each kind of work. Viewers' threads share it."""

    def __init__(self) -> None:
        self._kinds: dict[Hashable, list[_Entry]] = {}
        self._choosing = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy or a pickle of the owner begins with nothing."""
        return _Cache, ()

    def entry(self, kind: Hashable, given: object, keep: int) -> _Entry:
        with self._choosing:
            entries = self._kinds.pop(kind, [])
            entry = next((each for each in entries if each.given == given), None) or _Entry(given)
            self._kinds[kind] = [entry, *(each for each in entries if each is not entry)][:keep]
            if len(self._kinds) > MOST_KINDS:
                del self._kinds[next(iter(self._kinds))]
        return entry


def _cache_of(owner: object) -> _Cache:
    """It is not a field of the owner, so `dataclasses.replace` does not carry it over."""
    return vars(owner).get("_cache") or vars(owner).setdefault("_cache", _Cache())
