"""Which sentence to translate for each plural form of the target language, and which number to show in it."""

import gettext
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeVar

from babel.messages.plurals import PLURALS
from babel.plural import to_gettext

from hexapla.core.languages import LanguagePair, locale_of, primary
from hexapla.localisation.directives import StringFormat, is_argument, position_of
from hexapla.localisation.elements import meaning_of
from hexapla.text.codes.masking import Code, Content, joined, placeholder_code

Form = TypeVar("Form", bound=Hashable)

WHOLE_NUMBERS = (*range(1, 222), 0)  # reach every form in everyday use, the most telling numbers first
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_MILLION = 1_000_000
ENGLISH_RULE = "nplurals=2; plural=(n != 1);"
_SIMPLE_RULES: dict[tuple[float, ...], str] = {  # by the numbers that take the singular
    (): "nplurals=1; plural=0;",
    (1,): ENGLISH_RULE,
    (0, 1): "nplurals=2; plural=(n > 1);",
}
_COUNT = re.compile(
    r"%(?:\(\w+\)|\d+\$)?[-',I]*\d*[hlzjq]*[diu]|%L?n|%arg|%<PRI.*|\W+(?:\w*_)?(?:count|counter|n|num|number)\b.*"
)
_FORMATTING = re.compile(r"(?:START|CLOSE|TAG|LINE_BREAK|HORIZONTAL_RULE|ICU)(?![A-Z])|<")  # as Angular names its codes


class PluralSample(NamedTuple):
    number: float  # the source's wording for this number is the one to translate
    shown: str = ""  # the number for engines to see, where the source's wording alone does not tell the form
    single: bool = False  # no other number takes the form, so a word may stand for the figure
    rare: bool = False  # only fractions or millions take the form


def _numbers_by_form(form_of: Callable[[float], Form], numbers: Iterable[float]) -> dict[Form, list[float]]:
    forms: dict[Form, list[float]] = {}
    for number in numbers:
        forms.setdefault(form_of(number), []).append(number)
    return forms


def _sample_for(form: Form, forms: Mapping[Form, list[float]], shows_count: Callable[[float], bool]) -> PluralSample:
    """Russian has one form for 1 and 21, so "One file" will not do for it, but "21 files" will."""
    numbers = forms.get(form)
    if not numbers or len(forms) == 1:
        return PluralSample(2, rare=not numbers)
    number = next(filter(shows_count, numbers), numbers[0])
    shown = str(number) if number != 1 and (len(forms) > 2 or 1 in numbers) else ""
    return PluralSample(number, shown, len(numbers) == 1 and form != "other")


@cache
def _categories(tag: str, kind: str) -> dict[str, list[float]]:
    """CLDR's, each with numbers that take it."""
    locale = locale_of(tag)
    if locale is None:
        return {}
    return _numbers_by_form(locale.plural_form if kind == "plural" else locale.ordinal_form, (*WHOLE_NUMBERS, 1.5))


def target_cases(
    variables: Mapping[str, int], kind: str, pair: LanguagePair, offset: int = 0
) -> Iterator[tuple[str, str, PluralSample]]:
    """Each case that the target language needs, the source's case to word it by, and its number.

    `variables` counts the placeholders in each of the source's cases, such as "=0", "one" and "other".
    """
    source, target = (_categories(tag, kind) for tag in pair)
    if not (source and target):
        yield from ((case, case, PluralSample(2)) for case in variables)
        return
    exact = {float(case[1:]) - offset: case for case in variables if case.startswith("=")}
    yield from ((case, case, PluralSample(number, single=True)) for number, case in exact.items())
    wording = {number: case if case in variables else "other" for case in source for number in source[case]}
    forms = {form: [number for number in numbers if number not in exact] for form, numbers in target.items()}
    for form in filter(forms.get, CATEGORIES[:-1]):
        sample = _sample_for(form, forms, lambda number: variables[wording[number]] >= variables["other"])
        yield form, wording[sample.number], sample
    yield "other", "other", _sample_for("other", forms, lambda number: number != 1)


def keyed_cases(
    variables: Mapping[str, int], ordinal: bool, pair: LanguagePair, explicit_zero: bool
) -> dict[str, tuple[str, PluralSample]]:
    """As `target_cases`, for files that have only categories. These also need the one for millions, as in French."""
    kind = "ordinal" if ordinal else "plural"
    own, wanted = (_categories(tag, kind) for tag in pair)
    exact = explicit_zero and "zero" not in own
    cases = {"=0" if exact and case == "zero" else case: count for case, count in variables.items()}
    found = {
        form.replace("=0", "zero"): (model.replace("=0", "zero"), sample)
        for form, model, sample in target_cases(cases, kind, pair)
    }
    if own == wanted:  # the forms that the author found necessary
        found = {form: found.get(form, (form, PluralSample(2))) for form in variables}
    if not ordinal and (form := _form_of_millions(pair.target)):
        found.setdefault(form, ("other", PluralSample(_MILLION, str(_MILLION), rare=True)))
    return found


