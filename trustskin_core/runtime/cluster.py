"""Running a task on a Dask cluster.

Each thread of a Dask worker hands its batches to a process of its own, as a local run does. So a
crash or a hang loses only one item, and a detector cannot change the Dask worker's environment.
"""

import logging
import multiprocessing
import pickle
import platform
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic

from trustskin_core.errors import InputError
from trustskin_core.runtime.progress import notice
from trustskin_core.runtime.workers import BATCHES_AHEAD, Item, Result, Task, WorkerPool
from trustskin_core.version import __version__

if TYPE_CHECKING:
    from distributed import Client, Future

SECONDS_TO_CONNECT = 10.0
SECONDS_WITHOUT_WORKERS = 120.0
_SECONDS_BETWEEN_COUNTS = 2.0
# After this long, the processes of a run that was killed end by themselves.
_IDLE_SECONDS = 60.0
_KEPT = "What was finished is kept, so run the command again"

# On a worker: each thread's processes, by run and thread.
_pools: dict[tuple[str, int], WorkerPool[Any, Any]] = {}


def run_on_cluster(
    task: Task[Item, Result], batches: Iterator[Sequence[Item]], address: str, seconds: float
) -> Iterator[list[Result]]:
    with _connected(address) as client:
        run = _Run(client, address, task, seconds)
        ahead: deque[tuple[Sequence[Item], Future]] = deque()
        try:
            _check_python(client)
            while True:
                room = max(0, BATCHES_AHEAD * run.threads() - len(ahead))
                ahead.extend((batch, run.submit(batch)) for batch in islice(batches, room))
                if not ahead:
                    return
                yield run.results(*ahead.popleft())
        except (CancelledError, OSError):
            raise InputError(
                f"The connection to the scheduler at {address} was lost. {_KEPT} once it is back."
            ) from None
        finally:
            run.close([future for _, future in ahead])


class _Run(Generic[Item, Result]):
    def __init__(
        self, client: "Client", address: str, task: Task[Item, Result], seconds: float
    ) -> None:
        self._client, self._address, self._task, self._seconds = client, address, task, seconds
        self._name = secrets.token_hex(8)
        self._threads, self._counted = 0, 0.0

    def threads(self) -> int:
        """How many batches the cluster can run at once. While that is none, this waits."""
        if time.monotonic() - self._counted < _SECONDS_BETWEEN_COUNTS and self._threads:
            return self._threads
        give_up, told = time.monotonic() + SECONDS_WITHOUT_WORKERS, False
        while not (threads := self._count_threads()):
            if time.monotonic() > give_up:
                raise InputError(
                    f"The scheduler at {self._address} has no workers. {_KEPT} once some have "
                    f"started: `dask worker {self._address}`."
                )
            if not told:
                notice(f"Waiting for workers to join {self._address}.")
                told = True
            time.sleep(0.5)
        self._threads, self._counted = threads, time.monotonic()
        return threads

    def submit(self, batch: Sequence[Item]) -> "Future":
        import cloudpickle

        # Sent as bytes, so that no scheduler or mismatched worker has to unpickle it.
        work = cloudpickle.dumps((self._name, self._task, batch, self._seconds))
        return self._client.submit(_worker_check(), work, key=f"trustskin-{secrets.token_hex(8)}")

    def results(self, batch: Sequence[Item], future: "Future") -> list[Result]:
        from distributed import KilledWorker

        while True:
            try:
                answer = future.result(_SECONDS_BETWEEN_COUNTS)
                break
            except TimeoutError:
                self.threads()
            except KilledWorker:
                # Dask has lost several workers with this batch, so one of its items may be faulty.
                if len(batch) == 1:
                    return [self._task.failed(batch[0], "reading it crashed")]
                alone = [batch[at : at + 1] for at in range(len(batch))]
                return [self.results(one, self.submit(one))[0] for one in alone]
        if isinstance(answer, str):
            raise InputError(answer)
        return pickle.loads(answer)

    def close(self, unfinished: list["Future"]) -> None:
        if self._client.status == "running":
            with suppress(CancelledError, OSError):
                self._client.cancel(unfinished)
                self._client.run(_dismiss, self._name, on_error="ignore")

    def _count_threads(self) -> int:
        if self._client.status != "running":
            raise CancelledError
        return sum(self._client.nthreads().values())


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError(
            "A scheduler needs Dask, an optional install. Add it with `pip install distributed`."
        ) from None
    # Dask logs a traceback for each connection that fails, and our message says it in one line.
    with silence_logging_cmgr(logging.CRITICAL):
        # It is made in two steps, so that we can close a client that fails to start.
        # Otherwise that client would delay the program's exit.
        client = Client.__new__(Client)
        try:
            if not address.strip():  # Dask would start a cluster of its own
                raise ValueError
            Client.__init__(client, address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError):
            with suppress(Exception):
                client.close()
            raise InputError(
                f"No Dask scheduler answers at {address!r}. Give the address that `dask scheduler` "
                "prints, such as tcp://HOST:8786. For tls://, set up the certificates here too."
            ) from None
        with client:
            yield client


def _check_python(client: "Client") -> None:
    """Check the workers' Python. They are sent compiled code, which needs the same version."""
    ours = platform.python_version()
    installed: Any = client.get_versions()
    for worker, versions in installed["workers"].items():
        theirs = versions["host"]["python"].split(".")
        if theirs[:2] != ours.split(".")[:2]:
            raise InputError(
                f"The worker {worker} has Python {'.'.join(theirs[:3])}, and this machine has "
                f"{ours}. Start the workers from the same environment."
            )


def _worker_check() -> Callable[[bytes], bytes | str]:
    """Make the function that checks whether a worker can do the work.

    It is nested so that its code is sent along, and it runs even on a worker that lacks TrustSkin.
    """
    ours = __version__

    def admit(work: bytes) -> bytes | str:
        import socket
        from importlib import import_module

        worker = f"The worker on {socket.gethostname()}"
        fix = f"Start it from an environment with TrustSkin {ours}."
        try:
            package = import_module("trustskin_core")
        except ImportError:
            return f"{worker} lacks TrustSkin. {fix}"
        if package.__version__ != ours:
            return f"{worker} has TrustSkin {package.__version__}. {fix}"

        try:
            # A plain reference to the function would be imported before the checks above.
            return import_module("trustskin_core.runtime.cluster").run_here(work)
        except (package.InputError, ImportError, OSError) as error:
            return f"{worker} cannot do the work. {error}"

    return admit


def run_here(work: bytes) -> bytes:
    """Run a pickled batch on this worker, and return the pickled results."""
    name, task, batch, seconds = pickle.loads(work)
    # Dask makes its workers daemons, which may have no children. Ours end when their parent does.
    multiprocessing.current_process().daemon = False
    pool = _pools.setdefault((name, threading.get_ident()), WorkerPool(task, 1, _IDLE_SECONDS))
    return pickle.dumps([each for done in pool.run(iter([batch]), seconds) for each in done])


def _dismiss(name: str) -> None:
    for key in [key for key in list(_pools) if key[0] == name]:
        _pools.pop(key).close()
