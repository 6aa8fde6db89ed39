"""What an engine is asked about a segment, and under which cache key."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from hexapla.core.languages import LanguagePair
from hexapla.core.segment import Markup, Segment
from hexapla.engines.brief import MASK, Brief, Terms, placeholder_shown
from hexapla.engines.engine import Engine, Formality, Job
from hexapla.engines.service import EngineError
from hexapla.guards.glossary import Glossary
from hexapla.pipeline.dispatcher import Request
from hexapla.pipeline.fetching import Fetch
from hexapla.pipeline.options import Options
from hexapla.text.codes.patterns import Custom
from hexapla.text.codes.protection import Protected

KeyOf = Callable[..., bytes]
AMBIGUOUS_WORDS = 4  # in a text up to this long, its key may decide the sense
HURRIED_CHARACTERS = 500  # in one call under a deadline, since a model writes its answers one after another


def job_for(engine: Engine, pair: LanguagePair, formality: Formality, guessed_source: bool, style: str = "") -> Job:
    """What a whole run shares. Raises `EngineError` if the engine cannot serve it."""
    if formality in ("more", "less") and "formality" not in engine.takes:
        raise EngineError(f"it has no formality setting; prefer_{formality} would let it answer anyway")
    source, target = engine.codes_for(pair)
    detects = guessed_source and "detection" in engine.takes
    formality = formality if "formality" in engine.takes else "default"
    return Job("" if detects else source, target, formality=formality, style=style if "brief" in engine.takes else "")


def requests_for(engine: Engine, key_of: KeyOf, job: Job, options: Options, fetches: Iterable[Fetch]) -> list[Request]:
    if "brief" in engine.takes:
        return list(_briefed(key_of, job, options, fetches))
    glossary = options.glossary if engine.takes & {"terms", "glossary"} else None
    jobs: dict[tuple[Markup, str, Terms], Job] = {}
    requests = []
    for fetch in fetches:
        text, markup = fetch.sent.text, fetch.sent.markup
        context = fetch.asked.context.notes if "context" in engine.takes else ""
        # Only the terms in this text count, so that editing a glossary does not void the whole cache.
        terms = glossary.terms_in(text) if glossary else ()
        if (kind := (markup, context, terms)) not in jobs:
            jobs[kind] = _with_terms(job._replace(markup=markup, context=context), engine, terms, glossary)
        key = key_of(job.source, job.target, markup, job.formality, context, terms, text)
        requests.append(Request(text, jobs[kind], key))
    return requests


def brief_for(segment: Segment, sent: Protected, custom: Custom, glossary: Glossary | None) -> Brief:
    shown = ((tag, placeholder_shown(code)) for tag, code in hidden_codes(sent) if code not in sent.kept)
    own = tuple((tag, meaning) for tag, meaning in shown if meaning and tag[1] != "/")
    context = segment.context._replace(placeholders=segment.context.placeholders + own) if own else segment.context
    return Brief(sent.text, sent.markup, context, glossary.terms_in(sent.text) if glossary else (), custom)


def hidden_codes(sent: Protected) -> list[tuple[str, str]]:
    """Each tag that the pipeline put into a text, and the code that it hides."""
    if sent.markup == "text":
        return []
    tags = MASK.findall(sent.text)
    codes = re.findall("\0(.*?)\1", sent.restore("".join(f"\0{tag}\1" for tag in tags)), re.DOTALL)
    return [(tag, code) for tag, code in zip(tags, codes, strict=False) if tag != code]


def demands_of(brief: Brief, job: Job) -> tuple[object, ...]:
    """What an answer has to obey, beyond what any engine is told."""
    limit = () if brief.context.max_length is None else (brief.context.max_length, brief.context.length_unit)
    return (job.style, *limit) if job.style or limit else ()


def _briefed(key_of: KeyOf, job: Job, options: Options, fetches: Iterable[Fetch]) -> Iterator[Request]:
    """A key holds what belongs to the text itself. Neighbours and fuzzy matches change with other texts, and are out.

    An answer may owe something to the rest of its call, so one client's is never served to another. What the owner of
    the cache was told serves all, and so does an answer from before there were briefs, unless it has more to obey now.
    """
    characters = 0
    for fetch in fetches:
        brief = brief_for(fetch.asked, fetch.sent, fetch.custom, options.glossary)
        plain = job.source, job.target, brief.markup, job.formality, brief.context.notes, brief.terms, brief.text
        demands = demands_of(brief, job)
        sense = brief.key if len(brief.text.split()) <= AMBIGUOUS_WORDS else "", brief.placeholders
        keys = [key_of(*plain, demands, sense, client) for client in dict.fromkeys((options.client, ""))]
        keys += [] if demands else [key_of(*plain)]
        own = job._replace(scope=(job.scope, characters // HURRIED_CHARACTERS)) if options.deadline else job
        characters += len(brief)
        yield Request(brief, own, keys[0], tuple(keys[1:]))


def _with_terms(job: Job, engine: Engine, terms: Terms, glossary: Glossary | None) -> Job:
    if not (glossary and terms):
        return job
    return job._replace(terms=terms) if "terms" in engine.takes else job._replace(glossary=_entries(glossary))


@lru_cache(16)
def _entries(glossary: Glossary) -> frozenset[tuple[str, str]]:
    """Of several translations for one term, the first."""
    return frozenset(dict(reversed(glossary.terms)).items())
