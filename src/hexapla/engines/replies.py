"""What a language model leaves around a translation, behind whichever type of engine: control tokens and notes.

Nothing that the source accounts for is touched. Where it is unclear what to cut, the answer fails instead.
"""

import re

from hexapla.engines.service import EngineError
from hexapla.guards.refusal import count_colons, has_note

_CONTROL = re.compile(
    r"<[|｜][^<>\s]{1,40}>|<[^<>\s]{1,40}\|>|<(?:start|end)_of_\w{1,20}>|</?(?:s|bos|eos|pad)>"
    r"|\[/?INST\]|<</?SYS>>|\[end of text\]"
)
_OPENS_TURN = re.compile("start|channel", re.IGNORECASE)
_ROLE = re.compile(r"(?:assistant|model|final)\b")
_SIGN_OFF = re.compile("let me know if|i hope th(?:is|at) helps", re.IGNORECASE)
_LABEL = r"[^\W\d_][^\d:：()\[\]\n]{0,30}+[:：](?!//)"
_NOTE_LINE = re.compile(
    rf"[\s(\[（【*_>-]*+(?:(?P<cue>note\b|explanation|let me know|i hope|this translat|\Z)|{_LABEL})", re.IGNORECASE
)


def cleaned(reply: str, source: str, target: str) -> str | EngineError:
    text = without_control_tokens(reply, source)
    if isinstance(text, EngineError):
        return text
    text = without_last_notes(text, source)
    signs_off = not target.lower().startswith("en") and _SIGN_OFF.search(text) and not _SIGN_OFF.search(source)
    return EngineError("its reply holds a note to the reader") if signs_off or has_note(source, text) else text


def without_control_tokens(reply: str, source: str) -> str | EngineError:
    """Those of a chat template. With text on both sides of one, either may be the translation."""
    if not _CONTROL.search(reply):
        return reply
    own = {token.replace("/", "") for token in _CONTROL.findall(re.sub(r"<s\s", "<s>", source))}  # HTML has an <s>
    turns, done = [], 0
    for token in _CONTROL.finditer(reply):
        if token[0].replace("/", "") not in own:
            turns.append(reply[done : token.start()])
            role = _ROLE.match(reply, token.end()) if _OPENS_TURN.search(token[0]) else None
            done = (role or token).end()
    said = [turn.strip() for turn in (*turns, reply[done:]) if turn.strip()]
    return "".join(said) if len(said) < 2 else EngineError("its reply holds a chat template's control tokens")


def without_last_notes(reply: str, source: str) -> str:
    """Lines beyond as many as the source has, if they start like a note in English or with a label in any language."""
    if "\n" not in reply:
        return reply
    lines, most = reply.split("\n"), count_lines(source)
    for at in [at for at, line in enumerate(lines) if line.strip()][most:]:
        if note := _NOTE_LINE.match(lines[at]):
            kept = "\n".join(lines[:at]).rstrip()
            explains = note["cue"] is not None or count_colons(reply) > count_colons(source)
            return kept if explains and not kept.rstrip("* ").endswith(":") else reply
    return reply


def count_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))
