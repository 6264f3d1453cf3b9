"""Picks the release for a scheduler found in the inputs, and makes its SchedulerSpec."""

from attrs import evolve, frozen

from legacy_sched.config.v1alpha1 import OldConfiguration
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.settings import algorithm_of, settings_of, with_key_files
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.framework.spec import spec_of_policy, spec_of_profiles
from legacy_sched.legacy.generic_scheduler import generic_spec
from legacy_sched.profiles.assembly import LoadedConfig, load
from legacy_sched.profiles.reader import version_of
from legacy_sched.releases import targets
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.release import FIRST_TARGET, OLDEST_MODELLED, Release, nearest_modelled
from legacy_sched.scheduling.spec import RunOptions, SchedulerSpec
from legacy_sched.translation.old_profiles import load_old_profiles
from legacy_sched.translation.result import Translation
from legacy_sched.translation.translator import TranslateOptions, translate_scheduler


@frozen
class KnownRelease:
    release: Release
    # --source, --target, image tag, installer, apiVersion or default.
    known_by: str

    @property
    def modelled(self) -> str:
        """The release that is simulated: this one, or the nearest from 1.13 to 1.37."""
        return nearest_modelled(self.release).with_patch


def release_of(found: FoundScheduler, target: Release | None = None) -> KnownRelease:
    """The release to run: --target (for profiles only), --source, the image, or else a default."""
    by_manifest = "installer" if found.launch.installer else "image tag"
    if found.is_legacy or found.config is None:
        if found.source is None:
            return KnownRelease(OLDEST_MODELLED, "default")
        return KnownRelease(found.source, "--source" if found.is_source_given else by_manifest)
    if target:
        return KnownRelease(target, "--target")
    version = version_of(found.config.document)
    given = found.source if found.is_source_given else None
    for release, known_by in (given, "--source"), (found.launch.release, by_manifest):
        # A file can be converted for a release that does not read it, but only from 1.22 on.
        if release and (release >= FIRST_TARGET or version in targets.versions_of(release)):
            return KnownRelease(release, known_by)
    if found.made_for:
        return KnownRelease(found.made_for, "--target")
    return KnownRelease(targets.newest_reader(version), "apiVersion")


def spec_of(
    found: FoundScheduler,
    release: Release,
    options: RunOptions,
    skip_unknown: bool,
    select: str | None = None,
) -> SchedulerSpec:
    """With all_pods, a `select` that names a profile gives every pod to that profile."""
    if found.is_legacy:
        return _spec_of_policy(found, release, options, skip_unknown)
    loaded = _load_profiles(found, nearest_modelled(release), skip_unknown)
    is_profile = options.all_pods and any(one.name == select for one in loaded.profiles)
    return spec_of_loaded(loaded, found, release, options, select if is_profile else None)


def spec_of_loaded(
    loaded: LoadedConfig,
    found: FoundScheduler,
    release: Release,
    options: RunOptions,
    only: str | None = None,
) -> SchedulerSpec:
    spec = spec_of_profiles(loaded, release, options, only)
    return evolve(spec, extenders=with_key_files(spec.extenders, found.key_files))


def what_changes(translation: Translation) -> tuple[Finding, ...]:
    """The findings of a translation that explain a difference in a run."""
    return tuple(one for one in translation.findings if one.level not in (Level.KEPT, Level.ACTION))


def _spec_of_policy(
    found: FoundScheduler, release: Release, options: RunOptions, skip_unknown: bool
) -> SchedulerSpec:
    settings = settings_of(found)
    algorithm = algorithm_of(found, settings, skip_unknown)
    algorithm = evolve(algorithm, extenders=with_key_files(algorithm.extenders, found.key_files))
    around = OldConfiguration(
        scheduler_name=found.name,
        disable_preemption=not settings.preempts,
        percentage_of_nodes_to_score=settings.config.percentage_of_nodes_to_score,
    )
    if behaviour_of(release).has_framework:
        return spec_of_policy(algorithm, around, options, release)
    return generic_spec(algorithm, around, options, release)


def _load_profiles(found: FoundScheduler, release: Release, skip_unknown: bool) -> LoadedConfig:
    """A file that the release does not read is first converted, and its findings say so."""
    assert found.config is not None
    document, findings = found.config.document, found.findings
    version, readable = version_of(document), targets.versions_of(release)
    if version in targets.API_VERSIONS and version not in readable and release >= FIRST_TARGET:
        converted = translate_scheduler(found, TranslateOptions(release))
        loaded = load(converted.loaded.document, release, skip_unknown)
        findings = what_changes(converted)
    elif version in readable and version != targets.NEWEST_VERSION:
        # Settings that play no part in scheduling, such as the lock, may be of an older release.
        loaded = load_old_profiles(document, release, skip_unknown)
        settings = evolve(settings_of(found).config, extenders=loaded.config.extenders)
        loaded = evolve(loaded, config=settings)
    else:
        loaded = load(document, release, skip_unknown)
    return evolve(loaded, findings=(*findings, *loaded.findings))
