"""The objects of one kind, and the index that finds those which select a pod."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from legacy_sched.cluster.query_cache import QueryCache, cached_query
from legacy_sched.objects.base import Object
from legacy_sched.objects.selectors import Labels, LabelSelector
from legacy_sched.objects.workloads import Selecting

T = TypeVar("T")
O = TypeVar("O", bound=Object)  # noqa: E741
S = TypeVar("S", bound=Selecting)


class Store(QueryCache, Generic[O]):
    """Keyed by `namespace/name`, or by name alone for a kind that has no namespace."""

    def __init__(self, objects: Iterable[O] = ()) -> None:
        super().__init__()
        self._objects = {found.key: found for found in objects}

    def __len__(self) -> int:
        return len(self._objects)

    def __iter__(self) -> Iterator[O]:
        return iter(self._objects.values())

    def get(self, key: str) -> O | None:
        return self._objects.get(key)

    def put(self, found: O) -> None:
        self._objects[found.key] = found
        self.forget()

    def remove(self, key: str) -> None:
        del self._objects[key]
        self.forget()


class SelectorIndex(Generic[T]):
    """Finds the items whose selector matches some labels, indexed by a label that it requires."""

    def __init__(self) -> None:
        self._filed: dict[tuple[str, str] | None, list[tuple[LabelSelector, T]]] = {}

    def add(self, selector: LabelSelector, item: T) -> None:
        anchors = selector.anchors()
        for label in [None] if anchors is None else anchors:
            self._filed.setdefault(label, []).append((selector, item))

    def matching(self, labels: Mapping[str, str]) -> list[T]:
        return [
            item
            for label in (None, *labels.items())
            for selector, item in self._filed.get(label, ())
            if selector.matches(labels)
        ]


@cached_query
def selectors_of(store: Store[S], namespace: str, labels: Labels) -> tuple[LabelSelector, ...]:
    """The store's selectors that match a pod with these labels, sorted by their object's name."""
    index = _by_namespace(store).get(namespace)
    return tuple(selector for _, selector in sorted(index.matching(labels))) if index else ()


@cached_query
def _by_namespace(store: Store[S]) -> dict[str, SelectorIndex[tuple[str, LabelSelector]]]:
    indexes: dict[str, SelectorIndex[tuple[str, LabelSelector]]] = {}
    for found in store:
        if (selector := found.selector) is not None:
            if found.namespace not in indexes:
                indexes[found.namespace] = SelectorIndex()
            indexes[found.namespace].add(selector, (found.name, selector))
    return indexes
