"""The one form of a finding that says how a setting differs."""

from typing import Any

from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import listing

ADVICE = "If you did not intend that, take the value from `legacy-sched translate`."


def differs(
    code: Code, subject: str, what: str, wanted: Any, given: Any, effect: str = "", **data: Any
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
    if isinstance(value, float):
        return f"{value:g}"
    return (listing(value) if isinstance(value, list) else str(value)) or "none"
