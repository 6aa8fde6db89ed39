"""Tokenisers as tables of character classes, run by one kernel over many texts at once.

13a, intl, zh and char cut text exactly where sacreBLEU's tokenisers of those names do.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from hexapla.core.arrays import Bytes, CodePoints, Ints, Ints32, Keys, bounds_of
from hexapla.core.kernels import kernel

# A character class is a bit and the inside of a regular expression's brackets, kept as a table by code point.
# A table takes time to make, so it ends with the first of these that the text allows: alphabets and their
# punctuation; ideographs; emoji; everything.
_SIZES = (0x3000, 0x10000, 0x20000, 0x110000)


def class_table(codes: CodePoints, *classes: tuple[int, str]) -> Bytes:
    """For at least these code points, the bits of the classes that each is in."""
    highest = int(codes.max(initial=0))
    return _table(next(size for size in _SIZES if size > highest), classes)


def classes_of(codes: CodePoints, *classes: tuple[int, str]) -> Bytes:
    return class_table(codes, *classes).take(codes)


@cache
def _table(size: int, classes: tuple[tuple[int, str], ...]) -> Bytes:
    everything = np.arange(size, dtype=np.uint32).tobytes().decode("utf-32-le", "surrogatepass")
    table = np.zeros(size, np.uint8)
    for bit, members in classes:
        for run in regex.finditer(f"[{members}]+", everything) if members else ():
            table[run.start() : run.end()] |= bit
    return table


SPACE, ALONE, MARK, DIGIT, DASH = 1, 2, 4, 8, 16

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_ASCII_SIGNS = r"!-&(-+/:-@\[-`{-~"
_WIDE_SIGNS = r"\u3000-\u303f\u30fb\uff00-\uffef"
_CHINESE = (
    r"\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb"
    r"\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef"
)


class Tokens(NamedTuple):
    """The tokens of many texts, end to end. Text i has tokens `bounds[i]` to `bounds[i + 1]`."""

    keys: Keys  # a hash of the token's characters, the same in every run
    starts: Ints32  # where each token starts and ends in `codes`
    ends: Ints32
    bounds: Ints
    codes: CodePoints  # the code points of all the texts
    text_bounds: Ints  # text i is `codes[text_bounds[i]:text_bounds[i + 1]]`

    def counts(self) -> Ints:
        return np.diff(self.bounds)

    def strings(self) -> list[list[str]]:
        """Each text's tokens as strings, for the few uses that need more than keys."""
        whole = self.codes.tobytes().decode("utf-32-le", "surrogatepass")
        flat = [whole[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]
        return [flat[first:last] for first, last in zip(self.bounds[:-1], self.bounds[1:], strict=True)]


class Tokeniser(NamedTuple):
    """Each field but the last two is the inside of a regular expression's character class."""

    alone: str = ""  # always a token of its own
    marks: str = ""  # a token of its own, unless it stands between digits
    digits: str = "0-9"
    dashes: str = ""  # a token of its own after a digit
    padded: bool = True  # whether the ends of a text count as spaces
    clean: Callable[[str], str] | None = None

    def __call__(self, texts: Sequence[str]) -> Tokens:
        if self.clean:
            texts = list(map(self.clean, texts))
        return self.cut(code_points_of("".join(texts)), bounds_of(map(len, texts)))

    def cut(self, codes: CodePoints, text_bounds: Ints) -> Tokens:
        """Tokenise texts that another tokeniser has already packed."""
        classes = {ALONE: self.alone, MARK: self.marks, DIGIT: self.digits, DASH: self.dashes}
        table = class_table(codes, (SPACE, r"\s\x1c-\x1f"), *classes.items())
        keys, (starts, ends) = np.empty(len(codes), np.uint64), np.empty((2, len(codes)), np.int32)
        bounds = np.zeros(len(text_bounds), np.int64)
        count = _cut(Tokens(keys, starts, ends, bounds, codes, text_bounds), table, self.padded)
        return Tokens(keys[:count], starts[:count], ends[:count], bounds, codes, text_bounds)


def code_points_of(text: str) -> CodePoints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@kernel
def _cut(tokens: Tokens, table: Bytes, padded: bool) -> int:
    (keys, starts, ends, bounds, codes, text_bounds), count = tokens, 0
    edge = SPACE if padded else DIGIT  # a mark stays attached beside a digit, as at an unpadded end
    for text in range(len(text_bounds) - 1):
        last = text_bounds[text + 1]
        before, in_token, freed = edge, False, False
        for at in range(text_bounds[text], last):
            kind = table[codes[at]]
            # mteval's patterns cannot overlap: a mark freed by its left neighbour does not free the next one.
            freed = bool(kind & MARK) and not before & DIGIT and not freed
            alone = freed or bool(kind & ALONE) or bool(kind & DASH and before & DIGIT and at > text_bounds[text])
            if kind & MARK and not alone:
                alone = not (table[codes[at + 1]] if at + 1 < last else edge) & DIGIT
            before = kind
            if not kind & SPACE:
                if alone or not in_token:
                    starts[count], keys[count] = at, 0xCBF29CE484222325
                    count += 1
                mixed = (keys[count - 1] ^ np.uint64(codes[at])) * np.uint64(0x9E3779B97F4A7C15)
                keys[count - 1], ends[count - 1] = mixed ^ (mixed >> np.uint64(29)), at + 1
            in_token = not (alone or kind & SPACE)
        bounds[text + 1] = count
    return count


def _clean_as_mteval(text: str) -> str:
    text = text.rstrip().replace("<skipped>", "").replace("-\n", "")
    if "&" in text:
        return text.replace("&quot;", '"').replace("&amp;", "&").replace("&lt;", "<").replace("&gt;", ">")
    return text


CHARACTERS = Tokeniser(alone=r"\x00-\U0010ffff")
# hexapla's own: 13a, but scripts without spaces go by character, and the text is left as it is.
WORDS = Tokeniser(alone=_ASCII_SIGNS + _WIDE_SIGNS + UNSPACED, marks=".,", dashes=r"\-")

TOKENISERS = {
    "13a": Tokeniser(alone=_ASCII_SIGNS, marks=".,", dashes=r"\-", clean=_clean_as_mteval),
    "intl": Tokeniser(alone=r"\p{S}", marks=r"\p{P}", digits=r"\p{N}", padded=False, clean=str.rstrip),
    "zh": Tokeniser(alone=_ASCII_SIGNS + _CHINESE, marks=".,", dashes=r"\-", padded=False, clean=str.strip),
    "char": CHARACTERS,
    "none": Tokeniser(),
}
