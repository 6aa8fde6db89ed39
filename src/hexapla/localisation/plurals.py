"""Which sentence to translate for each plural form of the target language."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple, TypeVar

Form = TypeVar("Form", bound=Hashable)

WHOLE_NUMBERS = (*range(1, 122), 0)  # reach every form in everyday use, the most telling numbers first


class PluralSample(NamedTuple):
    number: float  # the source's wording for this number is the one to translate
    shown: str  # the number for engines to see, where the source's wording alone does not tell the form


def numbers_by_form(form_of: Callable[[float], Form], numbers: Iterable[float]) -> dict[Form, list[float]]:
    forms: dict[Form, list[float]] = {}
    for number in numbers:
        forms.setdefault(form_of(number), []).append(number)
    return forms


def sample_for(form: Form, forms: Mapping[Form, list[float]], shows_count: Callable[[float], bool]) -> PluralSample:
    """Russian has one form for 1 and 21, so "One file" will not do for it, but "21 files" will."""
    numbers = forms.get(form)
    if not numbers or len(forms) == 1:
        return PluralSample(2, "")
    number = next(filter(shows_count, numbers), numbers[0])
    return PluralSample(number, str(number) if number != 1 and (len(forms) > 2 or 1 in numbers) else "")
