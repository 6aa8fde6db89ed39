"""Listening, and running an application until a signal ends it."""

import signal
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from hexapla.base.errors import InputError
from hexapla.base.progress import log
from hexapla.engines.safety import is_loopback
from hexapla.live.config import GatewaySettings

SHORTEST_KEY = 16
SECONDS_TO_FINISH = 30  # for open requests, at shutdown


def listen(host: str, port: int, settings: GatewaySettings) -> socket.socket:
    keys = settings.client_keys()
    if not is_loopback(host) and min(map(len, keys), default=0) < SHORTEST_KEY:
        raise InputError(
            f"Other machines can reach {host}, so clients need keys. Put one or more in the environment variable "
            f"{settings.keys_env}, separated by commas, each of {SHORTEST_KEY} characters or more"
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error.strerror}); give another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    """There is no access log, since a query string can hold a user's text or key."""
    host, port = listener.getsockname()[:2]
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        lifespan="on",
        ws="none",
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    log.info(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises the signal again once it has shut down
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
