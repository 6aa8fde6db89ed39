"""hexapla.toml: the engines and judges, the settings of each language pair, and the gateway's."""

import difflib
import os
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from hexapla.core.arguments import checked
from hexapla.core.errors import InputError
from hexapla.core.files import Location
from hexapla.core.languages import (
    LanguagePair,
    check_trained_for,
    covers,
    parse_pair,
    parse_tag,
    primary,
    same_variant,
    script_of,
)
from hexapla.core.segment import REPAIR
from hexapla.engines.engine import Engine, Job
from hexapla.engines.openai import OpenAI
from hexapla.engines.registry import engine_type
from hexapla.engines.repairer import Repairer
from hexapla.engines.service import Count, Price, Seconds, Service
from hexapla.engines.web import check_variable_name
from hexapla.formats.lines import read_text
from hexapla.guards.glossary import Glossary
from hexapla.judges.judge import Judge
from hexapla.judges.registry import judge_type
from hexapla.model.file import load_model
from hexapla.pipeline.options import DEFAULTS, Options
from hexapla.routing.budget import Budget
from hexapla.text.codes.patterns import Custom, custom_patterns

S = TypeVar("S", bound=Struct)
Paid = TypeVar("Paid", bound=Service)
STYLE_CHARACTERS = 20_000
_EXAMPLE = '[engines.rules] with type = "apertium" on the next line'
_EXAMPLES = {"engine": _EXAMPLE, "judge": '[judges.llm] with type = "openai" on the next line'}


class PairSettings(Struct, forbid_unknown_fields=True, frozen=True):
    model: Path | None = None
    glossary: Path | None = None
    budget: Annotated[float, Meta(ge=1)] | None = None
    fuse: bool = False
    spend: Price | None = None
    match: str | None = None
    prefer: str | None = None
    max_risk: Annotated[float, Meta(ge=0, le=1)] | None = None
    judges: bool = True
    repair: bool = True

    def __post_init__(self) -> None:
        Budget.of(self.budget, self.spend, self.match)  # refuses more than one


class GatewaySettings(Struct, forbid_unknown_fields=True, frozen=True):
    keys_env: str = "HEXAPLA_KEYS"  # the variable that holds clients' keys, separated by commas
    review_keys_env: str = "HEXAPLA_REVIEW_KEYS"  # likewise for reviewers
    origins: tuple[str, ...] = ()  # web pages that may call the gateway
    monthly_cap: Price | None = None
    deadline: Seconds = 8  # DeepL's client gives up after ten
    request_bytes: Count = 1_000_000
    request_texts: Count = 1_000
    requests_per_second: Count = 2_000  # for each key, or for all clients where there are no keys
    requests_in_flight: Count = 1_000
    record: bool = True  # keep traffic for review and learning

    def __post_init__(self) -> None:
        check_variable_name(self.keys_env)
        check_variable_name(self.review_keys_env)
        if not all(re.fullmatch(r"[a-z][a-z-]*://[^/\s*]+", origin) for origin in self.origins):
            raise ValueError('write each of origins like "https://app.example.org", with no path or wildcard')

    def client_keys(self) -> list[str]:
        return _keys_in(self.keys_env)

    def review_keys(self) -> list[str]:
        return _keys_in(self.review_keys_env)


def _keys_in(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


class CodeSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """The user's own inline codes, which engines do not get and translations must keep."""

    patterns: tuple[str, ...] = ()  # regular expressions
    names: tuple[Annotated[str, Meta(min_length=1)], ...] = ()

    def __post_init__(self) -> None:
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"'{pattern}' cannot be used as a pattern: {error.msg}") from None

    def compiled(self, glossary: Glossary | None = None) -> Custom:
        return custom_patterns(self.patterns, self.names + (glossary.names if glossary else ()))


