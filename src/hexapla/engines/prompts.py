"""Giving a language model text as data, in tags that the text cannot close, and finding its answer."""

import re
from collections.abc import Iterable, Mapping

THINKING = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE)


def free_mark(data: str, names: Iterable[str]) -> str:
    """A suffix for the tags' names, such that the data holds no tag that could close them."""
    taken = set(re.findall(rf"<\s*+/?\s*+(?:{'|'.join(names)})(\d*)", data, re.IGNORECASE))
    return next(mark for mark in ("", *map(str, range(len(taken)))) if mark not in taken)


def tagged(parts: Mapping[str, str], mark: str) -> str:
    return "\n".join(f"<{name}{mark}>{part}</{name}{mark}>" for name, part in parts.items() if part)


def in_tags(reply: str, names: Iterable[str], mark: str) -> str | None:
    """The last element with the first of these names that occurs. One of its two tags is enough."""
    for name in names:
        opening, closing = f"<{name}{mark}>", f"</{name}{mark}>"
        if opening in reply or closing in reply:
            return reply.rpartition(opening)[2].partition(closing)[0]
    return None


def after_reasoning(reply: str, data: str) -> str | None:
    """None if the reasoning never ends. Where the data has such tags itself, nothing is cut."""
    if THINKING.search(data) or not THINKING.search(reply):
        return reply
    *_, closed, answer = THINKING.split(reply)
    return answer if closed else None
