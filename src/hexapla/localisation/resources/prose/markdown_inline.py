"""Markdown's inline markup as codes, and translations written so that their text never reads as markup."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex
from markdown_it.token import Token
from markdown_it.utils import EnvType

from hexapla.localisation.resources.prose.content import Role, code_of, codes_in, collapsed
from hexapla.localisation.resources.prose.html_tags import TAG, InlineTags, tag_of, template
from hexapla.localisation.resources.prose.markdown_parser import parser
from hexapla.localisation.resources.prose.spans import Edit, Speller, TextSpan, cut
from hexapla.text.codes.masking import Code, Content, plain
from hexapla.text.codes.patterns import URL

_MARKS = {"em": "*", "strong": "**", "del": "~~"}
_EMPHASIS = re.compile(r"<(/?)(em|strong|del)>")
_BREAK = re.compile(r"<br\s*/?>")
_ANY_MARKUP = re.compile(r"[\\`*_~\[<&{$]|  \n")
_TITLE = re.compile(r"""(?s)(?<=\s)(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\((?:\\.|[^()\\])*+\))(?=\s*\Z)""")
# The first branch passes addresses, which GitHub links as they stand.
_SPECIAL = re.compile(
    rf"(?=[\\`*\[\]<~_&{{$hw])(?:(?P<url>(?![^\s*]{{,2000}}+\*){URL})|[\\`*\[\]<~$]|(?<![^\W_])_|_(?![^\W_])"
    r"|&(?=#?\w+;)|\{(?=[{%:#.]|\Z))"
)
_MAY_BE_SPECIAL = re.compile(r"[\\`*\[\]<~_&{$|#/]")
_RUN_ON_ADDRESS = re.compile(rf"(?>{URL})(?=[.,]?[^\s\x21-\x7f])")
_LINE_START = re.compile(r"^\d{1,9}(?=[.)](?:\s|\Z))|^(?=[#>+=:-]|!!!|\?\?\?)")
_HTML_BLOCK = re.compile(r"<(?!/?(?:a|b|i|em|strong|del|code|kbd|img|span|su[bp])\b|\w+:|[^\s>]+@)")
_SYMBOL = regex.compile(r"(?V1)[\p{S}--\p{ASCII}]")
_FLANKED = {"open": re.compile(r"\s[^\s*_~]"), "close": re.compile(r"[^\s*_~]\s|[^\W_][.,:;!?)]")}


def inline_parts(text: str, env: EnvType) -> Content:
    if not _ANY_MARKUP.search(text):
        return [text]
    parts: Content = []
    tags, link = InlineTags(), 0
    for token in parser().inline.parse(text, parser(), env, []):
        kind = token.type
        if kind in ("text", "text_special", "softbreak"):
            parts += filter(None, [" " if kind == "softbreak" else token.content])
        elif kind == "link_open":
            link = len(parts) if token.markup != "autolink" else link
            parts.append(token.attrs.get("title", ""))  # type: ignore[arg-type]  # until its end is known
            inner = len(parts) - 1
        elif kind == "link_close" and token.markup == "autolink":
            parts[inner:] = [code_of(token.meta["raw"], [token.meta["raw"]])]
        elif kind == "link_close":
            parts[link], end = _link(token, str(parts[link]))
            parts.append(end)
        elif kind == "html_inline" and not _is_markdown(token.content) and (found := TAG.match(token.content)):
            tags.add(parts, token.content, tag_of(found))
        else:
            parts.append(_code(token, text))
    return parts


def _is_markdown(tag: str) -> bool:
    """Whether Markdown has its own spelling for it. A translation may get either."""
    return bool(_EMPHASIS.fullmatch(tag) or _BREAK.fullmatch(tag))


def _code(token: Token, text: str) -> Code:
    if token.type == "image":
        return _image(token)
    if token.nesting:
        mark = _MARKS.get(token.tag, "~~")
        return code_of(mark, [token.markup], "open" if token.nesting > 0 else "close")
    raw: str = token.meta.get("raw") or token.content or ("\\\n" if "\\\n" in text else "  \n")
    if found := _EMPHASIS.fullmatch(raw):
        return code_of(_MARKS[found[2]], [raw], "close" if found[1] else "open")
    if token.type == "hardbreak" or _BREAK.fullmatch(raw):
        return code_of("<br>", [raw])
    return template(re.sub(r"\n[ \t]*", " ", raw))


def _link(token: Token, title: str) -> tuple[Code, Code]:
    raw, end = token.meta["raw"], token.meta["label_end"]
    tail = _tail(raw[1:end], raw[end:])
    pieces = cut(tail, title_edits(tail[:-1], title if tail[1] == "(" else ""))
    key = "".join([piece for piece in pieces if isinstance(piece, str)])
    return code_of("[", ["["], "open", key, is_link=True), code_of(key, pieces, "close", is_link=True)


def _image(token: Token) -> Code:
    tail = _tail(token.content, token.meta["raw"][2 + len(token.content) :])
    alt = TextSpan(token.content, list(_texts(token.children or ())), MarkdownWriter(), "The alt text of an image")
    title = str(token.attrs.get("title", "")) if tail[1] == "(" else ""
    pieces = ["![", alt, *cut(tail, title_edits(tail[:-1], title))]
    return code_of("".join([piece for piece in pieces if isinstance(piece, str)]), pieces)


def _texts(tokens: Sequence[Token]) -> Iterator[str | Code]:
    for token in tokens:
        yield template(token.meta["raw"]) if token.type == "kept" else " " if token.tag == "br" else token.content


def _tail(label: str, tail: str) -> str:
    """What follows a link's text. One that is its own reference must name that once the text is translated."""
    return re.sub(r"\n[ \t]*", " ", f"][{label}]" if tail in ("]", "][]") else tail)


