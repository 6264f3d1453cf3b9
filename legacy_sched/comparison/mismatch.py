"""The finding for a setting that is not what is called for."""

from typing import Any

from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import listing

ADVICE = "If that is not meant, take the value from `legacy-sched translate`."


def differs(
    code: str, subject: str, what: str, wanted: Any, given: Any, effect: str = "", **data: Any
) -> Finding:
    message = f"{what} is {_shown(given)} instead of {_shown(wanted)}{effect}"
    return Finding(
        code,
        Level.WARNING,
        subject,
        message,
        ADVICE,
        data={"expected": wanted, "actual": given, **data},
    )


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return (listing(value) if isinstance(value, list) else str(value)) or "none"
