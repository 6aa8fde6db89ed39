"""Turning an item into what one engine is asked, and questions into batches within that engine's limits."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from hexapla.corpus.language import LanguagePair
from hexapla.engines.engine import Engine, EngineError, Formality, Job, Markup, Terms
from hexapla.guards.glossary import Glossary
from hexapla.live.request import Item


class Question(msgspec.Struct, frozen=True, gc=False):
    text: str
    job: Job
    key: bytes  # a hash of all that can change the answer


def job_for(engine: Engine, pair: LanguagePair, formality: Formality, guessed_source: bool) -> Job:
    """What a whole run shares. Raises `EngineError` if the engine cannot serve it."""
    if formality in ("more", "less") and "formality" not in engine.takes:
        raise EngineError(f"it has no formality setting; prefer_{formality} would let it answer anyway")
    source, target = engine.codes_for(pair)
    detects = guessed_source and "detection" in engine.takes
    formality = formality if "formality" in engine.takes else "default"
    return Job("" if detects else source, target, formality=formality)


def questions_for(
    engine: Engine, fingerprint: bytes, job: Job, glossary: Glossary | None, items: Iterable[Item]
) -> list[Question]:
    glossary = glossary if engine.takes & {"terms", "glossary"} else None
    jobs: dict[tuple[Markup, str, Terms], Job] = {}
    questions = []
    for item in items:
        text = item.source.strip()
        context = item.context if "context" in engine.takes else ""
        # Only the terms in this text count, so that editing a glossary does not void the whole cache.
        terms = glossary.terms_in(text) if glossary else ()
        if (kind := (item.markup, context, terms)) not in jobs:
            jobs[kind] = _with_terms(job._replace(markup=item.markup, context=context), engine, terms, glossary)
        asked = msgspec.json.encode((job.source, job.target, item.markup, job.formality, context, terms, text))
        questions.append(Question(text, jobs[kind], hashlib.sha256(fingerprint + asked).digest()[:20]))
    return questions


def _with_terms(job: Job, engine: Engine, terms: Terms, glossary: Glossary | None) -> Job:
    if not (glossary and terms):
        return job
    return job._replace(terms=terms) if "terms" in engine.takes else job._replace(glossary=_entries(glossary))


@lru_cache(16)
def _entries(glossary: Glossary) -> frozenset[tuple[str, str]]:
    """Of several translations for one term, the first."""
    return frozenset(dict(reversed(glossary.terms)).items())


def batch_length(engine: Engine, texts: Iterable[str]) -> int:
    """How many of these texts, from the front, fit in one call. A text that is too large goes alone."""
    count, size, most = 0, 0, min(engine.batch, engine.most_texts)
    for text in texts:
        size += engine.size(text)
        if count and (count == most or size > engine.most_size):
            break
        count += 1
    return count
