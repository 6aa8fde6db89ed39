"""DeepL's protocol, version 2."""

from typing import Literal

from fastapi import APIRouter
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hexapla.core.languages import LanguagePair, language_name, parse_tag, primary
from hexapla.engines.engine import Formality
from hexapla.gateway.service import ClientRequest, Gateway
from hexapla.gateway.wire import as_struct, json_reply, read_fields

UNLIMITED = 10**12  # a limit of 0 would read as reached
_USUAL_VARIANT = {"en": "en-US", "pt": "pt-BR"}  # DeepL's client refuses the bare codes as targets
# Options that are accepted only at a value that asks for nothing.
_HARMLESS: dict[str, tuple[object, ...]] = {
    "split_sentences": ("1", 1),
    "preserve_formatting": (False, "0", "false"),
    "outline_detection": (True, "1", "true"),
    "model_type": ("prefer_quality_optimized", "quality_optimized", "latency_optimized"),  # aims, which promise nothing
    **dict.fromkeys(("splitting_tags", "non_splitting_tags", "glossary_ids", "custom_instructions"), ([], "")),
}
_HARMLESS_IN_HTML = _HARMLESS | {"split_sentences": ("1", 1, "nonewlines")}  # DeepL's default there


class _Translate(Struct):
    text: list[str] | str
    target_lang: str
    source_lang: str = ""
    context: str = ""
    formality: Formality = "default"
    tag_handling: Literal["xml", "html", ""] = ""
    ignore_tags: list[str] | str = ""
    glossary_id: str = ""
    show_billed_characters: bool = True

    def __post_init__(self) -> None:
        if self.target_lang.upper() == "PT":  # European to DeepL, and Brazilian as a language tag
            self.target_lang = "pt-PT"


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter(prefix="/v2", include_in_schema=False)

    @router.post("/translate")
    async def translate(request: Request) -> Response:
        fields = await read_fields(request, lists=("text", "ignore_tags"))
        harmless = _HARMLESS_IN_HTML if fields.get("tag_handling") == "html" else _HARMLESS
        asked = as_struct({name: one for name, one in fields.items() if one not in harmless.get(name, ())}, _Translate)
        translations = [
            {
                "detected_source_language": primary(served.pair.source).upper(),
                "text": served.text,
                "billed_characters": len(served.result.segment.source),
            }
            for served in await gateway.translate(_client_request(asked, gateway))
        ]
        return json_reply({"translations": translations})

    @router.api_route("/usage", methods=["GET", "POST"])
    async def usage() -> Response:
        return json_reply({"character_count": gateway.spending.characters, "character_limit": UNLIMITED})

    @router.api_route("/languages", methods=["GET", "POST"])
    async def languages(request: Request) -> Response:
        if (await read_fields(request)).get("type") != "target":
            return json_reply([_entry(tag) for tag in sorted({primary(pair.source) for pair in gateway.known_pairs})])
        formal = {
            _USUAL_VARIANT.get(one.target, one.target): gateway.serves(one, "more") for one in gateway.known_pairs
        }
        return json_reply([_entry(tag) | {"supports_formality": formal[tag]} for tag in sorted(formal)])

    return router


def _client_request(asked: _Translate, gateway: Gateway) -> ClientRequest:
    if asked.glossary_id:
        _check_glossary(asked, gateway)
    names = asked.ignore_tags if isinstance(asked.ignore_tags, str) else ",".join(asked.ignore_tags)
    if names and not asked.tag_handling:
        raise HTTPException(400, "ignore_tags needs tag_handling")
    texts = [asked.text] if isinstance(asked.text, str) else asked.text
    markup, ignored = asked.tag_handling or "text", set(names.replace(",", " ").split())
    return ClientRequest(texts, asked.source_lang, asked.target_lang, markup, asked.formality, asked.context, ignored)


def _check_glossary(asked: _Translate, gateway: Gateway) -> None:
    """A configured glossary always applies. Its id is the name of its pair."""
    pair = LanguagePair(parse_tag(asked.source_lang or "und"), parse_tag(asked.target_lang))
    if str(gateway.config.named_pair(pair)) != asked.glossary_id or not gateway.config.pair(pair).glossary:
        raise HTTPException(400, "glossary_id needs source_lang, and must name a pair that has a glossary, like en-de")


def _entry(tag: str) -> dict[str, object]:
    return {"language": tag.upper(), "name": language_name(tag)}