def has_one_form(tag: str) -> bool:
    return len(_categories(tag, "plural")) == 1


@cache
def _form_of_millions(tag: str) -> str | None:
    return locale.plural_form(_MILLION) if (locale := locale_of(tag)) else None


def gettext_rule(tag: str) -> str | None:
    """The customary Plural-Forms. Unlike CLDR's rule, it has no form for millions in French or Spanish."""
    locale = locale_of(tag)
    if locale is None:
        return None
    forms = _numbers_by_form(locale.plural_form, WHOLE_NUMBERS)
    singular = tuple(sorted(forms.get("one", ())))
    if len(forms) <= 2 and singular in _SIMPLE_RULES:
        return _SIMPLE_RULES[singular]
    listed = PLURALS.get(primary(tag))
    return "nplurals={}; plural={};".format(*listed) if listed else to_gettext(locale.plural_form)


@cache
def gettext_samples(rule: str, one_has_count: bool) -> list[PluralSample]:
    """One for each form of a Plural-Forms rule; none if it is not valid."""
    parts = re.search(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", rule)
    try:
        forms = _numbers_by_form(gettext.c2py(parts[2].strip() if parts else ""), WHOLE_NUMBERS)  # type: ignore[arg-type]
    except (ValueError, ZeroDivisionError):
        return []
    count = int(parts[1]) if parts and max(forms) < int(parts[1]) else 0
    return [_sample_for(form, forms, lambda number: number != 1 or one_has_count) for form in range(count)]


def with_arguments(content: Content, string_format: StringFormat) -> Content:
    """With the placeholders that take an argument made codes."""
    parts: Content = []
    for part in content:
        if isinstance(part, Code):
            parts.append(part)
            continue
        start = 0
        for match in string_format.syntax.placeholder.finditer(part):
            if is_argument(match[0]):
                parts += part[start : match.start()], placeholder_code(match[0])
                start = match.end()
        parts.append(part[start:])
    return joined(parts)


def variables_in(content: Iterable[object]) -> int:
    return sum(not isinstance(part, str) for part in content)


def showing(
    wording: Content, contrast: Content, sample: PluralSample, name: str = "", needs_all: bool = False
) -> Content:
    """Have engines see a number for the count, if it is clear which code that is.

    `contrast` is the singular of a plural, or the plural of a singular. `name` is that of the counted variable.
    """
    count = _count_in(wording, contrast, name) if sample.shown or sample.single else None
    if count is None:
        return wording
    # Without a name, only the last argument can go unused.
    places = {code: position_of(code.key) for code in wording if isinstance(code, Code)}
    unnamed = sorted((code for code in places if code.ordered or places[code]), key=places.__getitem__)
    optional = sample.single and (count not in unnamed or (count is unnamed[-1] and not needs_all))
    return [replace(count, sample=sample.shown, optional=optional) if part is count else part for part in wording]


def _count_in(wording: Content, contrast: Content, name: str) -> Code | None:
    """By its name or type, by a word after it that changes with the number, or because the singular lacks it."""
    words = set(re.findall(r"\w+", " ".join(part for part in contrast if isinstance(part, str))))
    shared = {_meaning(part) or part.key for part in contrast if isinstance(part, Code)}
    signs: dict[Code, int] = {}
    for code, after in zip(wording, [*wording[1:], ""], strict=False):
        if isinstance(code, Code) and code.role == "alone" and not _is_formatting(code):
            meaning = _meaning(code)
            following = re.match(r"\s*(\w+)(?:\s+(\w+))?", after) if isinstance(after, str) else None
            signs[code] = (
                8 * (bool(name) and name in re.findall(r"\w+", meaning))
                + 2 * bool(following and not words.issuperset(filter(None, following.groups())))
                + 2 * bool(_COUNT.fullmatch(meaning))
                + (bool(contrast) and (meaning or code.key) not in shared)
            )
    most = max(signs.values(), default=0)
    best = [code for code, count in signs.items() if count == most > 0]
    return best[0] if len(best) == 1 else None


def _meaning(code: Code) -> str:
    """The key of Android's <xliff:g> is the placeholder in it."""
    return code.key if isinstance(code.native, str) else meaning_of(code)


def _is_formatting(code: Code) -> bool:
    names = [code.key, _meaning(code), "" if isinstance(code.native, str) else code.native.get("equiv", "")]
    return any(map(_FORMATTING.match, names))
