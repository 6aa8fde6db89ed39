"""What every protocol asks of the gateway, and the places where reviews join in."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from starlette.exceptions import HTTPException

from hexapla.base.errors import InputError
from hexapla.base.limits import SEGMENT_CHARACTERS
from hexapla.corpus.choice import Choice
from hexapla.corpus.language import LANGUAGE_TAG, LanguagePair, normal_tag, primary
from hexapla.corpus.segment import Segment
from hexapla.engines.engine import Formality, Markup
from hexapla.engines.languages import same_variant
from hexapla.gateway.detection import Guess, guess_languages, identifier
from hexapla.gateway.pairs import Pairs, Setup
from hexapla.gateway.protected import protect, restore
from hexapla.live.calls import CapError
from hexapla.live.config import Config
from hexapla.live.request import Item, Options, Result
from hexapla.live.translator import Translator
from hexapla.store.spending import MonthlySpending

SECONDS_FOR_LAST_CALLS = 5
CONTEXT_CHARACTERS = 10_000


class Order(NamedTuple):
    texts: Sequence[str]
    source: str | None  # None: detect it
    target: str
    markup: Markup = "text"
    formality: Formality = "default"
    context: str = ""
    ignore_tags: Collection[str] = ()


class Served(NamedTuple):
    """One text of an order."""

    order: Order
    pair: LanguagePair
    result: Result  # with no candidates for a blank, a correction, or a text already in the target language
    version: str = ""  # of the model
    corrected: bool = False
    guess: Guess | None = None  # where the source language was detected

    @property
    def text(self) -> str:
        return self.result.choice.text


class Gateway:
    def __init__(self, config: Config, *, cache: bool = True) -> None:
        self.config = config
        self.pairs = Pairs(config)
        self.closing = AsyncExitStack()  # what is to be closed at shutdown
        self.spending = MonthlySpending(config.data, config.gateway.monthly_cap)
        self.closing.callback(self.spending.close)
        self.translator = self.closing.enter_context(Translator(config, cache=cache, spending=self.spending))
        self.known_pairs = self._known_pairs()
        identifier()  # loaded now, so that no request waits for it
        # Both run on the event loop, so they must be quick.
        self.corrections: Callable[[LanguagePair, Order], Mapping[str, str]] = lambda pair, order: {}  # by source
        self.recorders: list[Callable[[Sequence[Served]], None]] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.closing:
            self.closing.callback(asyncio.create_task(self.pairs.watch()).cancel)
            self.closing.push_async_callback(self.translator.finish, SECONDS_FOR_LAST_CALLS)
            yield

    async def translate(self, order: Order) -> list[Served]:
        """One answer for each text, or an `HTTPException`: no protocol can say that a part is missing."""
        self.check_size(order.texts, order.context)
        target = language_tag(order.target)
        if order.source:
            answers = await self._translate(order, LanguagePair(language_tag(order.source), target))
        else:
            answers = await self._detect_and_translate(order, target)
        self._record(answers)
        return answers

    async def guess(self, texts: Sequence[str], target: str = "") -> list[Guess]:
        expected = {primary(pair.source) for pair in self.known_pairs if primary(target) in ("", primary(pair.target))}
        if sum(map(len, texts)) + 100 * len(texts) < 2_000:
            return guess_languages(texts, expected)
        return await asyncio.to_thread(guess_languages, texts, expected)

    def check_size(self, texts: Sequence[str], context: str = "") -> None:
        if len(texts) > (most := self.config.gateway.request_texts):
            raise HTTPException(413, f"A request may have {most:,} texts; send fewer at a time")
        if max(map(len, texts), default=0) > SEGMENT_CHARACTERS or len(context) > CONTEXT_CHARACTERS:
            limits = f"{SEGMENT_CHARACTERS:,} characters, and its context {CONTEXT_CHARACTERS:,}"
            raise HTTPException(413, f"A text may have {limits}; split it")

    def serves(self, pair: LanguagePair, formality: Formality = "default") -> bool:
        try:
            return bool(self.translator.jobs(pair, Options(formality=formality)))
        except InputError:
            return False

    async def _detect_and_translate(self, order: Order, target: str) -> list[Served]:
        guesses = await self.guess(order.texts, target)
        texts: dict[str, list[str]] = defaultdict(list)
        for text, guess in zip(order.texts, guesses, strict=True):
            texts[guess.language].append(text)
        parts = (self._translate(order._replace(texts=texts[source]), LanguagePair(source, target)) for source in texts)
        answers = dict(zip(texts, map(iter, await asyncio.gather(*parts)), strict=True))
        return [next(answers[guess.language])._replace(guess=guess) for guess in guesses]

    async def _translate(self, order: Order, pair: LanguagePair) -> list[Served]:
        setup, corrections = self.pairs.setup(pair), self.corrections(pair, order)
        options = self._options(setup, order, pair)
        texts = [text for text in order.texts if text.strip() and text not in corrections] if options else []
        results = iter(await self._ask(texts, order, pair, options) if texts and options else ())
        asked = set(texts)
        return [
            Served(order, pair, next(results), setup.version)
            if text in asked
            else Served(order, pair, _unasked(text, corrections.get(text, text)), corrected=text in corrections)
            for text in order.texts
        ]

    def _options(self, setup: Setup, order: Order, pair: LanguagePair) -> Options | None:
        """None if the texts are in the target language already."""
        deadline = self.config.gateway.deadline
        options = setup.options._replace(formality=order.formality, deadline=deadline, guessed_source=not order.source)
        if order.source:
            return None if same_variant(*pair) else options
        if pair.source != primary(pair.target):
            return options
        # A guess is too weak a reason to leave a text alone, where an engine can judge for itself.
        judges = [name for name, engine in self.config.engines.items() if "detection" in engine.takes]
        return options._replace(engines=judges) if judges else None

    async def _ask(self, texts: list[str], order: Order, pair: LanguagePair, options: Options) -> list[Result]:
        masked = [protect(text, order.markup, order.ignore_tags) for text in texts]
        items = [Item(text, order.context, order.markup) for text, _ in masked]
        results = await self.translator.translate_async(items, pair, options)
        for result in results:
            if not result.translated:
                reasons = "; ".join(f"{engine}: {reason}" for engine, reason in result.errors.items())
                status = 402 if CapError().reason in result.errors.values() else 502
                raise HTTPException(status, f"No engine translated a text. {reasons}")
        return [_restored(result, hidden) for result, (_, hidden) in zip(results, masked, strict=True)]

    def _record(self, answers: Sequence[Served]) -> None:
        self.spending.add(0, sum(len(served.result.segment.source) for served in answers))
        for recorder in self.recorders:
            recorder(answers)

    def _known_pairs(self) -> list[LanguagePair]:
        offered = (pair for engine in self.config.engines.values() for pair in engine.known_pairs())
        return [pair for pair in dict.fromkeys((*self.config.pairs, *offered)) if self.serves(pair)]


def language_tag(code: str) -> str:
    if not LANGUAGE_TAG.fullmatch(code):
        raise HTTPException(400, f"{code[:20]!r} is not a language code; write it like de or pt-BR")
    return normal_tag(code)


def _unasked(source: str, text: str) -> Result:
    return Result(Segment(source), Choice(text, None, None, (), ()), 0, {})


def _restored(result: Result, hidden: list[str]) -> Result:
    if not hidden:
        return result
    source, *texts = (restore(text, hidden) for text in (result.segment.source, *result.segment.texts))
    choice = result.choice._replace(text=restore(result.choice.text, hidden), spans=())
    return result._replace(segment=result.segment._replace(source=source, texts=tuple(texts)), choice=choice)
