"""Which segments need a repair, and what the model is told about them."""

import html
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hexapla.core.segment import REPAIR, Choice, Segment
from hexapla.engines.brief import Brief, between_tags
from hexapla.engines.engine import Job
from hexapla.engines.repairer import Repairer
from hexapla.guards.glossary import Glossary
from hexapla.model.decision import estimated
from hexapla.model.model import Model
from hexapla.pipeline.dispatcher import Request
from hexapla.pipeline.options import Options, Result, spaced_like
from hexapla.pipeline.requests import KeyOf, brief_for, demands_of, hidden_codes
from hexapla.selection.ranking import is_translation
from hexapla.text.codes.accelerators import accelerator_in
from hexapla.text.codes.patterns import Custom
from hexapla.text.codes.protection import Protected

MOST_DRAFTS = 4
_FAULTS = {
    "empty": "it is empty",
    "untranslated": "it is not translated",
    "refusal": "it is a refusal",
    "language": "it is in the wrong language",
    "note": "it has a note to the reader",
    "looping": "it repeats itself",
    "cut-off": "it leaves something out",
    "overlong": "it says more than the source",
    **dict.fromkeys(("placeholder", "tag", "url", "literal"), "its tags or codes are not the source's"),
    "entity": "it has an entity that the source lacks",
    "number": "a number is changed or missing",
    "glossary": "it lacks a term of the glossary",
}


def length_of(segment: Segment, text: str) -> int:
    words = between_tags(text, segment.markup)
    return len(words.encode(errors="replace") if segment.context.length_unit == "bytes" else words)


def fits(segment: Segment, text: str) -> bool:
    return segment.context.max_length is None or length_of(segment, text) <= segment.context.max_length


def with_length_applied(result: Result, model: Model, options: Options) -> Result:
    """With the choice that a file would take: the first that fits, if there is one."""
    if fits(result.segment, result.choice.text):
        return result
    fitting = (one for one in options.ranking(result) if is_translation(one) and fits(result.segment, one.text))
    choice = next(fitting, None)
    return result._replace(choice=estimated([result.segment], [choice], model)[0]) if choice else result


def needs_repair(result: Result, repairer: Repairer) -> bool:
    """A choice has flags, or is too long, only where no candidate is free of faults."""
    segment, choice = result.segment, result.choice
    is_faulty = choice.flags or not fits(segment, choice.text) or (choice.risk or 0) > repairer.above_risk
    return bool(segment.texts and is_faulty)


class RepairCase(NamedTuple):
    """One segment as the repairer sees it: with its codes hidden, in the candidates too."""

    result: Result
    sent: Protected
    brief: Brief

    @staticmethod
    def of(result: Result, drafts: Sequence[Choice], custom: Custom, glossary: Glossary | None) -> "RepairCase":
        segment = result.segment
        sent = Protected(segment.source, segment.markup, custom, segment.accelerator)
        brief = brief_for(segment, sent, custom, glossary)
        shown = (_draft(segment, sent, draft) for draft in drafts)
        brief.drafts = tuple(f"Draft {number}: {draft}" for number, draft in enumerate(shown, 1))
        return RepairCase(result, sent, brief)

    def request(self, key_of: KeyOf, job: Job, client: str) -> Request:
        brief = self.brief
        told = brief.text, brief.markup, brief.context.notes, brief.terms, brief.placeholders, brief.drafts
        return Request(brief, job, key_of(job.source, job.target, job.formality, demands_of(brief, job), told, client))

    def with_answer(self, answer: str) -> Segment | None:
        """The segment with the repair as its last candidate. None if it has that text already."""
        segment = self.result.segment
        text = spaced_like(segment.source, self.sent.restore(answer))
        if text in (*segment.texts, self.result.choice.text):
            return None
        scores = segment.scores and {judge: (*row, np.nan) for judge, row in segment.scores.items()}
        return segment._replace(texts=(*segment.texts, text), engines=(*segment.engines, REPAIR), scores=scores)


def _draft(segment: Segment, sent: Protected, draft: Choice) -> str:
    faults = [_FAULTS.get(flag, f"it failed the check '{flag}'") for flag in draft.flags]
    if not fits(segment, draft.text):
        faults.append(f"it is too long, with {length_of(segment, draft.text)} {segment.context.length_unit}")
    text = _masked(draft.text, segment, sent)
    doubtful = (draft.text[start:end] for start, end in draft.errors if not draft.flags)
    if words := [one for one in doubtful if one in text]:  # and so no part of a hidden code
        faults.append("these words are in doubt: " + ", ".join(f'"{one}"' for one in words))
    return f"{text}\nFaults: {'; '.join(dict.fromkeys(faults)) or 'it may have an error of meaning'}"


def _masked(text: str, segment: Segment, sent: Protected) -> str:
    """A candidate in the tags of the source that was sent."""
    tags: dict[str, deque[str]] = defaultdict(deque)
    for tag, code in hidden_codes(sent):
        tags[code].append(tag)
    codes = "|".join(map(re.escape, sorted(tags, key=len, reverse=True)))
    parts = re.split(f"({codes})", text.strip()) if tags else [text.strip()]
    label = accelerator_in(segment.source.strip(), segment.accelerator, escaped=segment.markup == "xml")
    for at, part in enumerate(parts):
        if at % 2:
            parts[at] = tags[part][0]
            tags[part].rotate(-1)
        else:
            words = re.sub(rf"{label.mark}(?!\w+;)(?=\w)", "", part) if label else part
            parts[at] = html.escape(words, quote=False) if sent.markup != segment.markup else words
    return "".join(parts)
