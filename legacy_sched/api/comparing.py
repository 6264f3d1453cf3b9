"""`compare`: two schedulers side by side, on a dump or on generated clusters."""

import os
from collections.abc import Collection, Iterator
from functools import partial
from itertools import count
from typing import Unpack

from attrs import evolve

from legacy_sched.api import running
from legacy_sched.api.inputs import scheduler_in
from legacy_sched.api.specs import KnownRelease, release_of, spec_of, spec_of_loaded, what_changes
from legacy_sched.api.translating import Defaults, node_labels, spells_out
from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.loading import Dump
from legacy_sched.comparison import settings
from legacy_sched.comparison.lockstep import judge_on, queued, run_lockstep
from legacy_sched.comparison.outcomes import Outcome, Outcomes, outcome_of
from legacy_sched.comparison.result import Comparison, Side
from legacy_sched.comparison.totals import Totals
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.selection import Inputs, as_list
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.keywords import naming_its_keywords
from legacy_sched.documents.reads import watching_reads
from legacy_sched.documents.sources import file_name
from legacy_sched.documents.text import counted, listing
from legacy_sched.profiles.assembly import LoadedConfig, load
from legacy_sched.releases.release import (
    DEFAULT_TARGET,
    FIRST_TARGET,
    LAST_WITH_POLICY,
    OLDEST_MODELLED,
    Release,
)
from legacy_sched.releases.targets import MULTI_POINT
from legacy_sched.scheduling.spec import SchedulerSpec
from legacy_sched.simulation.draining import Drain, drain_nodes
from legacy_sched.simulation.gaps import find_gaps
from legacy_sched.simulation.preparation import fill_zone_labels, take_off_movable_pods
from legacy_sched.simulation.run import Progress
from legacy_sched.simulation.simulation import rule_failures, run_simulation
from legacy_sched.translation.old_profiles import load_old_profiles
from legacy_sched.translation.result import Translation
from legacy_sched.translation.spreading import SPREAD
from legacy_sched.translation.translator import (
    TranslateOptions,
    sorted_findings,
    translate_scheduler,
)

# The old scheduler is rerun with other tie-breaks, to show how much it varies by itself. A long run
# is repeated only once.
_RERUNS, _LONG_RUN = 4, 2_000  # pods


@naming_its_keywords
def compare(
    inputs: Inputs = None,
    *,
    to: Inputs = None,
    cluster: Dump | None = None,
    defaults: Defaults = "target",
    keep_filters: bool = False,
    reschedule: bool = False,
    drain: Drain = (),
    tries: int | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[running.RunKeywords],
) -> Comparison:
    """The inputs against their translation, or against `to`. With no cluster, it searches."""
    if tries is not None and tries < 1:
        raise bad_option(f"tries is {tries}", "Give 1 or more.", "tries")
    if drain and cluster is None:
        raise bad_option("there are no nodes to drain", "Give a dump with --cluster.", "drain")
    options, reading, target = running.split_keywords(keywords)
    skip_unknown = reading.get("skip_unknown", False)
    with watching_reads() as files_read:
        found = scheduler_in(inputs, **reading)
        other = None if to is None else scheduler_in(to, registry=reading.get("registry"))
    was, now = release_of(found), _new_release(other, target)
    old = spec_of(found, was.release, options, skip_unknown, reading.get("select"))
    state = None if cluster is None else running.private_cluster(cluster, options)
    # Settings are compared by translating both sides, and that needs a release that is a target.
    translate_for = now.release if now.release >= FIRST_TARGET else DEFAULT_TARGET
    nodes = node_labels(state) if state else None
    translating = TranslateOptions(
        translate_for, spells_out(defaults), keep_filters, skip_unknown, nodes
    )
    new, findings, reconfigured = _new_side(found, other, now.release, translating, old)
    findings += [*old.findings, *new.findings]
    if state is None:
        from legacy_sched.comparison.search import TRIES, search  # Hypothesis is slow to load

        totals, outcomes = search(old, new, reconfigured, tries or TRIES, progress), None
    else:
        findings += [*state.findings, *fill_zone_labels(state, old, new)]
        findings += drain_nodes(state, drain)
        findings += _gather_pods(state, old, reschedule)
        findings += find_gaps(state, old.rules.names | new.rules.names)
        totals, outcomes, more = _on_dump(state, old, new, reconfigured, progress)
        findings += more
    findings += rule_failures(totals.errors)
    is_unchanged = any(one.code == Code.ALREADY_MODERN for one in findings)
    is_translated = other is None and now.release >= FIRST_TARGET and not is_unchanged
    new_name = "its translation" if is_translated else _described(other or found)
    return Comparison(
        Side(_described(found), was.modelled, was.known_by),
        Side(new_name, now.modelled, now.known_by),
        None if cluster is None else _described_dump(cluster),
        totals,
        outcomes,
        sorted_findings(findings),
        frozenset(files_read),
    )


