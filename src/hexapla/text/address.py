"""Whether a text addresses its reader formally or informally, as far as pronouns and a few verb forms tell.

A sign is listed only if it seldom means anything else, so most texts give no answer.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from hexapla.core.languages import normal_tag, primary

Address = Literal["formal", "informal"]


def _words(alternatives: str) -> str:
    """Whole words that are no part of a name such as --dir, {ton}, te.txt or sys/os."""
    return rf"(?<![\w/\\<{{%$@#=.])(?<!\W-)(?<!^-)(?:{alternatives})(?![\w/\\>}}=]|\.\w)"


def _any_case(alternatives: str) -> str:
    """But for capitals throughout, which make an abbreviation."""
    return _words(rf"(?=\w[^A-ZА-Я])(?i:{alternatives})")


def _inside_sentence(alternatives: str) -> str:
    """Only there does a capital letter say anything."""
    return rf"(?<=[\w,] ){_words(alternatives)}"


def _opening(alternatives: str) -> str:
    return rf"(?:^|(?<=[.!?] )|(?<=[¿¡])){_any_case(alternatives)}"


class _Signs(NamedTuple):
    formal: str
    informal: str
    plural: str = ""  # shows that the formal pronoun is only a plural here
    ignored: str = ""


_TU = _any_case("tu|teus?|tuas?|contigo|podes|queres|tens|estás|és")
_SENHOR = _any_case("[oa] senhora?") + r"(?= (?:pode|quer|deseja|gostaria|precisa)\b)"
_SIGNS = {
    "cs": _Signs(
        _any_case(r"vy|vás|vám|vámi|váš|vaš(?:e|i|í|eho|emu|em|ich|im|ím|imi)|jste|(?:a|kdy)?byste|\w+(?:ejte|ujte)")
        + "|"
        + _any_case("můžete|chcete|máte|musíte|zadejte|vyberte|zkuste|klikněte"),
        _any_case("tě|tebe|tobě|tebou|tvůj|tvoj[eií]|tv(?:á|é|ého|ému|ém|ou|ým|ých)|jsi|bys|můžeš|chceš|máš|musíš"),
        _any_case("všichni|všem|všechny|oba|obě|lidi|kluci"),
    ),
    "de": _Signs(
        _inside_sentence("Sie|Ihnen|Ihr(?:e[mnrs]?)?"),
        _any_case("du|dich|dein(?:e[mnrs]?)?|euch|euer|eure[mnrs]?") + r"|(?<=[^\W\d]{2} )[Dd]ir(?= \w|[,.!?](?!\S))",
    ),
    "es": _Signs(
        _any_case("usted|asegúrese|inténtelo|póngase")
        + "|"
        + _opening("seleccione|introduzca|ingrese|elija|haga|pulse|escriba|compruebe|utilice|está seguro|desea"),
        _any_case(
            "tú|tus?|te|ti|contigo|tuy[oa]s?|vosotr[oa]s|vuestr[oa]s?|eres|estás|puedes|quieres|tienes|debes|deseas"
            "|necesitas|asegúrate|inténtalo|haz clic"
        ),
    ),
    "fr": _Signs(
        "(?<![Rr]endez-)(?<!garde-à-)" + _any_case("vous|votre|vos|vôtres?|veuillez"),
        r"(?i:(?<!\b(?:le|un|du|ce) )(?<!\b(?:son|bon|mon) ))"
        + _any_case("ton")
        + "|"
        + _any_case(r"(?<!est )tu|toi|te|ta|tes|t['’](?!(?:il|elle|on)s?\b)\w+"),
        _any_case("vous (?:tous|toutes|deux|autres)|d['’]entre vous|les (?:gars|amis|enfants|filles)|tout le monde"),
    ),
    "it": _Signs(
        _inside_sentence("Lei|Su[oae]|Suoi") + "(?! [A-Z])",
        _any_case("tu|ti|te|tu[oae]|tuoi|puoi|vuoi|devi|hai"),
    ),
    "ja": _Signs(
        r"(?:です|でした|でしょう|ます|ました|ません|ましょう|ください)[かねよ]?(?:[。！？!?]|$)",
        r"(?:(?<!まし)(?<!でし)た|だ|だろう|である|ない|いる|する|れる)[かねよなぞ]?[。！？!?]",
        ignored="「[^「」]*」",  # speech has a style of its own
    ),
    "ko": _Signs(
        r"(?:[습합입됩]니[다까]|십시오|[세어아해예에네나까]요)(?:[.!?]|$)",
        r"(?:[한된는했었았였이있없]다|거야|잖아)[.!?]",
    ),
    "nl": _Signs(r"(?<!\d )" + _words("[Uu]w?|[Uu]zelf") + "(?!-)", _any_case("je|jij|jouw?|jezelf|jullie")),
    "pl": _Signs(
        _inside_sentence("Pan(?:a|u|em|i|ią)?|Państw(?:o|a|u|em)") + r"(?! [A-ZŁŚŻ])",
        _any_case("ty|cię|ciebie|tobie|tobą|twój|twoj(?:a|e|ą|ej|ego|emu)|twoi(?:ch|mi?)?|jesteś|możesz|chcesz|masz"),
    ),
    "pt": _Signs(_SENHOR, _TU),  # você is informal in Brazil, and the more formal of the two in Portugal
    "pt-BR": _Signs(_SENHOR, f"{_TU}|{_any_case('você')}"),
    "pt-PT": _Signs(f"{_SENHOR}|{_any_case('você')}", _TU),
    "ru": _Signs(
        _any_case(r"вы|вас|вами?|ваш(?:[аеиу]|его|ему?|ей|и[мх]|ими)?|\w+(?:тесь|[уя]йте)|(?:введ|выбер|нажм|укаж)ите"),
        _any_case(r"ты|теб[яе]|тобой|тво(?:[йяеёию]|его|ему?|ём|ей|и[мх]|ими)|\w{3,}[её]шь(?:ся)?"),
        _any_case("вы все|все вы|всех вас|вас всех|всем вам|вам всем|из вас|оба|обе|ребята|друзья"),
    ),
    "sk": _Signs(
        _any_case(r"vy|vás|vám|vami|váš|vaš(?:a|e|i|u|ej|ho|mu|om|ich|im|imi|ou)|ste|môžete|chcete|máte|\w+[au]jte"),
        _any_case("ťa|teba|tebe|tebou|tvoj(?:a|e|i|u|ej|ho|mu|om|ich|im|imi|ou)?|môžeš|chceš|máš|musíš"),
        _any_case("všetci|všetkým|obaja|ľudia"),
    ),
    "tr": _Signs(
        _any_case(r"siz(?:[ie]|in|den?|inle)?|\w+s[ıiuü]n[ıiuü]z"),
        _any_case(r"sen(?:i|in|den?|inle)?|sana|m[ıiuü]s[ıiuü]n|\w+(?:yorsun|bilirsin)"),
        _any_case("hepiniz|ikiniz|arkadaşlar|çocuklar"),
    ),
    "uk": _Signs(
        _any_case(r"ви|вас|вами?|ваш(?:[аеіу]|ого|ому|ої|ою|ій|и[мх]|ими)?|\w+(?:тес[ья]|[уя]йте)|(?:введ|вибер)іть"),
        _any_case(r"ти|тебе|тобі|тобою|твій|тво(?:[яєїю]|го|єму|єї|єю|їй|ї[мх]|їми)|\w+єш(?:ся)?|можеш|хочеш"),
        _any_case("ви всі|всі ви|усі ви|[ву]сіх вас|[ву]сім вам|з вас|обоє|обидва|хлопці|друзі"),
    ),
    "zh": _Signs("您", "(?<!迷)你(?![们們])"),
}

_Search = Callable[[str], object]


@lru_cache(256)
def _searches(language: str) -> tuple[_Search, _Search, _Search, Callable[[str, str], str]] | None:
    signs = _SIGNS.get(normal_tag(language)) or _SIGNS.get(primary(language))
    if signs is None:
        return None
    formal, informal, plural, ignored = (re.compile(pattern or r"\A(?!)") for pattern in signs)
    return formal.search, informal.search, plural.search, ignored.sub


def forms_of_address(text: str, language: str) -> tuple[Address, ...]:
    """None, one or both."""
    if (searches := _searches(language)) is None:
        return ()
    formal, informal, plural, without = searches
    text = without("…", text)
    first: tuple[Address, ...] = ("formal",) if formal(text) and not plural(text) else ()
    return (*first, "informal") if informal(text) else first


def form_of_address(text: str, language: str) -> Address | None:
    """None where the text shows neither form or both, or the language is not one of those known here."""
    forms = forms_of_address(text, language)
    return forms[0] if len(forms) == 1 else None
