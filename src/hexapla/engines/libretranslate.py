"""A LibreTranslate server. Its operator sets the limits, so a refused batch is split until it fits."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct

from hexapla.core.languages import LanguageCodes
from hexapla.engines.engine import Engine, Job
from hexapla.engines.service import Reply
from hexapla.engines.web import WebService


class _Reply(Struct, rename="camel"):
    translated_text: list[str]


class LibreTranslate(WebService, Engine, kw_only=True):
    url: str = "http://127.0.0.1:5000"

    known_codes: ClassVar[LanguageCodes] = LanguageCodes(
        {"zh-Hans": "zh-Hans", "zh-Hant": "zh-Hant", "pt": "pt", "pt-PT": "pt", "pt-BR": "pt-BR", "no": "nb"}
        | {"fil": "tl"}
    )

    def meaning(self, status: int, body: str) -> int:
        return 401 if status == 400 and "API key" in body else status

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        # Never "auto": the server would guess one language for the whole batch.
        form = "text" if job.markup == "text" else "html"
        body = {"q": texts, "source": job.source, "target": job.target, "format": form}
        body |= {"api_key": self.key()} if self.key_env else {}
        return Reply((await self.request(f"{self.url}/translate", body, _Reply, {})).translated_text)