def title_edits(text: str, title: str) -> list[Edit]:
    """For a text that ends in this title, quoted."""
    found = _TITLE.search(text) if title else None
    return [(*found.span(), TextSpan(found[0], [title], _write_title, "The title of a link"))] if found else []


def _write_title(content: Content, _: Speller) -> str:
    return '"' + re.sub(r'["\\|]|&(?=#?\w+;)', r"\\\g<0>", plain(content)) + '"'


@dataclass(frozen=True, slots=True)
class MarkdownWriter:
    """A passage is written on one line, but for its hard breaks."""

    indent: str | None = None  # of the lines after the first; None in a heading or a cell, which has only one
    starts_line: bool = False

    def __call__(self, content: Content, spell: Speller) -> str:
        if len(content) == 1 and isinstance(text := content[0], str) and not _MAY_BE_SPECIAL.search(text):
            return _LINE_START.sub(r"\g<0>\\", text) if self.starts_line and not text[0].isalpha() else text
        if any(map(_is_mark, content)):
            content = collapsed(_spaces_outside(content))
        texts = self._texts(content, spell)
        marks = [(at, code) for at, code in enumerate(content) if isinstance(code, Code) and _is_mark(code, texts[at])]
        if not (all(_is_flanked(texts, at, code.role) for at, code in marks) or _keeps_marks(texts, marks)):
            for at, code in marks:  # as in 「**引用**」, where Markdown's own marks would be read as text
                name = next(name for name, mark in _MARKS.items() if mark == code.key)
                texts[at] = f"<{name}>" if code.role == "open" else f"</{name}>"
        return "".join(texts)

    def _texts(self, content: Content, spell: Speller) -> list[str]:
        texts, starts, has_formula = list[str](), self.starts_line, plain(content).count("$") > 1
        for at, part in enumerate(content):
            before = texts[-1] if texts else ""
            if isinstance(part, str):
                text = _escaped(part.lstrip(" ") if starts else part, starts, before, has_formula)
                text = self._with_bars(text) if "|" in text else text
            elif (text := spell(part)).endswith("\n"):
                breaks = before and not starts and self.indent is not None and at + 1 < len(content)
                text = text + (self.indent or "") if breaks else "<br>"
            elif starts and (_HTML_BLOCK.match(text) or text.startswith(("```", "$$"))):
                text = f"&#32;{text}"  # or else a block would start
            if isinstance(part, Code) and before:
                texts[-1] = _apart(before, text)
            texts.append(text)
            starts = "\n" in text and isinstance(part, Code) and part.key == "<br>"
        if self.indent is None and texts:  # or it would end a heading, or escape a cell's bar
            texts[-1] = re.sub(r"\\\\\Z", "&#92;", re.sub(r"(?<![^ ])(?=#+\Z)", r"\\", texts[-1]))
        return texts

    def _with_bars(self, text: str) -> str:
        """A paragraph above a line of dashes is a table if its only bars are escaped, or at its ends."""
        return text.replace("|", "\\|") if self.indent is None else re.sub(r"\A\||\|\Z", "&#124;", text)


