"""Accelerator marks, as in E&xit and Pre_view: engines get the whole word, and the translation gets one mark again."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from hexapla.text.codes.patterns import ENTITY, without_placeholders

_LONGEST_LABEL = 100  # characters
_MOST_WORDS = 4  # of a label whose mark could as well be part of an identifier
_FEWEST_LABELS = 3  # that show a file to have accelerators
_MARK = rf"(?!{ENTITY})([&_])([^\W_])"
# On its own, a mark must start a word or part a capitalised one unevenly: R&D, Salt&pepper and is_valid have none.
_PLAINLY_MARKED = re.compile(
    rf"(?<![^\s(])(?:[A-Z][a-z]?(?=.[a-z])|[A-Z][a-z]{{2}}(?=.[a-z]{{1,4}}\b)|[A-Z][a-z]+(?=.[a-z]{{1,2}}\b))?{_MARK}"
)
_MARKED = re.compile(rf"(?<![^\s(])(?:[A-Z][a-z]*(?=.[a-z])|[a-z]{{1,2}}(?=.[a-z])|[a-z]+(?=&[a-z]))?{_MARK}")
_TYPED = r"[A-Za-z\u0370-\u052f\u05d0-\u05ea\u0621-\u064a]"  # letters that have a key
_SENTENCE_END = re.compile(r"[^.]\.\s*\Z")


class Accelerator(NamedTuple):
    mark: str
    key: str
    place: int  # of the mark

    def removed(self, text: str) -> str:
        return text[: self.place] + text[self.place + len(self.mark) :]

    def added(self, texts: Sequence[str]) -> list[str]:
        """To the stretches between a translation's codes: at the same key if they have it, or else the first letter."""
        texts = list(texts)
        for wanted, at in product((rf"\b{self.key}", self.key, _TYPED), range(len(texts))):
            letters = (one for one in re.finditer(f"({ENTITY}|<[^<>]*>)|{wanted}", texts[at], re.I) if not one[1])
            if letter := next(letters, None):
                texts[at] = texts[at][: letter.start()] + self.mark + texts[at][letter.start() :]
                return texts
        # No key types a Chinese character, so such labels end in the key, before any dots or colon.
        texts[-1] = re.sub(r"([.…:：]{,3})\Z", rf"({self.mark}{self.key.upper()})\1", texts[-1], count=1)
        return texts


def accelerator_in(text: str, usual: str = "", *, escaped: bool = False) -> Accelerator | None:
    """Only a label has one: short, with a capital and no full stop. `usual` is its file's mark, if known."""
    if ("&" not in text and "_" not in text) or len(text) > _LONGEST_LABEL or _SENTENCE_END.search(text):
        return None
    words = without_placeholders(text).replace("&amp;", "&") if escaped else without_placeholders(text)
    is_label = usual and usual in words and len(words.split()) <= _MOST_WORDS and "(" not in words
    found = (_MARKED if is_label else _PLAINLY_MARKED).search(words)
    if not found or words.replace(" & ", "").count(found[1]) > 1 or words.lstrip("&_")[:1].islower():
        return None
    mark = "&amp;" if escaped and found[1] == "&" else found[1]
    start = text.find(found[0].replace(found[1], mark))
    return Accelerator(mark, found[2], start + len(found[0]) - 2) if start >= 0 else None


def usual_mark(texts: Iterable[str]) -> str:
    """That of a file's labels, if several plainly have one."""
    marks = Counter(found.mark for found in map(accelerator_in, texts) if found)
    return next((mark for mark, count in marks.most_common(1) if count >= _FEWEST_LABELS), "")


def without_accelerator(text: str) -> str:
    return found.removed(text) if (found := accelerator_in(text)) else text
