"""Health and Prometheus metrics. No label holds anything that a client chose."""

import collections
import time
from collections.abc import Iterator, Sequence

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hexapla.gateway.service import Gateway, Served

TRANSLATION_PATHS = ("/v1/translate", "/v2/translate", "/translate")


class Monitor(Collector):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._registry = gateway, CollectorRegistry()
        self._registry.register(self)
        self.requests = Histogram(
            "hexapla_request_seconds", "Time to answer.", ("path", "status"), registry=self._registry
        )
        self._chosen = Counter("hexapla_chosen", "Texts served, by engine.", ("engine",), registry=self._registry)
        gateway.recorders.append(self._count)

    def routes(self) -> APIRouter:
        router = APIRouter()

        @router.get("/health")
        async def health(response: Response) -> dict[str, str]:
            """`ok`, `degraded`, or `down` with status 503. It needs no key, so it tells nothing else."""
            status = self._status()
            response.status_code = 503 if status == "down" else 200
            return {"status": status}

        @router.get("/metrics", response_class=Response)
        async def metrics() -> Response:
            """In Prometheus's text format."""
            return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

        return router

    def collect(self) -> Iterator[Metric]:
        calls = CounterMetricFamily("hexapla_engine_calls", "Batches sent.", labels=("engine",))
        texts = CounterMetricFamily("hexapla_engine_texts", "Texts asked for.", labels=("engine", "outcome"))
        down = GaugeMetricFamily("hexapla_engine_down", "1 from an outage to the next answer.", labels=("engine",))
        models = GaugeMetricFamily("hexapla_model", "The model in use.", labels=("pair", "version"))
        for name, dispatcher in self._gateway.translator.all_dispatchers.items():
            calls.add_metric((name,), dispatcher.counts["calls"])
            down.add_metric((name,), bool(dispatcher.outages))
            for outcome in ("cached", "answered", "failed"):
                texts.add_metric((name, outcome), dispatcher.counts[outcome])
        for pair, setup in self._gateway.pairs.setups.items():
            models.add_metric((str(pair), setup.version), 1)
        yield from (calls, texts, down, models)
        yield GaugeMetricFamily("hexapla_month_spent", "Cost of this month's calls.", self._gateway.spending.spent)

    def _status(self) -> str:
        translator, deadline = self._gateway.translator, self._gateway.config.gateway.deadline
        dispatchers = translator.all_dispatchers
        down = {name for name, one in dispatchers.items() if one.outages.current() or one.stalled(deadline)}
        if down.issuperset(translator.dispatchers):  # without judges and repair, it still translates
            return "down"
        impaired = down or any(dispatcher.capped for dispatcher in dispatchers.values()) or not translator.can_store
        return "degraded" if impaired else "ok"

    def _count(self, answers: Sequence[Served]) -> None:
        for engine, texts in collections.Counter(served.result.choice.engine for served in answers).items():
            if engine:
                self._chosen.labels(engine).inc(texts)


class Timing:
    """ASGI middleware that feeds the histogram of requests."""

    def __init__(self, app: ASGIApp, requests: Histogram) -> None:
        self._app, self._requests = app, requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                path = scope["path"] if scope["path"] in TRANSLATION_PATHS else "other"
                self._requests.labels(path, message["status"]).observe(time.perf_counter() - start)
            await send(message)

        await self._app(scope, receive, timed)
