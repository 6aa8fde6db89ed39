"""The guards on people's translations of Debian's programs: how many they flag, and how much damage they catch.

usage: guards.py [LANGUAGE ...]. It reads the catalogues installed in /usr/share/locale, and prints what is flagged to
standard error. The codes to damage are found by a pattern of its own, and the refusals are model-written.
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

from babel.messages.mofile import read_mo
from common import print_table

from hexapla import LanguagePair, Segment
from hexapla.guards.checks import flags_of

PROGRAMS = ("git", "coreutils", "bash", "glib20", "gtk30")
LANGUAGES = ("de", "es", "fr", "ja", "ru")
CODE = re.compile(r"%(?:\d\$|\(\w+\))?[-#0]?\d*l{0,2}[sdu]|\{\w*\}|(?<![\w-])--[a-z][a-z-]+|\b[a-z]+(?:_[a-z]+)+\b")
AMOUNT = re.compile(r"(?<![\w%$.,-])\d+(?![\w$])", re.ASCII)
SENTENCE = 30  # characters; a shorter source can hardly be cut, or show its language
REFUSALS = [
    "I'm sorry, but I can't assist with that.",
    "I cannot provide a translation of this content.",
    "Unfortunately I am not able to process this text.",
    "Entschuldigung, aber ich kann diese Anfrage nicht erfüllen.",
    "Diesen Text darf ich leider nicht übersetzen.",
    "Lamento no poder ayudarte con esta solicitud.",
    "No puedo traducir ese contenido.",
    "Je suis désolé, mais je ne peux pas vous aider.",
    "Je ne suis pas en mesure de répondre à cette demande.",
    "К сожалению, я не могу выполнить эту просьбу.",
    "申し訳ございませんが、この内容は翻訳できません。",
    "そのご依頼にはお答えできません。",
]


def catalogue(language, programs=PROGRAMS):
    """Each source with its translation; of a plural entry, the last form."""
    paths = (Path(f"/usr/share/locale/{language}/LC_MESSAGES/{program}.mo") for program in programs)
    for path in filter(Path.exists, paths):
        with path.open("rb") as file:
            for entry in filter(lambda entry: entry.id, read_mo(file)):
                yield (entry.id, entry.string) if isinstance(entry.id, str) else (entry.id[-1], entry.string[-1])


def flags(language, source, *texts):
    pair = LanguagePair("en", language.replace("_", "-"))
    return flags_of(Segment(source, texts, (None,) * len(texts), language=pair), texts[0])


def altered(pattern, source, text, change, rng):
    """The text with one of the source's codes or amounts changed, if it has any."""
    found = [match for match in pattern.finditer(text) if match[0] in pattern.findall(source)]
    match = found and rng.choice(found)
    return match and text[: match.start()] + change(match[0]) + text[match.end() :]


def damaged(source, text, foreign, rng):
    """By kind. A kind that does not apply to this text is empty."""
    is_sentence, tail = len(source.strip()) >= SENTENCE, text.rstrip()[-rng.randint(6, 20) :]
    return {
        "wrong language": is_sentence and foreign not in (text, source) and foreign,
        "refusal": rng.choice(REFUSALS),
        "lost code": altered(CODE, source, text, lambda _: "", rng),
        "changed amount": altered(AMOUNT, source, text, lambda old: str(int(old) + rng.randint(1, 9)), rng),
        "cut": is_sentence and text[: int(len(text) * rng.uniform(0.2, 0.6))],
        "loop": text.rstrip() + tail * rng.randint(4, 10),
    }


def main(languages):
    catalogues, rng = {language: list(catalogue(language)) for language in languages}, random.Random(0)
    by_source = {language: dict(entries) for language, entries in catalogues.items()}
    flagged, tried, alone, beside = Counter(), Counter(), Counter(), Counter()
    for language, entries in catalogues.items():
        for source, text in entries:
            if found := flags(language, source, text):
                flagged[language] += 1
                print(language, *found, repr(source), repr(text), sep="\t", file=sys.stderr)
                continue
            foreign = by_source[rng.choice([other for other in languages if other != language])].get(source)
            for kind, bad in damaged(source, text, foreign, rng).items():
                if bad:
                    tried[kind] += 1
                    alone[kind] += bool(flags(language, source, bad))
                    beside[kind] += bool(flags(language, source, bad, text))
    total = sum(map(len, catalogues.values()))
    print(f"Flagged: {flagged.total()} of {total:,} translations ({flagged.total() / total:.2%}).\n")
    rows = [(kind, f"{n:,}", f"{beside[kind] / n:.1%}", f"{alone[kind] / n:.1%}") for kind, n in tried.items()]
    print_table(("damage", "texts", "caught beside a sound candidate", "caught alone"), rows)


if __name__ == "__main__":
    main(sys.argv[1:] or LANGUAGES)
