"""`load_scheduler`, `explain` and `simulate`."""

import time
from typing import Any, Unpack, cast

from attrs import asdict, evolve

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.loading import Dump, as_cluster, manifests_in
from legacy_sched.config.v1alpha1 import OldConfiguration
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.selection import Inputs, ReadOptions, as_list, discover
from legacy_sched.discovery.settings import algorithm_of, settings_of, with_key_files
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import listing
from legacy_sched.framework.scheduler import FrameworkScheduler
from legacy_sched.legacy.generic_scheduler import GenericScheduler
from legacy_sched.objects.manifests import KINDS
from legacy_sched.objects.pods import Pod
from legacy_sched.profiles.assembly import LoadedConfig, load
from legacy_sched.profiles.reader import version_of
from legacy_sched.releases.release import MODERN_MODEL
from legacy_sched.releases.targets import API_VERSIONS, MODEL
from legacy_sched.scheduling.admission import admit_if_new
from legacy_sched.scheduling.decision import Decision
from legacy_sched.scheduling.scheduler import RunOptions, Scheduler
from legacy_sched.simulation.controllers import WORKLOADS
from legacy_sched.simulation.events import Events, as_manifest, read_events
from legacy_sched.simulation.gaps import find_gaps, gaps_left
from legacy_sched.simulation.preparation import (
    ZONES_FILLED,
    fill_zone_labels,
    take_off_movable_pods,
)
from legacy_sched.simulation.run import Progress
from legacy_sched.simulation.simulation import Simulation, run_simulation
from legacy_sched.translation.result import Translation
from legacy_sched.translation.translator import TranslateOptions, translate_scheduler


class RunKeywords(ReadOptions, total=False):
    seed: int
    sample: bool
    call_extenders: bool
    all_pods: bool


def load_scheduler(inputs: Inputs, cluster: Dump, **keywords: Unpack[RunKeywords]) -> Scheduler:
    """Whichever scheduler the inputs describe, on this very cluster."""
    options, reading = split(keywords)
    found = discover(inputs, **reading)
    cluster = as_cluster(cluster, whole_pods=options.call_extenders)
    return scheduler_for(found, cluster, options, reading)


def explain(inputs: Inputs, cluster: Dump, pod: str, **keywords: Unpack[RunKeywords]) -> Decision:
    """Why the pod `namespace/name` goes where it does. A running one is first taken off."""
    if not isinstance(pod, str):
        cause = f"the pod is given as a {type(pod).__name__}, not by its name"
        next_step = 'Write "NAMESPACE/NAME", or use load_scheduler(inputs, cluster).explain(pod).'
        raise bad_option(cause, next_step, "pod")
    scheduler, findings, _ = _on_own_cluster(inputs, cluster, keywords)
    own = scheduler.cluster
    found = own.pod(pod if "/" in pod else f"default/{pod}")
    pending = own.unbind(found) if found.node_name else admit_if_new(found, own)
    if not scheduler.takes(pending):
        findings.append(_not_ours(pending, scheduler))
    decision = scheduler.explain(pending)
    gaps = find_gaps(own, scheduler.rules)
    return evolve(decision, findings=(*decision.findings, *findings, *gaps))


def simulate(
    inputs: Inputs,
    cluster: Dump,
    *,
    reschedule: bool = False,
    add: Inputs = None,
    events: Events | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[RunKeywords],
) -> Simulation:
    """Where all the pending pods go. `progress` is told how many pods are done, and of how many."""
    repairs: list[Finding] = []
    added = [one for part in as_list(add) for one in manifests_in(as_manifest(part), repairs)]
    timed = [] if events is None else read_events(events)
    scheduler, findings, load_seconds = _on_own_cluster(inputs, cluster, keywords)
    if reschedule:
        take_off_movable_pods(scheduler.cluster, scheduler.takes)
    fills_zones = any(finding.code == ZONES_FILLED for finding in findings)
    applied = [*added, *(one.subject for one in timed if isinstance(one.subject, Document))]
    gaps = list(find_gaps(scheduler.cluster, scheduler.rules))
    result = run_simulation(scheduler, added, timed, progress, fills_zones)
    if applied:
        gaps = gaps_left(gaps, applied, find_gaps(result.cluster, scheduler.rules))
    findings += (*repairs, *gaps, *result.findings)
    kinds = {str(document.at("kind").value) for document in added}
    if kinds and kinds.isdisjoint([*KINDS, *WORKLOADS]):
        findings.append(_nothing_added(kinds))
    if not (result.placements or result.stats["other_schedulers"]):
        findings.append(_nothing_to_place(reschedule))
    stats = result.stats | {"load_seconds": round(load_seconds, 4)}
    return evolve(result, stats=stats, findings=(*scheduler.findings, *findings))


