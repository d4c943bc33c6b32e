"""Workers on a Dask cluster, and the way back for their events."""

import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import joblib

from cadgui.errors import Cancelled, InputError
from cadgui.progress import ProgressCallback

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 5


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
                if replies.get(timeout=_PATIENCE_SECONDS):
                    return
                break
            if not get_client().run_on_scheduler(_is_connected, self.client_id):
                break
        raise Cancelled


def _is_connected(client_id: str, dask_scheduler: Any) -> bool:
    return client_id in dask_scheduler.clients


@contextmanager
def cluster_workers(address: str, deliver: Callable[[object], bool]) -> Iterator[ProgressCallback]:
    try:
        from distributed import Client, Queue
    except ImportError as error:
        raise InputError('A cluster needs Dask. Install it: pip install ".[cluster]".') from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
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
