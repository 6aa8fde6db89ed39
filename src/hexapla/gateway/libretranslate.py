"""LibreTranslate's protocol."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter
from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from hexapla.core.languages import language_name
from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.gateway.detection import Guess
from hexapla.gateway.service import ClientRequest, Gateway, Served
from hexapla.gateway.wire import as_struct, json_reply, read_fields

_OLD_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}
Filled = Annotated[str, Meta(min_length=1)]


class _Translate(Struct):
    q: Annotated[list[str], Meta(min_length=1)] | Filled
    source: Filled
    target: Filled
    format: Literal["text", "html", ""] = "text"
    alternatives: Annotated[int, Meta(ge=0)] = 0


class _Detect(Struct):
    q: Filled


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.post("/translate")
    async def translate(request: Request) -> Response:
        asked = as_struct(await read_fields(request), _Translate)
        return json_reply(await _translate(asked, gateway))

    @router.post("/detect")
    async def detect(request: Request) -> Response:
        texts = [as_struct(await read_fields(request), _Detect).q]
        gateway.check_size(texts)
        return json_reply([_detected(guess) for guess in await gateway.guess(texts)])

    @router.api_route("/languages", methods=["GET", "POST"])
    async def languages() -> Response:
        targets: dict[str, list[str]] = {tag: [] for pair in sorted(gateway.known_pairs) for tag in pair}
        for source, target in sorted(gateway.known_pairs):
            targets[source].append(target)
        return json_reply(
            [{"code": tag, "name": language_name(tag), "targets": targets[tag]} for tag in sorted(targets)]
        )

    @router.get("/frontend/settings")
    async def settings() -> Response:
        keyed = bool(gateway.config.gateway.client_keys())
        unsupported = {"suggestions": False, "filesTranslation": False, "supportedFilesFormat": []}
        return json_reply({"charLimit": SEGMENT_CHARACTERS, "keyRequired": keyed, "apiKeys": keyed, **unsupported})

    return router


async def _translate(asked: _Translate, gateway: Gateway) -> dict[str, object]:
    source, target = (_OLD_CODES.get(code.lower(), code) for code in (asked.source, asked.target))
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    client_request = ClientRequest(texts, None if source.lower() == "auto" else source, target, asked.format or "text")
    answers = await gateway.translate(client_request)
    columns: dict[str, list[object]] = {"translatedText": [served.text for served in answers]}
    if not client_request.source:
        columns["detectedLanguage"] = [_detected(served.guess) for served in answers if served.guess]
    if asked.alternatives:
        columns["alternatives"] = [_runners_up(served, asked.alternatives) for served in answers]
    return {name: values[0] if isinstance(asked.q, str) else values for name, values in columns.items()}


def _detected(guess: Guess) -> dict[str, object]:
    return {"language": guess.language, "confidence": round(100 * guess.probability, 1)}


def _runners_up(served: Served, most: int) -> list[str]:
    return [choice.text for choice in islice(served.setup.options.ranking(served.result), 1, 1 + most)]
