"""ICU plural and select messages. Arguments move outwards, so that engines get whole sentences, one for each case."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hexapla.core.languages import LanguagePair
from hexapla.localisation.document import UnitError
from hexapla.localisation.plurals import PluralSample, showing, target_cases, variables_in
from hexapla.text.codes.masking import Code, Content, Masked, joined, plain
from hexapla.text.codes.patterns import ICU_CHOICE, TYPED_ARGUMENT, Syntax

SYNTAX = Syntax(re.compile(f"{Syntax().placeholder.pattern}|[{{}}#]"))
MOST_SENTENCES = 256
_DEEPEST = 16

_HEAD = re.compile(rf"{ICU_CHOICE.pattern}\s*(?:offset:\s*(\d{{1,9}}))?")
_ARGUMENT = re.compile(r"(?<![{$%#])\{\s*\w+\s*\}")
_SELECTOR = re.compile(r"\s*(?:(=\d{1,9}(?:\.\d+)?|[\w-]+)\s*\{|\})")
_TOKEN = re.compile(r"''|'[{}#<](?:[^']|'')*+'|\{\{[^{}]*\}\}|\{[^{}]*\}|[^{}#'\uffff]+|.", re.DOTALL)
_XML_CODE = "\uffff"  # no character of XML, so it can stand for a code


class _Count(NamedTuple):
    """A # sign, and the plural argument whose number it shows."""

    name: str | None
    offset: int = 0


class _Argument(NamedTuple):
    name: str
    kind: str
    offset: int
    cases: dict[str, "_Tree"]


class Choices(NamedTuple):
    name: str
    kind: str
    cases: dict[str, str]


_Tree = list[str | Code | _Count | _Argument]
Selectors = tuple[tuple[str, str], ...]  # what leads to a case: each argument's name and selector


def is_icu(content: Content) -> bool:
    return bool(_HEAD.search(plain(content)))


def is_simple_message(content: Content, in_icu_file: bool) -> bool:
    """Whether a text is ICU's or Java's though it has no plural. A bare {name} could as well be Python's or .NET's."""
    text = plain(content)
    return bool(TYPED_ARGUMENT.search(text) or (in_icu_file and _ARGUMENT.search(text)))


def take_apart(content: Content, pair: LanguagePair) -> list[str | Content]:
    """The message for the target language: its frame as strings, and between them the sentences to translate."""
    text = "".join(part if isinstance(part, str) else _XML_CODE for part in content)
    codes = [part for part in content if isinstance(part, Code)]
    if text.count(_XML_CODE) != len(codes):
        raise UnitError("its ICU message holds U+FFFF, which is no character")
    body = text.strip()
    tree, end = _parse(body, 0, iter(codes), _Count(None), 0)
    if end < len(body):
        raise UnitError("its ICU message has a } too many")
    parts: list[str | Content] = [text[: text.index(body)]]
    sentences = 0
    for part in _spread(tree, pair, None, {}):
        parts.append(part)
        sentences += isinstance(part, list)
        if sentences > MOST_SENTENCES:
            raise UnitError(f"its ICU message has more than {MOST_SENTENCES} cases")
    return [*parts, text[len(text.rstrip()) :]]


def is_copy(translation: Content, source: Content, pair: LanguagePair) -> bool:
    """Whether a translation is only its source, spread into whole sentences or with its apostrophes doubled."""
    if is_icu(source):
        try:
            frame = take_apart(source, pair._replace(target=pair.source))
        except UnitError:
            return False
        source = [plain(part) if isinstance(part, list) else part for part in frame]
    return plain(translation).replace("''", "'") == plain(source).replace("''", "'")


def respelled(message: str, spell: Callable[[list[str | Choices]], str]) -> str:
    """The message in another syntax. `spell` gets its texts, without quoting, and its choices, already spelled."""

    def part_of(part: str | Code | _Count | _Argument) -> str | Choices:
        if isinstance(part, _Argument):
            cases = {selector: spell(list(map(part_of, case))) for selector, case in part.cases.items()}
            return Choices(part.name, part.kind, cases)
        return "#" if isinstance(part, _Count) else _quotation(part).replace("''", "'") or plain([part])

    return spell(list(map(part_of, _parse(message, 0, iter(()), _Count(None), 0)[0])))


