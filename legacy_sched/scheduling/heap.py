"""A heap of keys that can be moved and removed. Equal ranks leave in order of arrival."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import Any


class KeyedHeap:
    def __init__(self) -> None:
        self._heap: list[tuple[Any, int, str]] = []
        self._live: dict[str, int] = {}
        self._arrivals = count()

    def __len__(self) -> int:
        return len(self._live)

    def __contains__(self, key: str) -> bool:
        return key in self._live

    def __iter__(self) -> Iterator[str]:
        """In no order of rank."""
        return iter(self._live)

    def push(self, key: str, rank: Any) -> None:
        self._live[key] = arrival = next(self._arrivals)
        heapq.heappush(self._heap, (rank, arrival, key))

    def discard(self, key: str) -> None:
        self._live.pop(key, None)

    def lowest(self) -> Any:
        """The rank of the key that is next; None if there is none."""
        while self._heap and self._live.get(self._heap[0][2]) != self._heap[0][1]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def take(self) -> str:
        """Remove the key that is next. There must be one."""
        while True:
            _, arrival, key = heapq.heappop(self._heap)
            if self._live.get(key) == arrival:
                del self._live[key]
                return key

    def pop(self) -> str | None:
        return self.take() if self._live else None
