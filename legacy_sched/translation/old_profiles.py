"""Loads a half-migrated configuration (v1alpha2 to v1beta3) as the release that ran it did."""

from contextlib import suppress

from attrs import evolve

from legacy_sched.config.extenders import Extender
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.structure import unstructure
from legacy_sched.policy.reader import read_policy
from legacy_sched.profiles.assembly import LoadedConfig, load
from legacy_sched.profiles.reader import TRANSLATE, version_of
from legacy_sched.releases import targets
from legacy_sched.releases.release import DEFAULT_TARGET, Release, nearest_modelled

_KEYS = ("apiVersion", "kind", "profiles", "extenders")


def load_old_profiles(
    document: Document, source: Release | None, skip_unknown: bool = True
) -> LoadedConfig:
    """Load only the profiles and extenders. The other settings are translated separately.

    Without a source release that reads this API version, the newest that loads the file is used.
    """
    version = version_of(document)
    if version not in targets.API_VERSIONS:
        return load(document, DEFAULT_TARGET)
    value = plain({key: document.at(key).value for key in _KEYS}, Place())
    if version == "v1alpha2":
        value["extenders"] = unstructure(_policy_extenders(document))
    span = targets.API_VERSIONS[version]
    errors = []
    for release in (
        [nearest_modelled(source)] if source and source in span else targets.readers_of(version)
    ):
        try:
            return load(evolve(document, value=value), release, skip_unknown)
        except ConfigError as error:
            errors.append(error)
    raise min(errors, key=lambda error: len(error.findings))


def load_to_translate(document: Document, source: Release | None) -> LoadedConfig:
    """The source may be the very release that refuses the file, so the others are tried too."""
    with suppress(ConfigError):
        return load_old_profiles(document, source)
    try:
        return load_old_profiles(document, None)
    except ConfigError as error:
        raise ConfigError(*map(_without_advice_to_translate, error.findings)) from None


def _without_advice_to_translate(error: Finding) -> Finding:
    return evolve(error, advice=error.advice.replace(TRANSLATE, "").strip() or "Remove it.")


def _policy_extenders(document: Document) -> list[Extender]:
    """v1alpha2 spelt its extenders as a Policy did."""
    as_policy = evolve(
        document, value={"apiVersion": "v1", "extenders": document.at("extenders").value}
    )
    policy, _, findings = read_policy(as_policy, None, strict=False)
    if errors := [finding for finding in findings if finding.level is Level.ERROR]:
        raise ConfigError(*errors)
    return [extender.to_extender() for extender in policy.extenders]
