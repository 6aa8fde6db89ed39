"""The web application: every route, behind the access checks."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from fastapi import APIRouter, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from hexapla.base.errors import InputError
from hexapla.base.version import VERSION
from hexapla.gateway import deepl, libretranslate, native
from hexapla.gateway.access import Access
from hexapla.gateway.monitoring import Monitor, Timing
from hexapla.gateway.review.wiring import traffic_routes
from hexapla.gateway.service import Gateway
from hexapla.gateway.wire import error_reply
from hexapla.live.config import GatewaySettings


def build_app(gateway: Gateway) -> ASGIApp:
    monitor = Monitor(gateway)
    routers = [deepl.routes(gateway), libretranslate.routes(gateway), native.routes(gateway), monitor.routes()]
    routers.append(traffic_routes(gateway))
    return Timing(guarded_app(routers, gateway.config.gateway, gateway.running), monitor.requests)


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
