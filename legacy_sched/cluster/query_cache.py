"""The equivalence cache: an answer is kept with the data it was drawn from, under its own input."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np

# A column of 5,000 nodes takes 40 kB at most, so one memo stays below 80 MB.
_MOST_ANSWERS = 2048

P = ParamSpec("P")
R = TypeVar("R")
M = TypeVar("M", bound="QueryCache")


class QueryCache:
    """Data that remembers the questions put to it. Call `forget` when it changes."""

    def __init__(self) -> None:
        self.answers: Callable[..., Any] = self._answer_afresh
        self._remembers = False

    def forget(self) -> None:
        if self._remembers:
            self.answers, self._remembers = self._answer_afresh, False

    def _answer_afresh(self, *cached_query: Any) -> Any:
        self.answers, self._remembers = lru_cache(_MOST_ANSWERS)(self._answer), True
        return self.answers(*cached_query)

    def _answer(self, ask: Callable[..., Any], *arguments: Any) -> Any:
        answer = ask(self, *arguments)
        if isinstance(answer, np.ndarray):
            answer.flags.writeable = False
        return answer


def cached_query(ask: Callable[Concatenate[M, P], R]) -> Callable[Concatenate[M, P], R]:
    """Cache a function of a Memo. Its other arguments are positional and hashable."""

    @wraps(ask)
    def remembered(memo: M, /, *arguments: Any) -> Any:
        return memo.answers(ask, *arguments)

    return cast(Callable[Concatenate[M, P], R], remembered)
