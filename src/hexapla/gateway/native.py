"""hexapla's own route, which also tells the candidates, the reason for the choice and the cost."""

import math
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from hexapla.core.segment import Markup
from hexapla.engines.engine import Formality
from hexapla.formats.output import estimate_of
from hexapla.gateway.service import ClientRequest, Gateway, Served

_Text = Annotated[str, Field(min_length=0)]  # any bound makes pydantic refuse lone surrogates


class TranslationRequest(BaseModel, extra="forbid"):
    texts: list[_Text]
    target: str = Field(examples=["de", "pt-BR"])
    source: str | None = Field(None, description="Detected for each text if left out.")
    markup: Markup = "text"
    ignore_tags: frozenset[str] = Field(frozenset(), description="Elements of the markup to leave untranslated.")
    formality: Formality = Field("default", description="`more` and `less` rule out engines that cannot obey.")
    context: _Text = Field("", description="Where the texts are used, for the engines that take it.")


class Candidate(BaseModel):
    engine: str | None
    text: str
    score: float | None = Field(description="Higher is better. Scores compare only within one text.")


class Translation(BaseModel):
    text: str
    source: str = Field(description="The source language, as given or detected.")
    engine: str | None
    reason: str
    flags: list[str] = Field(description="What the guards found wrong with the text.")
    quality: float | None = Field(description="From 0 to 100; higher is better. Null with one candidate and no judge.")
    risk: float | None = Field(description="The probability of a major error. Null where `quality` is.")
    errors: list[tuple[int, int]] = Field(
        description="The start and end of each doubtful stretch of `text`, from 0 and with the end excluded. "
        "They count Unicode code points, not UTF-16 units or bytes."
    )
    candidates: list[Candidate]
    failed: dict[str, str] = Field(description="The engines that gave no candidate, and why.")
    cost: float = Field(description="Of the calls made for this text; 0 for a cached or shared answer.")
    model: str | None = Field(description="The start of the model file's SHA-256.")


class TranslationReply(BaseModel):
    translations: list[Translation]
    cost: float


class Refusal(BaseModel):
    error: str


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter(prefix="/v1", responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}})

    @router.post("/translate")
    async def translate(asked: TranslationRequest) -> TranslationReply:
        """Translate texts, and say how each translation was chosen."""
        answers = await gateway.translate(ClientRequest(**dict(asked)))
        translations = [_translation(served) for served in answers]
        return TranslationReply(translations=translations, cost=sum(one.cost for one in translations))

    return router


def _translation(served: Served) -> Translation:
    segment, choice, cost, errors = served.result
    candidates = [
        Candidate(engine=engine, text=text, score=score if math.isfinite(score) else None)
        for engine, text, score in zip(segment.engines, segment.texts, choice.scores, strict=True)
    ]
    return Translation(
        text=choice.text,
        source=served.pair.source,
        engine=choice.engine,
        reason=_reason(served),
        flags=list(choice.flags),
        **estimate_of(choice),
        candidates=candidates,
        failed=dict(errors),
        cost=cost,
        model=served.setup.version or None,
    )


def _reason(served: Served) -> str:
    segment, choice = served.result.segment, served.result.choice
    if not segment.texts:
        return "a reviewer's correction" if served.corrected else "nothing to translate"
    if len(segment.texts) == 1:
        return "the only candidate"
    passed_over = "".join(f"; {one.engine} was rejected ({', '.join(one.flags)})" for one in choice.rejected)
    fused = ", with spans of others spliced in" if choice.spans else ""
    return f"the highest score{fused}{passed_over}"
