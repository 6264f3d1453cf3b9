"""What /metrics shows."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from legacy_sched.serving.bridge import Bridge
from legacy_sched.serving.feed import Feed

_PREFIX = "legacy_sched_bridge"
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1)


class Metrics(Collector):
    def __init__(self, bridge: Bridge, feed: Feed) -> None:
        self._bridge, self._feed = bridge, feed
        self.registry = registry = CollectorRegistry()
        self.calls = Counter(
            f"{_PREFIX}_calls", "Calls, by verb and result", ["verb", "result"], registry=registry
        )
        self.seconds = Histogram(
            f"{_PREFIX}_call_seconds",
            "Time to answer",
            ["verb"],
            registry=registry,
            buckets=_BUCKETS,
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        cache = self._bridge.cache
        for name, meaning, value in (
            ("ready", "1 if the cluster is listed and watched", not self._bridge.not_ready),
            ("nodes", "Nodes known", len(cache.cluster.nodes)),
            ("pods", "Pods known, running or pending", len(cache.cluster.pods)),
            ("assumed_pods", "Pods given a node and not yet seen bound", len(cache.assumed)),
        ):
            yield GaugeMetricFamily(f"{_PREFIX}_{name}", meaning, float(value))
        for name, meaning, label, counts in (
            ("assumptions", "Picks, by what the watch then showed", "outcome", cache.outcomes),
            ("unreadable_objects", "Objects left out", "kind", dict(self._feed.unreadable)),
        ):
            family = CounterMetricFamily(f"{_PREFIX}_{name}", meaning, labels=[label])
            for key, count in counts.items():
                family.add_metric([key], count)
            yield family
