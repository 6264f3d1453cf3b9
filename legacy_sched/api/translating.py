"""`translate`."""

from typing import TYPE_CHECKING, Unpack

from attrs import evolve

from legacy_sched.discovery.selection import Inputs, ReadOptions, discover
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.objects.base import DUMP_COMMAND
from legacy_sched.releases.release import MODERN_MODEL, Release
from legacy_sched.releases.targets import target_for
from legacy_sched.translation.plan import NodeLabels
from legacy_sched.translation.result import Translation
from legacy_sched.translation.translator import (
    TranslateOptions,
    sorted_findings,
    translate_scheduler,
)

if TYPE_CHECKING:
    from legacy_sched.cluster.loading import Dump


def translate(
    inputs: Inputs = None,
    *,
    target: str | None = None,
    defaults: str = "target",
    keep_filters: bool = False,
    cluster: "Dump | None" = None,
    configmap: str | bool = False,
    **reading: Unpack[ReadOptions],
) -> Translation:
    """The configuration to give the new scheduler, with a finding for all that changes.

    With `configmap`, which is a name or True for the usual one, the checklist is that for applying
    `to_configmap()`.
    """
    release, spell_out = target_release(target), spells_out(defaults)
    found = discover(inputs, **reading)
    nodes = None if cluster is None else node_labels(cluster)
    options = TranslateOptions(
        release,
        spell_out,
        keep_filters,
        reading.get("skip_unknown", False),
        nodes or None,
        configmap,
    )
    result = translate_scheduler(found, options)
    if cluster is None or nodes:
        return result
    return evolve(result, findings=sorted_findings([*result.findings, _no_nodes()]))


def _no_nodes() -> Finding:
    cause = "the dump has no Node objects, so nothing is fitted to their labels"
    advice = "Dump the cluster with the command in `legacy-sched simulate --help`."
    return Finding(
        Code.KIND_MISSING, Level.WARNING, "Node", cause, advice, data={"command": DUMP_COMMAND}
    )


def node_labels(cluster: "Dump") -> NodeLabels:
    from legacy_sched.cluster.loading import as_cluster  # which brings NumPy

    return {node.name: node.labels for node in as_cluster(cluster).nodes}


def target_release(target: str | None) -> Release:
    release = MODERN_MODEL if target is None else Release.parse(target, "target")
    target_for(release)  # refuses one that is too old
    return release


def spells_out(defaults: str) -> bool:
    if defaults not in ("target", "source"):
        cause, next_step = f"defaults is {defaults!r}", 'Give "target" or "source".'
        raise bad_option(cause, next_step, "defaults")
    return defaults == "source"
