"""Language models in the ARPA text format, as KenLM, IRSTLM and SRILM write it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from hexapla.core.arrays import Floats, Keys
from hexapla.core.errors import InputError
from hexapla.formats.lines import stream_lines
from hexapla.text.language_model import END, NEVER, START, UNKNOWN, LanguageModel, language_model, ngram_keys
from hexapla.text.tokens import TOKENISERS

NGRAMS = 20_000_000  # about 400 MB, all of which the model file then holds
_BATCH = 100_000
_SPECIAL = {"<s>": START, "</s>": END, "<unk>": UNKNOWN, "<UNK>": UNKNOWN}
_FIELD = re.compile(r"[^ \t]+")  # other white space may be part of a word

_Line = tuple[int, str]


def is_arpa(path: Path, encoding: str = "utf-8") -> bool:
    return any(line.strip() == "\\data\\" for line in islice(stream_lines(path, encoding), 100))


def read_arpa(path: Path, encoding: str = "utf-8") -> LanguageModel:
    """The file's words should be cut as by the 13a tokeniser, and scripts without spaces by character."""
    lines = ((number, line.strip(" \t")) for number, line in enumerate(stream_lines(path, encoding), 1) if line.strip())
    counts = _counts(path, lines)
    vocabulary: dict[str, np.uint64] = {}
    parts = []
    for order, count in enumerate(counts, 1):
        for first in range(0, count, _BATCH):
            parts.append(_ngrams(path, list(islice(lines, min(count - first, _BATCH))), order, vocabulary))
        closing = "\\end\\" if order == len(counts) else f"\\{order + 1}-grams:"
        if next(lines, (0, ""))[1] != closing:
            raise InputError(f"{path}: {closing} does not follow {count:,} {order}-grams; copy the whole file again")
    words = "".join(vocabulary.keys() - _SPECIAL.keys())
    keys, values = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return language_model(len(counts), keys, np.maximum(values, NEVER), lowercase=words.islower())


def _counts(path: Path, lines: Iterator[_Line]) -> list[int]:
    """Read the header, up to and with the line that opens the unigrams."""
    counts = []
    for _, line in lines:
        if stated := re.fullmatch(r"ngram\s+\d+\s*=\s*(\d{1,18})", line):
            counts.append(int(stated[1]))
        elif line == "\\1-grams:":
            break
    if not counts or not counts[0]:
        raise InputError(f"{path}: no 'ngram 1=' count under \\data\\; give a language model in ARPA's text format")
    if sum(counts) > NGRAMS:
        raise InputError(f"{path}: {sum(counts):,} n-grams, over the limit of {NGRAMS:,}; prune the model")
    return counts


def _ngrams(path: Path, lines: list[_Line], order: int, vocabulary: dict[str, np.uint64]) -> tuple[Keys, Floats]:
    words, values = [], []
    for number, line in lines:
        fields = _FIELD.findall(line)
        try:
            probability, backoff = map(float, [fields[0], *(fields[order + 1 :] or ["0"])])
            if len(fields) <= order or not (probability < np.inf and backoff < np.inf):
                raise ValueError
        except ValueError:
            expected = f"a log-probability, {order} word(s) and perhaps a backoff weight"
            raise InputError(f"{path}, line {number}: expected {expected}; build the model again") from None
        words += fields[1 : order + 1]
        values.append((probability, backoff))
    vocabulary |= _word_keys([word for word in dict.fromkeys(words) if word not in vocabulary])
    keys = np.array([vocabulary[word] for word in words], np.uint64).reshape(-1, order)
    return ngram_keys(keys), np.array(values).reshape(-1, 2)


def _word_keys(words: list[str]) -> dict[str, np.uint64]:
    # A word that holds white space matches no token, and must not pass for its first part.
    keys = TOKENISERS["none"]([re.sub(r"\s", "\0", word) for word in words]).keys
    return {word: _SPECIAL.get(word, key) for word, key in zip(words, keys, strict=True)}
