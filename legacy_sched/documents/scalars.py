"""What an unquoted YAML scalar means to Kubernetes.

PyYAML would read `1:30` as 90 and a date as a datetime, and would leave `y` and `1e3` as text.
"""

import math
import re
from functools import lru_cache

from legacy_sched.documents.limits import MAX_NUMBER_LENGTH

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    spelling: value
    for value, words in [(True, "y yes true on"), (False, "n no false off"), (None, "null ~")]
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9][0-9]*|0)")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


class NumberTooLongError(ValueError):
    pass


@lru_cache(maxsize=4096)
def resolve(text: str) -> Scalar:
    if not text or text in _WORDS:
        return _WORDS.get(text)
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    base = 8 if _OCTAL.fullmatch(digits) else 0 if _INTEGER.fullmatch(digits) else None
    if base is not None:
        return integer(digits, base)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := real(digits)):
        # Kubernetes turns YAML into JSON first, which writes 2.0 as 2.
        return int(number) if number.is_integer() and abs(number) < 1e21 else number
    return text


def integer(text: str, base: int = 10) -> int:
    return int(_bounded(text), base)


def real(text: str) -> float:
    return float(_bounded(text))


def _bounded(number: str) -> str:
    if len(number) > MAX_NUMBER_LENGTH:
        raise NumberTooLongError
    return number
