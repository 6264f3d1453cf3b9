"""Which waiting pods care about what, so that a change need not be put to every one of them."""

from collections.abc import Hashable, Iterable, Mapping

from legacy_sched.objects.selectors import LabelSelector

_ANY_LABELS = "any labels"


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
            del self._watchers[topic][key]

    def watching(self, topics: Iterable[Hashable]) -> list[str]:
        return list({key: None for topic in topics for key in self._watchers.get(topic, ())})


def topics_of_selector(selector: LabelSelector | None) -> list[Hashable]:
    """Any labels that the selector matches have one of these among their topics."""
    if selector is None:
        return []
    anchors = selector.anchors()
    return [_ANY_LABELS] if anchors is None else [*anchors]


def topics_of_labels(labels: Mapping[str, str]) -> list[Hashable]:
    return [_ANY_LABELS, *labels.items()]
