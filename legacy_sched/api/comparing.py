"""`compare`."""

from collections.abc import Collection, Iterator
from itertools import count
from typing import Unpack

from attrs import evolve

from legacy_sched.api import running
from legacy_sched.api.translating import node_labels, spells_out
from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.loading import Dump
from legacy_sched.comparison import settings
from legacy_sched.comparison.lockstep import judge_on, queued, run_lockstep
from legacy_sched.comparison.outcomes import Outcome, Outcomes, outcome_of
from legacy_sched.comparison.result import Comparison
from legacy_sched.comparison.totals import Totals
from legacy_sched.config.modern import MULTI_POINT
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.selection import Inputs, ReadOptions, discover
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.reads import watching_reads
from legacy_sched.documents.text import counted
from legacy_sched.profiles.assembly import LoadedConfig, load
from legacy_sched.releases.release import MODERN_MODEL
from legacy_sched.scheduling.scheduler import RunOptions, Scheduler
from legacy_sched.simulation.gaps import find_gaps
from legacy_sched.simulation.preparation import fill_zone_labels, take_off_movable_pods
from legacy_sched.simulation.run import Progress
from legacy_sched.simulation.simulation import rule_failures, run_simulation
from legacy_sched.translation.old_profiles import load_old_profiles
from legacy_sched.translation.translator import (
    TranslateOptions,
    sorted_findings,
    translate_scheduler,
)

# The old scheduler is run again to show its own variation: once where runs are long.
_RERUNS, _LONG_RUN = 4, 2_000  # pods


def compare(
    inputs: Inputs = None,
    *,
    to: Inputs = None,
    cluster: Dump | None = None,
    defaults: str = "target",
    keep_filters: bool = False,
    reschedule: bool = False,
    tries: int | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[running.RunKeywords],
) -> Comparison:
    """The inputs against their translation, or against `to`. With no cluster, it searches."""
    if tries is not None and tries < 1:
        raise bad_option(f"tries is {tries}", "Give 1 or more.", "tries")
    options, reading = running.split(keywords)
    with watching_reads() as files_read:
        found = discover(inputs, **reading)
        other = None if to is None else discover(to)
    old = running.scheduler_for(found, Cluster(), options, reading)
    state = None if cluster is None else running.private_cluster(cluster, options)
    aim = TranslateOptions(
        MODERN_MODEL,
        spells_out(defaults),
        keep_filters,
        reading.get("skip_unknown", False),
        node_labels(state) if state else None,
    )
    # The new side judges all of the old side's pods. A name that differs is a finding instead.
    new, findings, reconfigured = _new_side(
        found, other, aim, evolve(options, all_pods=True), old.names
    )
    findings = [*findings, *old.findings, *new.findings]
    if state is None:
        from legacy_sched.comparison.search import TRIES, search  # Hypothesis is slow to load

        totals, outcomes = search(old, new, reconfigured, tries or TRIES, progress), None
    else:
        findings += [
            *state.findings,
            *fill_zone_labels(state),
            *_gather_pods(state, old, reschedule),
        ]
        findings += find_gaps(state, old.rules | new.rules)
        totals, outcomes, more = _on_dump(state, old, new, reconfigured, progress)
        findings += more
    names = _described(found), _described(other) if other else "its translation"
    findings += rule_failures(totals.errors)
    return Comparison(*names, totals, outcomes, sorted_findings(findings), frozenset(files_read))


def _new_side(
    found: FoundScheduler,
    other: FoundScheduler | None,
    aim: TranslateOptions,
    options: RunOptions,
    names: tuple[str, ...],
) -> tuple[Scheduler, list[Finding], set[str]]:
    translation = translate_scheduler(found, aim)
    wanted = _loaded(translation.config)
    has_dump = aim.nodes is not None
    faithful = [
        _as_profiles(found, evolve(aim, spell_out_defaults=True, nodes=nodes))
        for nodes in ((aim.nodes, None) if has_dump else (None,))
    ]
    if other is None:
        given = load(Document(translation.config), MODERN_MODEL, aim.skip_unknown)
        new = running.modern_scheduler(given, found, Cluster(), options)
        findings = list(running.what_changes(translation))
    else:
        profile = names[0] if len(names) == 1 else None
        new = running.scheduler_for(
            other, Cluster(), options, ReadOptions(skip_unknown=aim.skip_unknown, select=profile)
        )
        given = _as_profiles(other, evolve(aim, keep_filters=False))
        # Any of our own translations is a right answer, so the nearest one is the measure.
        plain = _as_profiles(found, evolve(aim, nodes=None)) if has_dump else wanted
        as_defaults = _leaves_scores_alone(wanted, found) and _leaves_scores_alone(given, other)
        findings = min(
            (settings.differences(one, given, as_defaults) for one in (wanted, plain, *faithful)),
            key=len,
        )
        findings += _frozen_defaults(other)
    return new, findings, min((settings.rescored(one, given) for one in faithful), key=len)


def _loaded(config: object) -> LoadedConfig:
    return load(Document(config), MODERN_MODEL, skip_unknown=True)


def _as_profiles(found: FoundScheduler, aim: TranslateOptions) -> LoadedConfig:
    return _loaded(translate_scheduler(found, aim).config)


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


def _gather_pods(cluster: Cluster, old: Scheduler, reschedule: bool) -> Iterator[Finding]:
    """Leave pending the pods that the old scheduler is to place, and no others."""
    others = [pod for pod in cluster.pending if not old.takes(pod)]
    for pod in others:
        cluster.delete("Pod", pod.name, pod.namespace)
    if others:
        message = f"{counted(len(others), 'pending pod')} of another scheduler left out"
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
    old: Scheduler,
    new: Scheduler,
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

    def alone(scheduler: Scheduler, reseed: int = 0) -> Outcome:
        options = evolve(scheduler.options, seed=scheduler.options.seed + reseed)
        result = run_simulation(scheduler.on(cluster.copy(), options), progress=step)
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


def _described(found: FoundScheduler) -> str:
    piece = found.policy or (None if found.provider else found.config)
    if not piece:
        return str(found.provider)
    if piece.file:
        return str(piece)
    return "the given Policy" if found.policy else "the given configuration"
