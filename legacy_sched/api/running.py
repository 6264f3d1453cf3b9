"""The functions that run one scheduler: `load_scheduler`, `explain` and `simulate`."""

import time
from typing import Any, Unpack, cast

from attrs import asdict, evolve

from legacy_sched.api.inputs import scheduler_in
from legacy_sched.api.specs import KnownRelease, release_of, spec_of
from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.loading import Dump, as_cluster, manifests_in
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.selection import Inputs, ReadOptions, as_list
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.keywords import naming_its_keywords
from legacy_sched.documents.text import listing
from legacy_sched.objects.manifests import KINDS, as_manifest
from legacy_sched.objects.pods import Pod
from legacy_sched.releases.release import Release
from legacy_sched.scheduling.admission import admit_if_new
from legacy_sched.scheduling.decision import Decision
from legacy_sched.scheduling.scheduler import Scheduler
from legacy_sched.scheduling.spec import RunOptions, SchedulerSpec
from legacy_sched.simulation.controllers import WORKLOADS
from legacy_sched.simulation.draining import Drain, drain_nodes
from legacy_sched.simulation.events import Events, read_events
from legacy_sched.simulation.gaps import find_gaps, gaps_left, preemption_gaps
from legacy_sched.simulation.preparation import fill_zone_labels, take_off_movable_pods
from legacy_sched.simulation.run import Progress
from legacy_sched.simulation.simulation import Simulation, run_simulation


class RunKeywords(ReadOptions, total=False):
    target: str | None
    seed: int
    sample: bool
    call_extenders: bool
    all_pods: bool


@naming_its_keywords
def load_scheduler(inputs: Inputs, cluster: Dump, **keywords: Unpack[RunKeywords]) -> Scheduler:
    """Whichever scheduler the inputs describe, reading the given cluster and not a copy."""
    spec, _, found = _configured(inputs, keywords)
    scheduler = spec.on(as_cluster(cluster, whole_pods=spec.options.call_extenders))
    scheduler.inputs = found
    return scheduler


@naming_its_keywords
def explain(inputs: Inputs, cluster: Dump, pod: str, **keywords: Unpack[RunKeywords]) -> Decision:
    """Why the pod `namespace/name` goes where it does. A running one is first taken off."""
    if not isinstance(pod, str):
        cause = f"the pod is given as a {type(pod).__name__}, not by its name"
        next_step = 'Write "NAMESPACE/NAME", or use load_scheduler(inputs, cluster).explain(pod).'
        raise bad_option(cause, next_step, "pod")
    spec, known, _ = _configured(inputs, keywords)
    own, findings = prepared_cluster(cluster, spec)
    scheduler = spec.on(own)
    found = own.pod(pod if "/" in pod else f"default/{pod}")
    pending = own.unbind(found) if found.node_name else admit_if_new(found, own)
    if not scheduler.takes(pending):
        findings.append(_not_ours(pending, scheduler))
    decision = scheduler.explain(pending)
    findings = [*decision.findings, *findings, *find_gaps(own, spec.rules.names)]
    findings += preemption_gaps(own) if decision.preemption else ()
    return evolve(
        decision, findings=tuple(findings), release=known.modelled, release_known_by=known.known_by
    )


@naming_its_keywords
def simulate(
    inputs: Inputs,
    cluster: Dump,
    *,
    reschedule: bool = False,
    drain: Drain = (),
    add: Dump | None = None,
    events: Events | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[RunKeywords],
) -> Simulation:
    """Where all the pending pods go. `progress` is told how many pods are done, and of how many."""
    repairs: list[Finding] = []
    added = [one for part in as_list(add) for one in manifests_in(as_manifest(part), repairs)]
    timed = [] if events is None else read_events(events)
    # The scheduler's files come first, so that an error in them does not wait for a large dump.
    spec, known, _ = _configured(inputs, keywords)
    started = time.perf_counter()
    own, findings = prepared_cluster(cluster, spec)
    scheduler, load_seconds = spec.on(own), time.perf_counter() - started
    findings += drain_nodes(own, drain)
    if reschedule:
        take_off_movable_pods(scheduler.cluster, scheduler.takes)
    fills_zones = any(finding.code == Code.ZONE_LABELS_FILLED for finding in findings)
    applied = [*added, *(one.subject for one in timed if isinstance(one.subject, Document))]
    gaps = list(find_gaps(own, spec.rules.names))
    result = run_simulation(scheduler, added, timed, progress, fills_zones)
    if applied:
        gaps = gaps_left(gaps, applied, find_gaps(result.cluster, spec.rules.names))
    findings += (*repairs, *gaps, *result.findings)
    kinds = {str(document.at("kind").value) for document in added}
    if kinds and kinds.isdisjoint([*KINDS, *WORKLOADS]):
        findings.append(_nothing_added(kinds))
    if not (result.placements or result.stats["other_schedulers"]):
        findings.append(_nothing_to_place(reschedule))
    stats = result.stats | {"load_seconds": round(load_seconds, 4)}
    return evolve(
        result,
        stats=stats,
        findings=(*scheduler.findings, *findings),
        release_known_by=known.known_by,
    )


def split_keywords(keywords: RunKeywords) -> tuple[RunOptions, ReadOptions, Release | None]:
    """The keywords that say how to run, those that say how to read, and the target."""
    rest: dict[str, Any] = dict(keywords)
    options = RunOptions(**{name: rest.pop(name) for name in asdict(RunOptions()) if name in rest})
    given = rest.pop("target", None)
    target = None if given is None else Release.parse(given, "target")
    return options, cast(ReadOptions, rest), target


def private_cluster(dump: Dump, options: RunOptions) -> Cluster:
    if isinstance(dump, Cluster):
        return dump.copy()
    return as_cluster(dump, whole_pods=options.call_extenders)


def prepared_cluster(dump: Dump, spec: SchedulerSpec) -> tuple[Cluster, list[Finding]]:
    cluster = private_cluster(dump, spec.options)
    return cluster, [*cluster.findings, *fill_zone_labels(cluster, spec)]


def _configured(
    inputs: Inputs, keywords: RunKeywords
) -> tuple[SchedulerSpec, KnownRelease, FoundScheduler]:
    options, reading, target = split_keywords(keywords)
    found = scheduler_in(inputs, **reading)
    known = release_of(found, target)
    if target and found.is_legacy:
        found = evolve(found, findings=(*found.findings, _target_ignored(known)))
    skip_unknown, select = reading.get("skip_unknown", False), reading.get("select")
    return spec_of(found, known.release, options, skip_unknown, select), known, found


def _target_ignored(known: KnownRelease) -> Finding:
    message = f"--target has no effect on a Policy, which runs here as on {known.modelled}"
    advice = "Give its release as --source. To run the target, use the output of translate."
    return Finding(Code.FLAG_IGNORED, Level.WARNING, "--target", message, advice)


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
