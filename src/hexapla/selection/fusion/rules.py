"""What a splice may not do: change digits, brackets, quotes, signs of code or negation, or leave much out."""

from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

from hexapla.core.arrays import Bools, Ints, Keys
from hexapla.selection.fusion.lattice import Drafts, Splices
from hexapla.text.codes.patterns import placeholders_in
from hexapla.text.tokens import WORDS, Tokens, classes_of

_KEPT = r"\d\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{S}\"'%@#?¿？"
_KEPT_CHARACTER = regex.compile(rf"(?!(?<=\p{{L}})['’]\p{{L}})[{_KEPT}]")  # an apostrophe within a word is no quote
# All languages' in one list: taking a word for a negation by mistake only costs a splice.
_NEGATIONS = """
    no not never none nor neither nothing nobody nowhere without cannot hardly
    nicht nichts nie niemals niemand nirgends kein keine keinen keinem keiner keines keinerlei ohne weder kaum
    pas jamais rien aucun aucune sans ni non personne guère nunca jamás nada nadie ningún ninguno ninguna tampoco sin
    não nem ninguém nenhum nenhuma sem mai niente nulla nessuno nessuna senza né res cap sense nu nici fără niciodată
    niet geen nooit niets zonder ikke ingen intet aldrig aldri uden uten inte ej inget utan ekki ei eivät emme en ilman
    nikdy nic nikdo žádný žádná žádné bez ani nigdy nikt żaden żadna nincs soha nélkül değil yok hiç δεν μην όχι χωρίς
    ни без никогда ничего никто ні ніколи нічого няма لا لم لن ليس غير بدون نه نیست לא אין בלי नहीं न मत बिना
    tidak bukan tanpa belum jangan không chưa chẳng
"""
_CONTRACTED = "do does did is are was were has have had ca could wo would should must need ai"
_NEGATING_CHARACTERS = "不没沒无無未非别別否勿莫なずぬせ않못없안ม"
MOST_LOST = 5  # letters, one more for every two words put in, and none for no word: an omission is no improvement
_SIGN, _NEGATING, _STOP, _LETTER = 1, 2, 4, 8


class SpliceRules:
    def __init__(self, words: Tokens) -> None:
        classes = (
            (_SIGN, _KEPT),
            (_NEGATING, _NEGATING_CHARACTERS),
            (_STOP, r"\p{Sentence_Terminal}"),
            (_LETTER, r"\p{L}"),
        )
        kinds = classes_of(words.codes, *classes)
        letters = np.pad(kinds & _LETTER > 0, 1)
        inner = np.isin(words.codes, [ord("'"), ord("’")]) & letters[:-2] & letters[2:]
        signs = np.where((kinds & _SIGN > 0) & ~inner, words.codes.astype(np.int64) ** 2, 0)
        negates = np.isin(words.keys, _negation_keys()) | (_by_token(words, kinds & _NEGATING) > 0) | _prefixed(words)
        self._marks = _by_token(words, signs) + (negates << 50)
        self._letters = _by_token(words, np.where(kinds & _LETTER, np.where(words.codes >= 0x3000, 3, 1), 0))
        # A full stop after a number or a short word may be that of an ordinal or an abbreviation.
        after_word = np.roll((words.ends - words.starts > 3) & (kinds[words.ends - 1] & _LETTER > 0), 1)
        self.ends_sentence = (kinds[words.starts] & _STOP > 0) & (after_word | (words.codes[words.starts] != ord(".")))

    def allow(self, drafts: Drafts, splices: Splices) -> Bools:
        lost, put_in = -change(self._letters, drafts, splices), _sums(self._letters, splices.first, splices.last)
        allowance = np.where(put_in > 0, MOST_LOST + (splices.last - splices.first) // 2, 0)
        return np.asarray((change(self._marks, drafts, splices) == 0) & (lost <= allowance))


def change(token_values: Ints, drafts: Drafts, splices: Splices) -> Ints:
    """What each splice adds to the sum of some value of the tokens."""
    ours = _sums(token_values[drafts.tokens], splices.start, splices.end)
    return _sums(token_values, splices.first, splices.last) - ours


def is_intact(backbone: str, fused: str) -> bool:
    """The last word on a finished text, as sums cannot see order."""
    same_signs = _KEPT_CHARACTER.findall(backbone) == _KEPT_CHARACTER.findall(fused)
    return same_signs and placeholders_in(backbone) == placeholders_in(fused)


def _by_token(words: Tokens, character_values: NDArray[np.integer]) -> Ints:
    return _sums(character_values, words.starts, words.ends)


def _sums(values: NDArray[np.integer], starts: NDArray[np.integer], ends: NDArray[np.integer]) -> Ints:
    running = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
    return np.asarray(running[ends] - running[starts])


def _prefixed(words: Tokens) -> Bools:
    """Slavic and Baltic languages negate with ne- or nie-, and French with n'."""
    first, second = (words.codes.take(words.starts + step, mode="clip") for step in (0, 1))
    latin = (first | 0x20 == ord("n")) & np.isin(second, [*map(ord, "ei'’")])
    return np.asarray(
        (words.ends - words.starts > 1) & (latin | (np.isin(first, [*map(ord, "нН")]) & (second == ord("е"))))
    )


@cache
def _negation_keys() -> Keys:
    words = [*_NEGATIONS.split(), *(f"{verb}n{mark}t" for verb in _CONTRACTED.split() for mark in "'’")]
    return WORDS([" ".join(f"{word} {word.capitalize()} {word.upper()}" for word in words)]).keys