def _escaped(text: str, starts_line: bool, before: str, has_formula: bool) -> str:
    def escape(found: re.Match[str]) -> str:
        kept = found["url"] or (found[0] == "$" and not has_formula)
        return found[0] if kept else "&lt;" if found[0] == "<" else f"\\{found[0]}"

    text = _SPECIAL.sub(escape, text) if _MAY_BE_SPECIAL.search(text) else text
    if not text.isascii() and ("://" in text or "www." in text):
        text = _RUN_ON_ADDRESS.sub(r"\g<0> ", text)
    if starts_line:
        return _LINE_START.sub(r"\g<0>\\", text, count=1)
    return f"\\{text}" if before.endswith("]") and text.startswith(("(", ":")) else text


def _apart(before: str, code: str) -> str:
    """What stands before a code, so that the two do not read as something else."""
    if code[0] == "[" and before[-1] == "!" and not before.endswith("\\!"):
        return f"{before[:-1]}\\!"
    return f"{before} " if before[-1] + code[0] in ("``", "$$", "][") and not before.endswith("\\`") else before


def _spaces_outside(content: Content) -> Content:
    """Emphasis can neither start nor end with a space."""
    parts: Content = []
    for part in content:
        at = len(parts)
        if isinstance(part, str):
            while part[0] == " " and at and _is_mark(mark := parts[at - 1]) and getattr(mark, "role", "") == "open":
                at -= 1
            parts[at:] = [" ", *parts[at:], part[1:]] if at < len(parts) else [part]
        elif _is_mark(part) and part.role == "close" and at and isinstance(last := parts[-1], str) and last[-1:] == " ":
            parts[-1:] = [*filter(None, [last[:-1]]), part, " "]
        else:
            parts.append(part)
    return parts


def _is_mark(part: str | Code, spelt: str = "*") -> bool:
    return isinstance(part, Code) and part.role != "alone" and part.key in ("*", "**", "~~") and spelt[0] != "<"


def _is_flanked(texts: list[str], at: int, role: Role) -> bool:
    """The usual case, in which a mark can only be read as what it is."""
    before, after = texts[at - 1][-1:] if at else " ", texts[at + 1][:1] if at + 1 < len(texts) else " "
    return bool(_FLANKED[role].match(before + after))


def _keeps_marks(texts: list[str], marks: list[tuple[int, Code]]) -> bool:
    """Parsers differ on whether a symbol, such as an emoji, counts as punctuation or as a letter."""
    line, wanted = "".join(texts), [(code.key, code.role) for _, code in marks]
    readings = (codes_in(inline_parts(text, {})) for text in {line, _SYMBOL.sub("a", line)})
    return all(
        [(one.key, one.role) for one in codes if _is_mark(one, one.native.held[0])] == wanted for codes in readings
    )
