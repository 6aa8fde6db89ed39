"""What every protocol asks of the gateway: translations, with each pair's options as their files now stand."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from starlette.exceptions import HTTPException

from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, parse_tag, primary, same_variant
from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.core.segment import Choice, Context, Markup, Segment, with_neighbours
from hexapla.engines.engine import Formality
from hexapla.gateway.access import CLIENT
from hexapla.gateway.detection import Guess, guess_languages
from hexapla.model.decision import choose
from hexapla.model.file import version_of
from hexapla.model.model import Model
from hexapla.model.untrained import untrained_model
from hexapla.pipeline.calls import CapError
from hexapla.pipeline.config import Config, PairSettings
from hexapla.pipeline.options import Options, Result
from hexapla.pipeline.translator import Translator
from hexapla.routing.budget import Budget
from hexapla.text.codes.markup import mask_protected
from hexapla.text.codes.masking import VOID_TAG, Masked
from hexapla.text.codes.offsets import Spans, blank, moved_spans

SECONDS_BETWEEN_LOOKS = 1


class PairSetup(NamedTuple):
    """A request keeps the one it began with."""

    options: Options
    version: str = ""  # the start of the model file's SHA-256; empty with no model


class PairSetups:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._stamps = {pair: _stamp(settings) for pair, settings in config.pairs.items()}
        self.setups = {pair: _load(config, pair) for pair in config.pairs}
        self._usual = PairSetup(_served(Options(prefer=config.prefer), bool(config.judges)))

    def setup(self, pair: LanguagePair) -> PairSetup:
        named = self._config.named_pair(pair)
        return self.setups[named] if named else self._usual

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            await self.refresh()

    async def refresh(self) -> None:
        for pair, settings in self._config.pairs.items():
            if (stamp := _stamp(settings)) != self._stamps[pair]:
                self._stamps[pair] = stamp
                try:
                    self.setups[pair] = await asyncio.to_thread(_load, self._config, pair)
                    log.info(f"{pair}: now serving model {self.setups[pair].version or 'none'}")
                except (InputError, OSError) as error:
                    log.warning(f"{pair}: keeping the files read before. {error}")


def _stamp(settings: PairSettings) -> object:
    try:
        states = [path.stat() for path in (settings.model, settings.glossary) if path]
    except OSError:
        return None
    return [(state.st_ino, state.st_mtime_ns, state.st_size) for state in states]


def _load(config: Config, pair: LanguagePair) -> PairSetup:
    options, file = config.options(pair), config.pairs[pair].model
    if budget := Budget.of(options.budget):  # so that a mistake shows now, and not in every request
        (options.model or untrained_model()).preferring(options.prefer).allocator(budget, config.engines)
    return PairSetup(
        _served(options, options.judges and bool(config.judges_for(pair))), version_of(file) if file else ""
    )


def _served(options: Options, judged: bool) -> Options:
    """One engine is asked, unless a setting calls for a choice. The model never depends on a request's other texts."""
    model = options.model or untrained_model()
    _warm(model, options.fuse)
    first_only = not (options.model or options.budget or options.fuse or options.prefer or judged)
    return replace(options, model=model, first_only=first_only)


def _warm(model: Model, fuse: bool) -> None:
    """Load the kernels now, so that no request has to wait for them."""
    engines = tuple(model.engines[:3]) or ("a", "b", "c")
    choose([Segment("a b c", ("d e f", "d e g", "h e g")[: len(engines)], engines)], model, fuse=fuse)


SECONDS_FOR_LAST_CALLS = 5
CONTEXT_CHARACTERS = 10_000


class ClientRequest(NamedTuple):
    texts: Sequence[str]
    source: str | None  # None: detect it
    target: str
    markup: Markup = "text"
    formality: Formality = "default"
    context: str = ""
    ignore_tags: Collection[str] = ()


class Served(NamedTuple):
    """One text of a request."""

    request: ClientRequest
    pair: LanguagePair
    result: Result  # with no candidates for a blank, a correction, or a text already in the target language
    setup: PairSetup
    corrected: bool = False
    guess: Guess | None = None  # where the source language was detected

    @property
    def text(self) -> str:
        return self.result.choice.text


