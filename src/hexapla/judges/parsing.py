"""The errors that a language model listed, in whichever way: lines, sections by severity, records, tables or JSON.

Finding no error is not enough for a clean verdict. The reply has to say that there is none, without reservation.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from hexapla.judges.mqm import PENALTIES, Annotation

_SEVERITY = "(?:critical|major|minor)"
_CATEGORY = (
    r"(?:accuracy|fluency|terminology|locale|style|mistranslation|omission|addition|untranslated|grammar|spelling"
    r"|punctuation|register|non.?translation|other(?=\s*+(?:[-–—|:/]|$)))\b"
)
_FAULTS = "(?:errors?|issues?|mistakes?|problems?)"
_SLOT = "\0"  # stands for a quotation, whose words must not be read as the model's own


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_QUOTATION = _pattern(
    r'"((?:\\"|[^"\n])*+)"|[“„]([^“”„\n]*+)[”“]|«([^«»\n]*+)»|「([^「」\n]*+)」|`([^`\n]++)`'
    r"|(?<!\w)['‘]((?:[^'‘’\n]|(?<=\w)['’](?=\w))++)['’](?!\w)"
)
_BULLET = _pattern(r"\s*+(?:[-+•–]|\*(?!\*)|\(?\d{1,3}[.)]|error \d{1,3}\b[.:]?)\s++")
_FIELD = _pattern(r"(?:error )?(span|text|quote|category|type|severity)\s*+:")
_REMARK = _pattern(
    r"(?:explanation|reason\w*|description|comment|note|suggest\w*( \w+)?|correct\w*( \w+)?|source|translation)\s*+:"
)
_LABEL = _pattern(
    rf"(?:^|[(\[|:,;–—{_SLOT}-])\s*+({_SEVERITY})(?: {_FAULTS}| severity)?\s*+"
    rf"(?=$|[()\[\]|:,;.–—/{_SLOT}-]|{_CATEGORY})"
)
_NEXT_SECTION = _pattern(rf"(?<=[\s,;.])(?={_SEVERITY}(?: {_FAULTS})?:)")
_NONE = _pattern(
    r"[\W_]*+(?:(?:0(?![.,]\d)|none|nil|n/a|nothing)(?=\s*+(?:$|[^\w\s]|(?:found|identified|detected|noted|to)\b))"
    rf"|(?:there \w+ )?(?:no|0)[-_ ](?:\w+ ){{0,2}}{_FAULTS}\b)"
)
_CLEAN = _pattern(
    rf"\bno[-_ ](?:translation |mqm )?{_FAULTS}\b(?! (?:of|in|with|regarding) (?!th(?:e|is) (?:translation|text)))"
    r"|\berror.free\b|^(?:errors: )?none\W*+$"
)
_NOT_OF = _pattern(rf"\bno ({_SEVERITY}(?:,? (?:or |and )?{_SEVERITY}){{0,2}}) {_FAULTS}")
_RESERVATION = _pattern(
    r"\b(?:but|however|except|apart from|aside from|besides|other than|(?:al)?though|otherwise|unless|if|whether"
    r"|should|wrong\w*|incorrect\w*|cannot|can['’]t|unable|sorry|not (?:error|no\b|true|say))|\?"
)
_JSON = re.compile(r'^[^\S\n]*+(?:```\w*+[^\S\n]*+)?(\{\s*+"|\[\s*+(?:\{|\][`\s]*+\Z))', re.MULTILINE)
_LIKE_VERDICT = _pattern(rf'{_CLEAN.pattern}|\b{_SEVERITY}(?: {_FAULTS})?[*"\s]*+[:|]|"errors"|<\W{{0,9}}verdict')


def annotations_in(reply: str) -> list[Annotation] | None:
    """None where the reply is no verdict."""
    if start := _JSON.search(reply):
        try:
            return [one for value in _json_values(reply, start.start(1)) for one in _from_json(value, "")]
        except (ValueError, RecursionError):
            return None
    reader = _Reader()
    for record in _records(reply):
        reader.read(*record)
    return reader.annotations if reader.annotations or reader.is_clean() else None


def resembles_verdict(text: str) -> bool:
    return bool(_LIKE_VERDICT.search(text)) or any(annotations_in(line) is not None for line in text.splitlines())


def words_of(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _records(reply: str) -> Iterator[tuple[str, list[str], bool]]:
    """Each entry on one line, with its quotations taken out, and whether it is an item of a list."""
    text, quotes, is_item, fields = "", list[str](), False, set[str]()
    for line, quoted, bulleted in map(_unformatted, reply.replace(_SLOT, "").splitlines()):
        if not re.search(rf"[\w{_SLOT}]", line) or _REMARK.match(line):
            continue
        field = found[1].lower() if (found := _FIELD.match(line)) else ""
        if field and field not in fields and text:
            text, quotes, fields = f"{text} | {line}", quotes + quoted, fields | {field}
        else:
            yield from _sections(text, quotes, is_item)
            text, quotes, is_item, fields = line, quoted, bulleted or bool(field), {field}
    yield from _sections(text, quotes, is_item)


def _unformatted(line: str) -> tuple[str, list[str], bool]:
    line = re.sub(r"""(?i)```\w*+$|```|["'`](no[-_]errors?)["'`]""", r"\1", line.strip())
    quotes = ["".join(groups).replace('\\"', '"') for groups in _QUOTATION.findall(line)]
    line = re.sub(r"\*\*|__|^[#> ]++", "", _QUOTATION.sub(_SLOT, line))
    bullet = _BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].replace("*", "").strip(), quotes, bool(bullet)


