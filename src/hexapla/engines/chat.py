"""A client for any server that speaks OpenAI's chat completions. It prices by the token, and knows no task."""

from functools import cached_property
from typing import Annotated, Any, ClassVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from hexapla.engines.service import MILLION, Count, EngineError, Price, Seconds
from hexapla.engines.web import WebService, is_loopback

OPENAI = "https://api.openai.com/v1"
BYTES_PER_TOKEN = 3  # English has about four, so estimates lean high
FRAME_TOKENS = 20  # what a server adds around the messages


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int
    completion_tokens: int


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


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

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.url == OPENAI:  # OpenAI's key goes to no other server unless the user says so
            self.key_env = self.key_env or "OPENAI_API_KEY"
        local = is_loopback(urlsplit(self.url).hostname or "")
        if self.price or (None in (self.input_price, self.output_price) and not local):
            raise ValueError("set input_price and output_price, each for a million tokens (0 if free), and not price")

    def messages(self, text: Any, job: Any) -> Messages:
        raise NotImplementedError

    def meaning(self, status: int, body: str) -> int:
        return 402 if status == 429 and "insufficient_quota" in body else status

    def cost(self, text: Any, job: Any) -> float:
        prompt = self._prompt_bytes(text, job) / BYTES_PER_TOKEN + FRAME_TOKENS
        return self._priced(prompt, 1.5 * self.size(text) / BYTES_PER_TOKEN + 8)

    def most_cost(self, text: Any, job: Any) -> float:
        return self._priced(self._prompt_bytes(text, job) + FRAME_TOKENS, self._most_tokens(text))

    async def complete(self, text: Any, job: Any) -> tuple[str | EngineError, float | None]:
        """What the model says to one input, and the cost if the server tells it."""
        completion = await self._post(self.messages(text, job), self._most_tokens(text))
        choice, usage = completion.choices[0], completion.usage
        cost = self._priced(usage.prompt_tokens, usage.completion_tokens) if usage else None
        if choice.finish_reason == "length":
            return EngineError("its reply was cut off; raise spare_tokens"), cost
        if choice.finish_reason in ("content_filter", "tool_calls") or choice.message.content is None:
            return EngineError("it declined to answer"), cost
        return choice.message.content, cost

    @cached_property
    def _refused(self) -> set[str]:
        """Reasoning models refuse the two parameters that other servers need, and say which."""
        return set()

    async def _post(self, messages: Messages, most_tokens: int) -> _Completion:
        headers = {"Authorization": f"Bearer {self.key()}"} if self.key_env else {}
        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            ours = {limit: most_tokens} | ({} if "temperature" in self._refused else {"temperature": 0})
            body = {"model": self.model, "messages": messages} | ours | self.parameters
            try:
                return await self.request(f"{self.url}/chat/completions", body, _Completion, headers)
            except EngineError as error:
                named = {name for name in ("max_tokens", "temperature") if name in ours and name in error.detail}
                if not named or "unsupported" not in error.detail.lower():
                    raise
                self._refused.update(named)

    def _prompt_bytes(self, text: Any, job: Any) -> int:
        return sum(self.size(message["content"]) for message in self.messages(text, job))

    def _most_tokens(self, text: Any) -> int:
        return self.size(text) + self.spare_tokens

    def _priced(self, read: float, written: float) -> float:
        return ((self.input_price or 0) * read + (self.output_price or 0) * written) / MILLION
