"""Starting and stopping the server."""

import asyncio
import gc
import logging
import os
import signal
import socket
from contextlib import suppress

import uvicorn

from pedcast.errors import UserError
from pedcast.serving.access import check_binding
from pedcast.serving.app import create_app
from pedcast.serving.service import Service

STOP_SECONDS = 5  # that requests under way get to finish
IDLE_SECONDS = 75  # before a connection is closed; longer than proxies keep theirs, or a request could cross the close
log = logging.getLogger(__name__)


def serve(service: Service, host: str, port: int, token: str | None) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then save the sites."""
    check_binding(host, token)
    # uvicorn raises the signal again once it has stopped. As an interrupt, it lets the workers finish first.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with _bound(host, port) as listener, suppress(KeyboardInterrupt):
        asyncio.run(_run(service, listener, token))


async def _run(service: Service, listener: socket.socket, token: str | None) -> None:
    config = uvicorn.Config(
        create_app(service, token),
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    async with service.running():
        gc.freeze()
        listener.listen()
        host, port = listener.getsockname()[:2]
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        log.info(f"Serving {service.model.version} at {address}, with sites in {service.folder}. See {address}/docs")
        await uvicorn.Server(config).serve([listener])
        await asyncio.sleep(0)  # the signal's cancellation arrives here, and not while the sites are being saved


def _bound(host: str, port: int) -> socket.socket:
    """A socket that holds the port, so that a taken one shows before the model loads."""
    # asyncio turns off Nagle's delay of 40 ms only on a socket that names its protocol.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Give another --port or --host.") from None
    return listener
