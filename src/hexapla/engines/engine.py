"""The interface of a translation engine."""

from collections.abc import Hashable, Sequence
from typing import ClassVar, Literal, NamedTuple

from hexapla.core.languages import LanguageCodes, LanguagePair, own_code
from hexapla.core.segment import Markup
from hexapla.engines.brief import Brief, Terms
from hexapla.engines.replies import cleaned
from hexapla.engines.service import EngineError, Reply, Service
from hexapla.text.codes.markup import repair_markup

Formality = Literal["default", "more", "less", "prefer_more", "prefer_less"]
Capability = Literal["detection", "formality", "context", "terms", "glossary", "brief"]


PROBE = "Good morning"


class Job(NamedTuple):
    """What the texts of one call share. A feature that the engine does not take stays at its default."""

    source: str  # the engine's own code; empty where it is to detect the language
    target: str
    markup: Markup = "text"
    formality: Formality = "default"
    context: str = ""
    terms: Terms = ()  # the glossary entries that occur in the text
    glossary: frozenset[tuple[str, str]] = frozenset()  # all entries, for a service that stores glossaries
    # An engine that takes a "brief" gets each text as a `Brief`, with its own markup, context and terms, and these:
    style: str = ""  # the target language's style guide
    scope: Hashable = None  # texts share a call only within it, such as one request to the gateway


class Engine(Service, kw_only=True):
    """Subclass this and write `translate`. Batching, retries, timeouts, the cache and the cap are done for you."""

    takes: ClassVar[frozenset[Capability]] = frozenset()
    known_codes: ClassVar[LanguageCodes] = LanguageCodes()

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        """Translate one batch, or raise `EngineError`."""
        raise NotImplementedError

    async def answer_batch(self, inputs: Sequence[str], job: Job) -> Reply:
        reply = await self.translate(inputs, job)
        if len(reply.texts) != len(inputs):
            return reply
        return reply._replace(texts=[_tidy(*pair, job) for pair in zip(reply.texts, inputs, strict=True)])

    def probe_for(self, job: Job) -> tuple[str, Job]:
        """An engine may refuse a pair, a markup or a formality as a whole."""
        return PROBE, Job(job.source, job.target, job.markup, job.formality)

    def codes_for(self, pair: LanguagePair) -> tuple[str, str]:
        """Its own codes for the pair. Raises `EngineError` rather than pass one variant off as another."""
        self.check_listed(pair)
        target = own_code(self.codes, pair.target) or self.known_codes.target(pair.target)
        if target is None:
            raise EngineError(f'it has no {pair.target}; name a code to use, as codes = {{{pair.target} = "..."}}')
        return own_code(self.codes, pair.source, is_source=True) or self.known_codes.source(pair.source), target


def _tidy(answer: str | EngineError, asked: str | Brief, job: Job) -> str | EngineError:
    source, markup = (asked.text, asked.markup) if isinstance(asked, Brief) else (asked, job.markup)
    answer = cleaned(answer, source, job.target) if isinstance(answer, str) else answer
    return repair_markup(answer, source) if isinstance(answer, str) and markup != "text" else answer
