"""Masking: inline codes go to engines as numbered tags, and are put back into the answers.

A pair of codes becomes `<g1>`...`</g1>`, and a lone one `<x2/>`. Amid a client's own XML or HTML, where those names may
be taken and only a void element can stand alone, a code becomes `<img hexapla="0"/>`. Cache keys hold these tags.
"""

import html
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Literal

from hexapla.text.codes.patterns import Syntax, closed_tags


@dataclass(frozen=True, eq=False)
class Code:
    """Something in a text that an engine may move, but not change."""

    native: Any  # what the file holds: a string, or a node of its XML
    key: str  # the same in a source and in its translation, and at both ends of a pair
    role: Literal["alone", "open", "close"] = "alone"
    ordered: bool = False  # must keep its place among its like, as %s must
    sample: str = ""  # a number that engines see in its place, so that the words around it agree with it
    optional: bool = False  # a translation may leave it out, as the Arabic dual does its number


Content = list[str | Code]


_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_TAG = re.compile(r"(</?[gx]\d+/?>)")
VOID_TAG = re.compile(r'(<img hexapla="\d{1,6}")\s*/?>')
_LOOSE_TAG = re.compile(r"< ?/? ?[gx]\d+ ?/? ?>", re.IGNORECASE)
_EMPTY_PAIR = re.compile(r"<(x\d+)></\1>")
_LITERAL_TAG = re.compile(r"<(/?)(\w[\w:.-]*)(?:\s[^<>]*)?(?<!/)>")
_TAKES_NEXT_ARGUMENT = re.compile(r"%[-+ #',\d.*]*(?:(?![mn])[a-zA-Z@]|<PRI)|\{(?:[:!][^{}]*)?\}|^~(?![%&])")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def joined(content: Iterable[str | Code]) -> Content:
    """The same content with neighbouring strings made one, and empty ones left out."""
    parts: Content = []
    run: list[str] = []
    for part in content:
        if isinstance(part, str):
            run.append(part)
        else:
            parts += "".join(run), part
            run = []
    parts.append("".join(run))
    return list(filter(None, parts))


def plain(content: Content) -> str:
    """The text with its placeholders, but without XML codes."""
    texts = []
    for part in content:
        text = part.native if isinstance(part, Code) else part
        if isinstance(text, str):
            texts.append(text)
    return "".join(texts)


def is_blank(content: Content) -> bool:
    return all(isinstance(part, str) and not part.strip() for part in content)


def placeholder_code(found: str) -> Code:
    ordered = bool(_TAKES_NEXT_ARGUMENT.search(found))
    if tag := _LITERAL_TAG.fullmatch(found):
        return Code(found, f"<{tag[2]}>", "close" if tag[1] else "open", ordered)
    return Code(found, found, ordered=ordered)


def _with_placeholders(content: Content, syntax: Syntax) -> Content:
    parts: Content = []
    closed = {name for part in content if isinstance(part, str) for name in closed_tags(part)}
    for part in content:
        if isinstance(part, str) and syntax.hint.search(part):
            parts += _cut(part, syntax, closed)
        else:
            parts.append(part)
    return parts


def _cut(text: str, syntax: Syntax, closed: Collection[str]) -> Iterator[str | Code]:
    start = 0
    for match in syntax.matches(text, closed):
        yield text[start : match.start()]
        found, start = match[0], match.end()
        yield found[0] if found[0] in syntax.doubled and found == found[0] * 2 else placeholder_code(found)
    yield text[start:]


def _partners(codes: list[Code]) -> dict[int, int]:
    """For each code that ends a well-nested pair, the place of the code that starts it."""
    open_by_key: dict[str, list[int]] = defaultdict(list)
    stack: dict[int, None] = {}
    partners = {}
    for at, code in enumerate(codes):
        if code.role == "open":
            open_by_key[code.key].append(at)
            stack[at] = None
        elif code.role == "close" and open_by_key[code.key] and (start := open_by_key[code.key].pop()) in stack:
            partners[at] = start
            while stack.popitem()[0] != start:  # what opened inside and is still open overlaps this pair
                pass
    return partners


def _tags_for(codes: list[Code], syntax: Syntax) -> Iterator[str]:
    if syntax.is_markup:
        yield from (f'<img hexapla="{at}"/>' for at in range(len(codes)))
        return
    partners = _partners(codes)
    starts = set(partners.values())
    numbers: dict[int, int] = {}
    for at in range(len(codes)):
        if at in partners:
            yield f"</g{numbers[partners[at]]}>"
        else:
            numbers[at] = len(numbers) + 1
            yield f"<g{numbers[at]}>" if at in starts else f"<x{numbers[at]}/>"


def _nests(tags: list[str]) -> bool:
    stack = []
    for tag in tags:
        if tag[1] == "g":
            stack.append(tag[1:])
        elif tag[1] == "/" and (not stack or stack.pop() != tag[2:]):
            return False
    return True


