"""Numbers that were changed or lost, however each language writes them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product

from hexapla.text.codes.patterns import without_placeholders

DIGIT = re.compile(r"\d")
NUMBER = re.compile(
    r"\d{1,30}(?:(?:[.,'’٫٬．]|，(?=\d{3}(?![\d.]))|[ \u00a0\u202f\u2009](?=\d{3}(?!\d)))\d{1,30}){0,9}"
)
_GROUPED = re.compile(r"(\d{1,3}(\D)(?:\d{2,3}\2)*\d{3}|\d+)(?:(?!\2)[.,٫．](\d+))?")
_DAY_AND_MONTH = re.compile(r"\d\d?\.\d\d?")
MYRIADS = dict.fromkeys("千천", 3) | dict.fromkeys("万萬만", 4) | dict.fromkeys("億亿억", 8) | {"兆": 12}
_MYRIAD_PART = re.compile(rf"(\d{{1,4}})([{''.join(MYRIADS)}]{{0,2}})")
# Not the kilo and mega of a metric unit, as in 千克.
MYRIAD_WORD = rf"(?:(?![千兆][克米瓦焦卡升赫帕伏字比])[{''.join(MYRIADS)}]){{1,2}}"
_COMPOUND = re.compile(rf"(?<![\d.,])(?:\d{{1,4}}{MYRIAD_WORD}){{1,4}}\d{{0,4}}")
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911, "民国": 1911}
_ERA_YEAR = re.compile(rf"({'|'.join(_ERAS)}) ?(\d{{1,3}})(?= ?年)")
_HAN_NUMERALS = re.compile("[〇零一二三四五六七八九十百千]{3}")

# Signs, in either text, that a number may rightly have become another.
_CLOCK = re.compile(r"\d(?:[:：.h]\d\d(?!\d)| ?(?:[ap]\.? ?m\b|h\b|[時时点點시]|uhr|o'clock|heure|hora|hod|час))", re.I)
_TIME = re.compile(r"(?<!\d)(\d\d?)[:：点h](\d\d)(?!\d)")
_THOUSANDS = re.compile(
    r"\d[ \u00a0-]?(?:de )?(?:[kmb]\b|m[il][lnodr]|mrd|bi[ln]|bn|tril|thou|taus|tsd|t[iyu]s|tuh|duiz|ezer|ribu"
    r"|juta|ngh|ngàn|tri|tỷ|т[ыи][сш]|м[лиі]|трлн|хил|χιλ|εκατ|δισ|[أآا]ل|ملي|ملا|هزار|میل|אל|מיל|हज|मिल|अरब|พัน|ล้าน)",
    re.I,
)
_TENS = re.compile(r"[十百千万萬億亿兆割折成만억]|\b(?:lakh|crore|decade)|लाख|करोड़")
_IMPERIAL = re.compile(r"(?<![a-z])(?:inch|\din\b|f[eo]{2}t|ft\b|mile|mph|acre|pound|lb|ounce|oz\b|gallon|degree)|°F")
_TO_METRIC = (2.54, 0.3048, 1.609, 0.4047, 0.4536, 28.35, 3.785, 0.0929)
_MOST_COMPARED = 20  # other candidates
_MOST_CONVERSIONS = 10_000  # pairs of numbers; among more, any number is near some conversion


def numbers_in(text: str) -> list[str]:
    """The figures outside placeholders, with myriads (1万7000) and the years of an era (平成16年) written out."""
    text = _ERA_YEAR.sub(lambda year: str(_ERAS[year[1]] + int(year[2])), without_placeholders(text))
    return NUMBER.findall(_COMPOUND.sub(_written_out, text))


def damages_number(source: str, text: str, others: Sequence[str] = ()) -> bool:
    """Unless nearly all candidates put the same figures in its place, and none keeps it: then it is a conversion."""
    if NUMBER.findall(source) == NUMBER.findall(text):
        return False
    wanted, found = numbers_in(source), numbers_in(text)
    if not _is_changed(source, text, wanted, found):
        return False
    rest = [set(numbers_in(one)) for one in others[:_MOST_COMPARED]]
    agreed = set(found).difference(wanted) and rest.count(set(found)) >= max(2, 2 * len(rest) / 3)
    return not agreed or any(theirs.issuperset(wanted) for theirs in rest)


def _is_changed(source: str, text: str, wanted: list[str], found: list[str]) -> bool:
    """A short number may be spelt out, so its absence counts only where a strange number has taken its place."""
    context = f"{source} {text}"
    times = ["".join(time) for time in _TIME.findall(text)]  # 0200 can become 02:00
    missing = _unmatched(list(set(wanted).difference(found)), found + times, context)
    if any(_significant_digits(number) > 2 for number in missing):
        return not _HAN_NUMERALS.search(text)
    if _swaps_one(wanted, found, context):
        return True
    strange = _unmatched(found, wanted, context) if missing else []
    # Among several numbers, one language often spells a single digit that the other writes as a figure.
    gaps = product(set(map(len, missing)), set(map(len, strange)))
    return any(len(wanted) == len(found) == 1 or (abs(one - other) < 3 and min(one, other) > 1) for one, other in gaps)


def _swaps_one(wanted: list[str], found: list[str], context: str) -> bool:
    """One figure for another, of its length or in its place, and all the rest as they were."""
    lost, new = list(Counter(wanted) - Counter(found)), list(Counter(found) - Counter(wanted))
    if not (len(lost) == len(new) == 1 and len(wanted) == len(found)):
        return False
    alike = len(lost[0]) == len(new[0]) or (lost[0], new[0]) in zip(wanted, found, strict=True)
    return alike and bool(_unmatched(lost, new, context) and _unmatched(new, lost, context))


def _written_out(compound: re.Match[str]) -> str:
    parts = _MYRIAD_PART.findall(compound[0])
    return str(sum(int(digits) * 10 ** sum(map(MYRIADS.__getitem__, units)) for digits, units in parts))


def _unmatched(numbers: list[str], others: list[str], context: str) -> list[str]:
    """The numbers that have no equal among `others`, whole or (as in a date or time) part by part."""
    if not numbers:
        return []
    on_offer = {value for other in others for piece in (other, *_parts(other)) for value in readings(piece)}
    clock, imperial = (bool(sign.search(context)) for sign in (_CLOCK, _IMPERIAL))
    imperial = imperial and len(numbers) * len(on_offer) <= _MOST_CONVERSIONS
    powers = range(-12, 13) if _TENS.search(context) else range(-12, 13, 3) if _THOUSANDS.search(context) else range(1)

    def whole(number: str) -> bool:
        return any(
            not on_offer.isdisjoint(_equivalents(value, clock, powers))
            or (imperial and any(_converts(value, other) or _converts(other, value) for other in on_offer))
            for value in readings(number)
        )

    def by_parts(number: str) -> bool:
        is_quantity = readings(number) and " " not in number and not _DAY_AND_MONTH.fullmatch(number)
        return not is_quantity and all(whole(part) or not int(part) for part in _parts(number))

    return [number for number in numbers if not (whole(number) or by_parts(number))]


def _parts(number: str) -> list[str]:
    return re.findall(r"\d+", number)


def readings(number: str) -> set[Decimal]:
    """1,000 is a thousand or one; 1.2.3 is no quantity at all."""
    readings: set[Decimal] = set()
    if grouped := _GROUPED.fullmatch(number):
        readings.add(Decimal("".join(_parts(grouped[1])) + "." + (grouped[3] or "0")))
    if re.fullmatch(r"\d+[.,٫．]\d+", number):
        readings.add(Decimal(".".join(_parts(number))))
    return readings


def _equivalents(value: Decimal, clock: bool, powers: range) -> Iterator[Decimal]:
    """What can stand for a value: beside a word for thousands, on the other clock, as a short year or a century."""
    yield from (value.scaleb(power) for power in powers)
    if clock and value <= 24:
        yield from (value + 12, value - 12)
    if 1000 <= value < 2100 and value % 10 == 0:
        yield value // 100 + 1
    if 1900 <= value < 2100:
        yield value % 100
    if value < 100:
        yield from (1900 + value, 2000 + value)


def _converts(imperial: Decimal, metric: Decimal) -> bool:
    """Whether one is the other in metric units, roughly, as translators round."""
    exact = [float(imperial) * factor for factor in _TO_METRIC]
    return any(abs(float(metric) - value) <= 0.07 * value for value in (*exact, (float(imperial) - 32) / 1.8))


def _significant_digits(number: str) -> int:
    return len("".join(str(int(digit)) for digit in DIGIT.findall(number)).strip("0"))
