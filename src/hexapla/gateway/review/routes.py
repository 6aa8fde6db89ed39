"""The feedback API, the two pages, and the calls that the review page makes."""

import asyncio
import base64
import hashlib
from collections.abc import Callable, Collection
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse

from hexapla.core.feedback import Case
from hexapla.core.languages import LanguagePair
from hexapla.evaluation.html import render
from hexapla.gateway.native import Refusal
from hexapla.gateway.review.queue import Card, CodeRules, Name, ReviewQueue, Subject, Submission
from hexapla.gateway.review.status import GatewayState, status_of

MOST_SKIPPED = 1_000
_POLICY = "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"


class Backend:
    """What stands behind the pages. This one has no engines; a gateway's does more."""

    unstored: Collection[str] = ()  # the engines whose answers must be kept nowhere

    def __init__(self, queue: ReviewQueue, code_rules: Callable[[LanguagePair], CodeRules]) -> None:
        self.queue, self.code_rules = queue, code_rules

    def catch_up(self) -> None:
        """Store what has been served so far."""

    def can_widen(self, case: Case) -> bool:
        return False

    async def widened(self, case: Case) -> Case:
        """With the candidates of the engines that were not asked."""
        return case

    def running(self) -> GatewayState | None:
        return None


class Receipt(BaseModel):
    number: int = Field(description="By which it can be withdrawn.")


class ReviewerState(BaseModel, extra="forbid"):
    reviewer: Name
    pair: Name | None = None
    skipped: list[Name] = Field([], max_length=MOST_SKIPPED)


class NextCard(BaseModel):
    card: Card | None
    pairs: list[str]
    pair: str
    reviewed: int


def routes(backend: Backend) -> APIRouter:
    router = APIRouter()
    router.include_router(_api(backend), responses={"4XX": {"model": Refusal}})
    router.include_router(_page_calls(backend), include_in_schema=False)
    router.include_router(_pages(backend), include_in_schema=False)
    return router


def _api(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/v1/feedback")

    @router.post("")
    def give_feedback(submission: Submission) -> Receipt:
        """Judge or correct a translation. Once this is answered, the feedback is on disk."""
        if barred := [one.engine for one in submission.candidates if one.engine in backend.unstored]:
            raise HTTPException(400, f"{barred[0]} has cache = false, so its answers are not stored; leave it out")
        backend.catch_up()
        return Receipt(number=backend.queue.take(submission, backend.code_rules(submission.case().pair)))

    @router.delete("/{number}", status_code=204)
    def withdraw_feedback(number: Annotated[int, Path(ge=1, le=2**62)]) -> None:
        """Withdraw a review or a correction."""
        if not backend.queue.store.withdraw(number):
            raise HTTPException(404, f"There is no review {number}")

    return router


def _page_calls(backend: Backend) -> APIRouter:
    router, queue = APIRouter(prefix="/review"), backend.queue

    def card_of(case: Case, correction: str | None = None) -> Card:
        return Card.of(case).model_copy(update={"correction": correction, "more": backend.can_widen(case)})

    @router.post("/next")
    def next_turn(state: ReviewerState) -> NextCard:
        backend.catch_up()
        pairs = queue.cases.pairs()
        pair = state.pair if state.pair and state.pair in pairs else next(iter(pairs), "")
        case = queue.next_for(state.reviewer, pair, state.skipped)
        reviewed, _ = queue.store.work_of(pair, state.reviewer)
        return NextCard(card=card_of(case) if case else None, pairs=pairs, pair=pair, reviewed=reviewed)

    @router.post("/undo")
    def undo(state: ReviewerState) -> NextCard:
        """Withdraw the reviewer's last review, and show its case again."""
        pair = state.pair or ""
        reviewed, last = queue.store.work_of(pair, state.reviewer)
        if not (review := queue.store.withdraw(last)):
            raise HTTPException(404, "You have no review to undo")
        card = card_of(review.case, review.correction)
        return NextCard(card=card, pairs=queue.cases.pairs(), pair=pair, reviewed=reviewed - 1)

    @router.post("/more")
    async def more(subject: Subject) -> Card:
        stored = await asyncio.to_thread(queue.cases.with_key, subject.case().key)
        if not stored:
            raise HTTPException(404, "This segment is no longer stored; skip it")
        case = stored[0]
        if backend.can_widen(case):
            case = await backend.widened(case)
            await asyncio.to_thread(queue.cases.add, [case])
        return card_of(case)

    return router


def _pages(backend: Backend) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    def home() -> RedirectResponse:
        return RedirectResponse("review")

    @router.get("/review")
    def review_page() -> HTMLResponse:
        return _page("review.html", "differences.js", "review.js")

    @router.get("/status")
    async def status_page(pair: str = "") -> HTMLResponse:
        running = backend.running()  # here, since the gateway's own state belongs to the event loop
        await asyncio.to_thread(backend.catch_up)
        return _page("status.html", status=await asyncio.to_thread(status_of, backend.queue, pair, running))

    return router


def _page(template: str, *scripts: str, **values: object) -> HTMLResponse:
    """The header narrows the page's own policy, which already allows only its script."""
    html = render(template, package="hexapla.gateway.review", scripts=scripts, **values)
    styles = (hashlib.sha256(part.partition("</style>")[0].encode()).digest() for part in html.split("<style>")[1:])
    allowed = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in styles)
    return HTMLResponse(html, headers={"Content-Security-Policy": f"style-src {allowed}; {_POLICY}"})
