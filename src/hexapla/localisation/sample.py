"""From a file to a corpus: a sample of its units, with every engine's candidates and the judges' verdicts."""

import hashlib
import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Indel

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.files import Location
from hexapla.core.languages import LanguagePair, as_pair, declared_pair
from hexapla.core.limits import SEGMENT_CHARACTERS
from hexapla.core.segment import Segment
from hexapla.formats import folder
from hexapla.formats.corpus import references_among
from hexapla.formats.lines import LineFile, check_counts
from hexapla.formats.tables import is_table
from hexapla.localisation.document import Document, Unit
from hexapla.localisation.hints import with_hints
from hexapla.localisation.icu import is_icu
from hexapla.localisation.registry import is_bilingual, open_document, open_memory
from hexapla.pipeline.config import Config
from hexapla.pipeline.options import DEFAULTS, Options
from hexapla.pipeline.translator import Translator
from hexapla.text.codes.masking import Content, Masked

SAMPLE = 2_000
JUDGED = 500  # of those

_LONG = 40  # characters; translators and engines agree on shorter texts by chance
_NEAR = 0.9  # of a reference's characters, in order
_FEWEST = 20
_SUSPECT = 0.25
_FEW_MISSING = 0.1


class MemorySample(NamedTuple):
    pair: LanguagePair
    items: list[Segment]  # with no candidates yet

    def to_judge(self, size: int = JUDGED) -> list[Segment]:
        drawn = _draw((item.source for item in self.items), size)
        return [item for item in self.items if item.source in drawn]


@checked
def sample_memory(
    memories: Sequence[Location] = (),
    language: LanguagePair | str | None = None,
    *,
    source: Location | None = None,
    references: Sequence[Location] = (),
    size: int = SAMPLE,
    encoding: str = "utf-8",
    config: Config | None = None,
) -> MemorySample:
    """Distinct units of TMX, XLIFF, PO, table or text files, of a corpus folder, or of source and reference files.

    Where `config` has a judge for the pair, units with no approved translation fill up the sample.
    """
    paths, given = list(map(Path, memories)), Path(source) if source else None
    pair, entries = _read(paths, given, list(map(Path, references)), as_pair(language), encoding)
    judged = bool(config and config.judges_for(pair))
    if not (sample := drawn_from(pair, (one for one in entries if judged or one.references), size)).items:
        lack = "text to translate" if judged else f"approved translation for {pair}"
        cure = "" if judged else ". To learn from sources alone, name a judge for the pair in hexapla.toml"
        raise InputError(f"{given or paths[0]}: holds no {lack}; check the file and --lang{cure}")
    return sample


def drawn_from(pair: LanguagePair, segments: Iterable[Segment], size: int) -> MemorySample:
    """Distinct sources, those with references first."""
    distinct = {one.source: one for one in sorted((one for one in segments if one.source.strip()), key=_has_references)}
    drawn = _draw((text for text, one in distinct.items() if one.references), size)
    drawn |= _draw((text for text, one in distinct.items() if not one.references), size - len(drawn))
    if distinct:
        log.info(f"Using {len(drawn):,} of {len(distinct):,} distinct units, {pair}.")
    return MemorySample(pair, [one for text, one in distinct.items() if text in drawn])


@checked
def fetch_candidates(
    sample: MemorySample, translator: Translator, options: Options = DEFAULTS, *, judged: int = JUDGED
) -> list[Segment]:
    """Segments to train or evaluate on. Any judges score all the candidates of `judged` of them.

    Warns if the references look post-edited from one engine.
    """
    segments = [segment for segment in translator.fetch(sample.items, sample.pair, options) if segment.texts]
    if not segments:
        raise InputError("No engine translated any unit; see what `hexapla engines` says, and --max-cost")
    if len(segments) < len(sample.items):
        log.warning(f"{len(sample.items) - len(segments):,} units are left out, since no engine translated them.")
    if suspect := post_edited_from(segments):
        log.warning(
            f"The references look post-edited from {suspect[0]}: {suspect[1]:.0%} of the longer ones are nearly its "
            "text. Training and scores will favour it; if you can, use units that were translated from scratch."
        )
    if not (options.judges and translator.config.judges_for(sample.pair)):
        return segments
    drawn = {item.source for item in sample.to_judge(judged)}
    verdicts = translator.judge([one for one in segments if one.source in drawn], sample.pair, options)
    by_source = {one.source: one for one in _with_any_scores(verdicts)}
    if not (by_source or any(map(_has_references, segments))):
        raise InputError("No judge gave a verdict, so there is nothing to learn from; see what `hexapla engines` says")
    return [by_source.get(one.source, one) for one in segments]


