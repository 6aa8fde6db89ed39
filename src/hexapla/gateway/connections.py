"""What becomes of a client that falls silent or goes away."""

import asyncio
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

SECONDS_FOR_HEAD = 10


class ImpatientProtocol(HttpToolsProtocol):
    """uvicorn times only the silence after a reply, so a client that sends nothing, or a byte at a time, stays."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        self._timer = self.loop.call_later(SECONDS_FOR_HEAD, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()


class CancelOnDisconnect:
    """ASGI middleware that ends a request when its client has gone, so that nothing more is paid for."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        watcher: asyncio.Task[None] | None = None

        async def watch() -> None:
            await receive()  # after the body, only a disconnection comes
            patience.reschedule(0)

        async def receive_and_watch() -> Message:
            nonlocal watcher
            message = await receive()
            if not (watcher or message.get("more_body")):
                watcher = asyncio.create_task(watch())
            return message

        async def send_unwatched(message: Message) -> None:
            if watcher:  # the end of the reply would pass for a disconnection
                watcher.cancel()
            await send(message)

        try:
            async with asyncio.timeout(None) as patience:
                await self._app(scope, receive_and_watch, send_unwatched)
        except TimeoutError:
            if not patience.expired():
                raise
        finally:
            if watcher:
                watcher.cancel()
