"""DeepL takes terms only as a stored glossary, and a free account holds one. So hexapla keeps one, and edits it."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from hexapla.core.console import log
from hexapla.core.languages import primary
from hexapla.engines.engine import Job
from hexapla.engines.service import EngineError, Recovery

PREFIX = "hexapla-"


class _Glossary(Struct):
    glossary_id: str
    name: str


class _Glossaries(Struct):
    glossaries: list[_Glossary]


class StoredGlossary:
    """It has a dictionary for each pair. Its name is a hash of the last one stored, which shows others' edits."""

    def __init__(self, call: Callable[[str, str, Any, Any], Awaitable[Any]]) -> None:
        self._call, self._lock = call, asyncio.Lock()
        self._name = ""  # as it was last seen
        self._stored: dict[tuple[str, str], str] = {}  # the hash of each pair's dictionary
        self._refused: set[str] = set()
        self._calls: Counter[tuple[str, str]] = Counter()  # in flight, with each pair's dictionary

    @asynccontextmanager
    async def holding(self, job: Job) -> AsyncIterator[str]:
        """The id of a glossary that has the job's terms, or nothing if DeepL will not store them."""
        pair = job.source.lower(), primary(job.target)
        name, dictionary = _dictionary(pair, job.glossary)
        async with self._lock:
            try:
                glossary_id = "" if name in self._refused else await self._store(pair, name, dictionary)
            except EngineError as error:
                if error.then in (Recovery.RETRY, Recovery.WAIT):
                    raise
                log.warning(f"DeepL did not store the glossary, so only the guard enforces it: {error.reason}")
                self._refused.add(name)
                glossary_id = ""
            self._calls[pair] += 1
        try:
            yield glossary_id
        finally:
            self._calls[pair] -= 1

    async def _store(self, pair: tuple[str, str], name: str, dictionary: dict[str, str]) -> str:
        listed = await self._call("GET", "v3/glossaries", None, _Glossaries)
        ours = next((one for one in listed.glossaries if one.name.startswith(PREFIX)), None)
        if not ours or ours.name != self._name:
            self._stored.clear()
        ours = ours or await self._call(
            "POST", "v3/glossaries", {"name": name, "dictionaries": [dictionary]}, _Glossary
        )
        self._name, path = ours.name, f"v3/glossaries/{ours.glossary_id}"
        if name not in (ours.name, self._stored.get(pair)):
            while self._calls[pair]:  # en-GB and en-US share a dictionary, and may have different terms
                await asyncio.sleep(0.02)
            await self._call("PUT", f"{path}/dictionaries", dictionary, Any)
            await self._call("PATCH", path, {"name": name}, Any)
            self._name = name
        self._stored[pair] = name
        return str(ours.glossary_id)


@lru_cache(16)
def _dictionary(pair: tuple[str, str], terms: frozenset[tuple[str, str]]) -> tuple[str, dict[str, str]]:
    entries = {" ".join(source.split()): " ".join(target.split()) for source, target in sorted(terms)}
    lines = "\n".join(map("\t".join, entries.items()))
    dictionary = {"source_lang": pair[0], "target_lang": pair[1], "entries": lines, "entries_format": "tsv"}
    return PREFIX + hashlib.sha256(msgspec.json.encode(dictionary)).hexdigest()[:16], dictionary