def cases_of(content: Content, pair: LanguagePair) -> dict[Selectors, Content]:
    """The sentences of `take_apart`."""
    cases: dict[Selectors, Content] = {}
    path: list[str] = []  # names and selectors in turn, one for each open brace
    for part in take_apart(content, pair):
        if isinstance(part, list):
            cases[*zip(path[::2], path[1::2], strict=True)] = part
        elif part == "}":
            path.pop()
        elif word := re.search(r"[^\s{,]+", part):
            path.append(word[0])
    return cases


def quoted(sentence: Content) -> Content:
    """Double the apostrophes that ICU would read as quoting, as in l'{name}."""
    sentence = _with_whole_quotations(sentence)
    parts: Content = []
    for part, following in zip(sentence, [*sentence[1:], "}"], strict=False):
        risky = r"''+|'(?=<)|'\Z" if plain([following]) else r"''+|'(?=<)"
        parts.append(re.sub(risky, lambda run: run[0] * 2, part) if isinstance(part, str) else part)
    return parts


def _with_whole_quotations(sentence: Content) -> Content:
    """ICU reads '#''#' as #'#. So a quotation takes in the quotations and apostrophes that touch its end."""
    parts: Content = []
    for part in sentence:
        if parts and (inside := _quotation(parts[-1])):
            if isinstance(part, str):
                rest = part.lstrip("'")
                inside, part = inside + "''" * (len(part) - len(rest)), rest
            elif more := _quotation(part):
                inside, part = inside + more, ""
            parts[-1] = Code(f"'{inside}'", f"'{inside}'")
        if part:
            parts.append(part)
    return parts


def _quotation(part: str | Code) -> str:
    """What a code such as '{' quotes; of any other part, nothing."""
    text = plain([part])
    return text[1:-1] if isinstance(part, Code) and text.startswith("'") else ""


def _parse(text: str, at: int, codes: Iterator[Code], count: _Count, depth: int) -> tuple[_Tree, int]:
    """Read up to the closing brace or the end."""
    tree: _Tree = []
    while (token := _TOKEN.match(text, at)) and token[0] != "}":
        if head := _HEAD.match(text, at):
            argument, at = _parse_argument(text, head, codes, count, depth + 1)
            tree.append(argument)
            continue
        found, at = token[0], token.end()
        if found == "{" or (len(found) > 1 and _XML_CODE in found):
            raise UnitError("its ICU message has a stray { or quote")
        if found == _XML_CODE:
            tree.append(next(codes))
        elif found[0] in "{'" and found.strip("'"):
            tree.append(Code(found, found))
        else:
            tree.append(count if found == "#" else found.replace("''", "'"))
    return tree, at


def _parse_argument(
    text: str, head: re.Match[str], codes: Iterator[Code], count: _Count, depth: int
) -> tuple[_Argument, int]:
    if depth > _DEEPEST:
        raise UnitError(f"its ICU message is nested more than {_DEEPEST} deep")
    argument = _Argument(head[1], head[2], int(head[3] or 0), {})
    count = count if argument.kind == "select" else _Count(argument.name, argument.offset)
    at = head.end()
    while (selector := _SELECTOR.match(text, at)) and selector[1]:
        argument.cases[selector[1]], at = _parse(text, selector.end(), codes, count, depth)
        at += 1
    if not selector or not argument.cases or (argument.kind != "select" and "other" not in argument.cases):
        raise UnitError(f"its ICU argument '{argument.name}' lacks a closing }} or the case 'other'")
    return argument, selector.end()


def _spread(
    tree: _Tree, pair: LanguagePair, plural: str | None, shown: dict[str, PluralSample], depth: int = 0
) -> Iterator[str | Content]:
    """`plural` names the argument that a # here would show."""
    places = [(at, part) for at, part in enumerate(tree) if isinstance(part, _Argument)]
    if not places:
        yield _sentence(tree, plural, shown)
        return
    if depth >= _DEEPEST:
        raise UnitError(f"its ICU message has more than {_DEEPEST} arguments")
    # Only a # directly inside a plural takes its offset off, so such a plural goes innermost.
    at, argument = min(places, key=lambda place: (place[1].kind != "select", place[1].offset))
    inner = None if argument.kind == "select" else argument.name
    yield f"{{{argument.name}, {argument.kind}," + (f" offset:{argument.offset}" if argument.offset else "")
    for selector, case, number in _cases(argument, pair):
        yield f" {selector} {{"
        yield from _spread(
            [*tree[:at], *case, *tree[at + 1 :]], pair, inner, shown | {argument.name: number}, depth + 1
        )
        yield "}"
    yield "}"


