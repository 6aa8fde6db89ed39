"""WMT's XML test sets: documents that each hold a source, references and systems' outputs."""

from collections.abc import Collection, Iterator
from pathlib import Path

from lxml.etree import _Element

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair, normal_tag
from hexapla.core.segment import Context, Segment, engines_in, with_neighbours
from hexapla.formats.corpus import Corpus, checked_corpus, narrowed, references_among
from hexapla.formats.xml import read_xml, text_in


def open_wmt(path: Path, engines: Collection[str] | None) -> Corpus:
    root = read_xml(path).getroot()
    if root.tag != "dataset":
        raise InputError(f"{path}: its root is <{root.tag}>, where a WMT test set has <dataset>; give another corpus")
    documents = list(root.iter("doc"))
    segments = with_neighbours([segment for document in documents for segment in _segments(path, document)])
    names = narrowed(path, engines_in(segments), engines)
    if not names:
        raise InputError(f"{path}: holds no <hyp> elements; use the test set that includes the systems' outputs")
    if engines:
        segments = [segment.only(names) for segment in segments]
    return checked_corpus(path, names, segments, _language(path, documents))


def _segments(path: Path, document: _Element) -> Iterator[Segment]:
    source = document.find("src")
    if source is None:
        raise InputError(f"{path}, line {document.sourceline}: a <doc> has no <src>; add it")
    sources = _texts(path, source)
    systems = _by_attribute(path, document.findall("hyp"), "system")
    outputs = {name: _texts(path, systems[name], sources) for name in sorted(systems)}
    # Test suites are translated like the rest, but WMT leaves them out of scoring.
    scored = [] if document.get("testsuite") else document.findall("ref")
    references = [_texts(path, reference, sources) for reference in scored]
    for key, text in sources.items():
        answers = {name: texts[key] for name, texts in outputs.items() if key in texts}
        known = references_among([texts[key] for texts in references if key in texts])
        yield Segment(
            text,
            tuple(answers.values()),
            tuple(answers),
            known,
            document=document.get("id", ""),
            context=Context(key=key),
        )


def _texts(path: Path, side: _Element, sources: Collection[str] | None = None) -> dict[str, str]:
    segs = _by_attribute(path, list(side.iter("seg")), "id")
    for key, seg in segs.items():
        if sources is not None and key not in sources:
            raise InputError(f"{path}, line {seg.sourceline}: the source has no segment {key}; correct the id")
    return {key: text_in(seg) for key, seg in segs.items()}


def _by_attribute(path: Path, elements: list[_Element], attribute: str) -> dict[str, _Element]:
    found: dict[str, _Element] = {}
    for element in elements:
        value = element.get(attribute)
        if not value or value in found:
            fault = f"a <{element.tag}> repeats or lacks its {attribute}"
            raise InputError(f"{path}, line {element.sourceline}: {fault}; give each its own")
        found[value] = element
    return found


def _language(path: Path, documents: list[_Element]) -> LanguagePair | None:
    def languages(*tags: str) -> list[str]:
        named = {side.get("lang") for document in documents for side in document if side.tag in tags}
        return sorted({normal_tag(tag) for tag in named if tag})

    sources, targets = languages("src"), languages("ref", "hyp")
    if len(sources) > 1 or len(targets) > 1:
        mixture = f"{', '.join(sources)} into {', '.join(targets)}"
        raise InputError(f"{path}: holds several language pairs ({mixture}); use a file for each pair")
    return LanguagePair(sources[0], targets[0]) if sources and targets else None