def _new_release(other: FoundScheduler | None, target: Release | None) -> KnownRelease:
    if target is None:
        return release_of(other) if other else KnownRelease(DEFAULT_TARGET, "default")
    if other and other.is_legacy and target > LAST_WITH_POLICY:
        cause = f"--to is a Policy, which {target} does not read"
        raise bad_option(
            cause, f"Leave out --target, or give {LAST_WITH_POLICY} or earlier.", "target"
        )
    return KnownRelease(target, "--target")


def _new_side(
    found: FoundScheduler,
    other: FoundScheduler | None,
    release: Release,
    translating: TranslateOptions,
    old: SchedulerSpec,
) -> tuple[SchedulerSpec, list[Finding], set[str]]:
    """The new scheduler, what differs in its settings, and the scorers that it reconfigures."""
    # The new side takes the old side's pods even if its schedulerName differs; a finding says so.
    options, skip_unknown = evolve(old.options, all_pods=True), translating.skip_unknown

    def as_it_is(scheduler: FoundScheduler) -> SchedulerSpec:
        if scheduler.is_legacy and (scheduler.source or release != OLDEST_MODELLED):
            scheduler = evolve(scheduler, source=release)
        profile = old.names[0] if len(old.names) == 1 else None
        return spec_of(scheduler, release, options, skip_unknown, profile)

    if other is None and release < FIRST_TARGET:  # an upgrade that needs no translation yet
        return as_it_is(found), [], set()
    translation = translate_scheduler(found, translating)
    wanted = translation.loaded
    if other is None:
        faithful = _faithful(found, translating, translation)
        given = load(wanted.document, wanted.target.release, skip_unknown)
        new = spec_of_loaded(given, found, release, options)
        return new, list(what_changes(translation)), settings.rescored(faithful, wanted)
    new = as_it_is(other)
    given = translate_scheduler(other, evolve(translating, keep_filters=False)).loaded
    as_defaults = _leaves_scores_alone(wanted, found) and _leaves_scores_alone(given, other)
    # The user's file may follow any of our translations (with or without the old defaults and the
    # nodes' labels), so it is compared with the nearest of them.
    faithful_to = partial(_faithful, found, translating, translation)
    faithful_ones = [faithful_to()]
    candidates = [wanted, *faithful_ones]
    if translating.nodes and any(
        SPREAD in profile.weights for profile in faithful_ones[0].profiles
    ):
        faithful_ones.append(faithful_to(fit_to_nodes=False))
        candidates += faithful_ones[-1:]
    findings = min((settings.differences(one, given, as_defaults) for one in candidates), key=len)
    rescored = min((settings.rescored(one, given) for one in faithful_ones), key=len)
    return new, [*findings, *_frozen_defaults(other)], rescored


