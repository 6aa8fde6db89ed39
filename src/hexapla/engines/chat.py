"""A client for any server that speaks OpenAI's chat completions. It prices by the token, and knows no task."""

import re
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from hexapla.engines.service import MILLION, Count, EngineError, Price, Recovery, Seconds
from hexapla.engines.web import WebService, is_loopback

OPENAI = "https://api.openai.com/v1"
BYTES_PER_TOKEN = 3  # English has about four, so estimates lean high
FRAME_TOKENS = 20  # what a server adds around the messages
LIMITS = ("max_tokens", "max_completion_tokens")
# The client makes one request for one whole answer, and reserves the money for no more.
_FIXED: dict[str, object] = {"n": 1, "best_of": 1, "stream": False, "model": None, "messages": None}
_FINISHED = re.compile(r"stop|eos|end|complete|finish|normal|\Z", re.IGNORECASE)  # servers' words for a whole reply
_SPENT = re.compile("insufficient_quota|enforced_spend_limit_reached")  # OpenAI's code, and Anthropic's
_UNSUPPORTED = re.compile("unsupported|not supported|deprecated", re.IGNORECASE)


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None
    error: Any = None


class _Details(Struct):
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    completion_tokens_details: _Details | None = None

    def written(self) -> int:
        """Some servers leave hidden reasoning out of `completion_tokens`, and bill it all the same."""
        shown = self.completion_tokens or 0
        hidden = (self.completion_tokens_details or _Details()).reasoning_tokens or 0
        return max(shown + hidden if hidden > shown else shown, (self.total_tokens or 0) - (self.prompt_tokens or 0))


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None  # a failure after the status line has left comes with status 200

    def __post_init__(self) -> None:
        if not (self.choices or self.error):
            raise ValueError("neither an answer nor an error")


Messages = list[dict[str, str]]


class ChatClient(WebService, kw_only=True):
    """A task subclasses this with its `messages`, a `probe_for`, and an `answer_batch` that calls `complete`."""

    model: str
    url: str = OPENAI
    input_price: Price | None = None  # for a million tokens
    output_price: Price | None = None
    spare_tokens: Count = 2_000  # what a reply may use beyond the size of its input, for reasoning
    parameters: dict[str, Any] = msgspec.field(default_factory=dict)  # added to each request
    timeout: Seconds = 120

    most_texts: ClassVar[int] = 1
    moderates: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.url == OPENAI:  # OpenAI's key goes to no other server unless the user says so
            self.key_env = self.key_env or "OPENAI_API_KEY"
        local = is_loopback(urlsplit(self.url).hostname or "")
        if self.price or (None in (self.input_price, self.output_price) and not local):
            raise ValueError("set input_price and output_price, each for a million tokens (0 if free), and not price")
        for name, value in self.parameters.items():
            if name in _FIXED and value != _FIXED[name]:
                raise ValueError(f"parameters cannot set {name}: each call asks for one whole answer; remove it")
            if name in LIMITS and not (isinstance(value, int) and value > 0):
                raise ValueError(f"{name} in parameters must be a whole number above 0")

    def messages(self, text: Any, job: Any) -> Messages:
        raise NotImplementedError

    def meaning(self, status: int, body: str) -> int:
        return 402 if status == 429 and _SPENT.search(body) else status

    def cost(self, text: Any, job: Any) -> float:
        prompt = self._prompt_bytes(text, job) / BYTES_PER_TOKEN + FRAME_TOKENS
        return self._priced(prompt, 1.5 * self.size(text) / BYTES_PER_TOKEN + 8)

    def most_cost(self, text: Any, job: Any) -> float:
        return self._priced(*self._bounds(text, job)) + self._overrun

    def may_overrun(self) -> bool:
        return bool(self.output_price)

    async def complete(self, text: Any, job: Any) -> tuple[str | EngineError, float]:
        """What the model says to one input, and the cost: the highest possible, if the server does not tell it."""
        completion = await self._post(self.messages(text, job), self._most_tokens(text))
        choice, cost = (completion.choices or [_Choice()])[0], self._billed(completion.usage, text, job)
        if error := completion.error or choice.error or choice.finish_reason == "error":
            raise self._late_error(error)
        if choice.finish_reason == "length":
            return EngineError("its reply was cut off; raise spare_tokens"), cost
        if choice.message.refusal or choice.message.content is None:
            return EngineError("it declined to answer"), cost
        if not _FINISHED.match(choice.finish_reason or ""):
            return EngineError(f"it did not finish its answer (finish_reason {choice.finish_reason!s:.40})"), cost
        return choice.message.content, cost

    @cached_property
    def temperature(self) -> float:
        """Unless `parameters` has one, or the model refuses any."""
        return 0

    @cached_property
    def _overrun(self) -> float:
        """The most that a call has cost beyond its bounds. Not every server holds its reasoning to the limit."""
        return 0

    def _billed(self, usage: _Usage | None, text: Any, job: Any) -> float:
        if not usage or not (usage.total_tokens or usage.prompt_tokens or usage.completion_tokens):
            return self.most_cost(text, job)
        cost = self._priced(usage.prompt_tokens or 0, usage.written())
        self._overrun = max(self._overrun, cost - self._priced(*self._bounds(text, job)))
        return cost

    def _late_error(self, error: Any) -> EngineError:
        code, detail = error.get("code") if isinstance(error, dict) else None, str(error)
        failure = EngineError("it failed in the middle of its reply", Recovery.RETRY, detail=detail)
        failure = self._error(code, detail, 0) if isinstance(code, int) and 400 <= code < 500 else failure
        failure.billed = True
        return failure

    @cached_property
    def _refused(self) -> set[str]:
        """Newer models refuse the two parameters that other servers need, and say which."""
        return set()

    async def _post(self, messages: Messages, most_tokens: int) -> _Completion:
        headers = {"Authorization": f"Bearer {self.key()}"} if self.key_env else {}
        refused = set(self._refused)
        while True:
            ours: dict[str, float] = {} if "temperature" in refused else {"temperature": self.temperature}
            if self.parameters.keys().isdisjoint(LIMITS):
                ours["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = most_tokens
            body = {"model": self.model, "messages": messages} | ours | self.parameters
            try:
                completion = await self.request(f"{self.url}/chat/completions", body, _Completion, headers)
            except EngineError as error:
                # Under its other name, a limit that was only too high might be ignored.
                optional = {"temperature", "max_tokens"} if _UNSUPPORTED.search(error.detail) else {"temperature"}
                named = {name for name in optional & (ours.keys() - self.parameters.keys()) if name in error.detail}
                if not named or error.then is not Recovery.SPLIT:
                    raise
                refused |= named
            else:
                self._refused.update(refused)  # only now, since the error may have quoted the user's text
                return completion

    def _bounds(self, text: Any, job: Any) -> tuple[int, int]:
        """On the tokens read and written."""
        return self._prompt_bytes(text, job) + FRAME_TOKENS, self._most_tokens(text)

    def _prompt_bytes(self, text: Any, job: Any) -> int:
        return sum(self.size(message["content"]) for message in self.messages(text, job))

    def _most_tokens(self, text: Any) -> int:
        given = (int(self.parameters[name]) for name in LIMITS if name in self.parameters)
        return max(given, default=self.size(text) + self.spare_tokens)

    def _priced(self, read: float, written: float) -> float:
        return ((self.input_price or 0) * read + (self.output_price or 0) * written) / MILLION
