"""Reading a project's files, each as its format requires."""

from functools import cached_property
from pathlib import Path

from hexapla.core.errors import InputError
from hexapla.core.languages import LanguagePair
from hexapla.formats.lines import PO, XLIFF, suffix_of
from hexapla.localisation.po import PoCatalogue
from hexapla.localisation.registry import MONOLINGUAL, monolingual_format, read_source
from hexapla.localisation.resources.base import ProseFile, SourceFile
from hexapla.localisation.xliff_catalogue import XliffCatalogue
from hexapla.project.history import History
from hexapla.project.keyed import CatalogueKind, CatalogueTranslation, ResourceTranslation
from hexapla.project.paths import ProjectFile
from hexapla.project.prose import ProseTranslation
from hexapla.project.translated import TranslatedFile
from hexapla.text.codes.masking import Content

_CATALOGUES: dict[tuple[str, ...], CatalogueKind] = {PO: PoCatalogue, XLIFF: XliffCatalogue}


class OpenedFile:
    """Its source is parsed once, for all languages."""

    def __init__(self, file: ProjectFile) -> None:
        self._file, self._catalogue = file, _catalogue_for(file.source)
        groups = (*_CATALOGUES, *(kind.suffixes for kind in MONOLINGUAL.values()))
        if not (own := [suffix for group in groups if suffix_of(file.source) in group for suffix in group]):
            names = ", ".join(["PO", "XLIFF", *MONOLINGUAL])
            raise InputError(f"{file.source}: `sync` cannot keep such a file translated; its formats are {names}")
        if Path(file.name).suffix.lower() not in own:
            raise InputError(f"{file.name}: {file.source.name} cannot be written in that format; end it in {own[0]}")

    def translation(self, pair: LanguagePair, history: History, keep_edits: bool) -> TranslatedFile:
        if self._catalogue:
            return CatalogueTranslation(self._file, pair, self._catalogue, history, keep_edits)
        if isinstance(self._source, ProseFile):
            return ProseTranslation(self._file, pair, self._source, history, keep_edits)
        return ResourceTranslation(self._file, pair, self._source, history, keep_edits)

    @cached_property
    def _source(self) -> SourceFile:
        return read_source(self._file.source, self._file.settings.encoding)


def texts_in(path: Path, pair: LanguagePair) -> dict[str, list[Content]]:
    """By key, those of a translation whose source is gone."""
    if catalogue := _catalogue_for(path):
        return {key: unit.targets for key, unit in catalogue(path, path, pair, "utf-8").units()}
    units = read_source(path).target(None).units(LanguagePair(pair.target, pair.target))
    return {unit.context.key: unit.sources for unit in units}


def _catalogue_for(path: Path) -> CatalogueKind | None:
    kinds = (kind for suffixes, kind in _CATALOGUES.items() if suffix_of(path) in suffixes)
    return None if monolingual_format(path) else next(kinds, None)
