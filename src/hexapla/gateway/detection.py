"""Guessing the source language, on this machine. A short text says little, so its neighbours and the engines help."""

import html
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hexapla.text.codes.patterns import PLACEHOLDER
from hexapla.text.identification import language_probabilities

ENOUGH_CHARACTERS = 1_000
EXPECTED_ODDS = 30  # in favour of a language that the engines are known to translate from
NEIGHBOUR_ODDS = 10  # in favour of the language of the request as a whole
_WIDESPREAD = dict.fromkeys(("ar", "de", "es", "fr", "hi", "id", "it", "ja", "pt", "ru", "zh"), 3) | {"en": 4}


class Guess(NamedTuple):
    language: str
    probability: float


def guess_languages(texts: Sequence[str], expected: Collection[str]) -> list[Guess]:
    odds = _WIDESPREAD | {language: _WIDESPREAD.get(language, 1) * EXPECTED_ODDS for language in expected or ("en",)}
    prose = [html.unescape(PLACEHOLDER.sub(" ", text[: 10 * ENOUGH_CHARACTERS])) for text in texts]
    if len(texts) > 1:
        common = _guess(" ".join(prose), odds).language
        odds[common] = odds.get(common, 1) * NEIGHBOUR_ODDS
    return [_guess(text, odds) for text in prose]


def _guess(text: str, odds: dict[str, int]) -> Guess:
    chances = language_probabilities(text.strip()[:ENOUGH_CHARACTERS] if any(map(str.isalpha, text)) else "")
    weights = {language: chance * odds.get(language, 1) for language, chance in chances.items() if language != "zxx"}
    best = max(weights, key=weights.__getitem__)
    return Guess(best, weights[best] / sum(weights.values()))
