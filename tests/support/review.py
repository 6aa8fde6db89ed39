"""Cases, reviews and calls that the tests of reviewing share."""

from support.engines import config_of, scripted

from hexapla.core.feedback import Case, Review, Verdict
from hexapla.core.languages import LanguagePair
from hexapla.pipeline.config import PairSettings

PAIR = LanguagePair("en", "de")
ENGINES = ("kestrel", "osprey", "merlin")
STARTS = dict(zip(ENGINES, ("Erstens", "Zweitens", "Drittens"), strict=True))


def case(source="The house", texts=("Das Haus", "Ein Haus", "Die Hütte"), **fields):
    return Case(fields.pop("pair", PAIR), source, texts, ENGINES[: len(texts)], texts[0], **fields)


def preferring(text, about=None, reviewer="a", correction=None):
    about = about or case()
    return Review(about, reviewer, tuple(Verdict(one, one == text) for one in about.shortlist()), correction)


def three_engines(folder, *, all_asked=True, **settings):
    """No engine's name is in its text, so that a leak of a name shows."""
    engines = [
        scripted(name, lambda text, start=start: f"{start} {text[::-1]}", price=20) for name, start in STARTS.items()
    ]
    return config_of(folder, *engines, pairs={PAIR: PairSettings(budget=3)} if all_asked else {}, **settings)


def translate(client, *texts, **fields):
    reply = client.post("/v1/translate", json={"texts": texts, "source": "en", "target": "de", **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()["translations"]


def give(client, text, status=200, **fields):
    reply = client.post("/v1/feedback", json={"text": text, "source": "en", "target": "de", **fields})
    assert reply.status_code == status, reply.text
    return reply.json()
