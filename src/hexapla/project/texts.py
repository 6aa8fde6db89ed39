"""A unit's source and translation as strings, for digests and for the lock."""

import re
from collections.abc import Sequence

from hexapla.localisation.document import Unit
from hexapla.project.lock import source_digest, text_digest
from hexapla.text.codes.masking import Code, Content, joined, plain

_CODE = re.compile("(\ufff9[^\ufffb]*\ufffb)")  # Unicode's marks for an annotation


def stored(content: Content) -> str:
    """A code that is no text, such as an XLIFF element, is only named."""
    if len(content) == 1 and isinstance(content[0], str):
        return content[0]
    return "".join([part if isinstance(part, str) else _named(part) for part in content])


def restored(text: str, source: Content) -> Content | None:
    """The reverse, with the codes of a source. None if that lacks one."""
    codes = {_named(part): part for part in source if isinstance(part, Code)}
    parts = _CODE.split(text)
    if not codes.keys() >= set(parts[1::2]):
        return None
    return joined(codes[part] if at % 2 else part for at, part in enumerate(parts))


def readable(text: str) -> str:
    return _CODE.sub("", text)


def wording_of(unit: Unit) -> str:
    return unit.forms[0].wordings[0] if _is_gettext_plural(unit) else plain(unit.sources[0])


def source_of(unit: Unit) -> str:
    """A digest. Plural forms with one wording differ, so that none is taken for another."""
    if _is_gettext_plural(unit):  # the same in every language, and under any plural rule
        return source_digest("\0".join(unit.forms[0].wordings))
    text = "\0".join(map(stored, unit.sources))
    return source_digest(f"{text}\0{unit.forms[0].name}" if unit.forms else text)


def digest_of(contents: Sequence[Content]) -> str:
    return text_digest("\0".join(map(stored, contents)))


def _is_gettext_plural(unit: Unit) -> bool:
    return bool(unit.forms) and unit.forms[0].name.startswith("msgstr[")


def _named(code: Code) -> str:
    return code.native if isinstance(code.native, str) else f"\ufff9{code.role} {code.key}\ufffb"
