"""Everything around the rules, from whichever of file and flags was in force."""

import base64
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from attrs import asdict, evolve, fields, frozen

from legacy_sched.config import flags as known_flags
from legacy_sched.config import old_releases as old
from legacy_sched.config.extenders import Extender
from legacy_sched.config.gates import is_known
from legacy_sched.config.modern import CommonSettings, Configuration, LeaderElection, ProfileConfig
from legacy_sched.config.plugin_args import unknown_key_faults
from legacy_sched.config.release import LAST_WITH_POLICY
from legacy_sched.config.v1alpha1 import API_VERSIONS, OldConfiguration, OldLeaderElection
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.schema import unknown_keys
from legacy_sched.documents.structure import salvage
from legacy_sched.documents.text import listing
from legacy_sched.legacy.algorithm import Algorithm, Reading
from legacy_sched.legacy.feature_gates import gated_copy
from legacy_sched.legacy.options import MAIN_LOCK, SYSTEM_NAMESPACE, read_old_configuration
from legacy_sched.legacy.resolution import resolve_policy, resolve_provider


@frozen
class Settings:
    """In the modern spelling, but not yet fitted to any target."""

    config: Configuration
    hard_pod_affinity_weight: int
    feature_gates: Mapping[str, bool]
    findings: tuple[Finding, ...]

    @property
    def preempts(self) -> bool:
        return not self.config.disable_preemption and self.feature_gates.get("PodPriority", True)


def settings_of(found: FoundScheduler) -> Settings:
    options = found.launch.options
    findings: list[Finding] = []
    hard_weight: int | None
    from_flags = options.from_flags_alone()
    document = found.config.document if found.config else None
    if document is None or document.at("apiVersion").value in API_VERSIONS:
        given = from_flags if document is None else read_old_configuration(document)
        config, hard_weight = _modernized(given), given.hard_pod_affinity_symmetric_weight
        findings += _ignored_keys(document) if document else ()
    else:
        config, hard_weight = _with_profiles(document), _hard_weight_in(document)
    if document is not None:
        # From 1.22 the flags of leader election override the file. The others never did.
        overriding = found.source == LAST_WITH_POLICY or config.version in (
            "v1beta2",
            "v1beta3",
            "v1",
        )
        if overriding:
            flagged = asdict(_modernized(from_flags).leader_election, recurse=False)
            election = evolve(
                config.leader_election, **{k: v for k, v in flagged.items() if v is not None}
            )
            config = evolve(config, leader_election=election)
        idle = [
            f"--{f}"
            for f in options.flags
            if f in known_flags.SETTINGS and not (overriding and f.startswith(("leader", "lock")))
        ]
        if idle and not found.launch.installer:
            cause = (
                f"beside --config, {listing(idle)} had no effect, and the file's values are used"
            )
            advice = "If you meant the flags' values, write them in the new file."
            findings.append(
                Finding(
                    "flag-ignored", Level.WARNING, idle[0], cause, advice, options.place or Place()
                )
            )
    return Settings(config, hard_weight or 1, options.feature_gates, tuple(findings))


def algorithm_of(
    found: FoundScheduler, settings: Settings, skip_unknown: bool, strict: bool = False
) -> Algorithm:
    registry = gated_copy(
        None, {name: on for name, on in settings.feature_gates.items() if is_known(name)}
    )
    reading = Reading(
        registry, found.source, strict, skip_unknown, settings.hard_pod_affinity_weight
    )
    if found.policy is None:
        algorithm = resolve_provider(found.provider or old.DEFAULT_PROVIDER, reading)
    else:
        algorithm = resolve_policy(found.policy.document, reading)
    if found.config and settings.config.extenders and not algorithm.extenders:
        listed = settings.config.extenders
        places = tuple(found.config.document.place("extenders", n) for n in range(len(listed)))
        algorithm = evolve(algorithm, extenders=listed, extender_places=places)
    return evolve(algorithm, findings=(*found.findings, *settings.findings, *algorithm.findings))


def with_key_files(
    extenders: Sequence[Extender], files: Mapping[str, bytes]
) -> tuple[Extender, ...]:
    """Fill in the certificates that tlsConfig names by path, from inputs of the same file name."""

    def filled(extender: Extender) -> Extender:
        tls = extender.tls_config
        for kind in ("ca", "cert", "key") if tls else ():
            content = files.get(posixpath.basename(getattr(tls, f"{kind}_file")))
            if tls and content and not getattr(tls, f"{kind}_data"):
                tls = evolve(tls, **{f"{kind}_data": base64.b64encode(content).decode()})  # type: ignore[arg-type]
        return evolve(extender, tls_config=tls)

    return tuple(map(filled, extenders))


def _modernized(given: OldConfiguration) -> Configuration:
    common = {field.name: getattr(given, field.name) for field in fields(CommonSettings)}
    profile = ProfileConfig(given.scheduler_name, None, given.plugins, given.plugin_config)
    return evolve(
        Configuration(**common),
        leader_election=_one_lock(given.leader_election),
        profiles=(profile,),
    )


def _one_lock(given: OldLeaderElection) -> LeaderElection:
    """Where both spellings of the lock's name are given, the one that is not the default counts."""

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
    if str(document.at("apiVersion").value).endswith(
        "/v1alpha2"
    ):  # its extenders are spelt as a Policy's
        document = evolve(
            document, value={k: v for k, v in document.value.items() if k != "extenders"}
        )
    config, faults = salvage(document, Configuration)
    if faults := [*faults, *unknown_key_faults(document, Configuration)]:
        raise ConfigError(*faults)
    return config


def _hard_weight_in(document: Document) -> int | None:
    weights = (
        entry.at("args", "hardPodAffinityWeight").value
        for entry in document.entries("profiles", 0, "pluginConfig")
    )
    return next((weight for weight in weights if type(weight) is int), None)


def _ignored_keys(document: Document) -> Iterator[Finding]:
    for unknown in unknown_keys(document, OldConfiguration):
        advice = (
            f"If {unknown.likely} was meant, mend it and run this again."
            if unknown.likely
            else "Remove it."
        )
        cause = "v1alpha1 ignored this key, so it had no effect and is left out"
        yield Finding(
            "ignored-key",
            Level.WARNING,
            unknown.name,
            cause,
            advice,
            unknown.place,
            {"likely": unknown.likely},
        )
    for place in document.repeated:
        yield Finding(
            "repeated-key",
            Level.WARNING,
            str(place.path[-1]),
            "this key is repeated, and only its last value counts",
            "Keep one.",
            place,
        )
