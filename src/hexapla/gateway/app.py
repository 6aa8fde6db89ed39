"""The web application, with every route behind the access checks, and the server that runs it."""

import signal
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress

import uvicorn
from fastapi import APIRouter, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.version import VERSION
from hexapla.engines.web import is_loopback
from hexapla.gateway import deepl, libretranslate, native
from hexapla.gateway.access import Access
from hexapla.gateway.connections import CancelOnDisconnect, ImpatientProtocol
from hexapla.gateway.monitoring import Monitor, Timing
from hexapla.gateway.review.backends import traffic_routes
from hexapla.gateway.service import Gateway
from hexapla.gateway.wire import error_reply
from hexapla.pipeline.config import GatewaySettings


def build_app(gateway: Gateway) -> ASGIApp:
    monitor = Monitor(gateway)
    routers = [deepl.routes(gateway), libretranslate.routes(gateway), native.routes(gateway), monitor.routes()]
    routers.append(traffic_routes(gateway))
    return CancelOnDisconnect(Timing(guarded_app(routers, gateway.config.gateway, gateway.running), monitor.requests))


def guarded_app(
    routers: list[APIRouter],
    settings: GatewaySettings,
    running: Callable[[], AbstractAsyncContextManager[None]] | None = None,
) -> ASGIApp:
    """FastAPI's own documentation pages are off, since they load scripts from another site."""
    lifespan = (lambda _: running()) if running else None
    app = FastAPI(title="hexapla", version=VERSION, docs_url=None, redoc_url=None, lifespan=lifespan)
    for router in routers:
        app.include_router(router)
    for kind in (HTTPException, InputError, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refusal)
    return Access(app, settings)


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    if isinstance(error, InputError):
        error = HTTPException(400, str(error).encode(errors="replace").decode())
    if not isinstance(error, HTTPException):
        error = HTTPException(500, "The gateway failed; its log says where")
    return error_reply(request.scope["path"], error)


SHORTEST_KEY = 16
SECONDS_TO_FINISH = 30  # for open requests, at shutdown


def listen(host: str, port: int, settings: GatewaySettings) -> socket.socket:
    keys = [*settings.client_keys(), *settings.review_keys()]
    if not is_loopback(host) and min(map(len, keys), default=0) < SHORTEST_KEY:
        raise InputError(
            f"Other machines can reach {host}, so clients need keys. Put one or more in the environment variable "
            f"{settings.keys_env}, and reviewers' in {settings.review_keys_env}, separated by commas, each of "
            f"{SHORTEST_KEY} characters or more"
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
        http=ImpatientProtocol,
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
