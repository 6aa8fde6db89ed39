"""The statuses that Trados, memoQ and Phrase keep beside XLIFF's own, and trust more."""

from typing import Literal

from hexapla.formats.xml import Element
from hexapla.localisation.document import UNREVIEWED, UnitTranslation

Approval = Literal["draft", "confirmed", "reviewed"]

_MEMOQ = "{MQXliff}status"
_PHRASE = "{http://www.memsource.com/mxlf/2.0}"
_APPROVALS: dict[str | None, Approval] = {  # any other status is a draft's
    **dict.fromkeys(("Translated", "ManuallyConfirmed"), "confirmed"),
    **dict.fromkeys(("ApprovedTranslation", "ApprovedSignOff", "Reviewer1Confirmed", "Proofread"), "reviewed"),
}


def approval_named(status: str | None) -> Approval:
    return _APPROVALS.get(status, "draft")


def trados_segments(unit: Element) -> dict[str | None, Element]:
    """By the `mid` of their marks, which escapes the space in the id of a split segment."""
    segments = unit.iterfind("{*}seg-defs/{*}seg") if len(unit) > 2 else ()
    return {segment.get("id", "").replace(" ", "_x0020_"): segment for segment in segments}


def approval_of(unit: Element, trados: Element | None) -> Approval | None:
    """Of a <trans-unit>, or of its Trados segment. None if no such tool has had it."""
    if trados is not None:
        approval = approval_named(trados.get("conf"))
        return "draft" if approval == "confirmed" and UNREVIEWED in trados.get("origin-system", "") else approval
    if status := unit.get(_MEMOQ):
        return approval_named(status)
    if level := unit.get(f"{_PHRASE}confirmed"):
        return "draft" if level in ("0", "false") else "confirmed"
    return None


def set_status(unit: Element, trados: Element | None, new: UnitTranslation) -> None:
    """A safe machine translation gets an exact match's status: in memoQ and Phrase, any higher one is a person's."""
    origin = "mt" if new.machine else "tm" if new.origin else "source"
    if trados is not None:
        for stale in ("percent", "text-match", "struct-match"):
            trados.attrib.pop(stale, "")
        conf = "Draft" if new.needs_review else "Translated"
        system = f"{new.origin}, {UNREVIEWED}" if new.triage == "safe" else new.origin or "hexapla"
        trados.attrib.update({"conf": conf, "origin": origin, "origin-system": system})
    if unit.get(_MEMOQ):
        unit.set(_MEMOQ, "MachineTranslated" if new.machine and new.needs_review else "PreTranslated")
    if unit.get(f"{_PHRASE}confirmed"):
        unit.attrib.update({f"{_PHRASE}confirmed": "0", f"{_PHRASE}trans-origin": "mt" if new.machine else "tm"})
