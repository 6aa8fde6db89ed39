"""What the services reached over HTTP share: keys, connections and the meaning of status codes."""

import asyncio
import ipaddress
import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, ClassVar, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec

from hexapla.core.limits import REPLY_BYTES
from hexapla.engines.service import EngineError, Recovery, Service

T = TypeVar("T")
LOST_BY_PROXY = (502, 504, 520, 524)  # the service behind it may have done the work, and billed it


class WebService(Service, kw_only=True):
    url: str = ""
    key_env: str = ""  # the environment variable that holds the key

    moderates: ClassVar[bool] = False  # its 403 can be about one text, and not the key

    def __post_init__(self) -> None:
        super().__post_init__()
        check_variable_name(self.key_env)
        self.url = self.url.rstrip("/")
        address = urlsplit(self.url)
        if self.url and (address.scheme not in ("http", "https") or not address.hostname or address.port == 0):
            raise ValueError("url must look like https://host or http://host:port")
        if address.username or address.password or address.query:
            raise ValueError("url must hold no password or query; name a variable with the key in key_env")

    def key(self) -> str:
        """Read at each call and kept nowhere."""
        key = os.environ.get(self.key_env, "").strip()
        if self.key_env and not key:
            raise EngineError(f"it has no key; set the environment variable {self.key_env}", Recovery.STOP)
        if not (key.isascii() and key.isprintable()):
            raise EngineError(f"{self.key_env} holds characters that no key has; copy the key again", Recovery.STOP)
        return key

    def secrets(self) -> list[str]:
        return os.environ.get(self.key_env, "").split()

    def size(self, text: str) -> int:
        return len(msgspec.json.encode(text)) + 1

    @cached_property
    def _sessions(self) -> dict[asyncio.AbstractEventLoop, aiohttp.ClientSession]:
        """Threads and forked processes may share a configuration, but not its connections."""
        return {}

    def _session(self) -> aiohttp.ClientSession:
        """With no limits of its own, since the dispatcher keeps the time and the count."""
        if (loop := asyncio.get_running_loop()) not in self._sessions:
            connector, jar, no_limit = aiohttp.TCPConnector(limit=0), aiohttp.DummyCookieJar(), aiohttp.ClientTimeout()
            self._sessions[loop] = aiohttp.ClientSession(connector=connector, cookie_jar=jar, timeout=no_limit)
        return self._sessions[loop]

    async def close(self) -> None:
        if session := self._sessions.pop(asyncio.get_running_loop(), None):
            await session.close()

    async def request(self, url: str, body: Any, shape: type[T], headers: dict[str, str], method: str = "POST") -> T:
        """Send the body as JSON, or GET if there is none, and decode a reply of the given shape."""
        method, data = ("GET", None) if body is None else (method, msgspec.json.encode(body))
        headers = {"Content-Type": "application/json", **headers}
        try:  # a redirect could take the text and the key to a service that the user did not name
            async with self._session().request(
                method, url, data=data, headers=headers, proxy=_proxy_for(url), allow_redirects=False
            ) as response:
                content = await _read(response)
        except aiohttp.ClientConnectorError as error:
            raise EngineError(f"cannot connect to {urlsplit(url).netloc}", Recovery.RETRY, detail=str(error)) from None
        except aiohttp.ClientError as error:
            raise EngineError(f"the connection broke ({type(error).__name__})", Recovery.RETRY, billed=True) from None
        if response.status >= 300:
            pause = _pause(response.headers.get("Retry-After", ""))
            raise self._error(response.status, content.decode(errors="replace"), pause)
        try:
            return msgspec.json.decode(content, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise EngineError("its reply is not in the service's format; check url", billed=True) from None

    def meaning(self, status: int, body: str) -> int:
        """The usual HTTP status for what the service means; 402 stands for a spent quota."""
        return status

    def _error(self, given: int, body: str, pause: float) -> EngineError:
        status, note = self.meaning(given, body), f"(HTTP {given})"
        if status == 403 and self.moderates:
            return EngineError(f"it refused the text or the key {note}; check {self.key_env or 'key_env'}")
        if status in (401, 403):  # no detail: services quote the key, whole or in part
            return EngineError(f"it refused the key {note}; check {self.key_env or 'key_env'}", Recovery.STOP)
        if status == 402 and not (
            given == 402 and pause
        ):  # OpenRouter names a pause where calls in flight hold the money
            return EngineError(f"its quota is spent {note}", Recovery.STOP)
        if status in (402, 429):
            return EngineError(f"it is asked too fast {note}; lower concurrency", Recovery.WAIT, wait=pause)
        if status in (408, 409) or status >= 500:
            return EngineError(
                f"it failed {note}", Recovery.RETRY, detail=body, wait=pause, billed=given in LOST_BY_PROXY
            )
        return EngineError(f"it refused the request {note}", detail=body)


async def _read(response: aiohttp.ClientResponse) -> bytearray:
    content = bytearray()
    async for part in response.content.iter_any():
        content += part
        if len(content) > REPLY_BYTES:
            raise EngineError(f"its reply is longer than {REPLY_BYTES:,} bytes", billed=True)
    return content


def _proxy_for(url: str) -> str | None:
    """As the environment says, except that text meant for this machine never leaves it."""
    address = urlsplit(url)
    direct = is_loopback(address.hostname or "") or proxy_bypass(address.netloc)
    return None if direct else getproxies().get(address.scheme)


def _pause(value: str) -> float:
    """Retry-After is a number of seconds or a date."""
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return float(parsedate_to_datetime(value).timestamp() - time.time())
    return 0


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_variable_name(name: str) -> None:
    """Messages show this name, so a key pasted in its place has to be caught first."""
    if not re.fullmatch(r"(?:[A-Za-z]\w*_\w*|[A-Z]+\d?)?", name) or re.search(r"[A-Za-z\d]{20}", name):
        raise ValueError("give the name of an environment variable, such as MY_KEY, never the key itself")
