"""What inline codes look like in plain text.

A placeholder, tag or address stands in a translation exactly as often as in its source. A literal, such as an option
or a file name, only has to be kept: prose can look like one, so a translation may have more.
"""

import html
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

_ATTRIBUTE = r"\s+[\w:.-]{1,60}(?:\s*=\s*(?:\"[^\"<>]*\"|'[^'<>]*'|[^\s\"'<>]+))?"
TAG = rf"</?[A-Za-z][\w:.-]{{0,60}}(?:{_ATTRIBUTE}){{,50}}\s*/?>|</?\d{{1,3}}/?>"
_SIZE = r"(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlzjtq])?"
# No space flag, and no digit before a bare "%s": "50% off" and "50%ige" are prose.
PRINTF = (
    rf"%(?:\d{{1,2}}\$|\(\w{{1,60}}\)|<\w{{1,60}}>|\[\d{{1,2}}\])[-+#0,']?{_SIZE}[sdifuxXeEgGcoprv@](?:(?<=#@)\w+@)?"
    rf"|(?<![\d%])%(?:#@\w{{1,60}}@|<PRI\w{{1,9}}>|[-+#0,']?{_SIZE}(?:[s@]|[cdifuxXgopv](?![a-z]{{2}})))"
    r"|(?<![\d%])%L?\d(?![\w.,]\w|\w)"
)
_ARGUMENT_TYPES = "number|date|time|choice|spellout|ordinal|duration|list"
# {name}, {0:N2} and {0, choice, ...} in Python, .NET, Java and ICU; { $name } in Fluent; ${...}, #{...} and {{...}}.
BRACES = (
    r"\{\{\{[^{}]{1,80}\}\}\}|\{\{[^{}]{1,80}\}\}|[$%#]\{[^{}\s]{1,80}\}"
    r"|\{(?: ?[$-]?\w[\w.\[\]-]{0,60}(?:\([^(){}]{1,80}\))? ?)?"
    rf"(?:[:!][^{{}}\s]{{1,20}}|, ?(?:-?\d{{1,3}}|{_ARGUMENT_TYPES})(?:[,:][^{{}}]{{1,200}})?)?\}}"
)
# Jinja, Django and Liquid; ERB and EJS; i18next's nesting; Swift; Symfony; a language model's control token.
TEMPLATE = (
    r"\{%[^{}]{1,200}?%\}|<%[^<>]{1,200}?%>|\$t\([^()]{1,200}\)|\\\([\w.]{1,60}\)"
    r"|(?<![\w%])%[a-z]\w{2,60}%(?![\w%])|<\|\w{1,30}\|>"
)
# A final stop or bracket belongs to the sentence, and so does any script without spaces that follows.
URL = r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[A-Za-z0-9/=#_]"
EMAIL = r"(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,6}"
ENTITY = r"&#?\w{1,30};"

PLACEHOLDER = re.compile("|".join((TAG, TEMPLATE, PRINTF, BRACES, URL, EMAIL)))

_SUFFIXES = (
    "txt|conf|cfg|ini|json|ya?ml|toml|xml|html?|css|js|py|sh|md|csv|log|pdf|png|jpe?g|svg|zip|gz|exe|lock|po"
    "|(?<=\\w\\w\\.)[ch]|cpp|java|rb|rs|ts|php|sql|docx?|xlsx?"
)
_STEP = r"[\w.%{}\0-]{1,60}"  # of a path, which may hold a placeholder
# Of a Markdown link, or of Apple's automatic agreement.
_TARGET = r"\]\((?:(?:[^\s()]|\(\w{1,60}\)){1,500}|inflect: true)\)|(?<=[a-z])\]\[[a-z][\w-]{,60}\]"
LINK_START = rf"[!^]?\[(?=[^\[\]\n]{{1,200}}(?:{_TARGET}))"
_LITERALS = (
    r"(?<![\w`])`[^`\s][^`\n]{,200}(?<!\s)`(?!\w)",
    LINK_START,
    _TARGET,
    r"(?<![\w-])--(?:\[no-\])?[A-Za-z0-9][a-z0-9-]{0,60}(?<!-)",
    r"(?<![^\s\[(|'\"`])-[A-Za-z](?!'?[\w\u00c0-\u024f-])",
    # "$5 /month" is no path.
    r"(?<![^\s\[(='\"`])(?:~|\.\.?|\$[A-Z_]{2,60}|(?=/[a-z.][\w-]{1,60}[/.]\S|/(?:dev|etc|home|tmp|usr|var)\b))"
    rf"(?:/{_STEP}){{1,20}}/?(?<!\.)",
    r"\b[A-Z]:\\(?:[\w.-]{1,60}(?: [A-Z(][\w()]{,20}){,2}\\){,20}[\w.-]{1,60}(?<!\.)",
    r"\\(?:u[0-9A-Fa-f]{4}|[nrt])",
    r"\$[A-Za-z_]\w{1,60}\$?|%[A-Z_]{3,60}%",  # shells, browser extensions, Windows
    r"(?<![^\s(\"']):[a-z_]\w{1,60}:?",  # Laravel and Rails; emoji by name
    rf"(?<![\w./-])(?:[\w-]{{1,60}}\.){{1,4}}(?:{_SUFFIXES})(?![\w\u00c0-\u024f])",
    r"(?<![\w.])[a-z_]\w{1,60}(?:\.\w{1,60}){0,5}\(\)",
    r"(?<![\w.])(?:[a-z]{2,30}\.){0,3}[a-z]{2,30}(?:[A-Z][a-z]{1,30}){1,9}\b",  # camelCase
    r"(?<![\w<\[])(?![a-z]{,2}_[a-z]+\b|[a-z]+_in(?:nen)?\b)"  # nor an accelerator, nor German's gender gap
    r"_{,2}[a-z][a-z0-9]{,60}(?:_[A-Za-z0-9]{1,60}+){1,12}+_{,2}(?! \.\.\.| \[)",
    r"\b__[a-z]{1,30}__\b",
    r"\b[A-Z][A-Z0-9]{,60}(?:_[A-Z0-9]{1,60}){2,12}\b",
)
# Engines do not get these either, but a person may translate them: PAGE_WIDTH, <job_spec>, hi_dden, dates, paths.
_DOUBTFUL = (
    r"(?<!\w)_{,2}[A-Za-z][A-Za-z0-9]{,60}(?!_in(?:nen)?\b)(?:_[A-Za-z0-9]{1,60}){1,12}",
    r"(?<![\w.@])(?:@[A-Za-z]\w{1,60}|[a-z]{2,30}(?:\.[a-z_]{2,30}){2,9}\b)",
    r"(?<![\d%])%[-_:]?[A-Za-z](?![a-z])",
    rf"\b[a-z]{{2,9}}://[\w./-]{{1,200}}(?<!\.)|(?<![\w./-])(?:[\w.-]{{1,60}}/){{1,9}}[\w.-]{{1,60}}\.(?:{_SUFFIXES})\b",
)
_WITH_VALUE = r"(?<![\w-])--[a-z][a-z0-9-]{,60}=[a-z][\w-]{,60}|<(?:code|kbd|samp)>[^<>]{1,500}</(?:code|kbd|samp)>"
# Words in other scripts may touch a literal, so only ASCII counts as part of one.
LITERAL = re.compile("|".join(_LITERALS), re.ASCII)
HIDDEN = re.compile("|".join((_WITH_VALUE, *_LITERALS, *_DOUBTFUL)), re.ASCII)
LITERAL_HINT = re.compile(  # it starts with one set of characters, which is what makes a search quick
    r"[-`\]/\\$%_@.:(<A-Z](?:(?<=[`/\\_@])|(?<=[.:<])[a-z_]|(?<=[$%])[^\d\s]|(?<=\])[(\[]|(?<=\()\)|(?<=[a-z][A-Z])"
    r"|(?<=-)(?<![A-Za-z0-9]-)\S)"
)

# Bare words in angle brackets are prose, as in "Press <Enter>", unless the text closes them or they are plainly HTML.
_ELEMENTS = "b|br|div|em|hr|i|iframe|img|li|p|script|span|strong|svg|u|unk|wbr"
BARE_TAG = re.compile(rf"<(?!(?i:{_ELEMENTS}|[gx]?\d+)>)([\w:.-]+)[\w\s:.-]*>")
ICU_CHOICE = re.compile(r"\{\s*(\w+)\s*,\s*(plural|select|selectordinal)\s*,")
TYPED_ARGUMENT = re.compile(rf"(?<!\{{)\{{\s*\w+\s*,\s*(?:{_ARGUMENT_TYPES})\s*[,}}]")
_ICU_TOKEN = re.compile(rf"{ICU_CHOICE.pattern}|[{{}}#]|[^{{}}#]+")
_CLOSING_TAG = re.compile(r"</([\w:.-]+)\s*>")


Custom = tuple[re.Pattern[str], ...]  # the user's own literals


class Syntax(NamedTuple):
    """What placeholders look like in one kind of string."""

    placeholder: re.Pattern[str] = re.compile(f"{PLACEHOLDER.pattern}|{ENTITY}")
    doubled: str = ""  # characters that plain text writes twice, as printf does %
    numbered: bool = False  # whether arguments may change places if written %2$s
    is_markup: bool = False  # the text between its codes is XML or HTML, which engines see as it is
    hint: re.Pattern[str] = re.compile(r"[<%{}@&#$~\\]|://|www\.")  # in every placeholder, and quick to look for

    def matches(self, text: str, closed: Collection[str] = ()) -> Iterator[re.Match[str]]:
        """`closed` names the tags that close in the rest of the string, where the text is only a part of it."""
        if self.hint.search(text):
            names = set(closed_tags(text))
            for match in self.placeholder.finditer(text):
                if not (bare := BARE_TAG.fullmatch(match[0])) or bare[1] in names or bare[1] in closed:
                    yield match


PLAIN_TEXT = Syntax(PLACEHOLDER)
VERBATIM = Syntax(re.compile("(?!)"), hint=re.compile(r"\A(?!)"))


def closed_tags(text: str) -> list[str]:
    return _CLOSING_TAG.findall(text)


def choice_frames(message: str) -> list[tuple[int, int]]:
    """The spans of an ICU plural or select that hold no prose: its head, selectors and braces, and each # in it."""
    stack, spans = ["case"], list[tuple[int, int]]()
    for token in _ICU_TOKEN.finditer(message) if ICU_CHOICE.search(message) else ():
        if token[0][0] == "{":
            stack.append("choice" if token[1] else "case" if stack[-1] == "choice" else "argument")
        inside = stack.pop() if token[0] == "}" and len(stack) > 1 else stack[-1]
        if inside == "choice" or (inside == "case" and token[0] in ("{", "}", "#") and len(stack) > 1):
            start = spans.pop()[0] if spans and spans[-1][1] == token.start() else token.start()
            spans.append((start, token.end()))
    return spans


def placeholders_in(text: str, closed: Collection[str] = ()) -> list[str]:
    """Tags, placeholders, URLs and mail addresses, in order."""
    return [match[0] for match in PLAIN_TEXT.matches(text, closed)] if PLAIN_TEXT.hint.search(text) else []


def without_placeholders(text: str, filler: str = " ") -> str:
    if not PLAIN_TEXT.hint.search(text):
        return text
    codes = set(placeholders_in(text))
    return PLACEHOLDER.sub(lambda match: filler if match[0] in codes else match[0], text)


def literals_in(text: str) -> list[str]:
    """Options, identifiers, paths, code spans and the like; of one that holds a placeholder, the parts around it."""
    found = LITERAL.findall(without_placeholders(text, "\0")) if LITERAL_HINT.search(text) else []
    return [part for literal in found for part in literal.split("\0") if part]


def without_codes(text: str) -> str:
    """The words alone."""
    text = without_placeholders(text)
    return HIDDEN.sub(" ", text) if LITERAL_HINT.search(text) else text


@lru_cache(64)
def custom_patterns(patterns: tuple[str, ...], names: tuple[str, ...]) -> Custom:
    """Regular expressions, and names that match as whole words, the longest first."""
    spellings = {spelling for name in names for spelling in (name, html.escape(name, quote=False))}
    words = "|".join(map(re.escape, sorted(spellings, key=lambda name: (-len(name), name))))
    letter = r"[0-9A-Za-z_\u00c0-\u052f]"  # of the scripts that part words with spaces
    return tuple(map(re.compile, (*patterns, f"(?<!{letter})(?:{words})(?!{letter})") if words else patterns))


def custom_matches(custom: Custom, text: str) -> list[re.Match[str]]:
    return [found for pattern in custom for found in pattern.finditer(text) if found[0]]
