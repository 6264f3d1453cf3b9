"""Why a release of kube-scheduler would refuse a command line.

Only what is certain is refused. No value is repeated in a message, as it may be a secret.
"""

import re
from collections.abc import Generator, Iterator, Sequence

from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.releases.flag_values import KINDS, go_integer
from legacy_sched.releases.flags import (
    FLAGS,
    POLICY_FLAGS,
    SWITCHES,
    TOLERATED,
    has_flag,
)
from legacy_sched.releases.gate_refusals import emulated_release, gate_refusals
from legacy_sched.releases.gates import GO_BOOLEANS
from legacy_sched.releases.log_refusals import log_refusals
from legacy_sched.releases.refusal import OLDEST_RUN, Refusal, came_or_went
from legacy_sched.releases.release import NEWEST_KNOWN, Release, Span
from legacy_sched.releases.targets import ELECTION_FLAGS_OVERRIDE_FILE, RESOURCE_LOCKS

__all__ = ["Refusal", "refusals"]

# Every value of each flag, in order.
Given = dict[str, list[str]]

_PLACEHOLDER = "UNRENDERED_"
# Earlier releases came inside hyperkube, where they also took the flags of other programs.
_ALL_FLAGS_LISTED = Span(17, NEWEST_KNOWN.minor)
_REFUSES_STRAY_WORDS = Span(20)
_TAKES_UNDERSCORES = Span(23)
_TAKES_ANY_METRICS_VERSION = Span(19, 21)
_NAME = re.compile(r"[A-Za-z0-9_.-]{0,60}")
_PERIODS = [f"leader-elect-{name}" for name in ("lease-duration", "renew-deadline", "retry-period")]
_MIGRATE = "Run `legacy-sched migrate` to turn the Policy into a profile for --config."
_INSTEAD = {
    **dict.fromkeys([*POLICY_FLAGS, "algorithm-provider"], _MIGRATE),
    "scheduler-name": "Set profiles[].schedulerName in the file that --config names.",
    "hard-pod-affinity-symmetric-weight": "Set InterPodAffinity's hardPodAffinityWeight instead.",
    "address": "Remove it; --bind-address is the address for HTTPS.",
    "port": "Remove it; --secure-port is the port for HTTPS.",
    "lock-object-name": "Use --leader-elect-resource-name.",
    "lock-object-namespace": "Use --leader-elect-resource-namespace.",
}


def refusals(arguments: Sequence[str], release: Release) -> Iterator[Refusal]:
    """`arguments` are the words after the program's name."""
    if release >= OLDEST_RUN:
        yield from dict.fromkeys(_refusals(arguments, release))


def _refusals(arguments: Sequence[str], release: Release) -> Iterator[Refusal]:
    given = yield from _read(arguments, release)
    known = {name: list(filter(_is_literal, values)) for name, values in given.items()}
    last = {name: values[-1] for name, values in given.items() if _is_literal(values[-1])}
    for name, values in known.items():
        kind = KINDS[FLAGS[name].kind]
        if not all(map(kind.takes, values)):
            last.pop(name, None)
            cause = f"the value of --{name} is not one that it takes"
            yield Refusal(f"--{name}", cause, f"Give it {kind.expected}.")
    emulated = emulated_release(known.get("emulated-version", []), release)
    if isinstance(emulated, Refusal):
        yield emulated
    is_clear = known.get("emulated-version") == given.get("emulated-version")
    acts_as = emulated if is_clear and isinstance(emulated, Release) else None
    yield from gate_refusals(known.get("feature-gates", []), release, acts_as)
    yield from log_refusals(last, ",".join(given.get("feature-gates", [])), release)
    yield from _exits_at_once(last)
    yield from _ports_and_metrics(last, release)
    yield from _client_and_lock(last, given, release)


def _is_literal(text: str) -> bool:
    """False if a template, the kubelet or a shell has yet to fill it in."""
    return _PLACEHOLDER not in text and "$" not in text


def _read(arguments: Sequence[str], release: Release) -> Generator[Refusal, None, Given]:
    """Split the words as pflag does. Returns the flags that the release has."""
    given: Given = {}
    words = list(reversed(arguments))
    previous = ""
    while words:
        word = words.pop()
        if word == "--":
            for stray in filter(_is_literal, reversed(words)):
                yield from _stray(stray, "--", release)
            break
        spelling, value = _split(word)
        name = {"-v": "v", "-h": "help"}.get(spelling, spelling.removeprefix("--"))
        name = name.replace("_", "-") if release in _TAKES_UNDERSCORES else name
        if _is_literal(spelling) and (word == "-" or not word.startswith("-")):
            if _is_literal(word):
                yield from _stray(word, previous, release)
            continue
        previous = spelling if _NAME.fullmatch(spelling) else ""
        if not has_flag(name, release):
            if _is_literal(spelling) and _PLACEHOLDER not in word:
                yield from _unknown(spelling, release)
            # Its value, if it has one, is not a second mistake.
            if value is None and name not in SWITCHES and words and not words[-1].startswith("-"):
                words.pop()
        elif value is not None or name in SWITCHES:
            given.setdefault(name, []).append("true" if value is None else value)
        elif words:
            given.setdefault(name, []).append(words.pop())
        else:
            yield Refusal(spelling, f"{spelling} has no value", f"Write {spelling}=VALUE.")
    return given


