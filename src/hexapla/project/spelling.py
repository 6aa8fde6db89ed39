"""How each platform names a language in a path."""

import re

from hexapla.core.languages import LANGUAGE_TAG, clean_tag
from hexapla.project.settings import LANG

_ANDROID = f"values-{LANG}"
_APPLE = f"{LANG}.lproj"
# gettext, Java, Flutter and browser extensions.
_UNDERSCORED = re.compile(r"LC_MESSAGES/|(?:^|/)po/|(?:^|/)_locales/|\.(?:properties|arb)$")
_RETIRED = {"he": "iw", "id": "in", "yi": "ji"}  # still in Android's and Java's files
_GETTEXT_SCRIPTS = {"Latn": "latin", "Cyrl": "cyrillic"}


def spellings(pattern: str, tag: str, written: str) -> list[str]:
    """What `{lang}` may stand for in a path, the platform's own first. `written` is the user's spelling."""
    language, *details = tag.split("-")
    forms = [[name, *details] for name in filter(None, (language, _RETIRED.get(language)))]
    if _ANDROID in pattern:
        return [*map(_android, forms), *("+".join(["b", *form]) for form in forms)]
    usual = tag if _APPLE in pattern else written.replace("-", "_") if _UNDERSCORED.search(pattern) else written
    others = [mark.join(form) for form in forms for mark in "-_"]
    if details and details[0] in _GETTEXT_SCRIPTS:
        others.append(f"{'_'.join([language, *details[1:]])}@{_GETTEXT_SCRIPTS[details[0]]}")
    return list(dict.fromkeys([usual, *others, *map(str.lower, others)]))


def _android(parts: list[str]) -> str:
    """Only a language of two letters and a region of two have the short form."""
    return "-r".join(parts) if len(parts) == 1 or all(len(part) == 2 for part in parts) else "+".join(["b", *parts])


def language_in(name: str) -> str | None:
    """The tag that a part of a path spells, in any platform's way."""
    name = re.sub(r"-r([A-Z]{2})$", r"-\1", name.removeprefix("b+").replace("+", "-"))
    if not re.fullmatch(rf"(?=[a-z]{{2}})(?i:{LANGUAGE_TAG.pattern})(?:@(?:latin|cyrillic))?", name):
        return None
    language, *details = clean_tag(name).split("-")
    return "-".join([next((new for new, old in _RETIRED.items() if old == language), language), *details])
