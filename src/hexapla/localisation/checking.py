"""Checking the translations that a file already has. The engines give second opinions, and judges their verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.files import Location
from hexapla.core.languages import LanguagePair, as_pair, check_trained_for
from hexapla.core.parallel import chunks, map_in_order
from hexapla.core.segment import Choice, Segment
from hexapla.formats.output import check_outputs, finding, wording, write_records
from hexapla.localisation.assembling import errors_in
from hexapla.localisation.choosing import lenient_check
from hexapla.localisation.document import Failure, Unit, UnitError
from hexapla.localisation.pairing import Paired, paired_sentences
from hexapla.localisation.planning import Outline
from hexapla.localisation.registry import open_memory
from hexapla.localisation.sample import post_edited_from
from hexapla.model.decision import estimated
from hexapla.model.model import Model
from hexapla.model.untrained import model_for
from hexapla.pipeline.options import DEFAULTS, Options
from hexapla.pipeline.translator import Translator
from hexapla.text.codes.masking import plain

EXISTING = "the file"  # in place of an engine's name


class Finding(NamedTuple):
    """What was found in one translation: a unit's, or that of one of its segments, plural forms or ICU cases."""

    place: str  # such as "line 12"
    key: str  # the unit's id, or its msgctxt
    form: str  # such as "msgstr[1]" or "n=one"
    source: str
    choice: Choice  # its text, flags and estimate; `segment` is the unit's number in the file

    def _record(self) -> dict[str, object]:
        where = {"place": self.place, "key": self.key, "form": self.form}
        return finding(self.choice) | where | wording(self.source, self.choice)


@dataclass
class CheckReport:
    path: Path  # of the file that was checked
    findings: list[Finding] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # the units that could not be checked
    untranslated: int = 0
    locked: int = 0

    @checked
    def write(self, output: Location | None = None) -> None:
        """As JSON Lines, or as a table if `output` is named like one."""
        output = Path(output) if output else None
        check_outputs([output], [self.path])
        write_records((one._record() for one in self.findings), output)


class _Sentence(NamedTuple):
    number: int
    unit: Unit
    paired: Paired


class FileCheck:
    """Reads the file, which it never changes. No engine or judge is asked before `run`."""

    @checked
    def __init__(
        self, path: Location, language: LanguagePair | str | None = None, *, context: str = "", encoding: str = "utf-8"
    ) -> None:
        path = Path(path)
        document = open_memory(path, encoding)
        self.pair = document.language(as_pair(language))
        self._report = CheckReport(path)
        self._outline = Outline(document.existing(self.pair), path.name, context)
        self._sentences = list(self._plan())
        if not (self._sentences or self._report.failures):
            raise InputError(f"{path}: holds no translation for {self.pair} to check; `hexapla translate` makes them")

    @property
    def items(self) -> list[Segment]:
        """What engines will be asked, for `Translator.estimate`."""
        return [segment for _, unit, one in self._sentences for segment in self._outline.segments(unit, [one.sentence])]

    @property
    def to_judge(self) -> list[Segment]:
        """What judges will be asked, for `Translator.estimate_judging`."""
        return self._with_existing(self.items)

    @staticmethod
    def asking(options: Options) -> Options:
        """The options for `Translator.estimate`. Every engine is asked, whatever a model or a budget would spare."""
        return replace(options, model=None, budget=None, first_only=False, corrections=False)

    @checked
    def run(self, translator: Translator, options: Options = DEFAULTS) -> CheckReport:
        check_trained_for(options.model.language if options.model else None, self.pair)
        fetched = translator.fetch(self.items, self.pair, options)
        _warn_if_made_by_an_engine(fetched, [one.paired.text for one in self._sentences])
        places = [[len(one.texts)] for one in fetched]
        segments = translator.judge(self._with_existing(fetched), self.pair, options, places)
        choices = self._estimates(segments, model_for(segments, options.model, translator.panel.scales), options)
        return replace(self._report, findings=list(map(_finding, self._sentences, choices)))

    def _plan(self) -> Iterator[_Sentence]:
        for number, unit in enumerate(self._outline.units, 1):
            if unit.status in ("wanted", "locked"):
                self._report.locked += unit.status == "locked"
                self._report.untranslated += unit.status == "wanted"
                continue
            try:
                unit = self._outline.in_context(number)
                yield from [_Sentence(number, unit, one) for one in paired_sentences(unit, self.pair)]
            except UnitError as error:
                self._report.failures.append(Failure(number, unit.place, str(error)))

    def _with_existing(self, segments: Sequence[Segment]) -> list[Segment]:
        return [
            segment._replace(texts=(*segment.texts, one.paired.text), engines=(*segment.engines, EXISTING))
            for segment, one in zip(segments, self._sentences, strict=True)
        ]

    def _estimates(self, segments: Sequence[Segment], model: Model, options: Options) -> Iterator[Choice]:
        def estimate(batch: list[tuple[Segment, _Sentence]]) -> list[Choice]:
            choices = [_as_choice(segment, one.paired, options) for segment, one in batch]
            return estimated([segment for segment, _ in batch], choices, model)

        batches = chunks(zip(segments, self._sentences, strict=True), lambda both: both[0].work())
        return chain.from_iterable(map_in_order(estimate, batches))


def _as_choice(segment: Segment, paired: Paired, options: Options) -> Choice:
    found = lenient_check(paired.sentence, options.check)(segment, paired.text)
    unseen = (flag for flag in paired.flags if flag != "placeholder" or "tag" not in found)  # one fault, one flag
    flags = (*dict.fromkeys((*found, *unseen)),)
    return Choice(paired.text, EXISTING, len(segment.texts), segment.engines, flags=flags)


def _finding(sentence: _Sentence, choice: Choice) -> Finding:
    number, unit, paired = sentence
    errors = errors_in(paired.target, choice, paired.sentence)
    choice = choice._replace(text=plain(paired.target), errors=errors, segment=number)
    return Finding(unit.place, unit.context.key, paired.form, plain(paired.source), choice)


def _warn_if_made_by_an_engine(fetched: Sequence[Segment], texts: Sequence[str]) -> None:
    both = zip(fetched, texts, strict=True)
    if suspect := post_edited_from(segment._replace(references=(text,)) for segment, text in both):
        log.warning(
            f"The translations look made by {suspect[0]}: {suspect[1]:.0%} of the longer ones are nearly its text. "
            "An engine that agrees with itself is no second opinion; name the others with --engines."
        )