def _split(word: str) -> tuple[str, str | None]:
    if re.match("-v[0-9]", word):
        return "-v", word[2:]
    spelling, equals, value = word.partition("=")
    return spelling, value if equals else None


def _stray(word: str, previous: str, release: Release) -> Iterator[Refusal]:
    if not word or release not in _REFUSES_STRAY_WORDS:
        return
    name = word.partition("=")[0].strip().lstrip("-\u2013\u2014")
    if word in GO_BOOLEANS and previous.removeprefix("--") in SWITCHES:
        cause = f'"{word}" after {previous} is a word of its own, and the scheduler takes none'
        yield Refusal(word, cause, f"Write {previous}={word}.")
    elif name in FLAGS and previous != "--":
        yield Refusal(name, f"{name} does not start with two plain dashes", f"Write --{name}.")
    elif word.rpartition("/")[2] == "kube-scheduler":
        cause = "kube-scheduler is given its own name as an argument"
        yield Refusal("kube-scheduler", cause, "Name the program only once.")
    else:
        where = f"after {previous}" if previous else "among the arguments"
        cause = f"a word {where} is neither a flag nor a flag's value"
        yield Refusal(previous or "arguments", cause, "Remove it, or join it to its flag with =.")


def _unknown(spelling: str, release: Release) -> Iterator[Refusal]:
    shown = _NAME.findall(spelling)[0]
    name = shown.lstrip("-").replace("_", "-")
    if has_flag(name, release):
        if spelling[len(shown) :][:1].isspace():
            cause = f"{shown} and what follows it are one word, with a space inside"
            yield Refusal(shown, cause, f"Write --{name}=VALUE, and each flag as its own item.")
        else:
            yield Refusal(
                shown, f"{release} cannot read {shown} as it is spelt", f"Write --{name}."
            )
    elif name in FLAGS:
        cause = f"{release} has no {shown}: {came_or_went(FLAGS[name].releases, release)}"
        yield Refusal(shown, cause, _INSTEAD.get(name, "Remove it."), is_unknown=True)
    elif release in _ALL_FLAGS_LISTED:
        yield Refusal(shown, f"{release} has no {shown}", _guess(name, release), is_unknown=True)


def _guess(name: str, release: Release) -> str:
    if name.startswith("policy") and not has_flag(POLICY_FLAGS[0], release):
        return _MIGRATE
    flags = [flag for flag in FLAGS if release in FLAGS[flag].releases]
    hint = did_you_mean(f"--{name}", [f"--{flag}" for flag in flags], 0.85)
    # As in --config-file and --scheduler-config, which are too far from --config by letters.
    if not hint and "config" in name.split("-"):
        hint = "Did you mean --config? "
    return f"{hint}Mend it or remove it." if hint else "Remove it."


def _exits_at_once(last: dict[str, str]) -> Iterator[Refusal]:
    for name in ("help", "version"):
        if last.get(name) == "raw" or GO_BOOLEANS.get(last.get(name, "")):
            yield Refusal(f"--{name}", f"--{name} makes the scheduler print and exit", "Remove it.")
    if last.get("write-config-to"):
        cause = "--write-config-to makes the scheduler write that file and exit"
        yield Refusal("--write-config-to", cause, "Remove it.")


def _ports_and_metrics(last: dict[str, str], release: Release) -> Iterator[Refusal]:
    if release == TOLERATED["port"] and go_integer(last.get("port", "0")):
        cause = f"{release} serves no plain HTTP, and takes no --port but 0"
        yield Refusal("--port", cause, _INSTEAD["port"])
    flag, before = "show-hidden-metrics-for-version", Release(release.minor - 1)
    if last.get(flag, "") not in ("", str(before)) and release not in _TAKES_ANY_METRICS_VERSION:
        cause = f"--{flag} on {release} takes only {before}"
        yield Refusal(f"--{flag}", cause, "Mend it or remove it.")


def _client_and_lock(last: dict[str, str], given: Given, release: Release) -> Iterator[Refusal]:
    has_file = "config" in given
    burst = go_integer(last.get("kube-api-burst", "1")) or 0
    if burst <= 0 and not has_file and not last.get("kube-api-qps", "1").startswith(("-", "0")):
        yield Refusal("--kube-api-burst", "--kube-api-burst is not above 0", "Give it 1 or more.")
    elects = GO_BOOLEANS.get(given.get("leader-elect", ["true"])[-1])
    flags_count = not has_file or release in ELECTION_FLAGS_OVERRIDE_FILE
    locks = [lock for lock, releases in RESOURCE_LOCKS.items() if release in releases]
    for period in _PERIODS if elects and flags_count else ():
        if re.fullmatch("[0.]+[a-z]*", last.get(period, "1s")):
            yield Refusal(f"--{period}", f"--{period} is 0", "Remove it to get the default.")
    if elects and flags_count and last.get("leader-elect-resource-lock", locks[0]) not in locks:
        cause = f"{release} has no such kind of lock, only {listing(locks)}"
        yield Refusal("--leader-elect-resource-lock", cause, "Give it leases.")
