"""Worker processes: each holds one object, whose methods the server calls in turn over a socket."""

import asyncio
import logging
import multiprocessing
import os
import pickle
import pkgutil
import signal
import socket
import sys
from collections import deque
from contextlib import suppress
from typing import Any

from pedcast.errors import UserError, speaking_to
from pedcast.models.trust import code_is_trusted, trusting_code
from pedcast.serving.limits import Refusal

LENGTH = 8  # bytes that give a message's size
log = logging.getLogger(__name__)


def _context() -> Any:
    """On Linux, workers fork from one process that has imported torch: they start at once and share its memory."""
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # the processes are the parallelism
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pedcast.serving.forecast_worker"])
    return context


class Worker:
    """A process that holds `kind(*arguments)`, where `kind` is "module:Class", so that the server need not import it.

    When its socket closes, for whatever reason, it calls the object's `close` and ends.
    """

    def __init__(self, kind: str, *arguments: Any) -> None:
        self.kind, self.arguments, self.alive = kind, arguments, False
        self._waiting: deque[asyncio.Future] = deque()

    async def start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            arguments = theirs, self.kind, self.arguments, code_is_trusted.get()
            self.process = _context().Process(target=_work, args=arguments)
            await asyncio.to_thread(self.process.start)
        reader, self._writer = await asyncio.open_connection(sock=ours, limit=2**22)
        self.alive, self._reading = True, asyncio.create_task(self._read(reader))

    async def call(self, method: str, *arguments: Any) -> Any:
        """The method's result. Calls run in the order in which they are made."""
        if not self.alive:
            raise _stopped()
        self._waiting.append(result := asyncio.get_running_loop().create_future())
        self._writer.write(_message((method, arguments)))
        return await result

    async def stop(self, patience: float) -> None:
        """Let the worker finish its work, and kill it if that takes more than so many seconds."""
        if self.alive:
            self.alive = False
            self._writer.write_eof()
            if (await asyncio.wait([self._reading], timeout=patience))[1]:
                self.process.kill()

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while size := int.from_bytes(await reader.readexactly(LENGTH)):
                self._settle(pickle.loads(await reader.readexactly(size)))
        self.alive = False
        self._writer.close()
        while self._waiting:
            self._settle(_stopped())

    def _settle(self, value: Any) -> None:
        if not (result := self._waiting.popleft()).cancelled():
            (result.set_exception if isinstance(value, Exception) else result.set_result)(value)


def _stopped() -> Refusal:
    return Refusal("A worker process has stopped, and is being started again. Try again in a second.", 503)


def _message(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH) + data


def _work(connection: socket.socket, kind: str, arguments: tuple[Any, ...], trust_code: bool) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # a terminal or systemd sends them to every process at once
        signal.signal(number, signal.SIG_IGN)
    # The notes on people's tracks go into the answers, and would flood the log.
    logging.getLogger("pedcast").setLevel(logging.ERROR)
    logging.getLogger("pedcast.serving").setLevel(logging.INFO)
    connection.setblocking(True)
    with connection, connection.makefile("rb") as incoming, speaking_to("json"), trusting_code(trust_code):
        held = pkgutil.resolve_name(kind)(*arguments)
        with suppress(ConnectionError):
            while (size := int.from_bytes(incoming.read(LENGTH))) and len(data := incoming.read(size)) == size:
                connection.sendall(_message(_result(held, *pickle.loads(data))))
        held.close()


def _result(held: Any, method: str, arguments: tuple[Any, ...]) -> Any:
    try:
        return getattr(held, method)(*arguments)
    except UserError as error:
        return Refusal(str(error), getattr(error, "status", 400))
    except Exception as error:
        log.exception(f"{method} failed.")
        return Refusal(f"The server failed with {type(error).__name__}. Its log has the cause.", 500)
