"""Format strings: the directives that each of gettext's flags switches on, and the arguments that they take."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hexapla.text.codes.patterns import PRINTF, Syntax

_PRINTF = (
    r"%%|%(?:\([^()]*\)|\d+\$|\[\d+\])?[-+ #'I]*[\d*$]*(?:\.[\d*$]*)?(?:hh|ll|[hlLqjzt])?"
    r"(?:[a-zA-Z@]|<PRI\w+>)"
)
_FIELD = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_MESSAGE = rf"''|'[{{}}](?:[^']|'')*+'|{_FIELD}|[{{}}]"
_NUMBERED = {"c", "objc", "php", "javascript", "java-printf", "perl", "awk", "tcl", "ruby", "d", "boost", "apple"}
_DIRECTIVES = {  # each with the characters that are written twice to mean themselves
    **dict.fromkeys((*_NUMBERED, "python", "lua", "elisp", "librep", "go", "modula2", "ocaml"), (_PRINTF, "%")),
    **dict.fromkeys(("python-brace", "csharp", "c++", "rust"), (rf"\{{\{{|\}}\}}|{_FIELD}", "{}")),
    **dict.fromkeys(("java", "icu", "icu-message"), (_MESSAGE, "'")),
    **dict.fromkeys(("qt", "qt-plural", "kde", "kde-kuit"), (r"%L?(?:\d+|n)", "")),
    **dict.fromkeys(("smalltalk", "ycp"), (r"%%|%\d", "%")),
    **dict.fromkeys(("lisp", "scheme"), (r"~~|~(?:[-+\d,:@#vV]|'.)*(?s:.)", "~")),
    **dict.fromkeys(("gcc-internal", "gfc-internal"), (r"%[%<>']|%(?:\d+\$)?[q+#lwzt]*(?:\.[\d*$]+)?[a-zA-Z]", "%")),
    "java-printf": (r"%%|%(?:\d+\$)?[-+ #,(<]*\d*(?:\.\d+)?[tT]?[a-zA-Z]", "%"),
    "php": (rf"%(?:\d+\$)?[-+ ]*'.\d+(?:\.\d+)?[a-zA-Z]|{_PRINTF}", "%"),
    "ruby": (rf"%[-+ #\d.]*(?:\{{\w+\}}|<\w+>[-+ #\d.]*[a-zA-Z])|{_PRINTF}", "%"),
    "object-pascal": (r"%%|%(?:[\d*]*:)?-?[\d*]*(?:\.[\d*]+)?[a-zA-Z]", "%"),
    "boost": (rf"%\d+%|%\|[^|]*\||{_PRINTF}", "%"),
    "perl-brace": (r"\{\w+\}", ""),
    "sh": (r"\$\{\w+\}|\$[A-Za-z_]\w*", ""),
    "sh-printf": (_PRINTF, "%"),
    # No flags of gettext's, but the syntaxes of resource files.
    "apple": (rf"%(?:\d+\$)?#@[^@\s]+@|%arg|{_PRINTF}", "%"),
    "extension": (r"\$\$|\$[A-Za-z_][\w@]*\$|\$\d", ""),
    "arb": (r"\{[^{}]*\}|[{}]", ""),
}
_USES_EVERY_ARGUMENT = {"python", "ruby", "lua", "qt", "lisp", "scheme", "go", "rust"}
_PRINTF_SIGN = re.compile(rf"%%|%arg|#@\S+@|%(?:\d+\$)?[-#0,]?\d*(?:\.\d+)?[sdf@]\b|{PRINTF}")
_FIELD_SIGN = re.compile(r"\{\d+[,:}]")
_NAME = re.compile(r"(?:%\(|%<(?!PRI)|[%$]?\{+\s*|\$)(\w+)")
_POSITION = re.compile(r"%(?:L|\[)?(\d+)(?:[$\]%:]|$)")
_CONVERSIONS = str.maketrans("iuoxXeEgG", "dddddffff")


class StringFormat(NamedTuple):
    """How a program reads one kind of string."""

    syntax: Syntax = Syntax()  # its directives, and whatever else looks like a code
    directives: re.Pattern[str] | None = Syntax().placeholder  # None where the file does not say that it has any
    needs_all: bool = False  # an argument without a name cannot go unused

    def arguments(self, text: str) -> set[str]:
        """What the program must supply, by name or else by place and type. A stray % or ' counts too."""
        return set(self._arguments(text))

    def _arguments(self, text: str) -> Iterator[str]:
        taken = 0
        for found in (self.directives or Syntax().placeholder).findall(text):
            if found == found[0] * 2 or not (is_argument(found) or len(found) == 1) or found in ("%m", "%<", "%>"):
                continue
            if name := _NAME.match(found):
                yield name[1]
            else:
                taken += 1
                yield f"{position_of(found) or taken} {found.rstrip('}')[-1].translate(_CONVERSIONS)}"


@cache
def format_of(names: tuple[str, ...]) -> StringFormat:
    """For flags less their "-format", such as "c" and "python-brace"."""
    known = [_DIRECTIVES[name] for name in names if name in _DIRECTIVES]
    if not known:
        return StringFormat(directives=None)
    own, doubled = "|".join(pattern for pattern, _ in known), "".join({c: c for _, chars in known for c in chars})
    syntax = Syntax(
        re.compile(f"{own}|{Syntax().placeholder.pattern}"),
        doubled,
        not _NUMBERED.isdisjoint(names),
        hint=re.compile(f"[%{{}}$~{re.escape(doubled)}]|{Syntax().hint.pattern}"),
    )
    strays = doubled if "java" in names else doubled.replace("'", "")  # to ICU, most apostrophes are only that
    directives = re.compile("|".join([own, *map(re.escape, strays)]))
    return StringFormat(syntax, directives, not _USES_EVERY_ARGUMENT.isdisjoint(names))


def format_in(text: str, *names: str) -> StringFormat | None:
    """The first of these formats that a text plainly has, where its file does not say. "50% off" has none."""
    for name in names:
        own, doubled = _DIRECTIVES[name]
        if (_PRINTF_SIGN if doubled == "%" else _FIELD_SIGN).search(text):
            rest = re.sub(own, "", text)
            if not any(char in rest for char in doubled):
                return format_of((name,))
    return None


def is_argument(placeholder: str) -> bool:
    return len(placeholder) > 1 and placeholder[0] in "%{$~" and placeholder not in ("%%", "{{", "}}", "~~", "~%")


def position_of(directive: str) -> int:
    """2 for %2$s; 0 for one that has no number."""
    return int(found[1][:9]) if (found := _POSITION.match(directive)) else 0
