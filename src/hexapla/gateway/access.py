"""The checks in front of every route: where a request comes from, its key, its rate and its size."""

import asyncio
import base64
import hashlib
import hmac
import time
import traceback
from contextlib import suppress
from contextvars import ContextVar

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hexapla.core.console import log
from hexapla.engines.web import is_loopback
from hexapla.gateway.wire import LIBRE_PATHS, error_reply, is_deepl, read_fields
from hexapla.pipeline.config import GatewaySettings

KEYLESS_PATHS = frozenset({"/health", "/languages", "/frontend/settings"})
TRANSLATING_PATHS = LIBRE_PATHS | {"/v1/translate"}  # and all of DeepL's
MONITORING_PATHS = frozenset({"/metrics", "/openapi.json"})  # they hold no text
SECONDS_FOR_BODY = 30
CLIENT = ContextVar("client", default="")  # a hash of the key of the request being served
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="hexapla", charset="UTF-8"'}
_SAFETY_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Access:
    """ASGI middleware. It also keeps failures out of the log, whose messages could quote a user's text."""

    def __init__(self, app: ASGIApp, settings: GatewaySettings) -> None:
        self._app, self._settings = app, settings
        self._for_other_pages = CORSMiddleware(app, settings.origins, ("GET", "POST"), ("Authorization",))
        self._review_keys = [key.encode() for key in settings.review_keys()]
        self._keys = [*self._review_keys, *(key.encode() for key in settings.client_keys())]
        self._allowances: dict[bytes | None, tuple[float, float]] = {}  # by key: requests left, and as of when
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SAFETY_HEADERS]
            await send(message)

        try:
            with suppress(ClientDisconnect):
                await self._serve(Request(scope, receive), send_safely)
        except HTTPException as error:
            await error_reply(scope["path"], error)(scope, receive, send_safely)
        except Exception as error:  # the application has answered it with a 500
            log.error(f"{type(error).__name__} in a request, at\n{''.join(traceback.format_tb(error.__traceback__))}")

    async def _serve(self, request: Request, send: Send) -> None:
        self._check_host(request)
        app = self._for_other_pages if self._is_from_other_page(request) else self._app
        body = await self._body(request)
        await self._admit(Request(request.scope, _replay(body, request.receive)))
        self._in_flight += 1
        try:
            await app(request.scope, _replay(body, request.receive), send)
        finally:
            self._in_flight -= 1

    def _check_host(self, request: Request) -> None:
        """Without keys, another name means a web page whose name was pointed at this machine, or a proxy."""
        host = request.headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        proxied = "x-forwarded-for" in request.headers or "forwarded" in request.headers
        if not self._keys and (proxied or not is_loopback(name)):
            raise HTTPException(403, f"Without keys only localhost is served; set {self._settings.keys_env}")

    def _is_from_other_page(self, request: Request) -> bool:
        """Browsers name the page behind every POST. A listed one may translate, but not read what is stored."""
        origin, path = request.headers.get("origin"), request.scope["path"]
        if origin is None or origin.partition("://")[2] == request.headers.get("host"):
            return False
        if origin in self._settings.origins and _translates(path):
            return True
        raise HTTPException(403, "This web page may not call the gateway; list it in origins under [gateway]")

    async def _body(self, request: Request) -> bytes:
        limit, declared, body = self._settings.request_bytes, int(request.headers.get("content-length", 0)), bytearray()
        try:
            async with asyncio.timeout(SECONDS_FOR_BODY):
                async for part in request.stream():
                    body += part
                    if max(declared, len(body)) > limit:
                        raise HTTPException(413, f"A request may have {limit:,} bytes; send fewer texts at a time")
        except TimeoutError:
            raise HTTPException(408, f"The request did not arrive within {SECONDS_FOR_BODY} seconds") from None
        return bytes(body)

    async def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if path == "/health":
            return
        needs_key = bool(self._keys) and path not in KEYLESS_PATHS and request.method != "OPTIONS"
        given = await _key_in(request) if needs_key else b""
        key = next((key for key in self._keys if hmac.compare_digest(key, given)), None)
        self._count(key)
        CLIENT.set(hashlib.sha256(key).hexdigest() if key else "")
        if needs_key and not (_translates(path) or path in MONITORING_PATHS or key in self._review_keys):
            raise self._review_refusal()
        if needs_key and not key:
            raise _key_refusal(path, given=bool(given))

    def _review_refusal(self) -> HTTPException:
        """A browser asks for another password only after a 401."""
        reason = "A client's key only translates, and all else takes a reviewer's key"
        if self._review_keys:
            return HTTPException(401, reason, _CHALLENGE)
        return HTTPException(403, f"{reason}. There is none yet: set {self._settings.review_keys_env}, and start again")

    def _count(self, key: bytes | None) -> None:
        """A token bucket that holds one second's worth. All requests with no valid key share one."""
        rate, now = self._settings.requests_per_second, time.monotonic()
        left, then = self._allowances.get(key, (rate, now))
        left = min(rate, left + (now - then) * rate)
        if left < 1:
            raise HTTPException(429, f"At most {rate:,} requests a second; slow down", {"Retry-After": "1"})
        if self._in_flight >= self._settings.requests_in_flight:
            raise HTTPException(429, "Too many requests are in flight; try again shortly", {"Retry-After": "1"})
        self._allowances[key] = left - 1, now


def _translates(path: str) -> bool:
    return is_deepl(path) or path in TRANSLATING_PATHS


def _key_refusal(path: str, *, given: bool) -> HTTPException:
    """With the status that each protocol's clients expect."""
    message = "The API key is wrong" if given else "An API key is required"
    if is_deepl(path):
        return HTTPException(403, message)
    if path in LIBRE_PATHS:
        return HTTPException(403 if given else 400, message)
    return HTTPException(401, message, _CHALLENGE)


async def _key_in(request: Request) -> bytes:
    """In the Authorization header under any scheme or, for the two protocols, in a field."""
    path = request.scope["path"]
    if (key := _key_in_header(request.headers)) or not (is_deepl(path) or path in LIBRE_PATHS):
        return key
    fields = await read_fields(request)
    return str(fields.get("api_key") or fields.get("auth_key") or "").encode()


def _key_in_header(headers: Headers) -> bytes:
    scheme, _, key = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":  # a browser's sign-in box: any name, and the key as password
        with suppress(ValueError):
            return base64.b64decode(key).partition(b":")[2]
    return key.strip()


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replayed() -> Message:
        return unread.pop() if unread else await receive()

    return replayed
