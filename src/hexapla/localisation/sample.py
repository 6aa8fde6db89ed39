"""From a translation memory to a corpus: a sample of its units, with every engine's candidates."""

import hashlib
import heapq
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
from hexapla.localisation.document import Document
from hexapla.localisation.icu import is_icu
from hexapla.localisation.registry import open_memory
from hexapla.pipeline.options import DEFAULTS, Options
from hexapla.pipeline.translator import Translator
from hexapla.text.codes.masking import Masked

SAMPLE = 2_000

_LONG = 40  # characters; translators and engines agree on shorter texts by chance
_NEAR = 0.9  # of a reference's characters, in order
_FEWEST = 20
_SUSPECT = 0.25


class MemorySample(NamedTuple):
    pair: LanguagePair
    items: list[Segment]  # with references, and no candidates yet


@checked
def sample_memory(
    memories: Sequence[Location] = (),
    language: LanguagePair | str | None = None,
    *,
    source: Location | None = None,
    references: Sequence[Location] = (),
    size: int = SAMPLE,
    encoding: str = "utf-8",
) -> MemorySample:
    """Distinct units of TMX, XLIFF, PO or table files, of a corpus folder, or of source and reference files."""
    paths, language = list(map(Path, memories)), as_pair(language)
    source = Path(source) if source else None
    if len(paths) == 1 and paths[0].is_dir():
        source, references = source or folder.source_in(paths[0]), references or folder.references_in(paths[0])
    elif bool(paths) == bool(source or references):
        raise InputError("Give either a translation memory, or --source and --reference files")
    if source and references:
        pair, entries = (
            declared_pair(source, language, [], []),
            _from_lines(source, list(map(Path, references)), encoding),
        )
    elif source or references:
        raise InputError(f"{source or references[0]}: a source and a reference are both needed; add the other")
    else:
        documents = [open_memory(path, encoding) for path in paths]
        pair = documents[0].language(language)
        entries = _from_documents(documents, pair)
    distinct = {one.source: one for one in entries if one.references and one.source.strip()}
    if not distinct:
        raise InputError(f"{source or paths[0]}: holds no approved translation for {pair}; check the file and --lang")
    # Drawn by a hash of the text, so that a memory that has grown keeps most of its sample, and of its cached calls.
    drawn = set(heapq.nsmallest(size, distinct, key=lambda text: hashlib.sha256(text.encode()).digest()))
    log.info(f"Using {len(drawn):,} of {len(distinct):,} distinct units, {pair}.")
    return MemorySample(pair, [one for text, one in distinct.items() if text in drawn])


@checked
def fetch_candidates(sample: MemorySample, translator: Translator, options: Options = DEFAULTS) -> list[Segment]:
    """Segments to train or evaluate on. Warns if the references look post-edited from one engine."""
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
    return segments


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


def _from_lines(source: Path, references: Sequence[Path], encoding: str) -> Iterator[Segment]:
    files = [LineFile(path, encoding) for path in (source, *references)]
    check_counts((file.path, len(file)) for file in files)
    return (Segment(line, references=references_among(lines)) for line, *lines in zip(*files, strict=True))


def _from_documents(documents: Iterable[Document], pair: LanguagePair) -> Iterator[Segment]:
    """Sources as `translate` would send them. The cases of an ICU message differ by language, and cannot be paired."""
    units = (unit for document in documents for unit in document.approved(document.language(pair)))
    for unit, at in ((one, at) for one in units for at in range(len(one.sources))):
        source = Masked(unit.sources[at], unit.format.syntax)
        reference = source.tag_translation(unit.targets[at])
        usable = source.has_words and reference not in ("", source.text) and not is_icu(unit.sources[at])
        if usable and max(len(source.text), len(reference)) <= SEGMENT_CHARACTERS:
            yield Segment(source.text, references=(reference,), context=unit.context, markup=source.markup)
