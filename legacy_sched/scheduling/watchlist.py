"""Which waiting pods care about what, so that a change need not be put to every one of them."""

from collections.abc import Hashable, Iterable, Mapping

from legacy_sched.cluster.stores import discard
from legacy_sched.objects.selectors import LabelSelector

_ANY_LABELS = "any labels"
# Many workloads have the same value under these, so any other label makes a better topic.
_SHARED_KEYS = ("app.kubernetes.io/component", "app.kubernetes.io/managed-by", "component")


class Watchlist:
    def __init__(self) -> None:
        self._watchers: dict[Hashable, dict[str, None]] = {}
        self._topics: dict[str, Iterable[Hashable]] = {}

    def add(self, key: str, topics: Iterable[Hashable]) -> None:
        self.discard(key)
        self._topics[key] = distinct = dict.fromkeys(topics)
        for topic in distinct:
            self._watchers.setdefault(topic, {})[key] = None

    def discard(self, key: str) -> None:
        for topic in self._topics.pop(key, ()):
            discard(self._watchers, topic, key)

    def watching(self, topics: Iterable[Hashable]) -> list[str]:
        return list({key: None for topic in topics for key in self._watchers.get(topic, ())})


def topics_of_selector(selector: LabelSelector | None) -> list[Hashable]:
    """Any labels that the selector matches have one of these among their topics."""
    if selector is None:
        return []
    shared = {label: [label] for label in selector.match_labels.items() if label[0] in _SHARED_KEYS}
    anchors = selector.rarest_anchors(shared)
    return [_ANY_LABELS] if anchors is None else [*anchors]


def topics_of_labels(labels: Mapping[str, str]) -> list[Hashable]:
    return [_ANY_LABELS, *labels.items()]
