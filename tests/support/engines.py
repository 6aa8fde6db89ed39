"""An engine that lives in the test's process and does what it is told."""

import asyncio

from hexapla.core.languages import LanguageCodes
from hexapla.engines.engine import Engine, Reply
from hexapla.pipeline.config import Config


class Scripted(Engine, kw_only=True):
    label: str = ""
    known_codes = LanguageCodes(any_variant=True)

    async def translate(self, texts, job):
        self.calls.append((list(texts), job))
        await asyncio.sleep(self.delay(texts) if callable(self.delay) else self.delay)
        return Reply([self.answer(text) for text in texts])

    def asked(self):
        return [text for texts, _ in self.calls for text in texts]


class Attentive(Scripted):
    takes = frozenset({"detection", "formality", "context", "terms"})


def scripted(label, answer=None, delay=0, kind=Scripted, **settings):
    """By default it answers `text (label)`. `delay` is in seconds, or a function of the batch."""
    engine = kind(label=label, **settings)
    engine.calls, engine.delay = [], delay
    engine.answer = answer or (lambda text: f"{text} ({label})")
    return engine


def raising(error):
    def answer(text):
        raise error

    return answer


def config_of(folder, *engines, pairs=None, gateway=None, **named):
    extra = {"gateway": gateway} if gateway else {}
    return Config({engine.label: engine for engine in engines} | named, folder / "data", pairs=pairs or {}, **extra)
