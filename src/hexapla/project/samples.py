"""A project's own translations by people, to train a model for each language on."""

from collections.abc import Iterator, Sequence

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.segment import Segment
from hexapla.localisation.registry import open_memory
from hexapla.localisation.sample import SAMPLE, MemorySample, drawn_from, segments_of
from hexapla.model.forecast import FEWEST_SEGMENTS
from hexapla.pipeline.config import Config
from hexapla.project.language import Language
from hexapla.project.lock import EDITED
from hexapla.project.settings import Project
from hexapla.project.sync import ProjectSync


@checked
def sample_project(
    project: Project,
    config: Config,
    languages: Sequence[str] = (),
    *,
    size: int = SAMPLE,
    judges: bool = True,
    edits: bool = False,
) -> list[MemorySample]:
    """For each language with enough to learn from. Where it has a judge, its other sources fill up the sample.

    With `edits`, only what people have changed or approved since a `sync`, of which a model takes any number.
    """
    samples = []
    for language in ProjectSync(project, languages)._languages():
        pair, own = language.pair, config.pair(language.pair)
        judged = judges and own.judges and bool(config.judges_for(pair))
        sample = drawn_from(pair, _edits(language) if edits else _everything(project, language, judged), size)
        if len(sample.items) >= FEWEST_SEGMENTS or (edits and project.model_of(pair.target, config).exists()):
            samples.append(sample)
            continue
        prefer = own.prefer or config.prefer
        means = ["its judge"] * judged + [f"the preferred engine, {prefer}"] * bool(prefer)
        log.warning(
            f"{pair}: {len(sample.items)} {'edits' if edits else 'strings'} are too few to learn from; a model needs "
            f"{FEWEST_SEGMENTS}. Until it has one, `sync` goes by {' and '.join(means) or 'the shipped weights'}."
        )
    return samples


def _edits(language: Language) -> Iterator[Segment]:
    return (one for unit in language.human_units([EDITED]) for one in segments_of(unit, unit.targets))


def _everything(project: Project, language: Language, judged: bool) -> Iterator[Segment]:
    """Of two translations of one source, the later counts."""
    for document in map(open_memory, project.memories):
        for unit in document.approved(document.language(language.pair)):
            yield from segments_of(unit, unit.targets)
    for unit in language.human_units():
        yield from segments_of(unit, unit.targets)
    for file in language.files if judged else ():
        yield from (one for entry in file.entries if entry.state != "locked" for one in segments_of(entry.unit, ()))
