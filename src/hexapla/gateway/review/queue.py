"""Handing out cases to reviewers, and checking and storing what comes back from the page or the API."""

import random
import threading
import time
from collections.abc import Collection, Sequence
from typing import Annotated, NamedTuple

from msgspec.structs import replace
from pydantic import BaseModel, Field, StringConstraints

from hexapla.core.errors import InputError
from hexapla.core.feedback import MOST_SHOWN, Case, Review, Verdict, formality_key
from hexapla.core.languages import LanguagePair, is_right_to_left, parse_tag
from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.core.segment import Markup
from hexapla.engines.engine import Formality
from hexapla.store.cases import CaseStore
from hexapla.store.reviews import FeedbackStore
from hexapla.text.codes.compare import damaged_codes
from hexapla.text.codes.patterns import Custom, custom_matches

MOST_CANDIDATES = 50
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60, pattern=r"^\P{Cc}*$")]
Text = Annotated[str, StringConstraints(max_length=SEGMENT_CHARACTERS)]


class Judged(BaseModel, extra="forbid"):
    text: Text
    engine: Name | None = Field(None, description="Give it for every candidate if the gateway has not stored them.")
    better: bool = Field(False, description="It beats each listed candidate that lacks this mark.")
    rank: int | None = Field(None, ge=1, le=MOST_SHOWN, description="1 is best. Ties are allowed.")
    good: bool | None = Field(None, description="Whether it is fit to use as it is.")


class Subject(BaseModel, extra="forbid"):
    text: Text = Field(description="The source text.")
    source: str = Field(examples=["en"])
    target: str = Field(examples=["de", "pt-BR"])
    formality: Formality = Field("default", description="As it was asked for in translating.")
    context: Text = Field("", description="Likewise. A correction with a context is served only in that one.")

    def case(self) -> Case:
        pair = LanguagePair(parse_tag(self.source), parse_tag(self.target))
        return Case(pair, self.text.strip(), formality=formality_key(self.formality), context=self.context.strip())


class CodeRules(NamedTuple):
    """How a pair's inline codes differ from the usual ones."""

    prose: Sequence[str] = ()  # tags that may be translated
    custom: Custom = ()  # the user's own codes and names


class Submission(Subject):
    reviewer: Name = "api"
    candidates: list[Judged] = Field([], max_length=MOST_CANDIDATES)
    correction: Text | None = Field(None, description="Served for this source from now on.")

    def review(self, stored: Sequence[Case], corrected: str | None, rules: CodeRules) -> Review:
        """`stored` are the source's cases, and `corrected` is the correction that is served for it now."""
        said = (Verdict(one.text.strip(), one.better, one.rank, one.good) for one in self.candidates)
        correction = None if self.correction is None else self.correction.strip()
        review = Review(self._case_among(stored, corrected), self.reviewer, tuple(dict.fromkeys(said)), correction)
        _check(review, rules)
        return review

    def _case_among(self, stored: Sequence[Case], corrected: str | None) -> Case:
        texts = [one.text.strip() for one in self.candidates]
        engines = [one.engine for one in self.candidates if one.engine]
        if len(set(engines)) < len(engines):
            raise InputError("An engine is named twice; give one candidate for each")
        for case in (*stored, self.case()):
            named = all((one.engine, one.text.strip()) in case.named() for one in self.candidates if one.engine)
            if named and {*texts} <= {*case.texts, case.chosen, corrected}:
                return replace(case, context=self.context.strip())
        if len(engines) < len(texts):
            raise InputError("These candidates are not stored for this source, or no longer; name each one's engine")
        return replace(self.case(), texts=tuple(texts), engines=tuple(engines))


def _check(review: Review, rules: CodeRules) -> None:
    source, verdicts = review.case.source, review.verdicts
    if not source:
        raise InputError("The source text is empty; give the text that was translated")
    if len({verdict.text for verdict in verdicts}) < len(verdicts):
        raise InputError("Two candidates read the same but are judged differently; list each text once")
    if sum(verdict.rank is not None for verdict in verdicts) == 1:
        raise InputError("One rank alone says nothing; rank at least two candidates")
    if review.correction == "":
        raise InputError("The correction is empty; write the translation, or leave the correction out")
    kept = [found[0] for found in custom_matches(rules.custom, source)]
    markup: Markup = "html" if review.case.markup else "text"
    for kind in damaged_codes(source, review.correction or source, rules.prose, kept, markup):
        if kind != "url":  # a person may well link to a translated page
            code = f"an {kind}" if kind[0] in "aeiou" else f"a {kind}"
            raise InputError(f"The correction loses, adds or changes {code}; keep each as the source has it")
    if not (review.correction or review.screens() or any(verdict.good is not None for verdict in verdicts)):
        raise InputError("Nothing is judged yet; pick the better, rank, mark or correct")


SECONDS_HELD = 600


class DisplayLanguage(BaseModel):
    tag: str
    direction: str

    @classmethod
    def of(cls, tag: str) -> "DisplayLanguage":
        """By the script and not the first letter, since an Arabic sentence can open with a Latin name."""
        return cls(tag=tag, direction="rtl" if is_right_to_left(tag) else "ltr")


class Card(BaseModel):
    """All that a browser learns of a case: no engine, no score, and not which text was served."""

    key: str
    text: str
    source: DisplayLanguage
    target: DisplayLanguage
    formality: str
    context: str
    candidates: list[str]
    correction: str | None = None  # a draft, after an undo
    more: bool = False  # further engines can be asked

    @classmethod
    def of(cls, case: Case) -> "Card":
        texts = case.shortlist()
        random.SystemRandom().shuffle(texts)
        source, target = map(DisplayLanguage.of, case.pair)
        formality = case.formality or "default"
        return cls(
            key=case.key,
            text=case.source,
            source=source,
            target=target,
            formality=formality,
            context=case.context,
            candidates=texts,
        )


class _Hold(NamedTuple):
    key: str
    until: float


class ReviewQueue:
    """Its methods wait for the disk, so call them off the event loop."""

    def __init__(self, store: FeedbackStore, cases: CaseStore) -> None:
        self.store, self.cases = store, cases
        self._holds: dict[str, _Hold] = {}  # by reviewer: the case on their screen
        self._lock = threading.Lock()

    def next_for(self, reviewer: str, pair: str, skipped: Collection[str]) -> Case | None:
        """A case that nobody has reviewed or has open. When those run out, one that this reviewer has not seen."""
        with self._lock:
            now = time.monotonic()
            self._holds = {name: hold for name, hold in self._holds.items() if hold.until > now and name != reviewer}
            taken = [hold.key for hold in self._holds.values()]
            case = self.cases.next(pair, [*skipped, *taken]) or self.cases.next(pair, skipped, reviewer)
            if case:
                self._holds[reviewer] = _Hold(case.key, now + SECONDS_HELD)
            return case

    def take(self, submission: Submission, rules: CodeRules) -> int:
        bare = submission.case()
        stored = self.cases.with_key(bare.key) if bare.context else self.cases.in_any_context(bare.key)
        return self.store.add(submission.review(stored, self.store.correction(bare), rules))