def _faithful(
    found: FoundScheduler,
    options: TranslateOptions,
    translation: Translation,
    fit_to_nodes: bool = True,
) -> LoadedConfig:
    """The translation with the old defaults written out. `translation` is reused if it is that."""
    took_defaults = any(one.code == Code.TARGET_DEFAULTS for one in translation.findings)
    if fit_to_nodes and not took_defaults:
        return translation.loaded
    nodes = options.nodes if fit_to_nodes else None
    return translate_scheduler(found, evolve(options, spell_out_defaults=True, nodes=nodes)).loaded


def _leaves_scores_alone(loaded: LoadedConfig, found: FoundScheduler) -> bool:
    """Whether it asks for the default scorers, whichever release's those are."""
    document = loaded.document if found.is_legacy or not found.config else found.config.document
    return not any(
        p.at("plugins", point, key).value
        for p in document.entries("profiles")
        for point in ("score", MULTI_POINT)
        for key in ("enabled", "disabled")
    )


def _frozen_defaults(other: FoundScheduler) -> Iterator[Finding]:
    if other.config and not other.is_legacy:
        yield from settings.frozen_defaults(load_old_profiles(other.config.document, other.source))


def _gather_pods(cluster: Cluster, old: SchedulerSpec, reschedule: bool) -> Iterator[Finding]:
    """Leave pending the pods that the old scheduler is to place, and no others."""
    others = [pod for pod in cluster.pending if not old.takes(pod)]
    for pod in others:
        cluster.delete("Pod", pod.name, pod.namespace)
    if others:
        message = f"left out {counted(len(others), 'pending pod')} of another scheduler"
        yield Finding(
            Code.OTHER_SCHEDULER,
            Level.WARNING,
            "schedulerName",
            message,
            "Add --all-pods to judge them too.",
            data={"pods": len(others)},
        )
    if reschedule or not cluster.pending:
        take_off_movable_pods(cluster, old.takes)
        if cluster.pending and not reschedule:
            message = (
                f"no pod was pending, so {counted(len(cluster.pending), 'running pod')} were "
                "taken off their nodes and placed again"
            )
            yield Finding(
                Code.RESCHEDULED,
                Level.WARNING,
                "pods",
                message,
                "DaemonSet, static and pinned pods stayed.",
            )


def _on_dump(
    cluster: Cluster,
    old: SchedulerSpec,
    new: SchedulerSpec,
    reconfigured: Collection[str],
    progress: Progress | None,
) -> tuple[Totals, Outcomes, list[Finding]]:
    pods = queued(cluster)
    reruns = 1 if len(pods) > _LONG_RUN or old.options.call_extenders else _RERUNS
    steps, total = count(1), len(pods) * (3 + reruns)
    findings: list[Finding] = []
    errors: dict[str, str] = {}

    def step(*_: int) -> None:
        if progress:
            progress(min(next(steps), total), total)

    def alone(spec: SchedulerSpec, reseed: int = 0) -> Outcome:
        reseeded = spec.with_options(seed=spec.options.seed + reseed)
        result = run_simulation(reseeded.on(cluster.copy()), progress=step)
        findings.extend(
            one for one in result.findings if not reseed and one.code != Code.RULE_FAILED
        )
        errors.update(result.errors)
        return outcome_of(result)

    outcomes = Outcomes(alone(old), alone(new), [alone(old, n) for n in range(1, reruns + 1)])
    totals = run_lockstep(judge_on(cluster, old, new, reconfigured), pods, step)
    # Preemption and binding happen only in the runs of each scheduler on its own.
    totals.errors = errors | totals.errors
    return totals, outcomes, findings


def _described_dump(dump: Dump) -> str:
    paths = [file_name(part) for part in as_list(dump) if isinstance(part, str | os.PathLike)]
    return listing(paths, most=3) or "the given cluster"


def _described(found: FoundScheduler) -> str:
    source = found.policy or (None if found.provider else found.config)
    if not source:
        return str(found.provider)
    if source.file:
        return str(source)
    return "the given Policy" if found.policy else "the given configuration"
