"""Reads a FoundScheduler: its settings, from the file or flags in force, and its Algorithm."""

import base64
import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve, fields, frozen

from legacy_sched.config.extenders import Extender, TlsConfig
from legacy_sched.config.lint import ignored_key, repeated_keys
from legacy_sched.config.modern import CommonSettings, Configuration, LeaderElection, ProfileConfig
from legacy_sched.config.v1alpha1 import API_VERSIONS, OldConfiguration, OldLeaderElection
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.schema import unknown_keys
from legacy_sched.documents.structure import structure_leniently, unstructure
from legacy_sched.documents.text import listing
from legacy_sched.policy.algorithm import Algorithm, ResolveOptions
from legacy_sched.policy.feature_gates import gated_copy
from legacy_sched.policy.options import MAIN_LOCK, SYSTEM_NAMESPACE, read_old_configuration
from legacy_sched.policy.resolution import resolve_policy, resolve_provider
from legacy_sched.profiles.field_checks import validate_keys
from legacy_sched.releases import flags as known_flags
from legacy_sched.releases import policies as old
from legacy_sched.releases import targets
from legacy_sched.releases.gates import is_known


@frozen
class Settings:
    """The old scheduler's settings under modern field names, not yet adapted to a target."""

    config: Configuration
    hard_pod_affinity_weight: int
    feature_gates: Mapping[str, bool]
    findings: tuple[Finding, ...]

    @property
    def preempts(self) -> bool:
        return not self.config.disable_preemption and self.feature_gates.get("PodPriority", True)


def settings_of(found: FoundScheduler) -> Settings:
    options = found.launch.options
    from_flags = options.from_flags_alone()
    if found.config is None:
        weight = from_flags.hard_pod_affinity_symmetric_weight
        return Settings(_modernized(from_flags), weight or 1, options.feature_gates, ())
    config, hard_weight, findings = _read(found.config.document)
    ignored = [flag for flag in options.flags if flag in known_flags.SETTINGS]
    # From 1.22 the flags of leader election override the file. The others never did.
    if (
        found.source and found.source in targets.ELECTION_FLAGS_OVERRIDE_FILE
    ) or config.version in ("v1beta2", "v1beta3", "v1"):
        flagged = {
            field.name: getattr(from_flags.leader_election, field.name)
            for field in fields(LeaderElection)
        }
        changes = {name: value for name, value in flagged.items() if value is not None}
        election = evolve(config.leader_election, **changes)
        findings += _overridden_by_flags(config.leader_election, election, found.config.document)
        config = evolve(config, leader_election=election)
        ignored = [flag for flag in ignored if not flag.startswith("leader")]
    if ignored and not found.launch.installer:
        findings.append(_ignored_flags([f"--{flag}" for flag in ignored], options.place or Place()))
    return Settings(config, hard_weight or 1, options.feature_gates, tuple(findings))


def algorithm_of(
    found: FoundScheduler, settings: Settings, skip_unknown: bool, strict: bool = False
) -> Algorithm:
    gates = {name: on for name, on in settings.feature_gates.items() if is_known(name)}
    registry = gated_copy(found.registry, gates)
    options = ResolveOptions(
        registry, found.source, strict, skip_unknown, settings.hard_pod_affinity_weight
    )
    if found.algorithm:
        algorithm = found.algorithm
    elif found.policy is None:
        algorithm = resolve_provider(found.provider or old.DEFAULT_PROVIDER, options)
    else:
        document = found.policy.document
        if document.path:  # no scheduler parses the text of the file around it
            document = evolve(document, source=evolve(document.source, data=None))
        algorithm = resolve_policy(document, options)
    findings = [*found.findings, *settings.findings, *algorithm.findings]
    findings += _overridden_by_policy(found, settings, algorithm)
    if found.config and settings.config.extenders and not algorithm.extenders:
        listed = settings.config.extenders
        places = tuple(found.config.document.place("extenders", n) for n in range(len(listed)))
        algorithm = evolve(algorithm, extenders=listed, extender_places=places)
    return evolve(algorithm, findings=tuple(findings))


def _overridden_by_policy(
    found: FoundScheduler, settings: Settings, algorithm: Algorithm
) -> Iterator[Finding]:
    """Warnings for settings of the configuration or flags that the Policy overrides."""
    place = found.config.document.place() if found.config else found.launch.options.place
    advice = "If you meant the other value, write it in the new file."
    if settings.config.extenders and algorithm.extenders:
        cause = "the configuration's extenders are left out, as the Policy lists its own"
        yield Finding(
            Code.SETTING_DROPPED, Level.WARNING, "extenders", cause, advice, place or Place()
        )
    key, weight = "hardPodAffinitySymmetricWeight", settings.hard_pod_affinity_weight
    if weight not in (1, algorithm.hard_pod_affinity_weight):
        cause = f"{key} {weight} is left out, as the Policy sets its own"
        yield Finding(Code.SETTING_DROPPED, Level.WARNING, key, cause, advice, place or Place())