def split(keywords: RunKeywords) -> tuple[RunOptions, ReadOptions]:
    rest: dict[str, Any] = dict(keywords)
    options = RunOptions(**{name: rest.pop(name) for name in asdict(RunOptions()) if name in rest})
    return options, cast(ReadOptions, rest)


def private_cluster(dump: Dump, options: RunOptions) -> Cluster:
    return (
        dump.copy()
        if isinstance(dump, Cluster)
        else as_cluster(dump, whole_pods=options.call_extenders)
    )


def scheduler_for(
    found: FoundScheduler, cluster: Cluster, options: RunOptions, reading: ReadOptions
) -> Scheduler:
    skip_unknown = reading.get("skip_unknown", False)
    if not found.is_legacy:
        loaded = load_modern(found, skip_unknown)
        chosen = reading.get("select") if options.all_pods else None
        is_profile = any(profile.name == chosen for profile in loaded.profiles)
        return modern_scheduler(loaded, found, cluster, options, chosen if is_profile else None)
    settings = settings_of(found)
    algorithm = algorithm_of(found, settings, skip_unknown)
    algorithm = evolve(algorithm, extenders=with_key_files(algorithm.extenders, found.key_files))
    around = OldConfiguration(
        scheduler_name=found.name,
        disable_preemption=settings.config.disable_preemption,
        percentage_of_nodes_to_score=settings.config.percentage_of_nodes_to_score,
    )
    return GenericScheduler(cluster, algorithm, around, options)


def modern_scheduler(
    loaded: LoadedConfig,
    found: FoundScheduler,
    cluster: Cluster,
    options: RunOptions,
    profile: str | None = None,
) -> Scheduler:
    config = evolve(
        loaded.config, extenders=with_key_files(loaded.config.extenders, found.key_files)
    )
    return FrameworkScheduler(
        cluster, evolve(loaded, config=config), profile=profile, **asdict(options)
    )


def load_modern(found: FoundScheduler, skip_unknown: bool) -> LoadedConfig:
    """A file of an earlier API version is first brought to v1, and its findings say so."""
    assert found.config is not None
    document, findings = found.config.document, found.findings
    if version_of(document) in API_VERSIONS.keys() - {MODEL.version}:
        brought = translate_scheduler(found, TranslateOptions())
        document = Document(brought.config)
        findings = what_changes(brought)
    loaded = load(document, MODERN_MODEL, skip_unknown)
    return evolve(loaded, findings=(*findings, *loaded.findings))


def what_changes(translation: Translation) -> tuple[Finding, ...]:
    """Its findings that bear on a run."""
    return tuple(one for one in translation.findings if one.level not in (Level.KEPT, Level.ACTION))


def _on_own_cluster(
    inputs: Inputs, dump: Dump, keywords: RunKeywords
) -> tuple[Scheduler, list[Finding], float]:
    options, reading = split(keywords)
    found = discover(inputs, **reading)
    # A fault in the scheduler's files should not wait for a gigabyte to load.
    scheduler = scheduler_for(found, Cluster(), options, reading)
    started = time.perf_counter()
    cluster = private_cluster(dump, options)
    findings = [*cluster.findings, *fill_zone_labels(cluster)]
    return scheduler.on(cluster, options), findings, time.perf_counter() - started


def _not_ours(pod: Pod, scheduler: Scheduler) -> Finding:
    message = (
        f"the pod asks for the scheduler {pod.scheduler_name}, and this one is "
        f"{', '.join(scheduler.names)}"
    )
    advice = "Add --all-pods to give it this one."
    return Finding(Code.OTHER_SCHEDULER, Level.WARNING, pod.key, message, advice)


def _nothing_added(kinds: set[str]) -> Finding:
    message = f"--add had no effect, as it holds only {listing(sorted(kinds), most=3)}"
    advice = "Give Deployments, StatefulSets, Jobs or Pods."
    return Finding(Code.FLAG_IGNORED, Level.WARNING, "--add", message, advice)


def _nothing_to_place(rescheduled: bool) -> Finding:
    advice = "Add --reschedule to place the running pods again."
    if rescheduled:
        advice = "Add --all-pods if they are another scheduler's."
    return Finding(
        Code.NOTHING_TO_PLACE, Level.WARNING, "pods", "there was no pod to place", advice
    )
