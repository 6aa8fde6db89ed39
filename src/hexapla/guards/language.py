"""A translation into another language or script than the one asked for.

Only words that the source lacks count, so names raise no alarm. In a stored corpus, a text whose wording the other
candidates share is not examined: that spares most texts the language identifier.
"""

import re
from collections.abc import Sequence
from functools import cache

import regex

from hexapla.core.languages import primary, script_of
from hexapla.text.codes.patterns import without_codes
from hexapla.text.identification import language_probabilities, likeliest_language

# All but spaces, digits, punctuation and symbols, since \w leaves out vowel signs.
_WORD = re.compile(r"[^\s\d!-&(-@\[-`{-¿\u2000-\u2018\u201a-\u303f\uff00-\uffff\U0001f000-\U0001ffff]+")
_HAN = re.compile("[\u3041-\u30fa\u3400-\u9fff]")  # and kana
_UNICODE_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
# Its own, and that of the characters that it is mistaken for.
_CHARSETS = {"Hans": ("gb2312", "big5"), "Hant": ("big5", "gb2312"), "Jpan": ("cp932", "gb2312")}
_TWO_SCRIPTS = {"az", "bs", "kk", "ku", "mn", "pa", "sr", "uz"}  # either will do, unless the tag names one
_IDENTIFIER_CODES = {"nb": "no", "fil": "tl", "iw": "he", "in": "id"}
_MOST_CHARACTERS, _FEWEST_LETTERS, _FEWEST_IN_OTHER_SCRIPT = 400, 10, 4
_LEAST_ODDS, _LEAST_ODDS_OF_TWO = 30, 80  # of the likeliest language against the target; two words say less
_SHARED, _WITNESSES = 0.4, 3  # so much of a text's words, in so many other candidates


def is_in_other_language(source: str, text: str, others: Sequence[str], target: str) -> bool:
    """`others` are the candidates that may bear it out, also those with the same text."""
    text = text[:_MOST_CHARACTERS]
    if target[:3] in ("ja", "zh", "ja-", "zh-") and _has_other_characters(source, text, script_of(target)):
        return True
    if others and _is_borne_out(source, text, others):
        return False
    known = set(_WORD.findall(source.casefold()))
    words = [word for word in _WORD.findall(without_codes(text)) if word.casefold() not in known]
    wording = " ".join(words)
    letters = sum(map(len, words)) + 2 * (han := len(_HAN.findall(wording)))
    if letters >= _FEWEST_IN_OTHER_SCRIPT and _lacks_script(text, wording, target):
        return True
    is_name = len(words) < 4 and wording.istitle()
    if letters < _FEWEST_LETTERS or (len(words) < 2 and han < _FEWEST_LETTERS) or is_name:
        return False
    code = _IDENTIFIER_CODES.get(primary(target), primary(target))
    if likeliest_language(wording) == code:
        return False
    chances = language_probabilities(wording)
    odds = _LEAST_ODDS if len(words) > 2 or han else _LEAST_ODDS_OF_TWO
    return max(chances.values()) > odds * (chances.get(code, 1) + chances["zxx"])


def _is_borne_out(source: str, text: str, others: Sequence[str]) -> bool:
    pieces = list if not text.isascii() and _HAN.search(text) else str.split
    own, wanted = set(pieces(text)).difference(pieces(source[:_MOST_CHARACTERS])), min(len(others), _WITNESSES)
    for other in others:
        wanted -= other == text or len(own.intersection(pieces(other[:_MOST_CHARACTERS]))) >= _SHARED * len(own)
        if not wanted:
            return True
    return False


def _lacks_script(text: str, wording: str, target: str) -> bool:
    """Any language may keep an abbreviation or a name in Latin letters."""
    script = _letters_of(target)
    is_name = wording.isascii() and not any(word.islower() for word in wording.split())
    return bool(script and not is_name and not script.search(text))


@cache
def _letters_of(target: str) -> regex.Pattern[str] | None:
    script = script_of(target)
    if not script or (primary(target) in _TWO_SCRIPTS and script not in target):
        return None
    try:
        return regex.compile("|".join(rf"\p{{sc={name}}}" for name in _UNICODE_SCRIPTS.get(script, script).split()))
    except regex.error:  # a private script, or a style of one
        return None


def _has_other_characters(source: str, text: str, script: str) -> bool:
    """Simplified characters for traditional or Japanese ones, or traditional for simplified."""
    if script not in _CHARSETS:
        return False
    characters = "".join(set(_HAN.findall(text)).difference(source))
    own, other = (len(characters.encode(charset, "ignore")) // 2 for charset in _CHARSETS[script])
    return other > own + 1
