"""Why a release would refuse its logging flags, each of which has a value that it can read."""

import re
from collections.abc import Iterator, Mapping

from legacy_sched.releases.gates import GO_BOOLEANS
from legacy_sched.releases.refusal import Refusal
from legacy_sched.releases.release import Release, Span

_NEEDS_ALPHA_GATE = Span(25)
_JSON_NEEDS_BETA_GATE = Span(24)
_JSON_TAKES_FLUSH_FREQUENCY = Span(23)
_NEEDS_TIME_TO_FLUSH = Span(24)
_REFUSES_NEGATIVE_VERBOSITY = Span(23)

_OFF, _ON = "0|f|F|false|False|FALSE", "1|t|T|true|True|TRUE"
_ZERO = "[0.]+[a-zA-Z]*"
# Beside the JSON format, each must keep its default.
_TEXT_ONLY = {
    **dict.fromkeys(["add-dir-header", "alsologtostderr", "one-output"], _OFF),
    **dict.fromkeys(["skip-headers", "skip-log-headers"], _OFF),
    **dict.fromkeys(["log-dir", "log-file", "vmodule"], ""),
    "logtostderr": _ON,
    "log-backtrace-at": "(:0)?",
    "log-file-max-size": "1800",
    "stderrthreshold": "(?i)2|error",
}
# Likewise without the gate LoggingAlphaOptions.
_ALPHA = {
    **dict.fromkeys(["log-json-split-stream", "log-text-split-stream"], _OFF),
    **dict.fromkeys(["log-json-info-buffer-size", "log-text-info-buffer-size"], _ZERO),
}


def log_refusals(flags: Mapping[str, str], gates: str, release: Release) -> Iterator[Refusal]:
    """`gates` is the text of --feature-gates."""
    if flags.get("logging-format") == "json":
        flush = {} if release in _JSON_TAKES_FLUSH_FREQUENCY else {"log-flush-frequency": "5s"}
        for flag in _changed(flags, _TEXT_ONLY | flush):
            yield Refusal(flag, f"{flag} does not go with --logging-format=json", "Remove it.")
        if release in _JSON_NEEDS_BETA_GATE and _level_is(gates, "Beta", default=True) is False:
            cause = "--logging-format=json needs the feature gate LoggingBetaOptions, which is off"
            yield Refusal("--logging-format", cause, "Set LoggingBetaOptions=true.")
    if release in _NEEDS_ALPHA_GATE and _level_is(gates, "Alpha", default=False) is False:
        for flag in _changed(flags, _ALPHA):
            cause = f"{flag} needs the feature gate LoggingAlphaOptions, which is off"
            yield Refusal(flag, cause, "Remove it, or set LoggingAlphaOptions=true.")
    frequency = flags.get("log-flush-frequency", "5s")
    if release in _NEEDS_TIME_TO_FLUSH and re.fullmatch(f"-.*|{_ZERO}", frequency):
        cause = "--log-flush-frequency is not above 0"
        yield Refusal("--log-flush-frequency", cause, "Give it a time such as 5s.")
    if release in _REFUSES_NEGATIVE_VERBOSITY and flags.get("v", "").startswith(("-", "+")):
        yield Refusal("--v", "the value of --v has a sign", "Give it a whole number, such as 2.")


def _changed(flags: Mapping[str, str], defaults: Mapping[str, str]) -> Iterator[str]:
    for name, default in defaults.items():
        if name in flags and not re.fullmatch(default, flags[name]):
            yield f"--{name}"


def _level_is(gates: str, level: str, default: bool) -> bool | None:
    """Whether the logging options of that level are on. None if the gates cannot be read."""
    entries = (entry.partition("=") for entry in gates.split(",") if entry.strip())
    values = {name.rpartition(":")[2].strip(): value.strip() for name, _, value in entries}
    if not all(value in GO_BOOLEANS for value in values.values()):
        return None
    value = values.get(f"Logging{level}Options", values.get(f"All{level}"))
    return default if value is None else GO_BOOLEANS[value]
