"""A source handed back untranslated."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from hexapla.text.codes.patterns import without_codes
from hexapla.text.tokens import UNSPACED

# Not an @name or a #tag.
_WORD = regex.compile(rf"[{UNSPACED}]|(?<![@#\p{{L}}\p{{M}}--[{UNSPACED}]])[\p{{L}}\p{{M}}--[{UNSPACED}]]+", regex.V1)
# A command's synopsis: its name, perhaps subcommands, and then an option or an optional argument.
_USAGE = regex.compile(r"\s*[a-z.:][\w.-]*(?: [a-z<][\w<>.-]*){0,3} (?:\[|\(?--?[A-Za-z]\S*(?: [-\[<(|]|$)|\(<)")
_PHRASE = regex.compile(
    rf"(?:(?<!\S)\p{{L}}{{2,}},? ){{3}}\p{{L}}{{2}}|^\W*\p{{Lu}}\p{{Ll}}+ (?:\p{{L}}+ )?\p{{Ll}}{{3}}|[{UNSPACED}]{{2}}"
)
_PROBE = 8  # characters


def is_untranslated(source: str, text: str, peers: Sequence[str]) -> bool:
    if not _shares_a_stretch(source, text):
        return False
    words = _WORD.findall(without_codes(source))
    if not _is_prose(words) or _USAGE.match(source):
        return False
    kept = _share_kept(words, text)
    if kept < 0.9:
        return False
    # Between close languages, or varieties of one, every engine keeps most words, and rightly.
    shares = _shares_kept(tuple(words), frozenset([text, *peers]))
    others = [share for peer in peers if (share := shares[peer]) < 1]
    return min(others) < 0.5 if others else _is_phrase(source) and _spelling(source) == _spelling(text)


def _is_phrase(source: str) -> bool:
    """With no other candidate to go by, a technical term such as "core dumped" may rightly stay as it is."""
    return bool(_PHRASE.search(without_codes(source)))


def _spelling(text: str) -> list[str]:
    return regex.findall(r"[\w-]+", without_codes(text).casefold())


def _shares_a_stretch(source: str, text: str) -> bool:
    """A quick test that clears nearly every real translation."""
    source, text = source.strip().casefold(), text.casefold()
    if len(source) < 3 * _PROBE:
        words = source.split()
        return 2 * sum(word.strip(".,!?。") in text for word in words) > len(words)
    step = (len(source) - _PROBE) // 4
    return len([at for at in range(0, 5 * step, step) if source[at : at + _PROBE] in text]) >= 2


def _is_prose(words: Sequence[str]) -> bool:
    """Names are capitalised but for a particle, and a lone word can be the same in two languages."""
    plain = sum(word == word.lower() for word in words)
    shouted = len(words) > 3 and all(word.isupper() for word in words)
    return shouted or len(words) > 6 or (len(words) > 1 and (2 * plain > len(words) or words[-1].islower()))


@lru_cache(8)
def _shares_kept(words: tuple[str, ...], texts: frozenset[str]) -> dict[str, float]:
    """Remembered, since each entry of a long n-best list may ask about all the others."""
    return {text: _share_kept(words, text) for text in texts}


def _share_kept(words: Sequence[str], text: str) -> float:
    """How much of the source's words, or of the text's if that is less, stands in both."""
    ours, theirs = {word.casefold() for word in words}, set(_WORD.findall(without_codes(text).casefold()))
    return len(ours & theirs) / max(len(ours), len(theirs))
