"""A figure that kept its digits but not its meaning: its order of magnitude, its unit, or its form as a name."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from hexapla.core.languages import LanguagePair, primary
from hexapla.guards.numbers import MYRIAD_WORD, MYRIADS, NUMBER, readings
from hexapla.text.codes.patterns import without_placeholders

# By their stems, with the powers of ten that each can mean. The first that matches counts.
_SCALES = [
    (r"mil mil+[hoóõ]|thousand million|mil+[ijy]?ard|milyar|miliar|mrd|mld|bn\b|bilh", (9,)),
    (r"м[иі]л+[иьі][яа]рд|млрд", (9,)),
    (r"billion|bill[oó]n|biljo|bilion", (9, 12)),
    (r"tril+[ih]|трил+[иь]|трлн", (12, 18)),
    (r"mil+[ijyh]?[oóõã]|mio\b|mln|м[иі]л+[иьі]й?он|млн|juta|triệu", (6,)),
    (r"thousand|tausend|tsd|duizend|tusen|tis[íi]c|tys|т[ыи]с|mila\b", (3,)),
]
_SCALE = re.compile("|".join(f"({stems})" for stems, _ in _SCALES), re.IGNORECASE)
_SHORT_SCALE = {"en": (9,)} | dict.fromkeys(("cs", "da", "de", "es", "fi", "fr", "it", "nl", "pl", "sv"), (12,))
_UNITS = (
    r"€|eur(?:os?)?\b|евро\b|євро|[欧歐]元|ユーロ",
    r"(?:US)?\$|usd\b|d[oó]ll?ar|долл?ар|美元|ドル",
    r"£|gbp\b|lbs?\b|pound|pfund|фунт|英[镑鎊]|ポンド",
    r"yen\b|jpy\b|иен|日[元圆]|円",
    r"yuan|cny\b|rmb\b|юан",
    r"₽|ro?ub(?:le|el)|руб",
    r"chf\b|fran[ck]",
    r"se[ck]ond[eio]?s?\b|sekund|segundos?\b|секунд",
    r"minut|минут",
    r"hours?\b|stunden?\b|heures?\b|horas?\b|час(?:а|ов)?\b",
    r"(?<=\s)m\b(?!['’])|m[eè]t(?:er|re|ro)|метр",
    r"f(?:ee|oo)t\b|fuß\b|pieds?\b|фут",
    r"[%％]|per ?cent\b|prozent\b",
    r"km\b|kil[oó]m[eè]t|км\b|公里|千米",
    r"miles?\b|meilen?\b|millas?\b|英里",
    r"° ?C\b|℃",
    r"° ?F\b|℉",
    r"kg\b|kilogram|кг\b|千克|公斤",
    r"mg\b|mil+igram|мг\b",
    r"g\b|gram|г\b(?!\.)",
    r"[µμu]g\b|mcg\b|мкг\b",
    r"ml\b|мл\b",
    r"l\b(?!['’])|lit[er]{2}",
    r"mm\b|мм\b",
    r"cm\b|см\b(?!\.)",
    *(rf"{prefix}i?[bo]\b" for prefix in "kMGT"),
)
_UNIT = re.compile("|".join(f"({spellings})" for spellings in _UNITS), re.IGNORECASE)
_AFTER = re.compile(
    rf"[ \u00a0\u202f-]?(?:de )?(?:(?P<scale>{_SCALE.pattern})\w*\.?|(?P<myriads>百?{MYRIAD_WORD}|百))?"
    r"[ \u00a0\u202f]?(?:de |d['’]|of )?",
    re.IGNORECASE,
)
# Quick tests that clear most figures.
_SCALED = re.compile(rf"\d[ \u00a0\u202f-]?(?:de )?(?:{_SCALE.pattern}|{MYRIAD_WORD}|百|[kmb]\b)", re.IGNORECASE)
_MEASURED = re.compile(rf"[€$£₽]|\d[ \u00a0\u202f-]?(?:de |d['’]|of )?(?:{_UNIT.pattern})", re.IGNORECASE)
_SIGN = re.compile(r"([€$£₽])[ \u00a0]?\Z")
_NO_QUANTITY = re.compile(
    r"\b[vV](?:ersion )?(\d{1,9}(?:\.\d{1,9}){1,4})|\b(?:[Ii]n|[Ss]ince|year) ((?:1[5-9]|20)(?!00)\d\d)(?![\d.,]\d)"
    r"|(?:\b(?i:order|no\.|number|id|code|room) |#)(\d{4,30})(?![.,]?\d)"
    r"|(?<![\d.,])(?:\d{1,3}(?:\.\d{1,3}){1,2}\.\d\d?|0\d{3,30})(?![.,]?\d)"
)
_LETTER_SCALE = re.compile(r"[kmb]\b", re.IGNORECASE)  # $5m
_PLAIN_WORD = re.compile(r"(?<= )(?!m[il]|bi|t[hiru]|lakh|crore|hund|grand)[^\W\d]{4}", re.IGNORECASE)  # no scale word
_BELOW_ZERO = re.compile(r"(?<![^\s(])[-−]\d{1,3}(?:[.,]\d)? ?[°℃℉]")
_MINUS = re.compile(
    r"[-−–－]|minus|m[eo]i?n[os]|below|unter|bajo|sous|sotto|минус|мороз|ниже|零下|下|マイナス|영하", re.IGNORECASE
)
_GROUPING = re.compile(r",(?=\d{3}(?!\d))")
_RANGE = 8  # characters between two figures that share a scale word, as in "4 to 5 million"


class _Amount(NamedTuple):
    figures: set[Decimal]
    powers: tuple[int, ...]  # none without a scale word
    unit: int | None  # its place in the list
    ends_phrase: bool  # nothing follows that could be an unknown scale word, or lend it one

    def values(self) -> set[Decimal]:
        return {figure.scaleb(power) for figure in self.figures for power in self.powers or (0,)}


def damages_amount(source: str, text: str, pair: LanguagePair | None) -> bool:
    source, text = without_placeholders(source), without_placeholders(text)
    if _reformats(source, text) or (_BELOW_ZERO.search(source) and not _MINUS.search(text)):
        return True
    if not (_SCALED.search(source) or _SCALED.search(text) or (_MEASURED.search(source) and _MEASURED.search(text))):
        return False
    languages = [primary(tag) for tag in pair] if pair else ["", ""]
    wanted, found = (list(_amounts(*both)) for both in zip((source, text), languages, strict=True))
    by_digits: dict[object, list[_Amount]] = {}
    for amount in found:
        for figure in amount.figures:
            by_digits.setdefault(_digits(figure), []).append(amount)
    for amount in wanted:
        alike = [other for figure in amount.figures for other in by_digits.get(_digits(figure), ())[:8]]
        if alike and all(_differ(amount, other) for other in alike):
            return True
    return False


def _reformats(source: str, text: str) -> bool:
    """A version, an address, a padded number or a year, written as if it were a quantity."""
    if (figures := set(NUMBER.findall(text))).issuperset(NUMBER.findall(source)):
        return False
    bare = {re.sub(r"\D", "", figure).lstrip("0") for figure in figures}
    wanted = {found[found.lastindex or 0] for found in _NO_QUANTITY.finditer(source)}
    return any(one not in figures and one.replace(".", "").lstrip("0") in bare for one in wanted)


def _differ(one: _Amount, other: _Amount) -> bool:
    if one.values() & other.values():
        return bool(one.unit and other.unit and one.unit != other.unit)
    scaled = one.powers or other.powers
    return (bool(one.unit) and one.unit == other.unit) or (
        bool(scaled) and all(amount.powers or amount.ends_phrase for amount in (one, other))
    )


def _digits(figure: Decimal) -> tuple[int, ...]:
    return figure.normalize().as_tuple().digits


def _amounts(text: str, language: str) -> Iterator[_Amount]:
    for figure in NUMBER.finditer(text):
        after = _AFTER.match(text, figure.end())
        assert after  # every part of it is optional
        if after["myriads"]:
            powers: tuple[int, ...] = (sum(MYRIADS.get(sign, 2) for sign in after["myriads"]),)
        else:
            scale = _SCALE.match(after["scale"] or "")
            powers = _SCALES[(scale.lastindex or 0) - 1][1] if scale else ()
            powers = _SHORT_SCALE.get(language, powers) if powers == (9, 12) else powers
        figures = readings(_GROUPING.sub("", figure[0]) if language in ("en", "ja", "ko", "zh") else figure[0])
        sign = _SIGN.search(text, max(figure.start() - 2, 0), figure.start())
        if sign and not powers and (letter := _LETTER_SCALE.match(text, figure.end())):
            powers = (3 * "kmb".index(letter[0].lower()) + 3,)
        named = _UNIT.match(text, after.end())
        plain_word = language in _SHORT_SCALE and _PLAIN_WORD.match(text, after.end())
        unit = named or (sign and _UNIT.match(sign[1]))
        in_range = NUMBER.search(text, after.end(), after.end() + _RANGE)
        ends_phrase = bool(named or plain_word) and not in_range
        if not (in_range and after["myriads"]):  # 1万7000 is one number
            yield _Amount(figures, powers, unit.lastindex if unit else None, ends_phrase)
