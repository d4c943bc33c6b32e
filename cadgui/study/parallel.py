"""Running tasks in threads, processes or a Dask cluster, with their events reported here.

A worker waits until each of its events has been reported. So a report that blocks pauses the
workers, one that raises stops them, and they stop by themselves if this process dies.
"""

import errno
import os
import pickle
import secrets
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Client, Listener
from typing import Any, TypeVar
from uuid import uuid4

import joblib
from threadpoolctl import threadpool_limits

from cadgui.errors import Cancelled, InputError
from cadgui.progress import ProgressCallback

Task = TypeVar("Task")
WORKER_KILLED = (
    "A worker was killed, perhaps for lack of memory. Every finished fold is saved: run the study "
    "again, with fewer workers, to go on from there"
)
_MOST_THREADS = 4
_CONNECT_SECONDS = 10
_REPLY_SECONDS = 5


def worker_count(jobs: int | None) -> int:
    return jobs or joblib.cpu_count()


def run_tasks(
    function: Callable[[Task, ProgressCallback], None],
    tasks: Sequence[Task],
    jobs: int | None,
    scheduler: str | None,
    report: ProgressCallback,
    frees_gil: bool = False,
) -> None:
    """Call `function(task, report)` for each task. Results come back as events.

    Threads spare the two seconds that a process takes to start. They serve where the work
    `frees_gil`, the cores are few, and the caller is not a job behind a window.
    """
    if not scheduler and worker_count(jobs) == 1:
        for task in tasks:
            _run(function, task, report)
        return
    if not tasks:
        return
    relay, in_bundle = _EventRelay(report), False
    if scheduler:
        workers = _cluster(scheduler, relay.deliver)
    elif frees_gil and worker_count(jobs) <= _MOST_THREADS and _on_main_thread():
        workers = _threads(worker_count(jobs), relay.deliver)
    else:
        workers = _processes(worker_count(jobs), relay.deliver)
        in_bundle = _in_bundle()
    try:
        with workers as link, suppress(Cancelled):
            if in_bundle:
                _run_in_bundle(function, tasks, link, worker_count(jobs))
            else:
                joblib.Parallel(batch_size=1, max_nbytes=None)(
                    joblib.delayed(_run)(function, task, link) for task in tasks
                )
    except Exception as error:
        # Dask's error is known by its name, because Dask is optional.
        if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
            raise ChildProcessError(errno.ECHILD, WORKER_KILLED) from None
        raise
    if relay.error:
        raise relay.error


def _run_in_bundle(
    function: Callable[[Task, ProgressCallback], None],
    tasks: Sequence[Task],
    link: ProgressCallback,
    count: int,
) -> None:
    """loky's workers would restart a frozen program, and a plain pool waits for a dead one."""
    pool = ProcessPoolExecutor(count, get_context("spawn"), _end_with_parent)
    try:
        for future in [pool.submit(_run, function, task, link) for task in tasks]:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _run(
    function: Callable[[Task, ProgressCallback], None], task: Task, report: ProgressCallback
) -> None:
    # One BLAS thread everywhere: sums then run in one order, whatever the number of workers.
    with threadpool_limits(1):
        function(task, report)


@dataclass
class _EventRelay:
    report: ProgressCallback
    error: Exception | None = None

    def deliver(self, event: object) -> bool:
        """Report an event, and say whether the workers should go on."""
        try:
            if self.error is None:
                self.report(event)
        except Exception as error:
            self.error = error
        return self.error is None


def _in_bundle() -> bool:
    return getattr(sys, "frozen", False)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def _threads(count: int, deliver: Callable[[object], bool]) -> Iterator[ProgressCallback]:
    turn, over = threading.Lock(), threading.Event()

    def link(event: object) -> None:
        with turn:
            if over.is_set() or not deliver(event):
                raise Cancelled

    # Tasks save and restore these two settings, which all threads share.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        try:
            with joblib.parallel_config("threading", n_jobs=count):
                yield link
        finally:
            with turn:
                over.set()


@dataclass(frozen=True)
class _LocalLink:
    address: Any
    key: bytes

    def __call__(self, event: object) -> None:
        try:
            with Client(self.address, authkey=self.key) as connection:
                connection.send(event)
                go_on = connection.recv()
        except (OSError, EOFError):
            go_on = False
        if not go_on:
            raise Cancelled


def _end_with_parent() -> None:
    """An idle worker would otherwise outlive a killed study by minutes."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def _lower_priority() -> None:
    """Workers fill every core, and a window must not wait for one.

    On Linux this lowers only the job's thread, and so the workers from their first moment.
    """
    if sys.platform == "linux" and not _on_main_thread():
        os.nice(10)


@contextmanager
def _processes(count: int, deliver: Callable[[object], bool]) -> Iterator[ProgressCallback]:
    key = secrets.token_bytes(32)

    def serve() -> None:
        while True:
            with suppress(OSError, EOFError), listener.accept() as connection:  # Or it was killed.
                if (event := connection.recv()) is None:
                    return
                connection.send(deliver(event))

    # A Unix socket or a named pipe, not a network port.
    with Listener(backlog=count + 1, authkey=key) as listener:
        link = _LocalLink(listener.address, key)
        server = threading.Thread(target=serve, name="worker events", daemon=True)
        server.start()
        _lower_priority()
        try:
            with joblib.parallel_config("loky", n_jobs=count, initializer=_end_with_parent):
                yield link
        finally:
            with suppress(Cancelled):
                link(None)
            server.join()


@dataclass(frozen=True)
class _ClusterLink:
    name: str
    client_id: str

    def __call__(self, event: object) -> None:
        from distributed import Queue, get_client, get_worker

        sender = f"{self.name}-{get_worker().id}-{threading.get_ident()}"
        replies = Queue(sender)
        Queue(self.name).put((sender, pickle.dumps(event)))
        while True:
            with suppress(TimeoutError):
                if replies.get(timeout=_REPLY_SECONDS):
                    return
                break
            if not get_client().run_on_scheduler(_is_connected, self.client_id):
                break
        raise Cancelled


def _is_connected(client_id: str, dask_scheduler: Any) -> bool:
    return client_id in dask_scheduler.clients


@contextmanager
def _cluster(address: str, deliver: Callable[[object], bool]) -> Iterator[ProgressCallback]:
    try:
        from distributed import Client as DaskClient
        from distributed import Queue
    except ImportError as error:
        raise InputError('A cluster needs Dask. Install it: pip install ".[cluster]".') from error
    try:
        client = DaskClient(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error

    def serve() -> None:
        while (message := events.get()) is not None:
            sender, event = message
            Queue(sender, client).put(deliver(pickle.loads(event)))

    with client:
        link = _ClusterLink(f"cadgui-{uuid4().hex}", client.id)
        events = Queue(link.name, client)
        server = threading.Thread(target=serve, name="cluster events", daemon=True)
        server.start()
        try:
            with joblib.parallel_config("dask", n_jobs=-1):
                yield link
        finally:
            events.put(None)
            server.join()
