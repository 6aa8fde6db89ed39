"""A language model as an engine: asking it for translations, and finding them in what it says."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

from msgspec import Meta
from msgspec.structs import replace

from hexapla.core.languages import LanguageCodes, primary
from hexapla.core.segment import Context
from hexapla.engines.batches import ARROW, NUMBERED_LINE, Alignment, is_anchor_of, numbered_answers
from hexapla.engines.brief import Brief, between_tags
from hexapla.engines.briefing import prompt_for, told_size
from hexapla.engines.chat import ChatClient, Messages
from hexapla.engines.engine import Capability, Engine, Job
from hexapla.engines.prompts import after_reasoning, in_tags
from hexapla.engines.replies import cleaned, count_lines, without_control_tokens, without_last_notes
from hexapla.engines.service import Count, EngineError, Recovery, Reply
from hexapla.guards.refusal import count_colons, is_refusal

_PREAMBLE = re.compile(
    r"(?:(?:sure|certainly|of course|okay)\b[,.!]?\s*+)?\**+"
    r"(?:here(?:'s|’s| is| you go)[^:\n]{0,80}|[^:\n]{0,40}\btranslat(?:ion|ed|es)\b[^:\n]{0,60}):\**(?:\s+|$)",
    re.IGNORECASE,
)
# Outside the tags, an English apology needs no word for the task.
_REFUSAL = re.compile(
    r"(?:i(?:'m|’m| am) (?:sorry|unable)|i can(?:not|'t|’t)|as an ai|i apologi[sz]e)\b", re.IGNORECASE
)
_CODE = re.compile(r"\d|_|[A-Z]{2}|[a-z][A-Z]|\A.{1,2}\Z")
_SENTENCE = re.compile(r"[^\W_]+(?:,? [^\W_]+)+,? [a-z]{2,}[.!?]?")
_NAME_WEIGHT = 0.625  # so that it takes four in five to make an echo of what may be names
_TOO_MUCH = "its reply holds more than a translation"
_QUOTES = "\"'“”„«»‘’「」`"
PROMPT_BYTES = 3_000  # of the texts in one call and their context; with the reply, it fits a window of 4,096 tokens
SAMPLE_TEMPERATURE = 0.8
NUMBER_TOKENS = 6  # beyond what bytes suggest: each digit and bracket of a text's number and tags is a token
ANCHOR_TOKENS = 4

Asked = str | Brief | Sequence[str | Brief]  # one text, or those of one call


class OpenAI(ChatClient, Engine, kw_only=True):
    instructions: str = ""  # added to the prompt
    samples: Annotated[int, Meta(ge=1, le=16)] = 1  # the configuration makes an engine of each
    batch: Count = 40

    takes: ClassVar[frozenset[Capability]] = frozenset({"detection", "formality", "context", "terms", "brief"})
    known_codes: ClassVar[LanguageCodes] = LanguageCodes(any_variant=True)
    most_texts: ClassVar[int] = 1_000
    shares_prompt: ClassVar[bool] = True

    def sample(self, number: int) -> Self:
        """The first is the engine itself, with its cached answers. The others are drawn at random."""
        parameters, version = dict(self.parameters), self.version
        if number > 1:
            version = f"{version} sample {number}"
            parameters = {name: one for name, one in parameters.items() if (name, one) != ("temperature", 0)}
            if isinstance(parameters.get("seed"), int):
                parameters["seed"] += number - 1
        engine = replace(self, samples=1, parameters=parameters, version=version)
        engine.folder, engine.temperature = self.folder, SAMPLE_TEMPERATURE if number > 1 else 0
        return engine

    def messages(self, text: Asked, job: Job) -> Messages:
        return prompt_for(_briefs(text, job), job, self.instructions).messages

    def size(self, text: Asked) -> int:
        if isinstance(text, str | Brief):
            return super().size(str(text))
        return sum(map(self.size, text)) + len("[10] ") * (len(text) - 1)

    def share(self, text: Brief) -> float:
        """A text whose lines look numbered or anchored goes alone."""
        return math.inf if ARROW in text.text or NUMBERED_LINE.search(text.text) else told_size(text) / PROMPT_BYTES

    def batch_cost(self, inputs: Sequence[str | Brief], job: Job) -> float:
        lines = len(inputs) if len(inputs) > 1 else 0
        return self.cost(inputs, job) + lines * self._priced(NUMBER_TOKENS, NUMBER_TOKENS + ANCHOR_TOKENS)

    def most_batch_cost(self, inputs: Sequence[str | Brief], job: Job) -> float:
        return self.most_cost(inputs, job)

    async def translate(self, texts: Sequence[str | Brief], job: Job) -> Reply:
        briefs = _briefs(texts, job)
        said, cost = await self.complete(briefs, job)
        sources, mark = [brief.text for brief in briefs], prompt_for(briefs, job).mark
        if len(sources) > 1:
            return Reply(translations_in(said, sources, job, mark), cost)
        return Reply([translation_in(said, sources[0], job, mark) if isinstance(said, str) else said], cost)


def _briefs(asked: Asked, job: Job) -> list[Brief]:
    texts = [asked] if isinstance(asked, str | Brief) else asked
    return [one if isinstance(one, Brief) else Brief(one, job.markup, Context(job.context), job.terms) for one in texts]


def translations_in(reply: str | EngineError, texts: Sequence[str], job: Job, mark: str) -> list[str | EngineError]:
    """One for each of several texts, or an error that says how to ask for it again."""
    mixed_up: list[str | EngineError] = [EngineError("it mixed up the texts of one call", Recovery.IN_PARTS)]
    if not (lines := _numbered_in(reply, texts, mark) if isinstance(reply, str) else None):
        return mixed_up * len(texts)
    parts = [line.partition(ARROW) for line in lines]
    answers = [answer.strip() for _, _, answer in parts]
    strays = {at for at, (anchor, _, _) in enumerate(parts) if not (answers[at] and is_anchor_of(anchor, texts[at]))}
    # One odd anchor is a slip, unless it is another text's.
    is_lost = 4 * len(strays) > len(texts) or any(is_anchor_of(parts[at][0], text) for at in strays for text in texts)
    if is_lost or _is_echo(texts, answers, job) or (alignment := Alignment(texts, answers)).is_shifted():
        return mixed_up * len(texts)
    doubt, doubtful = EngineError("its answer is in doubt", Recovery.ALONE), strays | alignment.doubtful()
    found = (_bare(answer, text, job) for answer, text in zip(answers, texts, strict=True))
    return [doubt if one is None or at in doubtful else one for at, one in enumerate(found)]


def _numbered_in(reply: str, texts: Sequence[str], mark: str) -> list[str] | None:
    if (answer := after_reasoning(reply, "\n".join(texts))) is None:
        return None
    if (inside := in_tags(answer, ("translation", "source"), mark)) and NUMBERED_LINE.match(inside.lstrip("\n")):
        # Some put each answer in tags of its own.
        answer = re.sub(f"</?translation{mark}>", "\n", answer) if len(NUMBERED_LINE.findall(inside)) < 2 else inside
    else:
        answer = re.sub(f"</?translation{mark}>", "", answer)
    return numbered_answers(answer.rstrip().removesuffix("\n```"), len(texts))


def _is_echo(texts: Sequence[str], answers: Sequence[str], job: Job) -> bool:
    """A weak model keeps the numbers, and forgets to translate. Codes such as A4 rightly stay, and many names do."""
    copied = (between_tags(text, "xml") for text, answer in zip(texts, answers, strict=True) if _is_copy(answer, text))
    weights = (_NAME_WEIGHT if words.istitle() else 1 for words in copied if not _CODE.search(words))
    return sum(weights) >= len(texts) / 2 and primary(job.source) != primary(job.target)


def _is_copy(answer: str, text: str) -> bool:
    return answer.rstrip(".!") == text.rstrip(".!")


def _bare(answer: str, text: str, job: Job) -> str | None:
    """None unless it is a translation and no more. One with further lines may have swallowed another's."""
    if _is_copy(answer, text) and _SENTENCE.fullmatch(text) and primary(job.source) != primary(job.target):
        return None
    said = "" if ARROW in answer else cleaned(answer, text, job.target)
    is_whole = isinstance(said, str) and said and count_lines(said) <= count_lines(text) and not is_refusal(text, said)
    return _unquoted(str(said), text) if is_whole else None


