"""Azure Translator, version 3.0."""

from collections.abc import Sequence
from typing import ClassVar
from urllib.parse import urlencode

from msgspec import Struct

from hexapla.core.languages import LanguageCodes
from hexapla.engines.engine import Capability, Engine, Job
from hexapla.engines.service import MILLION, Price, Reply
from hexapla.engines.web import WebService


class _Translation(Struct):
    text: str


class _Entry(Struct):
    translations: tuple[_Translation]


class Azure(WebService, Engine, kw_only=True):
    url: str = "https://api.cognitive.microsofttranslator.com"
    key_env: str = "AZURE_TRANSLATOR_KEY"
    price: Price = 10
    region: str = ""  # of a regional resource

    takes: ClassVar[frozenset[Capability]] = frozenset({"detection"})
    known_codes: ClassVar[LanguageCodes] = LanguageCodes(
        {tag: tag for tag in ("zh-Hans", "zh-Hant", "sr-Cyrl", "sr-Latn", "mn-Cyrl", "mn-Mong", "iu-Latn", "fr-CA")}
        | {"pt-PT": "pt-pt", "no": "nb", "tl": "fil", "fa-AF": "prs", "hmn": "mww", "kok": "gom"}
        | {"lg": "lug", "rn": "run", "ny": "nya", "ku": "kmr", "ckb": "ku", "ku-Arab": "ku"}  # its ku is Sorani
    )
    most_texts: ClassVar[int] = 1_000
    most_size: ClassVar[int] = 50_000

    def size(self, text: str) -> int:
        """Azure limits and bills UTF-16 units."""
        return len(text.encode("utf-16-le")) // 2

    def cost(self, text: str, job: Job) -> float:
        return self.price * self.size(text) / MILLION

    def meaning(self, status: int, body: str) -> int:
        return 402 if status == 403 and "403001" in body else status

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        query = {"api-version": "3.0", "to": job.target, "textType": "plain" if job.markup == "text" else "html"}
        query |= {"from": job.source} if job.source else {}
        headers = {"Ocp-Apim-Subscription-Key": self.key()}
        headers |= {"Ocp-Apim-Subscription-Region": self.region} if self.region else {}
        body = [{"Text": text} for text in texts]
        entries = await self.request(f"{self.url}/translate?{urlencode(query)}", body, list[_Entry], headers)
        return Reply([entry.translations[0].text for entry in entries])