class Config(Struct, frozen=True):
    engines: dict[str, Engine]  # in the user's order of preference
    data: Path = Path(".hexapla")  # the folder of everything stored
    cache: bool = True
    pairs: dict[LanguagePair, PairSettings] = msgspec.field(default_factory=dict)
    gateway: GatewaySettings = GatewaySettings()
    codes: CodeSettings = CodeSettings()
    prefer: str | None = None  # for the pairs that name no engine of their own
    judges: dict[str, Judge] = msgspec.field(default_factory=dict)
    repair: Repairer | None = None
    styles: dict[str, str] = msgspec.field(default_factory=dict)  # a style guide for each target language

    def __post_init__(self) -> None:
        engines = list(_with_samples(self.engines))
        names = Counter([name for name, _ in engines] + [REPAIR] * bool(self.repair))
        if taken := [name for name, count in names.items() if count > 1]:
            raise InputError(f"The name {taken[0]} is needed for a sample or for repairs; give that engine another")
        if len(engines) > len(self.engines):
            force_setattr(self, "engines", dict(engines))

    @property
    def services(self) -> list[Service]:
        return [*self.engines.values(), *self.judges.values(), *filter(None, [self.repair])]

    def style_for(self, language: str) -> str:
        """The guide for its variant or else, as de serves de-AT, for the bare language in the same script."""
        alike = [tag for tag in self.styles if same_variant(tag, language)]
        wider = [tag for tag in self.styles if tag == primary(language) and script_of(tag) == script_of(language)]
        return next((self.styles[tag] for tag in (language, *alike, *wider) if tag in self.styles), "")

    def judges_for(self, pair: LanguagePair) -> list[str]:
        return [name for name, judge in self.judges.items() if judge.serves(pair)]

    def secrets(self) -> list[str]:
        return [secret for service in self.services for secret in service.secrets()]

    def is_paid(self) -> bool:
        return any(service.most_cost(*service.probe_for(Job("en", "de"))) for service in self.services)

    def named_pair(self, pair: LanguagePair) -> LanguagePair | None:
        """The entry of `pairs` that applies: en-de also serves en-GB:de-DE."""
        return pair if pair in self.pairs else next((named for named in self.pairs if covers(named, pair)), None)

    def pair(self, pair: LanguagePair) -> PairSettings:
        named = self.named_pair(pair)
        return self.pairs[named] if named else PairSettings()

    @checked
    def options(self, pair: LanguagePair | str, given: Options = DEFAULTS, encoding: str = "utf-8") -> Options:
        """The options `given`, and the pair's own settings where they name none."""
        from hexapla.formats.glossaries import read_glossary  # Babel and lxml take long to import

        pair = parse_pair(pair)
        own = self.pair(pair)
        model = given.model or (load_model(own.model) if own.model else None)
        check_trained_for(model.language if model else None, pair, "The model" if given.model else str(own.model))
        glossary = given.glossary or (read_glossary(own.glossary, pair, encoding) if own.glossary else None)
        budget = given.budget or Budget.of(own.budget, own.spend, own.match)
        return replace(
            given,
            model=model,
            glossary=glossary,
            budget=budget,
            fuse=given.fuse or own.fuse,
            prefer=given.prefer or own.prefer or self.prefer,
            max_risk=own.max_risk if given.max_risk is None else given.max_risk,
            judges=given.judges and own.judges,
            repair=given.repair and own.repair,
        )


def _with_samples(engines: dict[str, Engine]) -> Iterator[tuple[str, Engine]]:
    """Each sample is an engine of its own: llm, llm-2, llm-3."""
    for name, engine in engines.items():
        if isinstance(engine, OpenAI) and engine.samples > 1:
            yield name, engine.sample(1)
            yield from ((f"{name}-{number}", engine.sample(number)) for number in range(2, engine.samples + 1))
        else:
            yield name, engine


class _StyleFile(Struct, forbid_unknown_fields=True):
    file: Path


class _File(Struct, forbid_unknown_fields=True):
    engines: dict[str, Any] = msgspec.field(default_factory=dict)
    judges: dict[str, Any] = msgspec.field(default_factory=dict)
    data: Path = Path(".hexapla")
    cache: bool = True
    pairs: dict[str, Any] = msgspec.field(default_factory=dict)
    gateway: Any = msgspec.field(default_factory=dict)
    codes: Any = msgspec.field(default_factory=dict)
    repair: dict[str, Any] | None = None
    style: dict[str, str | dict[str, Any]] = msgspec.field(default_factory=dict)
    project: Any = None  # the project's own module reads this table
    prefer: str | None = None


@checked
def load_config(file: Location | None = None) -> Config:
    """Read hexapla.toml, or the file given. Paths in it start from its own folder."""
    return read_settings(Path(file or "hexapla.toml"), _config)


def read_settings(path: Path, interpret: Callable[[dict[str, Any], Path], S]) -> S:
    """`interpret` is given the file's table and its folder."""
    if not path.exists():
        raise InputError(f"{path}: no such file; name your engines in it, such as {_EXAMPLE}")
    text = read_text(path, "utf-8")
    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # a number too long, or nesting too deep, is no TOMLDecodeError
        raise InputError(f"{path}: this is not valid TOML: {error}") from None
    try:
        return interpret(settings, path.absolute().parent)
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None


class SettingError(Exception):
    """A message that still lacks the file's name."""