def _overridden_by_flags(
    in_file: LeaderElection, in_force: LeaderElection, document: Document
) -> Iterator[Finding]:
    after = unstructure(in_force)
    for key, value in unstructure(in_file).items():
        if value != after[key]:
            was, now = json.dumps(value), json.dumps(after[key])
            cause = f"{key} changes from {was} to {now}, as a flag overrode the file"
            advice = "If you meant the file's value, restore it in the new file."
            place = document.place("leaderElection", key)
            yield Finding(Code.SETTING_CHANGED, Level.WARNING, key, cause, advice, place)


def with_key_files(
    extenders: Sequence[Extender], files: Mapping[str, bytes]
) -> tuple[Extender, ...]:
    """Fill in the certificates that tlsConfig names by path, from inputs of the same file name."""

    def filled(tls: TlsConfig) -> TlsConfig:
        return evolve(
            tls,
            ca_data=tls.ca_data or content(tls.ca_file),
            cert_data=tls.cert_data or content(tls.cert_file),
            key_data=tls.key_data or content(tls.key_file),
        )

    def content(path: str) -> str:
        return base64.b64encode(files.get(posixpath.basename(path), b"")).decode()

    return tuple(
        evolve(one, tls_config=filled(one.tls_config)) if one.tls_config else one
        for one in extenders
    )


def _read(document: Document) -> tuple[Configuration, int | None, list[Finding]]:
    """Returns the configuration, its hard pod affinity weight, and warnings of ignored keys."""
    document.check_size()
    if document.at("apiVersion").value not in API_VERSIONS:
        return _with_profiles(document), _hard_weight_in(document), []
    given = read_old_configuration(document)
    hard_weight = given.hard_pod_affinity_symmetric_weight
    return _modernized(given), hard_weight, list(_ignored_keys(document))


def _ignored_flags(flags: list[str], place: Place) -> Finding:
    cause = f"{listing(flags)} had no effect because --config is set, so the file's values are used"
    advice = "If you meant the flags' values, write them in the new file."
    return Finding(Code.FLAG_IGNORED, Level.WARNING, flags[0], cause, advice, place)


def _modernized(given: OldConfiguration) -> Configuration:
    common = {field.name: getattr(given, field.name) for field in fields(CommonSettings)}
    profile = ProfileConfig(given.scheduler_name, None, given.plugins, given.plugin_config)
    return evolve(
        Configuration(**common),
        leader_election=_one_lock(given.leader_election),
        profiles=(profile,),
    )


def _one_lock(given: OldLeaderElection) -> LeaderElection:
    """Merge lockObjectName and lockObjectNamespace into resourceName and resourceNamespace.

    Where both spellings are given, the one that is not the default counts.
    """

    def either(new: str | None, former: str | None, default: str) -> str | None:
        return new if new and new != default else former or new

    election = LeaderElection(
        **{field.name: getattr(given, field.name) for field in fields(LeaderElection)}
    )
    return evolve(
        election,
        resource_name=either(given.resource_name, given.lock_object_name, MAIN_LOCK),
        resource_namespace=either(
            given.resource_namespace, given.lock_object_namespace, SYSTEM_NAMESPACE
        ),
    )


def _with_profiles(document: Document) -> Configuration:
    # v1alpha2 spells extenders as a Policy does, so they are read later, with its profiles.
    if text_at(document, "apiVersion").endswith("/v1alpha2"):
        rest = {key: value for key, value in document.value.items() if key != "extenders"}
        document = evolve(document, value=rest)
    config, errors = structure_leniently(document, Configuration)
    if errors := [*errors, *validate_keys(document, Configuration)]:
        raise ConfigError(*errors)
    return config


def _hard_weight_in(document: Document) -> int | None:
    weights = (
        entry.at("args", "hardPodAffinityWeight").value
        for entry in document.entries("profiles", 0, "pluginConfig")
    )
    return next((weight for weight in weights if type(weight) is int), None)


def _ignored_keys(document: Document) -> Iterator[Finding]:
    for unknown in unknown_keys(document, OldConfiguration):
        yield ignored_key(unknown.place, unknown.likely, "v1alpha1 ignored this key")
    yield from repeated_keys(document)
