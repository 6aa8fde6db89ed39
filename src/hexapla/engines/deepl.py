"""DeepL's API, version 2."""

import asyncio
import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from hexapla.core.console import log
from hexapla.core.languages import LanguageCodes, LanguagePair, primary
from hexapla.engines.engine import Capability, Engine, Job
from hexapla.engines.service import EngineError, Price, Recovery, Reply
from hexapla.engines.web import WebService

CONTEXT_CHARACTERS = 4_000  # at up to six bytes each, these fit in what `most_size` leaves of the body's 128 KiB


class _Translation(Struct):
    text: str


class _Translations(Struct):
    translations: list[_Translation]


class _Glossary(Struct):
    glossary_id: str
    name: str


class _Glossaries(Struct):
    glossaries: list[_Glossary]


class DeepL(WebService, Engine, kw_only=True):
    key_env: str = "DEEPL_AUTH_KEY"
    price: Price = 25
    glossary_id: str = ""  # of a glossary that the account has; it replaces the uploaded one

    takes: ClassVar[frozenset[Capability]] = frozenset({"detection", "formality", "context", "glossary"})
    known_codes: ClassVar[LanguageCodes] = LanguageCodes(
        {tag: tag for tag in ("en-US", "en-GB", "pt-BR", "pt-PT", "es-419", "zh-Hans", "zh-Hant")} | {"no": "nb"}
    )
    most_texts: ClassVar[int] = 50
    most_size: ClassVar[int] = 100 * 1024

    def codes_for(self, pair: LanguagePair) -> tuple[str, str]:
        source, target = super().codes_for(pair)
        return primary(source).upper(), target.upper()

    def meaning(self, status: int, body: str) -> int:
        return {456: 402, 529: 429}.get(status, status)

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        optional = {
            "source_lang": job.source,
            "context": job.context[:CONTEXT_CHARACTERS],
            "formality": job.formality != "default" and job.formality,
            "tag_handling": job.markup != "text" and job.markup,
            "glossary_id": job.source and (self.glossary_id or await self._glossary_for(job)),
        }
        body = {"text": texts, "target_lang": job.target, **{name: value for name, value in optional.items() if value}}
        reply = await self.request(self._url("translate"), body, _Translations, self._headers())
        return Reply([translation.text for translation in reply.translations])

    async def close(self) -> None:
        self.__dict__.pop("_uploading", None)
        await super().close()

    def _url(self, path: str) -> str:
        usual = "https://api-free.deepl.com" if self.key().endswith(":fx") else "https://api.deepl.com"
        return f"{self.url or usual}/v2/{path}"

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"DeepL-Auth-Key {self.key()}"}

    @cached_property
    def _uploading(self) -> asyncio.Lock:
        return asyncio.Lock()

    @cached_property
    def _glossary_ids(self) -> dict[str, str]:
        return {}

    async def _glossary_for(self, job: Job) -> str:
        """DeepL takes terms only as a stored glossary. It is named after its content, and so uploaded once."""
        if not job.glossary:
            return ""
        entries = {" ".join(source.split()): " ".join(target.split()) for source, target in sorted(job.glossary)}
        body = {
            "source_lang": job.source.lower(),
            "target_lang": primary(job.target),
            "entries": "\n".join(map("\t".join, entries.items())),
            "entries_format": "tsv",
        }
        name = f"hexapla-{hashlib.sha256(msgspec.json.encode(body)).hexdigest()[:16]}"
        async with self._uploading:
            if name not in self._glossary_ids:
                self._glossary_ids[name] = await self._find_or_upload(name, body)
        return self._glossary_ids[name]

    async def _find_or_upload(self, name: str, body: dict[str, Any]) -> str:
        url = self._url("glossaries")
        try:
            stored = (await self.request(url, None, _Glossaries, self._headers())).glossaries
            found = next((glossary for glossary in stored if glossary.name == name), None)
            return (found or await self.request(url, {"name": name, **body}, _Glossary, self._headers())).glossary_id
        except EngineError as error:
            if error.then in (Recovery.RETRY, Recovery.WAIT):
                raise
            log.warning(f"DeepL did not store the glossary, so only the guard enforces it: {error.reason}")
            return ""
