"""The equivalence cache: each query's result is stored on the object that it was computed from."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np

# A column of 5,000 nodes takes 40 kB at most, so one cache stays below 80 MB.
_MOST_RESULTS = 2048

P = ParamSpec("P")
R = TypeVar("R")
M = TypeVar("M", bound="QueryCache")


class QueryCache:
    """Base class for data that caches `@cached_query` results. Call `forget` when it changes."""

    def __init__(self) -> None:
        self.answers: Callable[..., Any] = self._start_cache
        self._has_cache = False

    def forget(self) -> None:
        if self._has_cache:
            self.answers, self._has_cache = self._start_cache, False

    def _start_cache(self, *call: Any) -> Any:
        """Create the LRU cache on first use, so that `forget` is cheap for data never queried."""
        self.answers, self._has_cache = lru_cache(_MOST_RESULTS)(self._answer), True
        return self.answers(*call)

    def _answer(self, query: Callable[..., Any], *arguments: Any) -> Any:
        answer = query(self, *arguments)
        if isinstance(answer, np.ndarray):
            answer.flags.writeable = False
        return answer


def cached_query(query: Callable[Concatenate[M, P], R]) -> Callable[Concatenate[M, P], R]:
    """Cache a function's results on its first argument, which is a QueryCache.

    The other arguments form the cache key, and must be positional and hashable.
    """

    @wraps(query)
    def cached(cache: M, /, *arguments: Any) -> Any:
        return cache.answers(query, *arguments)

    return cast(Callable[Concatenate[M, P], R], cached)