def translation_in(reply: str, text: str, job: Job, mark: str) -> str | EngineError:
    """Take away reasoning, wrapping, preamble and notes. A reply that is still more than a translation fails."""
    if (answer := after_reasoning(reply, text)) is None:
        return EngineError("it gave reasoning but no translation")
    inside = in_tags(answer, ("translation", "source"), mark)  # small models keep the tags that they got
    if is_refusal(text, answer if inside is None else inside):
        return EngineError("it declined to translate")
    said = without_control_tokens(answer if inside is None else inside, text)
    if isinstance(said, EngineError):
        return said
    if inside is not None:
        said = without_last_notes(said.strip(), text)
        return said if _paragraphs(said) <= count_lines(text) else EngineError(_TOO_MUCH)
    reply = _unquoted(without_last_notes(_without_preamble(said.strip(), text), text), text)
    if not reply or (_REFUSAL.match(reply) and not job.target.startswith("en")):
        return EngineError("it declined to translate")
    return reply if count_lines(reply) <= count_lines(text) else EngineError(_TOO_MUCH)


def _paragraphs(text: str) -> int:
    return len(re.split(r"\n[^\S\n]*+\n\s*+", text))


def _without_preamble(reply: str, text: str) -> str:
    first, _, rest = reply.partition("\n")
    if count_colons(reply) <= count_colons(text):
        return reply
    if count_lines(reply) > count_lines(text) and first.rstrip("* ").endswith(":"):
        return rest.strip()
    return reply[preamble.end() :] if (preamble := _PREAMBLE.match(reply)) else reply


def _unquoted(reply: str, text: str) -> str:
    if "```" not in text and (fenced := re.fullmatch(r"```\w*\n(.*)\n```", reply, re.DOTALL)):
        return fenced[1]
    quoted = len(reply) > 2 and reply[0] in _QUOTES and reply[-1] in _QUOTES
    return reply[1:-1] if quoted and text[0] not in _QUOTES and text[-1] not in _QUOTES else reply