class Gateway:
    def __init__(self, config: Config, *, cache: bool = True) -> None:
        self.config = config
        self.pairs = PairSetups(config)
        self.closing = AsyncExitStack()  # what is to be closed at shutdown
        self.translator = self.closing.enter_context(Translator(config, cache=cache))
        self.spending = self.translator.month
        self.known_pairs = self._known_pairs()
        guess_languages([""], ())  # loads the identifier now, so that no request waits for it
        # Both run on the event loop, so they must be quick. Corrections are by source.
        self.corrections: Callable[[LanguagePair, ClientRequest], Mapping[str, str]] = lambda pair, request: {}
        self.recorders: list[Callable[[Sequence[Served]], None]] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.closing:
            self.closing.callback(asyncio.create_task(self.pairs.watch()).cancel)
            self.closing.push_async_callback(self.translator.finish, SECONDS_FOR_LAST_CALLS)
            yield

    async def translate(self, request: ClientRequest) -> list[Served]:
        """One answer for each text, or an `HTTPException`: no protocol can say that a part is missing."""
        self.check_size(request.texts, request.context)
        target = parse_tag(request.target)
        if request.source:
            answers = await self._translate(request, LanguagePair(parse_tag(request.source), target))
        else:
            answers = await self._detect_and_translate(request, target)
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

    async def _detect_and_translate(self, request: ClientRequest, target: str) -> list[Served]:
        guesses = await self.guess(request.texts, target)
        texts: dict[str, list[str]] = defaultdict(list)
        for text, guess in zip(request.texts, guesses, strict=True):
            texts[guess.language].append(text)
        parts = (
            self._translate(request._replace(texts=texts[source]), LanguagePair(source, target)) for source in texts
        )
        answers = dict(zip(texts, map(iter, await asyncio.gather(*parts)), strict=True))
        return [next(answers[guess.language])._replace(guess=guess) for guess in guesses]

    async def _translate(self, request: ClientRequest, pair: LanguagePair) -> list[Served]:
        setup, corrections = self.pairs.setup(pair), self.corrections(pair, request)
        options = self._options(setup, request, pair)
        texts = [text for text in request.texts if text.strip() and text not in corrections] if options else []
        results = iter(await self._ask(texts, request, pair, options) if texts and options else ())
        asked = set(texts)
        return [
            Served(request, pair, next(results), setup)
            if text in asked
            else Served(
                request, pair, _unasked(text, corrections.get(text, text)), setup, corrected=text in corrections
            )
            for text in request.texts
        ]

    def _options(self, setup: PairSetup, request: ClientRequest, pair: LanguagePair) -> Options | None:
        """None if the texts are in the target language already."""
        deadline = self.config.gateway.deadline
        options = replace(
            setup.options,
            formality=request.formality,
            deadline=deadline,
            guessed_source=not request.source,
            client=CLIENT.get(),
            corrections=False,  # looked up already, before any part was hidden
        )
        if request.source:
            return None if same_variant(*pair) else options
        if pair.source != primary(pair.target):
            return options
        # A guess is too weak a reason to leave a text alone, where an engine can tell for itself.
        detecting = [name for name, engine in self.config.engines.items() if "detection" in engine.takes]
        return replace(options, engines=detecting) if detecting else None

    async def _ask(
        self, texts: list[str], request: ClientRequest, pair: LanguagePair, options: Options
    ) -> list[Result]:
        masks = [mask_protected(text, request.markup, request.ignore_tags) for text in texts]
        shown = (mask.text if mask else text for mask, text in zip(masks, texts, strict=True))
        segments = with_neighbours(
            [Segment(text, context=Context(request.context), markup=request.markup) for text in shown]
        )
        results = await self.translator.translate_async(segments, pair, options)
        for result in results:
            if not result.translated:
                reasons = "; ".join(f"{engine}: {reason}" for engine, reason in result.errors.items())
                status = 402 if CapError().reason in result.errors.values() else 502
                raise HTTPException(status, f"No engine translated a text. {reasons}")
        return [_restored(result, mask) if mask else result for result, mask in zip(results, masks, strict=True)]

    def _record(self, answers: Sequence[Served]) -> None:
        self.spending.add(0, sum(len(served.result.segment.source) for served in answers))
        for recorder in self.recorders:
            recorder(answers)

    def _known_pairs(self) -> list[LanguagePair]:
        offered = (pair for engine in self.config.engines.values() for pair in engine.known_pairs())
        return [pair for pair in dict.fromkeys((*self.config.pairs, *offered)) if self.serves(pair)]


def _unasked(source: str, text: str) -> Result:
    return Result(Segment(source), Choice(text), 0, {})


def _restored(result: Result, mask: Masked) -> Result:
    """No protocol can say that a text was left out, so an answer that lost a protected part gets it back."""
    source, *texts = map(mask.restore_leniently, (result.segment.source, *result.segment.texts))
    text = mask.restore_leniently(result.choice.text)
    choice = result.choice._replace(text=text, spans=(), errors=_errors_in(text, result.choice, mask))
    return result._replace(segment=result.segment._replace(source=source, texts=tuple(texts), errors=()), choice=choice)


def _errors_in(restored: str, choice: Choice, mask: Masked) -> Spans:
    """The choice's doubtful words, once the protected parts are back."""
    if not choice.errors:
        return ()
    for part in sorted(set(mask.split(mask.text)[1]), key=len, reverse=True):
        restored = restored.replace(part, blank(part))
    return moved_spans(choice.errors, VOID_TAG.sub(lambda tag: blank(tag[0]), choice.text), restored)
