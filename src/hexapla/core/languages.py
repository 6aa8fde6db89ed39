"""Language tags and pairs: reading them, and every way in which two are matched.

A model serves any variant of its languages (`check_trained_for`). An engine must have the very variant that is asked
for (`same_variant`, `covers`). A file need only not contradict it (`agree`). Variants are told by Unicode's likely
subtags.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hexapla.core.arguments import checked_fields
from hexapla.core.errors import InputError

if TYPE_CHECKING:
    from babel import Locale

LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|[0-9]{3}))?", re.IGNORECASE | re.ASCII)

_SCRIPTS = {"latin": "Latn", "latn": "Latn", "cyrillic": "Cyrl"}  # as gettext's locales name them
_RIGHT_TO_LEFT = {"Adlm", "Arab", "Aran", "Hebr", "Mand", "Mend", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa", "Yezi"}


@checked_fields
class LanguagePair(NamedTuple):
    """Two BCP 47 tags, in their usual letter case."""

    source: str
    target: str

    def __str__(self) -> str:
        return (":" if "-" in self.source + self.target else "-").join(self)


def primary(tag: str) -> str:
    """The language without script or region: pt for pt-BR."""
    return re.split("[-_]", tag)[0].lower()


def normal_tag(tag: str) -> str:
    language, *rest = re.split("[-_]", tag)
    return "-".join([language.lower(), *(part.title() if len(part) == 4 else part.upper() for part in rest)])


def check_trained_for(trained: LanguagePair | None, pair: LanguagePair | None, model: str = "The model") -> None:
    """A model serves any variant of its languages. Where either pair is unknown, nothing can be said."""
    if trained and pair and list(map(primary, trained)) != list(map(primary, pair)):
        raise InputError(f"{model} was trained for {trained}, not {pair}; train one for this pair")


def as_pair(pair: LanguagePair | str | None) -> LanguagePair | None:
    return parse_pair(pair) if pair else None


def parse_pair(pair: LanguagePair | str) -> LanguagePair:
    if isinstance(pair, LanguagePair):
        return pair
    cuts = [mark.start() for mark in re.finditer(":" if ":" in pair else "-", pair)]
    halves = [(pair[:cut], pair[cut + 1 :]) for cut in cuts]
    readings = [half for half in halves if all(map(LANGUAGE_TAG.fullmatch, half))]
    if len(readings) > 1:  # in en-GB-de, the capitals show that GB is a region and not the target
        readings = [half for half in readings if all(normal_tag(tag) == tag.replace("_", "-") for tag in half)]
    if len(readings) != 1:
        raise InputError(f"'{pair}' is not a clear language pair; write it like en-de, or en-GB:pt-BR with regions")
    return LanguagePair(*map(normal_tag, readings[0]))


class LanguageCodes(NamedTuple):
    """The tags whose code is not simply the language, such as {"zh-Hant": "zh-TW"}."""

    special: Mapping[str, str] = {}
    any_variant: bool = False  # the engine is given every tag as it is
    shortened: bool = False  # likewise, but with no region that says nothing: de for de-DE

    def target(self, tag: str) -> str | None:
        if self.any_variant:
            return tag
        unusual = tag if self.shortened else None
        return self._special(tag) or (primary(tag) if same_variant(tag, primary(tag)) else unusual)

    def source(self, tag: str) -> str:
        return tag if self.any_variant else self._special(_without_region(tag)) or primary(tag)

    def _special(self, tag: str) -> str | None:
        alike = (code for variant, code in self.special.items() if same_variant(tag, variant))
        return self.special.get(tag) or next(alike, None)


def own_code(codes: Mapping[str, str], tag: str, *, is_source: bool = False) -> str | None:
    """From a user's table, where en also serves en-US, and as a source en-GB. pt = "pt-PT" says nothing of pt-BR."""
    wanted = (tag, _without_region(tag)) if is_source and codes else (tag,)
    alike = (code for one in wanted for named, code in codes.items() if same_variant(one, named))
    fitting = (code for code in alike if not ("-" in code and LANGUAGE_TAG.fullmatch(code)) or same_variant(code, tag))
    return codes.get(tag) or next(fitting, None)


def _without_region(tag: str) -> str:
    """The script is kept, since zh-TW is not written like zh."""
    return f"{primary(tag)}-{_in_full(tag).script}"


@lru_cache(1024)
def _language(tag: str) -> Any:
    from langcodes import Language  # only here, since most runs of `combine` never need its tables

    return Language.get(tag)


@lru_cache(1024)
def _in_full(tag: str) -> Any:
    return _language(tag).prefer_macrolanguage().maximize()  # kmr is ku, and cmn is zh


