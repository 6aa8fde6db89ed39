"""What inline codes look like in plain text."""

import re
from typing import NamedTuple

TAG = r"</?[A-Za-z][\w:.-]{0,60}(?:\s+[\w:.-]{1,60}\s*=\s*(?:\"[^\"<>]*\"|'[^'<>]*'|[^\s\"'<>]+))*\s*/?>|</?\d{1,3}/?>"
# No space flag, and no digit before a bare "%s": "50% off" and "50%ige" are prose.
PRINTF = (
    r"%(?:\d{1,2}\$|\(\w{1,60}\))[-+#0]?\d{0,3}(?:\.\d{1,3})?l{0,2}[sdifuxXeEgGcr@]"
    r"|(?<![\d%])%[-+#0]?\d{0,3}(?:\.\d{1,3})?l{0,2}[sdifuxXg@](?![a-z]{2})|(?<![\d%])%\d(?![\w.,]\w|\w)"
)
BRACES = r"\{\{[^{}]{1,80}\}\}|[$%]?\{[\w.\[\]]{0,60}(?:[:!][^{}\s]{1,20}|, ?\w{1,20}(?:, ?[^{}]{1,40})?)?\}"
# A final stop or bracket belongs to the sentence, and so does any script without spaces that follows.
URL = r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[A-Za-z0-9/=#_]"
EMAIL = r"(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,6}"

PLACEHOLDER = re.compile("|".join((TAG, PRINTF, BRACES, URL, EMAIL)))


class Syntax(NamedTuple):
    """What placeholders look like in one kind of string."""

    placeholder: re.Pattern[str] = re.compile(rf"{PLACEHOLDER.pattern}|&#?\w{{1,30}};")
    doubled: str = ""  # characters that plain text writes twice, as printf does %
    numbered: bool = False  # whether arguments may change places if written %2$s
    is_markup: bool = False  # the text between its codes is XML or HTML, which engines see as it is
    hint: re.Pattern[str] = re.compile(r"[<%{}@&#$~]|://|www\.")  # in every placeholder, and quick to look for


PLAIN_TEXT = Syntax(PLACEHOLDER)
VERBATIM = Syntax(re.compile("(?!)"), hint=re.compile(r"\A(?!)"))


def placeholders_in(text: str) -> list[str]:
    """Tags, printf and brace placeholders, URLs and mail addresses, in order."""
    return PLACEHOLDER.findall(text) if PLAIN_TEXT.hint.search(text) else []


def without_placeholders(text: str) -> str:
    return PLACEHOLDER.sub(" ", text) if PLAIN_TEXT.hint.search(text) else text
