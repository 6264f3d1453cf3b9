"""`translate`: the configuration to give the new scheduler."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING, Literal, Unpack

from attrs import evolve

from legacy_sched.api.inputs import as_inputs
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.selection import Inputs, ReadOptions, discover
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import ConfigError, InputError, bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.keywords import naming_its_keywords
from legacy_sched.objects.base import DUMP_COMMAND
from legacy_sched.profiles.assembly import load
from legacy_sched.releases.release import (
    DEFAULT_TARGET,
    LAST_WITH_POLICY,
    NEWEST_KNOWN,
    OLDEST_MODELLED,
    Release,
    releases_from,
)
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

Defaults = Literal["target", "source"]


@naming_its_keywords
def translate(
    inputs: Inputs = None,
    *,
    target: str | None = None,
    defaults: Defaults = "target",
    keep_filters: bool = False,
    cluster: "Dump | None" = None,
    configmap: str | bool = False,
    bridge: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Translation:
    """The configuration to give the new scheduler, with a finding for all that changes.

    Give `configmap` if you will apply `to_configmap()`, so that the checklist names that ConfigMap.
    It is the ConfigMap's name, or True for the default name. `bridge` is the URL at which
    `serve` will run the old rules.
    """
    release, spell_out = target_release(target), spells_out(defaults)
    found = discover(as_inputs(inputs), **reading)
    nodes = None if cluster is None else node_labels(cluster)
    options = TranslateOptions(
        release,
        spell_out,
        keep_filters,
        reading.get("skip_unknown", False),
        nodes or None,
        configmap,
        bridge,
    )
    result = translate_scheduler(found, options)
    findings = [*_about_the_source(found, options, result), *result.findings]
    findings += [_valid_through(result), *([] if cluster is None or nodes else [_no_nodes()])]
    return evolve(result, findings=sorted_findings(findings))


def _about_the_source(
    found: FoundScheduler, options: TranslateOptions, result: Translation
) -> Iterator[Finding]:
    """With no source the output aims at v1.13, but most Policies last ran on a later release."""
    if found.source or not found.is_legacy:
        return
    with suppress(InputError):  # then it cannot have run on that release
        if (
            translate_scheduler(evolve(found, source=LAST_WITH_POLICY), options).config
            != result.config
        ):
            message = f"{OLDEST_MODELLED} is assumed; --source {LAST_WITH_POLICY} changes the file"
            advice = "Give your release."
            yield Finding(Code.SOURCE_UNKNOWN, Level.WARNING, "--source", message, advice)


def _valid_through(result: Translation) -> Finding:
    def loads(release: Release) -> bool:
        try:
            return bool(load(result.loaded.document, release, skip_unknown=True))
        except ConfigError:
            return False

    target = result.loaded.target.release
    *_, last = target, *takewhile(loads, releases_from(target))
    message = f"translate this file again before you upgrade past {last}"
    if last == NEWEST_KNOWN:
        message = f"keep this file through your upgrades: it loads up to {last}, the newest known"
    data = {"through": str(last)}
    return Finding(Code.VALID_THROUGH, Level.ACTION, str(last), message, data=data)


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
    release = DEFAULT_TARGET if target is None else Release.parse(target, "target")
    target_for(release)  # refuses one that is too old
    return release


def spells_out(defaults: str) -> bool:
    if defaults not in ("target", "source"):
        cause, next_step = f"defaults is {defaults!r}", 'Give "target" or "source".'
        raise bad_option(cause, next_step, "defaults")
    return defaults == "source"