def _config(table: dict[str, Any], folder: Path) -> Config:
    file = converted(table, _File, "at the top", folder)
    if not (file.engines or file.judges):
        raise SettingError(f"it names no engine; add one, such as {_EXAMPLE}")
    engines = {name: _service("engine", name, own, engine_type, folder) for name, own in file.engines.items()}
    judges = {name: _service("judge", name, own, judge_type, folder) for name, own in file.judges.items()}
    named = [name for name, _ in _with_samples(engines)]
    pairs = {}
    for name, settings in file.pairs.items():
        if (pair := _pair(name)) in pairs:
            raise SettingError(f"[pairs.{name}]: {pair} has a table already, under another spelling; merge the two")
        pairs[pair] = converted(settings, PairSettings, f"[pairs.{name}]", folder)
        _check_preferred(pairs[pair].prefer, named, f"[pairs.{name}]")
    _check_preferred(file.prefer, named, "at the top")
    gateway = converted(file.gateway, GatewaySettings, "[gateway]", folder)
    codes = converted(file.codes, CodeSettings, "[codes]", folder)
    repair = None if file.repair is None else _repairer(file.repair, file.engines, folder)
    styles = dict(_style(tag, guide, folder) for tag, guide in file.style.items())
    return Config(engines, folder / file.data, file.cache, pairs, gateway, codes, file.prefer, judges, repair, styles)


def _repairer(table: dict[str, Any], engines: dict[str, Any], folder: Path) -> Repairer:
    """`engine` names one whose settings it starts from."""
    settings, models = dict(table), [name for name, own in engines.items() if own["type"] == "openai"]
    if (name := settings.pop("engine", None)) is not None:
        if name not in models:
            raise SettingError(f"[repair]: engine names no engine of type openai: '{name}'; or set model and url here")
        settings = engines[name] | {"samples": 1} | settings
    if settings.pop("type", "openai") != "openai":
        raise SettingError('[repair]: only a language model can repair; set type to "openai"')
    repairer = converted(settings, Repairer, "[repair]", folder)
    repairer.folder = folder
    return repairer


def _style(tag: str, guide: str | dict[str, Any], folder: Path) -> tuple[str, str]:
    if not isinstance(guide, str):
        guide = read_text(converted(guide, _StyleFile, f"[style] {tag}", folder).file, "utf-8")
    elif re.fullmatch(r"\S+\.(?:md|txt)", guide):
        raise SettingError(f'[style] {tag}: to name a file, write {tag} = {{file = "{guide}"}}')
    if len(guide) > STYLE_CHARACTERS:
        raise SettingError(f"[style] {tag}: a guide goes with every call, and may have {STYLE_CHARACTERS:,} characters")
    try:
        return parse_tag(tag), "\n".join(guide.strip().splitlines())
    except InputError as error:
        raise SettingError(f"[style]: {error}") from None


def _check_preferred(name: str | None, engines: Collection[str], place: str) -> None:
    if name is not None and name not in engines:
        raise SettingError(f"{place}: prefer names no engine: '{name}'; choose from {', '.join(engines)}")


def _pair(name: str) -> LanguagePair:
    try:
        return parse_pair(name)
    except InputError as error:
        raise SettingError(f"[pairs.{name}]: {error}") from None


def _service(role: str, name: str, table: Any, type_named: Callable[[str], type[Paid]], folder: Path) -> Paid:
    place = f"[{role}s.{name}]"
    if not isinstance(table, dict):
        raise SettingError(f"[{role}s]: each {role} needs a table of its own, such as {_EXAMPLES[role]}")
    settings = dict(table)
    try:
        kind = type_named(str(settings.pop("type", "")))
    except ValueError as error:
        raise SettingError(f"{place}: {error}") from None
    service = converted(settings, kind, place, folder)
    service.folder = folder
    return service


def converted(table: Any, shape: type[S], place: str, folder: Path) -> S:
    known = shape.__struct_fields__
    for name in table if isinstance(table, dict) else ():
        if name not in known:
            close = ["key_env"] if "key" in name and "key_env" in known else difflib.get_close_matches(name, known, 1)
            cure = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(known)}"
            raise SettingError(f"{place}: there is no setting '{name}'; {cure}")
    try:
        return msgspec.convert(table, shape, dec_hook=lambda _, value: folder / _expanded(value))
    except msgspec.ValidationError as error:
        raise SettingError(f"{place}: {str(error).replace('`$.', '`')}") from None


def _expanded(path: str) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise ValueError(f"{path} starts in no user's home; write the path in full") from None
