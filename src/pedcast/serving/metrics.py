"""The figures that /metrics gives to Prometheus."""

from collections.abc import Iterator
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pedcast.serving.service import Service
from pedcast.serving.status import Reply

SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
FIGURES = {
    "ade": ("ade_meters", "The best path's mean error, over the last minute or two."),
    "fde": ("fde_meters", "Its error at the last step."),
    "gain": ("gain_ratio", "The share of a straight line's error that it saves."),
    "coverage_90": ("coverage_90_ratio", "How often the 90% region held the truth."),
    "frame_rate": ("frame_rate_hertz", "How often a person was seen, in the last period."),
    "noise": ("noise_meters", "The tracker's noise, in the last period."),
    "speed": ("speed_meters_per_second", "The walkers' usual speed, in the last period."),
}


class Metrics(Collector):
    """A `site` label is empty for a table. Only sites that exist get one, so no request can add labels without end."""

    def __init__(self, service: Service) -> None:
        self.service, self.registry = service, CollectorRegistry()
        self.requests = Counter("pedcast_requests", "Requests answered.", ["route", "status"], registry=self.registry)
        self.seconds = Histogram(
            "pedcast_request_seconds", "Time to forecast.", ["site"], buckets=SECONDS, registry=self.registry
        )
        self.forecasts = Counter("pedcast_forecasts", "People forecast.", ["site"], registry=self.registry)
        self.repeats = Counter(
            "pedcast_repeated_answers", "Answers with an earlier frame's forecast.", ["site"], registry=self.registry
        )
        self.registry.register(self)

    def answered(self, site: str, seconds: float, reply: Reply) -> None:
        self.seconds.labels(site).observe(seconds)
        self.forecasts.labels(site).inc(reply.people)
        self.repeats.labels(site).inc(reply.repeated)

    def forget(self, site: str) -> None:
        for metric in (self.seconds, self.forecasts, self.repeats):
            metric.labels(site)  # removing one that was never used is an error in some versions
            metric.remove(site)

    def text(self) -> bytes:
        return generate_latest(self.registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        model, sites = self.service.model, self.service.statuses.values()
        yield _gauge("model_info", "The version that answers.", ["model"], {(model.version,): 1})
        yield _gauge("model_problem", "1 if the alias cannot be followed.", [], {(): bool(model.problem)})
        yield _gauge("queued_requests", "Requests under way.", [], {(): self.service.queued.total()})
        yield _gauge("people", "People in the last forecast.", ["site"], {(s.name,): s.people for s in sites})
        yield _gauge("site_fault", "1 if /health names a fault.", ["site"], {(s.name,): bool(s.fault) for s in sites})
        alarms = {(site.name, cause): 1.0 for site in sites for cause in site.alarms}
        yield _gauge("alarm", "1 for each alarm, with its likely cause.", ["site", "cause"], alarms)
        for figure, (name, meaning) in FIGURES.items():
            yield _gauge(name, meaning, ["site"], {(s.name,): s.figures[figure] for s in sites if figure in s.figures})


def _gauge(name: str, meaning: str, labels: list[str], values: dict[Any, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"pedcast_{name}", meaning, labels=labels)
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge
