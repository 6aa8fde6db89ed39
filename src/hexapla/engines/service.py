"""What the dispatcher needs of anything that is paid for by the call. Its fields are its settings in hexapla.toml."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec
from msgspec import Meta

from hexapla.core.languages import LanguagePair, covers, normal_tag, parse_pair
from hexapla.core.limits import SEGMENT_CHARACTERS

Price = Annotated[float, Meta(ge=0, le=1e9)]
Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
MILLION = 1_000_000
HASHED_BYTES = 2**24  # a larger file is known by its size and time


class Recovery(Enum):
    """What to do after a failed call."""

    SPLIT = auto()  # one of the texts may be to blame
    RETRY = auto()
    WAIT = auto()  # a rate limit, which deserves more patience than an outage
    STOP = auto()  # no call will work for now: a bad key, a spent quota
    # These two are for one answer in a reply to several texts.
    ALONE = auto()  # it is in doubt, and the rest are not
    IN_PARTS = auto()  # no answer can be trusted to be its text's


class EngineError(Exception):
    """`reason` is safe to log. `detail` is the engine's own wording, which may quote the user's text."""

    def __init__(
        self, reason: str, then: Recovery = Recovery.SPLIT, *, detail: str = "", wait: float = 0, billed: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason, self.then, self.detail = reason, then, detail
        self.wait = wait  # seconds, where the service named them
        self.billed = billed  # the service may charge for the call all the same


class Reply(NamedTuple):
    texts: Sequence[str | EngineError]  # one for each text sent
    cost: float | None = None  # None: as estimated


class Service(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    """It answers a batch of inputs that share a job, with a text for each. Each kind has its own inputs and jobs."""

    price: Price = 0  # for a million characters
    pairs: tuple[str, ...] = ()  # the only pairs to ask it for; none: any
    codes: dict[str, str] = msgspec.field(default_factory=dict)  # the user's own: language tag to the service's code
    timeout: Seconds = 60
    retries: Annotated[int, Meta(ge=0, le=10)] = 3
    concurrency: Count = 4
    batch: Count = 50
    cache: bool = True
    version: str = ""  # the user changes it to set cached answers aside

    role: ClassVar[str] = "Engine"  # for messages
    most_texts: ClassVar[int] = 1_000_000  # in one call
    most_size: ClassVar[int] = SEGMENT_CHARACTERS  # of one call, as `size` measures it
    shares_prompt: ClassVar[bool] = False  # among the inputs of a call, so that it can mix up their answers

    def __post_init__(self) -> None:
        self.codes = {normal_tag(tag): code for tag, code in self.codes.items()}
        self.pairs = tuple(str(parse_pair(pair)) for pair in self.pairs)

    @cached_property
    def folder(self) -> Path:
        """Where relative paths start: the configuration file's folder."""
        return Path.cwd()

    async def answer_batch(self, inputs: Sequence[Any], job: Any) -> Reply:
        """Make one call, or raise `EngineError`."""
        raise NotImplementedError

    def probe_for(self, job: Any) -> tuple[Any, Hashable]:
        """A harmless input and its job, which tell an outage from a bad input. Jobs with one probe fail together."""
        raise NotImplementedError

    async def close(self) -> None:
        """Let go of whatever belongs to the running event loop. The service may be used again."""

    def known_pairs(self) -> list[LanguagePair]:
        """The pairs that it serves; none where only the service knows."""
        return [parse_pair(pair) for pair in self.pairs]

    def check_listed(self, pair: LanguagePair) -> None:
        if self.pairs and not any(covers(parse_pair(listed), pair) for listed in self.pairs):
            raise EngineError(f"its pairs are {', '.join(self.pairs)}")

    def size(self, text: Any) -> int:
        return len(text)

    def cost(self, text: Any, job: Any) -> float:
        """The expected cost of one input."""
        return self.price * len(text) / MILLION

    def most_cost(self, text: Any, job: Any) -> float:
        """What is set aside under a spending cap while the call is in flight."""
        return self.cost(text, job)

    def batch_cost(self, inputs: Sequence[Any], job: Any) -> float:
        return sum(self.cost(text, job) for text in inputs)

    def most_batch_cost(self, inputs: Sequence[Any], job: Any) -> float:
        return sum(self.most_cost(text, job) for text in inputs)

    def share(self, text: Any) -> float:
        """Of a call that one input takes up, where there is a limit other than `most_size`."""
        return 0

    def may_overrun(self) -> bool:
        """Whether only an answer can show that `most_cost` is high enough. If so, the first call goes alone."""
        return False

    def secrets(self) -> list[str]:
        """Values that must be struck from any message."""
        return []

    def files(self) -> Iterable[Path]:
        """Those on this machine whose content can change an answer. Any that do not exist are passed over."""
        return ()

    def fingerprint(self) -> bytes:
        """The type, the settings and the files that can change an answer.

        Defaults are left out, so new settings void no cache. Renaming a class or a setting would void it.
        """
        settings = {
            field.name: value
            for field in msgspec.structs.fields(self)
            if field.name not in _NOT_IN_CACHE_KEY and (value := getattr(self, field.name)) not in (field.default, {})
        }
        named = msgspec.json.encode([type(self).__name__, settings], order="sorted", enc_hook=str)
        return named + b"".join(map(_stamp, self.files()))


def _stamp(path: Path) -> bytes:
    with suppress(OSError, ValueError):  # an argument that is too long for a name, say
        if path.is_file():
            state = path.stat()
            return _digest(path, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    return b""


@lru_cache(1024)
def _digest(path: Path, size: int, modified: int, _changed: int) -> bytes:
    """By content where that is quick, so that a fresh checkout keeps its cache."""
    return hashlib.sha256(path.read_bytes() if size <= HASHED_BYTES else b"%d %d" % (size, modified)).digest()


_NOT_IN_CACHE_KEY = {
    *("price", "input_price", "output_price", "pairs", "codes"),
    *("timeout", "retries", "concurrency", "batch", "cache", "key_env", "device", "scale", "samples", "above_risk"),
}
