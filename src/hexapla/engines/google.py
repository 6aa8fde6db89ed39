"""Google Cloud Translation, Basic edition (version 2), which is the one that takes API keys."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct

from hexapla.core.languages import LanguageCodes
from hexapla.engines.engine import Capability, Engine, Job
from hexapla.engines.service import Price, Reply
from hexapla.engines.web import WebService


class _Translation(Struct, rename="camel"):
    translated_text: str


class _Data(Struct):
    translations: list[_Translation]


class _Reply(Struct):
    data: _Data


class Google(WebService, Engine, kw_only=True):
    url: str = "https://translation.googleapis.com"
    key_env: str = "GOOGLE_API_KEY"
    price: Price = 20

    takes: ClassVar[frozenset[Capability]] = frozenset({"detection"})
    known_codes: ClassVar[LanguageCodes] = LanguageCodes(
        {"zh-Hans": "zh-CN", "zh-Hant": "zh-TW", "pt-PT": "pt-PT", "fr-CA": "fr-CA", "nb": "no", "fil": "tl"}
        | {"kmr": "ku", "ku-Arab": "ckb", "kok": "gom"}
    )
    most_texts: ClassVar[int] = 128
    most_size: ClassVar[int] = 99_000

    def meaning(self, status: int, body: str) -> int:
        if status == 403 and "Rate Limit Exceeded" in body:
            return 429
        if status == 403 and "Daily Limit Exceeded" in body:
            return 402
        return 401 if status == 400 and "API key" in body else status

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        # Unless told otherwise Google reads HTML, and answers with entities.
        body = {"q": texts, "target": job.target, "format": "text" if job.markup == "text" else "html"}
        body |= {"source": job.source} if job.source else {}
        headers = {"X-Goog-Api-Key": self.key()}  # not ?key=, since addresses end up in logs
        reply = await self.request(f"{self.url}/language/translate/v2", body, _Reply, headers)
        return Reply([translation.translated_text for translation in reply.data.translations])
