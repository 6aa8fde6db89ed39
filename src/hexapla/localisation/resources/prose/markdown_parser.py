"""markdown-it-py, for CommonMark with the usual extensions, and with tokens that remember how they were spelt."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.footnote import footnote_plugin

from hexapla.core.limits import NESTING
from hexapla.localisation.resources.prose.html_tags import TAG, TEMPLATE, tag_of

_Rule = Callable[[StateInline, bool], bool]
_KEPT_INLINE = re.compile(
    rf"{TEMPLATE}|\{{[:#.][^{{}}\n]*+\}}"  # and attribute lists
    r"|\$\$[^$]++\$\$|(?<![\w$])\$(?![\s$])(?:[^$`\n\]]|\](?!\())++(?<!\s)\$(?!\d)"  # formulas, by Pandoc's rule
    r"|\[\^[^\s\[\]]++\]|\[\[[^\[\]\n]++\]\]|\[[^\[\]<\n]++\]\[[\w.]*+\](?![(\[])"  # notes; links that a site resolves
)
_KEPT_BLOCK = re.compile(
    r"\$\$(?:[^$\n]|\n(?!\n)|\$(?!\$))*+\$\$[ \t]*(?=\n|\Z)"
    r"|(?s:(?:\{%-?|\{\{<)\s*highlight\b.*?(?:(?:end|/\s*)highlight\b[^\n]*|\Z))"
)


@cache
def parser() -> MarkdownIt:
    options = {"maxNesting": NESTING + 2, "inline_definitions": True}
    markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    markdown.disable(["inline", "text_join"])  # `markdown` parses each passage's inline markup itself
    markdown.use(admon_plugin).use(footnote_plugin, inline=False, move_to_end=False).disable("footnote_ref")
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered
    markdown.normalizeLink = lambda url: url  # type: ignore[method-assign]
    markdown.block.ruler.before("fence", "kept", _kept_block, {"alt": ["paragraph"]})
    markdown.inline.ruler.before("autolink", "kept", _kept_inline)
    markdown.inline.ruler.at("backticks", _spelt(rules_inline.backtick, "`"))
    markdown.inline.ruler.at("link", _spelt(rules_inline.link, "["))
    markdown.inline.ruler.at("image", _spelt(rules_inline.image, "!"))
    markdown.inline.ruler.at("autolink", _spelt(rules_inline.autolink, "<"))
    return markdown


def _spelt(rule: _Rule, first: str) -> _Rule:
    """The rule's last token gets the whole text that it read, and that of a link where its label ends."""

    def spelt(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if state.src[start] != first or not rule(state, silent):
            return False
        if len(state.tokens) > count:
            meta = state.tokens[-1].meta
            meta["raw"] = state.src[start : state.pos]
            if first == "[":
                meta["label_end"] = state.md.helpers.parseLinkLabel(state, start) - start
        return True

    return spelt


def _kept_inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in ("{$<" if silent else "{$<["):  # in a link's text, it would pass for a second link
        return False
    found = _KEPT_INLINE.match(state.src, state.pos, state.posMax)
    if not (end := found.end() if found else _end_of_kept_element(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("kept", "", 0).meta["raw"] = state.src[state.pos : end]
    state.pos = end
    return True


def _end_of_kept_element(text: str, start: int, end: int) -> int:
    """Of <code> or translate="no". One that is never closed is only a tag."""
    found = TAG.match(text, start, min(end, start + 2000))
    if not found or (tag := tag_of(found)).translate is not False or tag.is_end or tag.is_empty or found[0][-1] != ">":
        return 0
    if text.count(f"</{found['name']}", start, end) < text.count(f"<{found['name']}", start, end):
        return 0
    depth = 0
    for one in TAG.finditer(text, start, end):
        depth += (one["name"].lower() == tag.name) * (-1 if one["end"] else 1)
        if not depth:
            return one.end()
    return 0


def _kept_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A displayed formula, or code that Jekyll or Hugo highlights."""
    found = _KEPT_BLOCK.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[end - 1])
    if not found or state.is_code_block(line):
        return False
    if not silent:
        state.line = line + found[0].count("\n") + 1
    return True
