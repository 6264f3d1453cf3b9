"""A document to a Configuration, held to what one release decodes and validates."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve, frozen

from legacy_sched.config import targets
from legacy_sched.config.durations import Duration
from legacy_sched.config.faults import extender_faults
from legacy_sched.config.modern import (
    GROUP,
    KIND,
    MULTI_POINT,
    POINTS,
    Configuration,
    ProfileConfig,
)
from legacy_sched.config.plugin_args import (
    ARGS,
    Args,
    Faults,
    bad_value,
    in_range,
    one_of,
    read_args,
    unknown_key_faults,
)
from legacy_sched.config.release import Release, Span
from legacy_sched.config.targets import Target
from legacy_sched.documents.document import Document, as_document
from legacy_sched.documents.errors import ConfigError, InputError
from legacy_sched.documents.findings import Finding, Place, fault
from legacy_sched.documents.sources import FilePath
from legacy_sched.documents.structure import salvage, unstructure
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.objects.pods import DEFAULT_SCHEDULER

ConfigLike = Configuration | Document | FilePath | Mapping[str, Any]

INITIAL_BACKOFF, MAX_BACKOFF = 1, 10
_LEASE, _RENEW, _RETRY = map(Duration.parse, ("15s", "10s", "2s"))
_TRANSLATE = "Run `legacy-sched translate` on this file."


@frozen
class Decoded:
    """A configuration whose fields are all in order. Its plugins have yet to be put together."""

    config: Configuration
    target: Target
    document: Document
    # For each profile, the args of built-in plugins by name, and where they stand.
    args: tuple[Mapping[str, tuple[Args, Document]], ...]
    faults: tuple[Finding, ...]


def as_config_document(given: ConfigLike | None) -> Document:
    """None stands for the defaults."""
    if given is None or isinstance(given, Configuration):
        header = {"apiVersion": targets.MODEL.api_version, "kind": KIND}
        return Document(header | unstructure(given or Configuration()))
    try:
        return as_document(given, f"one {KIND}")
    except InputError as error:
        raise ConfigError(*error.findings) from None


def version_of(document: Document) -> str:
    return str(document.at("apiVersion").value).removeprefix(f"{GROUP}/")


def decode(document: Document, release: Release) -> Decoded:
    """Raises ConfigError if the release does not read this kind or API version at all."""
    version, versions = version_of(document), targets.versions_of(release)
    if document.at("kind").value != KIND:
        cause = f"this is not a {KIND}"
        next_step = _TRANSLATE if document.at("kind").value == "Policy" else f"Write kind: {KIND}."
        raise ConfigError(fault("wrong-kind", document.place("kind"), cause, next_step))
    if version not in versions or document.at("apiVersion").value != f"{GROUP}/{version}":
        cause = (
            f"{release} does not load the apiVersion {version}, only "
            f"{listing(f'{GROUP}/{v}' for v in versions)}"
        )
        is_old = version in targets.API_VERSIONS or version.endswith("v1alpha1")
        next_step = _TRANSLATE if is_old else "Write one of those."
        raise ConfigError(
            fault("wrong-api-version", document.place("apiVersion"), cause, next_step)
        )
    target = Target(release, version)
    config, faults = salvage(document, Configuration)
    config = evolve(config, profiles=_named(config.profiles))
    cause, next_step = (
        "the scheduler refuses a repeated key",
        "Keep one, with all that it should hold.",
    )
    faults += (fault("repeated-key", place, cause, next_step) for place in document.repeated)
    faults += unknown_key_faults(document, Configuration)
    faults += _fields_of_other_releases(config, document, target)
    faults += _setting_faults(config, document, release)
    faults += extender_faults(config.extenders, document.at("extenders"))
    all_args: list[dict[str, tuple[Args, Document]]] = []
    for number, profile in enumerate(config.profiles):
        part = document.at("profiles", number)
        faults += _profile_faults(profile, config.profiles[:number], part, target)
        all_args.append(args := {})
        for position, entry in enumerate(profile.plugin_config):
            if entry.name in ARGS and entry.name in target.points:
                given = part.at("pluginConfig", position, "args")
                read, undecodable = read_args(entry.name, given, target.api_version)
                args[entry.name] = read, given
                # NodeResourcesFit checks its own args, and so only if it is enabled.
                faults += undecodable or (
                    () if entry.name == "NodeResourcesFit" else read.faults(given)
                )
    return Decoded(config, target, document, tuple(all_args), tuple(faults))


def _named(profiles: tuple[ProfileConfig, ...]) -> tuple[ProfileConfig, ...]:
    lone = profiles or (ProfileConfig(),)
    if len(lone) == 1 and lone[0].scheduler_name is None:
        return (evolve(lone[0], scheduler_name=DEFAULT_SCHEDULER),)
    return profiles


def _unknown_here(place: Place, target: Target) -> Finding:
    cause = f"{target.release} refuses this field in {target.version}"
    return fault("unknown-field", place, cause, f"Remove it. {_TRANSLATE}")


def _fields_of_other_releases(config: Configuration, document: Document, target: Target) -> Faults:
    for key, (releases, last_version) in targets.FIELDS.items():
        value = document.at(key).value
        is_known = target.release in releases and target.is_at_most(last_version)
        # From 1.23 an address is tolerated only if its port, 0, says that it is not used.
        serves = key.endswith("Address") and value and not str(value).endswith(":0")
        if value is not None and (not is_known or (serves and target.release.minor >= 23)):
            yield _unknown_here(document.place(key), target)


def _setting_faults(config: Configuration, document: Document, release: Release) -> Faults:
    yield from in_range(document, "parallelism", config.parallelism, 1)
    yield from in_range(
        document, "percentageOfNodesToScore", config.percentage_of_nodes_to_score, 0, 100
    )
    yield from in_range(document.at("clientConnection"), "burst", config.client_connection.burst, 0)
    initial, longest = backoff_of(config)
    yield from in_range(document, "podInitialBackoffSeconds", initial, 1)
    yield from in_range(document, "podMaxBackoffSeconds", longest, initial)
    election, part = config.leader_election, document.at("leaderElection")
    if election.leader_elect is not False:
        locks = [lock for lock, releases in targets.RESOURCE_LOCKS.items() if release in releases]
        yield from one_of(part, "resourceLock", election.resource_lock or "leases", *locks)
        given = election.lease_duration, election.renew_deadline, election.retry_period
        lease, renew, retry = (
            (one.nanoseconds if one else 0) or usual.nanoseconds
            for one, usual in zip(given, (_LEASE, _RENEW, _RETRY), strict=True)
        )
        if not lease > renew > 1.2 * retry > 0:
            next_step = (
                "Make leaseDuration above renewDeadline, and that above 1.2 times retryPeriod."
            )
            yield bad_value(
                part.place(), "the periods of leader election do not fit together", next_step
            )


def backoff_of(config: Configuration) -> tuple[int, int]:
    initial, longest = config.pod_initial_backoff_seconds, config.pod_max_backoff_seconds
    return (
        INITIAL_BACKOFF if initial is None else initial,
        MAX_BACKOFF if longest is None else longest,
    )


def _profile_faults(
    profile: ProfileConfig, earlier: tuple[ProfileConfig, ...], part: Document, target: Target
) -> Iterator[Finding]:
    name, percentage = profile.scheduler_name, profile.percentage_of_nodes_to_score
    if not name or any(other.scheduler_name == name for other in earlier):
        cause = f'two profiles are named "{name}"' if name else "this profile has no name"
        yield bad_value(part.place("schedulerName"), cause, "Give each profile a name of its own.")
    yield from in_range(part, "percentageOfNodesToScore", percentage, 0, 100)
    if percentage is not None and target.release not in targets.PERCENTAGE_PER_PROFILE:
        yield _unknown_here(part.place("percentageOfNodesToScore"), target)
    for point in profile.plugins:
        if point not in (*POINTS, MULTI_POINT, *targets.POINTS_IN):
            next_step = did_you_mean(point, (*POINTS, MULTI_POINT)) + "Mend it or remove it."
            yield fault(
                "unknown-field",
                part.place("plugins", point),
                "there is no such extension point",
                next_step,
            )
        elif target.release not in targets.POINTS_IN.get(point, Span()):
            yield _unknown_here(part.place("plugins", point), target)
    for position, entry in enumerate(profile.plugin_config):
        place = part.place("pluginConfig", position)
        if any(other.name == entry.name for other in profile.plugin_config[:position]):
            yield bad_value(place, f"{entry.name} has args twice", "Merge the two entries.")
        if entry.name in targets.refused_in_plugin_config(target):
            cause = f"{target.release} refuses args for {entry.name}, which it no longer has"
            yield fault(
                "unknown-plugin", place, cause, f"Remove the entry. {_TRANSLATE}", entry.name
            )