def _sections(text: str, quotes: list[str], is_item: bool) -> Iterator[tuple[str, list[str], bool]]:
    """Several may share a line."""
    rest = iter(quotes)
    for part in _NEXT_SECTION.split(text) if _LABEL.match(text) else filter(None, [text]):
        yield part, [next(rest) for _ in range(part.count(_SLOT))], is_item


class _Reader:
    def __init__(self) -> None:
        self.annotations: list[Annotation] = []
        self._section, self._awaits_entry = "", False
        self._named: set[str] = set()  # the severities that it brought up
        self._cleared: set[str] = set()  # those of which it found none
        self._says_clean = self._doubts = False

    def is_clean(self) -> bool:
        complete = self._says_clean or self._cleared >= {"major", "minor"}
        return complete and self._named <= self._cleared and not self._doubts

    def read(self, text: str, quotes: list[str], is_item: bool) -> None:
        if label := _label_in(text):
            self._read_labelled(label[1].lower(), text[: label.start(1)], text[label.end() :], quotes)
        elif self._section and _says_none(text) and self._awaits_entry:
            self._clear(self._section)
        elif self._section and (self._awaits_entry or _is_entry(text, is_item)) and not _is_no_error(text):
            self._add(self._section, text, quotes)
        else:
            self._read_prose(text)

    def _read_labelled(self, severity: str, before: str, after: str, quotes: list[str]) -> None:
        leads = not re.search(rf"[\w{_SLOT}]", before)
        self._section = severity if leads else self._section
        self._named.add(severity)
        if leads and _says_none(after):
            self._clear(severity)
        elif leads and not re.search(rf"[^\W\d]|{_SLOT}", after):  # a heading, perhaps with a count
            self._awaits_entry = True
        else:
            self._add(severity, f"{before} | {after}", quotes)

    def _read_prose(self, text: str) -> None:
        self._cleared.update(re.findall(_SEVERITY, " ".join(_NOT_OF.findall(text)).lower()))
        self._named.update(re.findall(rf"\b{_SEVERITY}\b", text.lower()))
        on_category = bool(re.match(_CATEGORY, text, re.IGNORECASE))
        self._says_clean |= bool(_CLEAN.search(text)) and not on_category
        self._doubts |= bool(_RESERVATION.search(text)) or (_is_entry(text, is_item=False) and _SLOT in text)

    def _clear(self, severity: str) -> None:
        self._cleared.add(severity)
        self._awaits_entry = False

    def _add(self, severity: str, text: str, quotes: list[str]) -> None:
        categories = re.findall(rf"\b{_CATEGORY}", text, re.IGNORECASE)
        self.annotations.append(Annotation(severity, "/".join(categories[:2]), tuple(quotes), _cells(text)))
        self._awaits_entry = False


