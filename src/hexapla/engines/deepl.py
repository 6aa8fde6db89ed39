"""DeepL's API, version 2."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeVar

from msgspec import Struct

from hexapla.core.languages import LanguageCodes, LanguagePair, primary
from hexapla.engines.deepl_glossary import StoredGlossary
from hexapla.engines.engine import Capability, Engine, Job
from hexapla.engines.service import Price, Reply
from hexapla.engines.web import WebService

T = TypeVar("T")
CONTEXT_CHARACTERS = 4_000  # at up to six bytes each, these fit in what `most_size` leaves of the body's 128 KiB


class _Translation(Struct):
    text: str


class _Translations(Struct):
    translations: list[_Translation]


class DeepL(WebService, Engine, kw_only=True):
    key_env: str = "DEEPL_AUTH_KEY"
    price: Price = 25
    glossary_id: str = ""  # of a glossary that the account has; it replaces the uploaded one
    model_type: Literal["prefer_quality_optimized", "quality_optimized", "latency_optimized"] = (
        "prefer_quality_optimized"
    )

    takes: ClassVar[frozenset[Capability]] = frozenset({"detection", "formality", "context", "glossary"})
    known_codes: ClassVar[LanguageCodes] = LanguageCodes(
        {tag: tag for tag in ("en-US", "en-GB", "pt-BR", "pt-PT", "es-419", "de-CH", "fr-CA", "zh-Hans", "zh-Hant")}
        | {"no": "nb", "fil": "tl", "ku": "kmr", "ku-Arab": "ckb", "kok": "gom"}
    )
    most_texts: ClassVar[int] = 50
    most_size: ClassVar[int] = 100 * 1024

    def codes_for(self, pair: LanguagePair) -> tuple[str, str]:
        source, target = super().codes_for(pair)
        return primary(source).upper(), target.upper()

    def meaning(self, status: int, body: str) -> int:
        return {456: 402, 529: 429}.get(status, status)

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        if self.glossary_id or not (job.source and job.glossary):
            return await self._translate(texts, job, self.glossary_id)
        async with self._stored.holding(job) as glossary_id:
            return await self._translate(texts, job, glossary_id)

    async def close(self) -> None:
        self.__dict__.pop("_stored", None)
        await super().close()

    async def _translate(self, texts: Sequence[str], job: Job, glossary_id: str) -> Reply:
        optional = {
            "source_lang": job.source,
            "context": job.context[:CONTEXT_CHARACTERS],
            "formality": job.formality != "default" and job.formality,
            "tag_handling": job.markup != "text" and job.markup,
            "glossary_id": job.source and glossary_id,
        }
        body = {"text": texts, "target_lang": job.target, "model_type": self.model_type}
        body |= {name: value for name, value in optional.items() if value}
        reply = await self._call("POST", "v2/translate", body, _Translations)
        return Reply([translation.text for translation in reply.translations])

    async def _call(self, method: str, path: str, body: Any, shape: type[T]) -> T:
        usual = "https://api-free.deepl.com" if self.key().endswith(":fx") else "https://api.deepl.com"
        headers = {"Authorization": f"DeepL-Auth-Key {self.key()}"}
        return await self.request(f"{self.url or usual}/{path}", body, shape, headers, method)

    @cached_property
    def _stored(self) -> StoredGlossary:
        return StoredGlossary(self._call)
