"""The `[project]` table of hexapla.toml."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field, structs

from hexapla.core.arguments import checked
from hexapla.core.console import log
from hexapla.core.errors import InputError
from hexapla.core.files import Location
from hexapla.core.languages import LanguagePair, clean_tag, parse_tag
from hexapla.engines.engine import Formality
from hexapla.model.file import load_model
from hexapla.pipeline.config import Config, SettingError, converted, read_settings
from hexapla.pipeline.options import Options
from hexapla.store.database import make_data_folder

CONFIG = "hexapla.toml"
LANG = "{lang}"
_CURE = "`hexapla init` writes one"

_Text = Annotated[str, Meta(min_length=1)]


class FileSettings(Struct, forbid_unknown_fields=True, frozen=True):
    source: _Text  # a path or a glob
    target: _Text  # with {lang}, and with the source's wildcards
    exclude: tuple[_Text, ...] = ()
    codes: dict[str, _Text] = field(default_factory=dict)  # how these paths spell a language
    context: str = ""
    encoding: str = "utf-8"


class _Table(Struct, forbid_unknown_fields=True):
    source: str
    targets: Annotated[tuple[str, ...], Meta(min_length=1)]
    files: Annotated[list[Any], Meta(min_length=1)]
    context: str = ""
    formality: Formality = "default"
    memories: tuple[Path, ...] = ()
    models: Path | None = None


class _Top(Struct):
    data: Path = Path(".hexapla")


class Project(Struct, frozen=True):
    file: Path  # its hexapla.toml
    source: str
    targets: dict[str, str]  # each language's tag, and how the user spelt it
    files: tuple[FileSettings, ...]
    data: Path
    models: Path  # the folder of the models that no [pairs] table names
    context: str = ""
    formality: Formality = "default"
    memories: tuple[Path, ...] = ()

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def lock(self) -> Path:
        return self.file.with_suffix(".lock")

    def pair(self, language: str) -> LanguagePair:
        return LanguagePair(self.source, language)

    def model_of(self, language: str, config: Config) -> Path:
        """Where its model is, if it has one."""
        return config.pair(self.pair(language)).model or self.models / f"{self.source}-{language}.model"

    def make_folder_for(self, model: Path) -> None:
        if model.is_relative_to(self.data):
            make_data_folder(self.data)
        model.parent.mkdir(parents=True, exist_ok=True)

    def options(self, language: str, config: Config, given: Options) -> Options:
        """Until a language has a model, its judge, its preferred engine and the shipped weights decide."""
        pair, file = self.pair(language), self.model_of(language, config)
        if config.pair(pair).model and not (given.model or file.exists()):
            log.warning(f"{file}: no such file, so {pair} has no model; `hexapla train` writes it.")
        unnamed = structs.replace(config, pairs={pair: structs.replace(config.pair(pair), model=None)})
        model = given.model or (load_model(file) if file.exists() else None)
        formality = self.formality if given.formality == "default" else given.formality
        return unnamed.options(pair, replace(given, model=model, formality=formality))


@checked
def load_project(file: Location | None = None) -> Project:
    """Read `[project]` in hexapla.toml, or in the file given. It needs no engine."""
    path = Path(file or CONFIG)
    if not path.exists():
        raise InputError(f"{path}: no such file; {_CURE}")
    return read_settings(path, lambda table, folder: _project(table, path, folder))


def tag_of(code: str) -> str:
    """BCP 47, also for gettext's sr@latin."""
    parse_tag(code.partition("@")[0])
    return parse_tag(clean_tag(code))


def _project(settings: dict[str, Any], path: Path, folder: Path) -> Project:
    if "project" not in settings:
        raise SettingError(f"it has no [project] table; {_CURE}")
    table = converted(settings["project"], _Table, "[project]", folder)
    try:
        source, *targets = map(tag_of, (table.source, *table.targets))
    except InputError as error:
        raise SettingError(f"[project]: {error}") from None
    tag, count = Counter([source, *targets]).most_common(1)[0]
    if count > 1:
        raise SettingError(f"[project]: {tag} is named twice in source and targets; name it once")
    files = (converted(one, FileSettings, f"[[project.files]] {at}", folder) for at, one in enumerate(table.files, 1))
    data = folder / converted({"data": settings["data"]} if "data" in settings else {}, _Top, "at the top", folder).data
    spelt, models = dict(zip(targets, table.targets, strict=True)), table.models or data / "models"
    return Project(path, source, spelt, tuple(files), data, models, table.context, table.formality, table.memories)
