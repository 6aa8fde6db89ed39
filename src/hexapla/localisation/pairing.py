"""A unit's existing translations, each beside the sentence that engines get for it, and masked as that is."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import PluralForm, Unit, UnitError
from hexapla.localisation.elements import meaning_of, name_of
from hexapla.localisation.icu import SYNTAX, Selectors, cases_of, is_element, is_icu
from hexapla.localisation.placeholders import takes_other_arguments
from hexapla.localisation.planning import check_length
from hexapla.text.codes.masking import Code, Content, Masked, is_blank, plain
from hexapla.text.codes.patterns import VERBATIM

_MARKS = ("mrk", "sm", "em")  # such as a reviewer's comments, which are no codes
_REPEAT = re.compile(r"-\d+$")


class Paired(NamedTuple):
    source: Content
    target: Content
    sentence: Masked  # the source
    text: str  # the target, in the sentence's tags
    form: str = ""
    flags: tuple[str, ...] = ()  # what the guards cannot see in the masked text


def paired_sentences(unit: Unit, pair: LanguagePair) -> Iterator[Paired]:
    """Those whose source has words. Raises `UnitError` for a malformed source, or a text that is too long."""
    for at, (source, target) in enumerate(zip(unit.sources, unit.targets, strict=True)):
        has_cases = is_icu(source) and not is_blank(target)
        for one in _cases(source, target, pair) if has_cases else [_whole(unit, at)]:
            check_length(one.sentence.text)
            check_length(one.text)
            if one.sentence.has_words:
                yield one


def _whole(unit: Unit, at: int) -> Paired:
    source, target, form = unit.sources[at], unit.targets[at], unit.forms[at] if unit.forms else PluralForm()
    paired = _paired(source, target, Masked(source, unit.format.syntax), form.name)
    if form.wordings:  # gettext lets the translation of "One file" have the count of "%d files"
        for count in _counts_added(source, target, unit, form):
            paired = paired._replace(text=paired.text.replace(count, "", 1).strip())
    if not is_blank(target) and takes_other_arguments(unit, at):  # as tags, they may come in any order
        return paired._replace(flags=(*paired.flags, "placeholder"))
    return paired


def _counts_added(source: Content, target: Content, unit: Unit, form: PluralForm) -> set[str]:
    own, used, supplied = (
        set(unit.format.syntax.placeholder.findall(text)) for text in (plain(source), plain(target), form.wordings[-1])
    )
    return used & supplied - own


def _paired(source: Content, target: Content, sentence: Masked, form: str, counts: Collection[str] = ()) -> Paired:
    """An element that the source lacks has no tag to take and leaves no trace in the text, so it is flagged here."""
    codes, keyed = _codes_in(source), _keyed_as(source, target, counts)
    added = {one.key for one in _codes_in(keyed) if is_element(one) and name_of(one.native) not in _MARKS}
    flags = ("tag",) if added - {code.key for code in codes} else ()
    return Paired(source, target, sentence, sentence.tag_translation(keyed), form, flags)


def _keyed_as(source: Content, target: Content, counts: Collection[str]) -> Content:
    """The target, where a code that the source lacks has the key of one that stands for the same."""
    own, used = ({code.key for code in _codes_in(content)} for content in (source, target))
    spare = {name: code.key for code in _codes_in(source) if code.key not in used for name in _names(code, counts)}

    def keyed(code: Code) -> Code:
        return replace(code, key=next(filter(None, map(spare.get, _names(code, counts))), code.key))

    return [keyed(part) if isinstance(part, Code) and part.key not in own else part for part in target]


def _names(code: Code, counts: Collection[str]) -> list[str]:
    """# and {n} are the same number. XLIFF 2 gives an element a new id in each case of a message."""
    if not is_element(code):
        return ["#"] if code.key in counts else []
    return list(filter(None, [_REPEAT.sub("", code.key), code.native.get("copyOf"), meaning_of(code)]))


def _codes_in(content: Content) -> list[Code]:
    return [part for part in content if isinstance(part, Code)]


def _cases(source: Content, target: Content, pair: LanguagePair) -> Iterator[Paired]:
    """Each case that the translation has or its language needs, with the source's words for it."""
    wordings = cases_of(source, pair)
    try:
        cases = cases_of(target, LanguagePair(pair.target, pair.target))
    except UnitError:
        yield _paired(source, target, Masked(source, VERBATIM), "")._replace(flags=("broken-codes",))
        return
    counts = {"#", *(f"{{{name}}}" for selectors in wordings for name, _ in selectors)}
    for selectors, case in cases.items():
        wording = wordings[max(wordings, key=lambda own: _likeness(own, selectors))]
        form = " ".join(f"{name}={selector.lstrip('=')}" for name, selector in selectors)
        yield _paired(wording, case, Masked(wording, SYNTAX), form, counts)


def _likeness(own: Selectors, wanted: Selectors) -> int:
    """The same case is best. Failing that, =1 is like `one`, and anything is like `other`."""
    theirs = dict(wanted)
    pairs = ((selector, theirs.get(name, "other")) for name, selector in own)
    return sum(3 if a == b else 2 if {a, b} == {"=1", "one"} else a == "other" for a, b in pairs)
