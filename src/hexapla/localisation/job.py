"""Translating one file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.files import Location, claimed, stamp_of
from hexapla.core.languages import LanguagePair, as_pair
from hexapla.core.segment import Segment
from hexapla.formats.output import check_outputs
from hexapla.localisation.filling import FilePlan, FileReport, fill_units
from hexapla.localisation.memory import TranslationMemory, pairs_in
from hexapla.localisation.planning import Outline
from hexapla.localisation.registry import is_bilingual, open_document
from hexapla.pipeline.options import DEFAULTS, Options
from hexapla.pipeline.translator import Translator


class FileJob:
    """Reads and checks the file and the memories. No engine is asked before `run`."""

    @checked
    def __init__(
        self,
        path: Location,
        output: Location | None,
        language: LanguagePair | str | None = None,
        *,
        memories: Sequence[Location] = (),
        context: str = "",
        encoding: str = "utf-8",
    ) -> None:
        path, memory_paths = Path(path), list(map(Path, memories))
        self._output = None if output is None else Path(output)
        others = [memory for memory in memory_paths if memory.resolve() != path.resolve()]
        check_outputs([self._output], others if is_bilingual(path) else [path, *others])
        self._stamp = stamp_of(self._output)
        self._document = open_document(path, encoding, self._output)
        self.pair = self._document.language(as_pair(language))
        memory = TranslationMemory(memory_paths, self.pair, encoding)
        outline = Outline(self._document.units(self.pair), path.name, context)
        self._plan = FilePlan(outline, self.pair, memory)
        self._known = chain(pairs_in(outline.units), memory.pairs())

    @property
    def items(self) -> list[Segment]:
        """What engines will be asked, for `Translator.estimate`."""
        return self._plan.items

    @checked
    def run(self, translator: Translator, options: Options = DEFAULTS, *, alternatives: bool = False) -> FileReport:
        """Translate and write the file; call it once. `alternatives` adds the runners-up to XLIFF."""
        if alternatives and not self._document.takes_alternatives:
            log.warning("This format has no place for alternatives, so none are written. XLIFF has one.")
        if options.max_risk is not None and not self._document.marks_for_review:
            log.warning("This format has no mark for review to leave out, so the limit on risk changes nothing.")
            options = replace(options, max_risk=None)
        remaining = fill_units([self._plan], self.pair, translator, options, self._known, alternatives=alternatives)
        with claimed(self._output, self._stamp):
            self._document.write(self._output)
        return replace(self._plan.report, inconsistencies=remaining)
