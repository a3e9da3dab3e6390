"""Prometheus metrics. No label holds a subject, an agent or an answer."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.services.play.adjudication import Adjudicator

SECONDS = (0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics(Collector):
    def __init__(self, adjudicator: Adjudicator) -> None:
        self._adjudicator = adjudicator
        self._spent_today = 0.0
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self._requests = Histogram(
            "q20_request_seconds",
            "Requests, and how long they took.",
            ("method", "route", "status"),
            buckets=SECONDS,
            registry=self._registry,
        )

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).observe(seconds)

    def render(self, spent_today: float) -> bytes:
        self._spent_today = spent_today
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        rulings = CounterMetricFamily("q20_rulings", "Fresh rulings sought.", labels=["result"])
        for result in ("made", "fallback", "failed"):
            rulings.add_metric([result], self._adjudicator.results[result])
        rulings.add_metric(["busy"], self._adjudicator.queue.refused)
        yield rulings
        in_flight = len(self._adjudicator.queue)
        yield GaugeMetricFamily("q20_rulings_in_flight", "With the model, or queued.", in_flight)
        yield GaugeMetricFamily("q20_spent_today_usd", "By all replicas.", self._spent_today)