def _label_in(text: str) -> re.Match[str] | None:
    """The severity of a heading or of an error, and not one that a sentence only mentions."""
    if re.search(rf"[|{_SLOT}]|\b{_CATEGORY}", text, re.IGNORECASE):
        return _LABEL.search(text)
    return _LABEL.match(text) if len(set(re.findall(_SEVERITY, text.lower()))) == 1 else None


def _says_none(text: str) -> bool:
    return bool(_NONE.match(text)) and not _RESERVATION.search(text)


def _is_no_error(text: str) -> bool:
    """As "Fluency: no errors" is, or a summary after an empty section."""
    denies = _SLOT not in text and any(map(_says_none, re.split("[:|] | [-–—] ", text)))
    return denies or bool(re.match("overall|summary|in summary|conclusion", text, re.IGNORECASE))


def _is_entry(text: str, is_item: bool) -> bool:
    """In a section, any other line explains the entry before it or sums up."""
    if re.match(rf"\W*+(?:{_CATEGORY})", text, re.IGNORECASE):
        return True
    return _SLOT in text and (is_item or text.startswith(_SLOT))


def _cells(text: str) -> tuple[str, ...]:
    cells = (_FIELD.sub("", cell).strip(" :") for cell in re.split(r"\|| [-–—] ", text))
    return tuple(cell for cell in cells if re.search(r"[^\W\d]", cell) and not re.match(_CATEGORY, cell, re.IGNORECASE))


def _json_values(reply: str, at: int) -> Iterator[object]:
    """One value, or several on lines of their own."""
    while True:
        value, at = json.JSONDecoder(strict=False).raw_decode(reply, at)
        yield value
        if not (more := _JSON.search(reply, at)):
            return
        at = more.start(1)


def _from_json(value: object, severity: str) -> Iterable[Annotation]:
    """`severity` is that of the list which holds the value. Raises ValueError for any other shape."""
    if isinstance(value, list):
        return chain.from_iterable(_from_json(item, severity) for item in value)
    if isinstance(value, str) and _says_none(value):
        return ()
    if isinstance(value, str):
        return _from_entry(f"{severity} | {value}" if severity else value)
    if not isinstance(value, dict):
        raise ValueError("no list of errors")
    fields = {re.sub(r"^errors?[_ ]|[_ ]errors$", "", key.lower()): item for key, item in value.items()}
    if lists := [(fields[name] or [], name) for name in PENALTIES if name in fields]:
        return chain.from_iterable(_from_json(*one) for one in lists)
    if name := next((name for name in ("errors", "annotations", "issues", "verdict") if name in fields), ""):
        return _from_json(fields[name], severity)
    return _from_object(fields, severity)


def _from_entry(line: str) -> list[Annotation]:
    if (found := annotations_in(line)) is None:
        raise ValueError("no error")
    return found


def _from_object(fields: dict[str, object], severity: str) -> list[Annotation]:
    def texts(*names: str) -> tuple[str, ...]:
        return tuple(text for name in names if isinstance(text := fields.get(name), str) and text)

    severity, category = "".join(texts("severity")).lower() or severity, "/".join(texts("category", "type", "class"))
    if severity == "neutral" or _says_none(severity) or _says_none(category):
        return []
    if severity not in PENALTIES:
        raise ValueError("no severity")
    return [Annotation(severity, category, texts("span", "text", "quote", "words"))]
