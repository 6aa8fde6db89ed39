"""Leaving an engine alone while it is down, so that it does not hold up the others."""

import time
from typing import NamedTuple

SHORTEST_REST, LONGEST_REST = 2, 60  # seconds


class _Outage(NamedTuple):
    reason: str
    since: float
    rest: float  # seconds


class Outages:
    """By kind of job, since an engine can be down for one language pair alone."""

    def __init__(self) -> None:
        self._latest: dict[object, _Outage] = {}

    def begin(self, kind: object, reason: str, asked: float) -> None:
        """The first outage only fails what is waiting. Each further one in a row doubles the rest."""
        last = self._latest.get(kind)
        if not last or last.since < asked:
            rest = min(max(2 * last.rest, SHORTEST_REST), LONGEST_REST) if last else 0
            self._latest[kind] = _Outage(reason, time.monotonic(), rest)

    def end(self, kind: object) -> None:
        self._latest.pop(kind, None)

    def reason(self, kind: object, asked: float) -> str:
        """Why something that was asked at this time is not to be sent, if so."""
        outage = self._latest.get(kind)
        return outage.reason if outage and asked < outage.since + outage.rest else ""

    def __len__(self) -> int:
        return len(self._latest)