class Masked:
    """One text in the form that engines get, and the way back from their answers."""

    __slots__ = ("_after", "_before", "_codes", "_syntax", "has_words", "markup", "text")

    def __init__(self, content: Content, syntax: Syntax) -> None:
        content = _with_placeholders(content, syntax)
        codes = [part for part in content if isinstance(part, Code)]
        self._syntax = syntax
        self._codes = dict(zip(_tags_for(codes, syntax), codes, strict=True)) if codes else {}
        self.markup: Literal["xml", "text"] = "xml" if codes else "text"
        whole = words = "".join([part for part in content if isinstance(part, str)])
        if codes:
            tags = iter(self._codes)
            whole = "".join([self._shown(next(tags)) if isinstance(p, Code) else self._xml(p) for p in content])
        self.text = whole.strip()
        self._before = whole[: len(whole) - len(whole.lstrip())]
        self._after = whole[len(self._before) + len(self.text) :]
        # Without words or numbers, as in "%s / %s", there is nothing to ask an engine.
        self.has_words = bool(_LETTER_OR_DIGIT.search(words))

    def restore(self, answer: str) -> Content | None:
        """An answer in the file's own codes; None if it lost, added or tangled any, or cannot be written."""
        tags, texts = self._tags_and_texts(answer.strip())
        for char in self._syntax.doubled:
            texts = [text.replace(char, char * 2) for text in texts]
        codes = self._codes_for(tags) if self._codes else []
        return self._assembled(texts, codes) if codes is not None and self._are_valid(texts) else None

    def restore_leniently(self, answer: str) -> str:
        """Where an answer cannot be refused: a code that it repeats comes once, and one that it lost goes last."""
        (tags, texts), left = self._tags_and_texts(answer.strip()), dict(self._codes)
        return plain(self._assembled(texts, [*(left.pop(tag, "") for tag in tags), *left.values()]))

    def split(self, answer: str) -> tuple[list[str], list[str]]:
        """An answer's stretches of text and the codes between them, however damaged. A strange tag stays as it is."""
        tags, texts = self._tags_and_texts(answer)
        codes = self._codes_for(tags) or [self._codes.get(tag, Code(tag, tag)) for tag in tags]
        return texts, [code.native for code in codes]

    def _assembled(self, texts: list[str], codes: Sequence[str | Code]) -> Content:
        return joined([self._before, *chain.from_iterable(zip_longest(texts, codes, fillvalue="")), self._after])

    def tag_translation(self, translation: Content) -> str:
        """An existing translation in this text's tags. A code that the source lacks has no tag to take."""
        if not (self._codes or self._syntax.doubled):
            return plain(translation).strip()
        free: dict[tuple[str, str], deque[str]] = defaultdict(deque)
        for tag, code in self._codes.items():
            free[code.key, code.role].append(tag)
        for at, tag in enumerate((tag for tag, code in self._codes.items() if code.ordered), 1):
            free[f"%{at}${self._codes[tag].key[1:]}", "alone"].append(tag)  # the second %s, written %2$s
        parts = []
        for part in _with_placeholders(translation, self._syntax):
            tags = free.get((part.key, part.role)) if isinstance(part, Code) else None
            parts.append(self._shown(tags.popleft()) if tags else self._xml(plain([part])))
        return "".join(parts).strip()

    def _are_valid(self, texts: list[str]) -> bool:
        """Whether the texts between an answer's tags have words, no new control character, and no placeholder."""
        words = "".join(texts)
        if self.has_words and not words.strip():
            return False
        if not words.isprintable() and not set(_UNWRITABLE.findall(words)) <= set(self.text):
            return False
        return Code not in map(type, _with_placeholders([*texts], self._syntax))

    def _xml(self, text: str) -> str:
        return html.escape(text, quote=False) if self._codes and not self._syntax.is_markup else text

    def _shown(self, tag: str) -> str:
        sample = self._codes[tag].sample
        return f"<g{tag[2:-2]}>{sample}</g{tag[2:-2]}>" if sample else tag

    def _tags_and_texts(self, answer: str) -> tuple[list[str], list[str]]:
        """Forgives what engines that read HTML do to the spelling of a tag."""
        if not self._codes:
            return [], [answer]
        if self._syntax.is_markup:
            parts = VOID_TAG.split(answer)
            return [f"{start}/>" for start in parts[1::2]], parts[::2]
        answer = _LOOSE_TAG.sub(lambda tag: tag[0].lower().replace(" ", ""), answer)
        answer = _EMPTY_PAIR.sub(r"<\1/>", answer)
        for tag in (tag for tag, code in self._codes.items() if code.sample):
            number = tag[2:-2]
            answer = re.sub(rf"<g{number}>([^<\d]*)\d+(?:[.,٫]\d+)?([^<\d]*)</g{number}>", rf"\1{tag}\2", answer)
            if self._codes[tag].optional:
                answer = re.sub(rf"</?g{number}>", "", answer)
        parts = _TAG.split(answer)
        return parts[1::2], [html.unescape(text) for text in parts[::2]]

    def _codes_for(self, tags: list[str]) -> list[Code] | None:
        """The codes as they are to be written; None if some are lost, added or tangled, or moved that may not."""
        if tags == list(self._codes):
            return list(self._codes.values())
        required = (tag for tag, code in self._codes.items() if not code.optional or tag in tags)
        if sorted(tags) != sorted(required) or not _nests(tags):
            return None
        loose_ends = dict.fromkeys(tag for tag, code in self._codes.items() if tag[1] == "x" and code.role != "alone")
        if [tag for tag in tags if tag in loose_ends] != list(loose_ends):
            return None
        codes = [self._codes[tag] for tag in tags]
        places = {code: at for at, code in enumerate((code for code in self._codes.values() if code.ordered), 1)}
        if (ordered := [code for code in codes if code.ordered]) == list(places)[: len(ordered)]:
            return codes
        if not (self._syntax.numbered and all(re.fullmatch("%[^*]+", code.native) for code in places)):
            return None
        return [placeholder_code(f"%{places[code]}${code.native[1:]}") if code.ordered else code for code in codes]