def _with_any_scores(judged: Sequence[Segment]) -> Iterator[Segment]:
    """Says how each judge did, and leaves out the rows in which it scored nothing."""
    rows = [(name, row) for one in judged for name, row in (one.scores or {}).items()]
    for judge in dict(rows):
        missing = [math.isnan(score) for name, row in rows if name == judge for score in row]
        tell = log.warning if sum(missing) > _FEW_MISSING * len(missing) else log.info
        tell(f"Judge {judge} scored {missing.count(False):,} of {len(missing):,} candidates, in {len(judged):,} units.")
    for one in judged:
        if scores := {name: row for name, row in (one.scores or {}).items() if not all(map(math.isnan, row))}:
            yield one._replace(scores=scores)


def post_edited_from(segments: Iterable[Segment]) -> tuple[str, float] | None:
    """The engine whose text many references nearly equal, and their share, if twice that of the typical other."""
    near, seen = Counter[str](), Counter[str]()
    for segment in segments:
        references = [text for text in segment.references if len(text) >= _LONG]
        for engine, text in zip(segment.engines, segment.texts, strict=True) if references else ():
            if engine:
                seen[engine] += 1
                near[engine] += any(Indel.normalized_similarity(text, one, score_cutoff=_NEAR) for one in references)
    shares = sorted((near[engine] / count, engine) for engine, count in seen.items() if count >= _FEWEST)
    if not shares:
        return None
    share, engine = shares.pop()
    typical = shares[(len(shares) - 1) // 2][0] if shares else _SUSPECT
    return (engine, share) if share >= max(_SUSPECT, 2 * typical) else None


def _has_references(segment: Segment) -> bool:
    return bool(segment.references)


def _draw(texts: Iterable[str], size: int) -> set[str]:
    """By a hash of the text, so that a file that has grown keeps most of its sample, and of its cached calls."""
    return set(heapq.nsmallest(size, texts, key=lambda text: hashlib.sha256(text.encode()).digest()))


def _read(
    paths: Sequence[Path], source: Path | None, references: Sequence[Path], language: LanguagePair | None, encoding: str
) -> tuple[LanguagePair, Iterator[Segment]]:
    if len(paths) == 1 and paths[0].is_dir():
        source, references = source or folder.source_in(paths[0]), references or folder.references_in(paths[0])
    elif bool(paths) == bool(source or references):
        raise InputError("Give either a file to sample, or --source and any --reference files")
    if source:
        return declared_pair(source, language, [], []), _from_lines(source, references, encoding)
    if references:
        raise InputError(f"{references[0]}: a reference needs its source; add --source")
    documents = [(open_memory if is_bilingual(one) or is_table(one) else open_document)(one, encoding) for one in paths]
    pair = documents[0].language(language)
    return pair, (one for document in documents for one in _from_document(document, document.language(pair)))


def _from_lines(source: Path, references: Sequence[Path], encoding: str) -> Iterator[Segment]:
    files = [LineFile(path, encoding) for path in (source, *references)]
    check_counts((file.path, len(file)) for file in files)
    return (Segment(line, references=references_among(lines)) for line, *lines in zip(*files, strict=True))


def _from_document(document: Document, pair: LanguagePair) -> Iterator[Segment]:
    """Approved units with their references, and then those still to be translated or approved, with none."""
    for unit in document.approved(pair):
        yield from segments_of(unit, unit.targets)
    for unit in document.units(pair):
        yield from segments_of(unit, ()) if unit.status in ("wanted", "draft") else ()


def segments_of(unit: Unit, targets: Sequence[Content]) -> Iterator[Segment]:
    """Sources as `translate` would send them. The cases of an ICU message differ by language, and cannot be paired."""
    for at, content in enumerate(unit.sources):
        source = Masked(content, unit.format.syntax)
        references = (source.tag_translation(targets[at]),) if targets else ()
        usable = source.has_words and {"", source.text}.isdisjoint(references) and not is_icu(content)
        if usable and max(map(len, (source.text, *references))) <= SEGMENT_CHARACTERS:
            context = with_hints(unit.context, unit, source)  # so that `translate` finds these answers in the cache
            yield Segment(source.text, references=references, context=context, markup=source.markup)