def same_variant(one: str, other: str) -> bool:
    """Whether two tags mean the same by Unicode's likely subtags: de and de-DE do, de and de-CH do not."""
    return str(_in_full(one)) == str(_in_full(other))


def covers(offered: LanguagePair, wanted: LanguagePair) -> bool:
    return primary(offered.source) == primary(wanted.source) and same_variant(offered.target, wanted.target)


@lru_cache(1024)
def language_name(tag: str) -> str:
    """In English, such as "Portuguese (Brazil)"."""
    return str(_language(tag).display_name())


@lru_cache  # a memory names its languages in every unit
def clean_tag(tag: str) -> str:
    """BCP 47 for what files say: pt-BR for pt_BR.UTF-8, sr-Latn for sr@latin."""
    locale, _, modifier = tag.strip().partition("@")
    language, *details = normal_tag(locale.partition(".")[0]).split("-")
    script = _SCRIPTS.get(modifier.lower())
    return "-".join([language, script, *details] if script else [language, *details])


def agree(one: str, other: str) -> bool:
    """pt agrees with pt-BR, and pt-BR does not agree with pt-PT."""
    (language, *details), (other_language, *other_details) = one.split("-"), other.split("-")
    same_kind = (
        (mine, theirs) for mine in details for theirs in other_details if (len(mine) == 4) == (len(theirs) == 4)
    )
    return language == other_language and all(mine == theirs for mine, theirs in same_kind)


def variant_of(path: Path, wanted: str, tags: Iterable[str]) -> str | None:
    """Of the languages in a multilingual file, the one that is meant."""
    fitting = sorted({tag for tag in tags if agree(tag, wanted)})
    if wanted in fitting:
        return wanted
    if len(fitting) > 1:
        raise InputError(f"{path}: {wanted} may mean {' or '.join(fitting)}; name one in --lang, as in en-GB:pt-BR")
    return next(iter(fitting), None)


def declared_pair(
    path: Path, asked: LanguagePair | None, sources: Iterable[str | None], targets: Iterable[str | None]
) -> LanguagePair:
    """The pair to work in, for a file that declares these languages: the one asked for, or else the file's own."""
    declared = [sorted({clean_tag(tag) for tag in tags if tag and tag.strip()}) for tags in (sources, targets)]
    if asked is None:
        if any(len(tags) != 1 for tags in declared):
            raise InputError(f"{path}: does not name one source and one target language; give --lang, such as en-es")
        return LanguagePair(declared[0][0], declared[1][0])
    for side, wanted, tags in zip(LanguagePair._fields, asked, declared, strict=True):
        if other := [tag for tag in tags if not agree(tag, wanted)]:
            raise InputError(f"{path}: its {side} language is {other[0]}, not {wanted}; mend --lang or the file")
    # Asked for zh, a file that says zh-Hant must not get Simplified Chinese.
    return asked._replace(target=max([asked.target, *declared[1]], key=len)) if len(declared[1]) == 1 else asked


@lru_cache(1024)
def canonical_pair(pair: LanguagePair) -> str:
    """One name for a pair however it is written: en-de for en-GB:de-DE, but en:de-CH for Swiss German."""
    full, short = _in_full(pair.target), primary(pair.target)
    tags = (short, f"{short}-{full.territory}", f"{short}-{full.script}") if full.territory and full.script else ()
    target = next((tag for tag in tags if _in_full(tag) == full), pair.target)
    return str(LanguagePair(primary(pair.source), target))


def parse_tag(code: str) -> str:
    if not LANGUAGE_TAG.fullmatch(code):
        raise InputError(f"{code[:20]!r} is not a language code; write it like de or pt-BR")
    return normal_tag(code)


def short_code(code: str) -> str:
    """de for deu or ger. What is no language code stays as it is."""
    return primary(str(_language(code))) if LANGUAGE_TAG.fullmatch(code) else code


def three_letter_code(tag: str) -> str:
    return str(_language(tag).to_alpha3()) if _language(tag).is_valid() else tag


def script_of(tag: str) -> str:
    """The tag's own script or the language's usual one, by ISO 15924: Cyrl for sr, Latn for sr-Latn."""
    return str(_in_full(tag).script)


def is_right_to_left(tag: str) -> bool:
    return script_of(tag) in _RIGHT_TO_LEFT


def locale_of(tag: str) -> "Locale | None":
    """CLDR's rules for a language, if it has any."""
    from babel import Locale, UnknownLocaleError

    for name in (tag, primary(tag)):
        try:
            return Locale.parse(name, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None
