"""Prometheus metrics. No label holds a subject, an agent or an answer."""

from collections.abc import Iterator

from prometheus_client import PROCESS_COLLECTOR, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.services.play import spending
from app.services.referee import Referee

LABELS = ("method", "route", "status")
SECONDS = (0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics(Collector):
    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        name, meaning = "q20_request_seconds", "Requests, and how long they took."
        self.requests = Histogram(name, meaning, LABELS, buckets=SECONDS, registry=None)

    def collect(self) -> Iterator[Metric]:
        yield from PROCESS_COLLECTOR.collect()
        yield from self.requests.collect()
        results, queue = self._referee.adjudicator.results, self._referee.adjudicator.queue
        rulings = CounterMetricFamily("q20_rulings", "Fresh rulings sought.", labels=["result"])
        for result in ("made", "fallback", "failed"):
            rulings.add_metric([result], results[result])
        rulings.add_metric(["busy"], queue.refused)
        yield rulings
        yield GaugeMetricFamily("q20_rulings_in_flight", "With the model, or queued.", len(queue))
        spent = spending.report(self._referee, days=1).today.cost_usd
        yield GaugeMetricFamily("q20_spent_today_usd", "By all replicas.", spent)
