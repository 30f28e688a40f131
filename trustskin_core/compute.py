"""The one cache of results, and the one place that defers slow ones.

A result is kept on the object that it was computed from, its owner, so that both are freed
together. A function says that it is slow, and only a page chooses not to wait for it.
A result that is `stored` is also kept on disk, in the `storage` that its owner offers.
"""

import os
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, wraps
from importlib.util import find_spec
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, get_type_hints

MOST_KINDS = 64
_NUMERICAL_LIBRARIES = ("numpy", "pandas", "pyarrow", "scipy", "skimage", "sklearn")

Owner = TypeVar("Owner")
Value = TypeVar("Value")
Given = ParamSpec("Given")


class PendingError(Exception):
    """A slow result was asked for inside `deferring`, and nothing can stand in for it."""


class Storage(Protocol):
    """Where an owner keeps its results on disk. None of these methods raises."""

    def result_name(self, question: str) -> str | None:
        """A name that changes with anything that the result depends on. None if there is none."""

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None: ...


def file_stamp(path: str | os.PathLike[str]) -> tuple[object, ...]:
    """It changes when the file is edited or replaced, even if its date is then set back."""
    status = os.stat(path)
    return os.fspath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def code_stamp() -> list[tuple[object, ...]]:
    """It changes when a file of TrustSkin is edited, or a numerical library is installed again."""
    files = [spec.origin for spec in map(find_spec, _NUMERICAL_LIBRARIES) if spec and spec.origin]
    for folder, inner, names in os.walk(os.path.dirname(__file__)):
        inner[:] = set(inner) - {"__pycache__", "bundled"}
        files += [os.path.join(folder, name) for name in names if not name.startswith(".")]
    stamps = []
    for file in sorted(files):
        with suppress(OSError):
            stamps.append(file_stamp(file))
    return stamps


# Taken at once, since a file that is edited later no longer shows the code that is running.
LOADED_CODE = code_stamp()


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
        stored: Whether to keep the result on disk too, if the first argument has a `storage`.
            That must identify all that the result depends on. The function must annotate its type.
            The result and the further arguments must be plain values, or dataclasses of those.
    """

    def decorate(
        work: Callable[Concatenate[Owner, Given], Value],
    ) -> Callable[Concatenate[Owner, Given], Value]:
        # By its place in the source, since a page defines its functions anew on every run.
        kind = (work.__code__.co_filename, work.__qualname__)
        on_disk = _Stored(work) if stored else None

        @wraps(work)
        def kept(owner: Owner, /, *args: Given.args, **options: Given.kwargs) -> Value:
            entry = _cache_of(owner).entry(kind, (args, options), keep)
            make: Callable[[], Value] = partial(work, owner, *args, **options)
            if on_disk and not entry.made:
                if found := on_disk.read(owner, entry.given):
                    return entry.value(lambda: found[0])
                make = partial(on_disk.make, owner, entry.given, make)
            job = partial(entry.value, make)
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


class _Stored:
    """One function's results on disk, as MessagePack. Unlike a pickle, that cannot run code."""

    def __init__(self, work: Callable[..., Any]) -> None:
        self._work, file = work, work.__code__.co_filename
        self._source = file_stamp(file) if os.path.exists(file) else None

    def read(self, owner: object, given: object) -> list[Any]:
        """The result in a list, which is empty if none is stored."""
        storage: Storage | None = getattr(owner, "storage", None)
        if storage and (name := self._name(storage, given)) and (content := storage.read(name)):
            return self._decoded(content)
        return []

    def make(self, owner: object, given: object, make: Callable[[], Value]) -> Value:
        """Store the result if it is final, nothing changed meanwhile, and it reads back exactly."""
        storage: Storage | None = getattr(owner, "storage", None)
        name = self._name(storage, given) if storage else None
        value, final = _made(make)
        if storage and name and final and self._name(storage, given) == name:
            content = _encoded(value)
            if content and [content] == [_encoded(each) for each in self._decoded(content)]:
                storage.write(name, content)
        return value

    def _name(self, storage: Storage, given: object) -> str | None:
        if self._source is None or (arguments := _encoded(given)) is None:
            return None
        return storage.result_name(repr((self._source, self._work.__qualname__, given, arguments)))

    def _decoded(self, content: bytes) -> list[Any]:
        import msgspec

        try:
            return [msgspec.msgpack.decode(content, type=get_type_hints(self._work)["return"])]
        except (msgspec.DecodeError, TypeError):
            return []


def _encoded(value: object) -> bytes | None:
    """None if the value is not made of plain values. NumPy's scalars count as plain."""
    import msgspec
    import numpy as np

    def plain(other: object) -> object:
        if isinstance(other, np.float64 | np.integer | np.bool_ | np.str_):
            return other.item()
        raise TypeError(type(other))

    try:
        return msgspec.msgpack.encode(value, enc_hook=plain)
    except (TypeError, OverflowError, UnicodeError):
        return None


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
