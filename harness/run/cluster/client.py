"""The run's side of a cluster: submits each trial, and writes what comes back to the run's folder."""

import asyncio
import logging
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Client, Queue, Security
from distributed.comm.addressing import resolve_address

from harness.base.errors import HarnessError, InputError, RunBudgetSpent
from harness.models.limiter import RateLimiter
from harness.record import faults
from harness.record.events import TrialEnded
from harness.record.faults import Reported
from harness.record.log import Listener
from harness.record.run_folder import Manifest, Planned
from harness.run.cluster import worker
from harness.run.cluster.payload import pack
from harness.run.cluster.receiver import Receiver

_CONNECT_SEC, _POLL_SEC, _IDLE_SEC = 15, 0.5, 0.1

Message = tuple[str, str, bytes, bytes]


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client, self._queue = client, Queue(f"harness-{uuid.uuid4().hex}", client)
        self._inboxes: dict[str, Callable[[Message], object]] = {}
        self._closed = threading.Event()
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._receiver.start()

    @property
    def slots(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def is_lost(self) -> bool:
        return self._client.status != "running" or not self._receiver.is_alive()

    async def play(
        self, manifest: Manifest, run: Path, limiter: RateLimiter, planned: Planned, listener: Listener
    ) -> None:
        payload, archives = await asyncio.to_thread(pack, manifest, planned)
        key, inbox, loop = f"trial-{uuid.uuid4().hex}", asyncio.Queue[Message](), asyncio.get_running_loop()
        self._inboxes[key] = lambda message: loop.call_soon_threadsafe(inbox.put_nowait, message)
        arguments = key, self._queue.name, worker.VERSION, payload.model_dump_json(), archives
        receiver, future = Receiver(run, planned.id, listener), None
        try:
            self._require_alive(future)
            future = self._client.submit(worker.play, *arguments, key=key, pure=False)
            while not receiver.ended:
                try:
                    async with asyncio.timeout(_POLL_SEC):
                        receiver.take(*await inbox.get())
                except TimeoutError:
                    self._require_alive(future)
                if inbox.empty() and not receiver.is_over and (cause := limiter.exhausted):
                    raise RunBudgetSpent(cause)
        except BaseException as fault:
            with suppress(OSError):
                receiver.end(faults.end_event(fault))
            raise
        finally:
            del self._inboxes[key]
            if future:
                future.release()
        if receiver.ended.status != "scored":
            raise Reported(receiver.ended)

    def close(self) -> None:
        self._closed.set()
        self._receiver.join()

    def _require_alive(self, future: Any) -> None:
        status = future.status if future else None
        if status in ("error", "cancelled") or self.is_lost():
            cause = future.exception() if status == "error" else "its scheduler was lost"
            raise Reported(TrialEnded(status="errored", error=f"The cluster failed: {cause}"))

    def _receive(self) -> None:
        with suppress(OSError, RuntimeError):  # the scheduler has gone, which `_require_alive` reports
            while not self._closed.is_set():
                # Not a `get` that waits: the scheduler logs a traceback each time that one times out.
                if not (batch := self._queue.get(batch=True)):
                    self._closed.wait(_IDLE_SEC)
                for key, *message in batch:
                    if deliver := self._inboxes.get(key):
                        deliver(tuple(message))


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connects to a scheduler. TLS comes from Dask's own configuration."""
    try:
        resolve_address(address)
    except (OSError, ValueError) as error:
        raise InputError(f"`cluster=`: expected an address such as tls://head:8786 ({error}).") from None
    # A client that fails on these takes half a minute to close, and then prints a traceback.
    try:
        security = Security().get_connection_args("client")
    except OSError as error:
        raise InputError(f"`cluster=`: a file in Dask's TLS settings cannot be loaded: {error}") from None
    if address.startswith("tls://") and not security["ssl_context"]:
        raise InputError(
            f"`cluster=`: {address} needs a certificate. Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE and "
            "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT here too."
        )
    if security["require_encryption"] and not address.startswith(("tls://", "wss://")):
        raise InputError("`cluster=`: Dask is set to require TLS, so write the address as tls://HOST:PORT.")
    # It would log a traceback for each try to reach a scheduler that has gone.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    # Dask warns of any scenario over 10 MB, with advice that our users cannot follow.
    warnings.filterwarnings("ignore", message="Sending large graph")
    try:
        client = Client(address, timeout=_CONNECT_SEC, set_as_default=False)
    except (OSError, TypeError, RuntimeError) as error:
        raise HarnessError(f"No Dask scheduler answers at {address}: {error}") from None
    with client, closing(Cluster(client)) as cluster:
        yield cluster
