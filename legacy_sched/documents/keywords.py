"""Lets `help()` name the keywords that a function takes through `**Unpack[...]`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar, get_args

F = TypeVar("F", bound=Callable[..., Any])


def naming_its_keywords(function: F) -> F:
    """Add to a function's docstring the keywords that its signature shows only as `Unpack[...]`."""
    *_, rest = inspect.signature(function).parameters.values()
    (fields,) = get_args(rest.annotation)
    listed = textwrap.fill(f"Further keywords: {', '.join(fields.__annotations__)}.", width=92)
    function.__doc__ = f"{inspect.getdoc(function) or ''}\n\n{listed}".strip()
    return function
