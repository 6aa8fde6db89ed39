"""Apertium, through its command. Texts go in its stream format, kept apart by NUL so that no word can cross."""

import re
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from hexapla.core.languages import LanguagePair, covers, own_code, primary, short_code
from hexapla.engines.command import run_program
from hexapla.engines.engine import Engine, Job
from hexapla.engines.service import Count, EngineError, Reply
from hexapla.text.codes.markup import MARKUP_TAG
from hexapla.text.codes.patterns import PLACEHOLDER

_MODE = re.compile(r"([a-z]{2,3})-([a-z]{2,3})(?:_([A-Z]{2}))?")
_RESERVED = re.compile(r"[\\\[\]^$/@<>{}]")
_BLANK = re.compile(r"&#?\w+;|\s{2,}|[^\S ]|~")  # Apertium would change or drop these
_STREAM = re.compile(r"\[((?:\\.|[^\\\]])*)\]|((?:\\.|[^\\\[])+)", re.DOTALL)
_CODE_IN_MARKUP = re.compile(f"{MARKUP_TAG.pattern}|{PLACEHOLDER.pattern}", re.DOTALL)
_STOP = ".[]"  # Apertium's own way to end a text that has no full stop
_HOME_REGION = {"en": "GB", "pt": "PT"}  # what its plain modes write, unlike the bare tag's usual meaning
# One word of a class that its HMM tagger never met changes how it tags unknown words until it exits, whatever
# separates the texts. So that stage alone starts afresh for each text. The perceptron (-x) has no such state.
_FRESH_TAGGER = """
apertium-tagger() {
    if [[ " $*" =~ \\ -[a-z]*x ]]; then command apertium-tagger "$@"; return; fi
    while IFS= read -r -d '' text; do
        [ -z "$text" ] || printf %s "$text" | command apertium-tagger "$@" || return
    done
}
export -f apertium-tagger
exec "$@"
"""


class Apertium(Engine, kw_only=True):
    directory: str = ""  # of language pairs that are not installed system-wide
    batch: Count = 200  # starting the pipeline takes longer than most batches

    def known_pairs(self) -> list[LanguagePair]:
        return super().known_pairs() or list(self._modes)

    def files(self) -> list[Path]:
        return sorted((self.folder / self.directory).glob("*.bin")) if self.directory else []

    def codes_for(self, pair: LanguagePair) -> tuple[str, str]:
        self.check_listed(pair)
        if not self._modes:
            raise EngineError("no Apertium pair is installed; install one, such as the package apertium-eng-spa")
        modes = {known: codes for known, codes in self._modes.items() if known.source == primary(pair.source)}
        if code := own_code(self.codes, pair.target):
            found = [codes for codes in modes.values() if codes[1] == code]
        else:  # an exact entry first: en-US has a mode of its own
            found = [codes for known, codes in modes.items() if known.target == pair.target]
            found += [codes for known, codes in modes.items() if covers(known, pair)]
        if not found:
            raise EngineError(f"its installed pairs are {', '.join(map(str, self._modes))}")
        return found[0]

    async def translate(self, texts: Sequence[str], job: Job) -> Reply:
        if any("\0" in text for text in texts):
            raise EngineError("it cannot take the character NUL")
        code = PLACEHOLDER if job.markup == "text" else _CODE_IN_MARKUP
        options = ["-z", "-u", "-f", "none", f"{job.source}-{job.target}"]
        command = ["bash", "-c", _FRESH_TAGGER, "bash", *self._command(), *options]
        stream = "".join(f"{_to_stream(text, code)}\0" for text in texts)
        output = await run_program(command, stream, self.folder, name="apertium")
        return Reply([_from_stream(part) for part in output.rstrip("\0").split("\0")])

    def _command(self) -> list[str]:
        return ["apertium", "-d", str(self.folder / self.directory)] if self.directory else ["apertium"]

    @cached_property
    def _modes(self) -> dict[LanguagePair, tuple[str, str]]:
        try:
            listing = subprocess.run([*self._command(), "-l"], capture_output=True, text=True, check=False).stdout
        except OSError:
            return {}
        modes = {}
        for mode in filter(None, map(_MODE.fullmatch, listing.split())):
            source, target = map(short_code, mode.group(1, 2))
            regions = [mode[3]] if mode[3] else ["", _HOME_REGION.get(target, "")]
            for region in regions:
                modes[LanguagePair(source, f"{target}-{region}".rstrip("-"))] = mode[1], mode[0].partition("-")[2]
        return modes


def _escaped(text: str) -> str:
    return _RESERVED.sub(r"\\\g<0>", text)


def _to_stream(text: str, code: re.Pattern[str]) -> str:
    """Tags and placeholders go in brackets, where Apertium leaves them alone."""
    parts, done = [], 0
    for placeholder in code.finditer(text):
        parts += [_words(text[done : placeholder.start()]), f"[{_escaped(placeholder[0])}]"]
        done = placeholder.end()
    return "".join([*parts, _words(text[done:]), "[ ]" if text[-1] in ".!?" else _STOP])


def _words(text: str) -> str:
    return _BLANK.sub(r"[\g<0>]", _escaped(text))


def _from_stream(stream: str) -> str:
    """Dropped words leave doubled spaces behind; the source's own are in brackets."""
    parts = (blank or re.sub(" +", " ", words) for blank, words in _STREAM.findall(stream.replace(_STOP, "")))
    return re.sub(r"\\(.)", r"\1", "".join(parts), flags=re.DOTALL)