def _cases(argument: _Argument, pair: LanguagePair) -> Iterator[tuple[str, _Tree, PluralSample]]:
    """Each case that the target language needs, the source's words for it, and the number to show."""
    cases = argument.cases
    if argument.kind == "select":
        yield from ((selector, case, PluralSample(0)) for selector, case in cases.items())
        return
    variables = {selector: variables_in(_flat(case)) + _counts_in(case) for selector, case in cases.items()}
    singular = cases.get("one") or cases.get("=1", [])
    for selector, wording, sample in target_cases(variables, argument.kind, pair, argument.offset):
        case = cases[wording]
        if not _counts_in(case) and any(map(is_element, case)):  # Angular has no #, and an element for the count
            own = _flat(case)
            shown = iter(showing(own, _flat(cases["other"] if case is singular else singular), sample, argument.name))
            case = [next(shown) if isinstance(part, str | Code) else part for part in case]
        yield selector, case, sample


def _flat(tree: _Tree) -> Content:
    return [part for part in tree if isinstance(part, str | Code)]


def _counts_in(tree: _Tree) -> int:
    return sum(isinstance(part, _Count) for part in tree)


def is_element(part: object) -> bool:
    return isinstance(part, Code) and not isinstance(part.native, str)


def _sentence(tree: _Tree, plural: str | None, shown: dict[str, PluralSample]) -> Content:
    parts: Content = []
    for part in tree:
        if isinstance(part, _Count):
            parts.append(_count_code(part, plural, shown))
        elif isinstance(part, Code) and (name := re.fullmatch(r"\{\s*\$?(\w+)\s*(?:,\s*number\s*)?\}", part.key)):
            sample = shown.get(name[1], PluralSample(0))
            parts.append(Code(part.native, part.key, sample=sample.shown, optional=sample.single))
        elif not isinstance(part, _Argument):
            parts.append(part)
    ends = [Counter(p.key for p in parts if isinstance(p, Code) and p.role == role) for role in ("open", "close")]
    if ends[0] != ends[1]:
        raise UnitError("a pair of inline codes crosses the cases of its ICU message")
    return _with_whole_quotations(joined(parts))


def _count_code(count: _Count, plural: str | None, shown: dict[str, PluralSample]) -> Code:
    if count.name is None:  # outside a plural it was an ordinary sign
        return Code("'#'" if plural else "#", "#")
    if count.name != plural and count.offset:
        raise UnitError("its ICU message nests an argument in a plural with an offset")
    native, sample = "#" if count.name == plural else f"{{{count.name}, number}}", shown[count.name]
    return Code(native, "#", sample=sample.shown, optional=sample.single)


class Message(NamedTuple):
    """A source as the sentences that engines get: one, or one for each case of an ICU message."""

    sentences: list[Masked]
    frame: list[str | Content] | None = None  # of an ICU message

    def assemble(self, translations: Iterator[Content]) -> Content:
        """The translated message. Takes one translation for each sentence."""
        if self.frame is None:
            return next(translations)
        parts = (quoted(next(translations)) if isinstance(part, list) else [part] for part in self.frame)
        return joined(piece for part in parts for piece in part)

    def placed(self, translations: Sequence[Content]) -> tuple[str, list[tuple[int, Content]]]:
        """The plain text of the translated message, and each sentence in it with where it starts."""
        if self.frame is None:
            return plain(translations[0]), [(0, translations[0])]
        text, sentences, rest = "", [], map(quoted, translations)
        for part in self.frame:
            if isinstance(part, list):
                sentences.append((len(text), next(rest)))
            text += part if isinstance(part, str) else plain(sentences[-1][1])
        return text, sentences


def message_of(source: Content, syntax: Syntax, pair: LanguagePair) -> Message:
    """Raises `UnitError` for an ICU message that cannot be taken apart."""
    if not is_icu(source):
        return Message([Masked(source, syntax)])
    frame = take_apart(source, pair)
    return Message([Masked(part, SYNTAX) for part in frame if isinstance(part, list)], frame)
