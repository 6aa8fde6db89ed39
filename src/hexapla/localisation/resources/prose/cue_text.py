"""The text of a cue: its speakers' turns, their tags, and whether a sentence runs on into the next cue."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

from hexapla.localisation.resources.prose.content import code_of, collapsed
from hexapla.localisation.resources.prose.spreading import UNSPACED, end_of
from hexapla.text.codes.masking import Code, Content, joined

# Invisible. The first keeps text from reading as syntax. At a cue's end they say that its sentence runs on, or ends.
JOINER, STOP = "\u2060", "\u200b"
_LABEL = r"(?:(?:[-‐–—](?![\d-])|>>|&gt;&gt;)[ \t]*)?(?:[A-Z][A-Z\d .'#-]{1,24}(?:\([^()\n]{1,30}\))?:\s+(?=\S))?"
_PAIRED = re.compile(r"(?i)<(/?)(b|c|font|i|lang|rt|ruby|s|u)(?=[\s.>])")
_FIXED = re.compile(r"<v[ .][^<>]*>|\{\\(?:an?\d|pos)[^{}]*\}")  # the voice, and the place on the screen
_ENDED = regex.compile(r"(?r)(?:\p{Sentence_Terminal}|[…♪♫#\])）】」—]|[ -]-)[\p{Pf}\p{Pi}\"'\s]*")
_TRAILS_OFF = ("...", "…")
_LINE_BREAK = re.compile(r"\s*\n\s*")
_DASH_IN_LINE = re.compile(r"(?<=[.!?…] )(?=- )")


@dataclass(slots=True)
class Turn:
    """What one speaker says in one cue."""

    head: str  # tags that stay at its start
    label: str  # a dash, or the speaker's name
    raw: str  # with every pair of tags closed
    tail: str
    content: Content
    text: str  # as it is shown


class CueSyntax:
    def __init__(self, tag: str, escape: Callable[[str], str], unescape: Callable[[str], str]) -> None:
        self._tag, self._escape, self._unescape = re.compile(f"({tag})"), escape, unescape
        self._lead = re.compile(rf"((?:{tag})*+)({_LABEL})")
        self._next = re.compile(
            r"(?=[\n <])(?:\n[ \t]*|(?<=[.!?…]) (?=- )|(?<=[^\s>])\s*+(?=<v[ .])|(?<=</v>) ?(?=<v))"
        )

    def turns(self, payload: str) -> list[Turn]:
        opened: list[Code] = []
        return [self._turn(chunk.strip(), opened) for chunk in self._chunks(payload)]

    def _chunks(self, payload: str) -> Iterator[str]:
        start = 0
        for found in self._next.finditer(payload):
            if (lead := self._lead.match(payload, found.end())) and (lead[2] or "<v" in lead[1]):
                yield payload[start : found.start()]
                start = found.end()
        yield payload[start:]

    def _turn(self, chunk: str, opened: list[Code]) -> Turn:
        lead = self._lead.match(chunk)
        tags, label, body = (lead[1], lead[2], chunk[lead.end() :]) if lead else ("", "", chunk)
        head, tail = "".join(_FIXED.findall(tags)) if tags else "", "</v>" if body.endswith("</v>") else ""
        raw = (_FIXED.sub("", tags) if head else tags) + body.removesuffix(tail)
        pieces = self._tag.split(raw)
        if len(pieces) == 1 and not opened:
            text = _on_one_line(self._unescape(raw))
            return Turn(head, label, raw, tail, [_without_marks(text)], text)
        pieces[::2] = texts = [_on_one_line(self._unescape(piece)) for piece in pieces[::2]]
        before = list(opened)
        parts = [_code(piece, opened) if at % 2 else _without_marks(piece) for at, piece in enumerate(pieces)]
        after = [end_of(code) for code in reversed(opened)]
        raw = "".join([*(code.native for code in before), raw, *(code.native for code in after)])
        return Turn(head, label, raw, tail, [*before, *parts, *after], "".join(texts).strip())

    def line(self, content: Content) -> str:
        text = "".join([self._escape(part) if isinstance(part, str) else part.native for part in content])
        if (lead := self._lead.match(f"{text}\n.")) and lead[2]:
            text = f"{lead[1]}{JOINER}{text[lead.end(1) :]}"
        return _DASH_IN_LINE.sub(JOINER, text) if " - " in text else text


def _code(tag: str, opened: list[Code]) -> str | Code:
    if not (found := _PAIRED.match(tag)):
        return code_of(tag, "", ordered=True)
    if found[1]:
        return end_of(opened.pop()) if opened else ""
    opened.append(code_of(tag, found[2], "open"))
    return opened[-1]


def _without_marks(text: str) -> str:
    return text if text.isascii() else text.replace(JOINER, "").rstrip(STOP)


def _on_one_line(text: str) -> str:
    if text.isascii():
        return text.replace("\n", " ")
    return _LINE_BREAK.sub(lambda found: _space_between(text[: found.start()], text[found.end() :]), text)


def _space_between(before: str, after: str) -> str:
    return "" if UNSPACED.match(before.rstrip(JOINER)[-1:]) and UNSPACED.match(after[:1]) else " "


def sentence_of(turns: list[Turn]) -> Content:
    """Tags that close at the end of a line and open again on the next are taken as one pair."""
    parts = list(turns[0].content)
    for at, turn in enumerate(turns[1:]):
        parts += _space_between(turns[at].text, turn.text), *turn.content
    if len(parts) == 1:
        return collapsed(parts)
    merged: Content = []
    for part in joined(parts):
        at = len(merged) - 1 - (bool(merged) and isinstance(merged[-1], str) and merged[-1].isspace())
        last = merged[at] if at >= 0 else ""
        if (
            isinstance(part, Code)
            and isinstance(last, Code)
            and (last.role, part.role, last.key) == ("close", "open", part.key)
        ):
            del merged[at]
        else:
            merged.append(part)
    return collapsed(merged)


def runs_on(before: str, after: str) -> bool:
    """Whether the texts of two cues read as one sentence."""
    if before.endswith((JOINER, STOP)):
        return before[-1] == JOINER
    if before.endswith(_TRAILS_OFF):
        return after.startswith(_TRAILS_OFF) or after[:1].islower()
    return not (after.startswith(("[", "♪", "♫")) or _ENDED.match(before))


# SRT has no escapes.
_SRT_SPECIAL = re.compile(r"<(?=[ /]*[A-Za-z])|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)")
SRT = CueSyntax(
    r"</?[A-Za-z][^<>\n]*+>|\{(?:\\|\w:)[^{}\n]*+\}|\\[Nh]", lambda text: _SRT_SPECIAL.sub(rf"\g<0>{JOINER}", text), str
)
WEBVTT = CueSyntax(r"<[^<>]*+>", lambda text: html.escape(text, quote=False), html.unescape)
