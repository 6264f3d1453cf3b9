"""`scan`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from attrs import evolve, field, frozen

from legacy_sched.api.translating import target_release
from legacy_sched.checks.outlook import (
    Form,
    breaks_at,
    errors_on,
    findings_now,
    findings_on,
    form_of,
)
from legacy_sched.checks.unserved import unserved, waiting_pods
from legacy_sched.discovery.fleet import ClusterFiles, clusters_in
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.selection import Inputs, as_list
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.errors import InputError, bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.sources import FilePath
from legacy_sched.live.client import connect
from legacy_sched.live.dumping import Progress
from legacy_sched.live.schedulers import find_live_schedulers
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.releases.release import Release
from legacy_sched.rewriting.files import write_directory
from legacy_sched.rewriting.saving import files_of, safe_name
from legacy_sched.translation.translator import sorted_findings


@frozen
class ScannedScheduler:
    name: str
    location: str
    release: str | None
    form: Form
    breaks_at: str | None
    # Whether it starts on the target or, with none, as it stands, as far as could be seen.
    starts: bool
    findings: tuple[Finding, ...] = field(repr=False)
    # An input for the other verbs.
    found: FoundScheduler = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "location": self.location,
            "release": self.release,
            "form": self.form,
            "breaks_at": self.breaks_at,
            "findings": [finding.to_dict() for finding in self.findings],
        }


@frozen
class Scan:
    schedulers: tuple[ScannedScheduler, ...]
    # Those that are about no one scheduler.
    findings: tuple[Finding, ...]
    target: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"schedulers": [scheduler.to_dict() for scheduler in self.schedulers]}

    def save(self, directory: FilePath) -> list[str]:
        """Write a folder for each scheduler in a new or empty directory, and give their names."""
        folders, uses = [], Counter[str]()
        for scheduler in self.schedulers:
            uses[name := safe_name(scheduler.name)[:100] or "scheduler"] += 1
            folders.append(name if uses[name] == 1 else f"{name}_{uses[name]}")
        write_directory(
            directory,
            (
                (f"{folder}/{file.path}", file)
                for folder, scheduler in zip(folders, self.schedulers, strict=True)
                for file in files_of(scheduler.found)
            ),
        )
        return folders


def scan(
    inputs: Inputs = None,
    *,
    target: str | None = None,
    kubeconfig: FilePath | None = None,
    context: str | None = None,
    progress: Progress | None = None,
) -> Scan:
    """Every scheduler in the inputs or, if they are None, in the live cluster."""
    release = None if target is None else target_release(target)
    if inputs is None:
        live = find_live_schedulers(connect(kubeconfig, context), progress)
        schedulers, findings = live.schedulers, live.findings
        if all(found.name != DEFAULT_SCHEDULER for found in schedulers):
            findings.append(_default_is_hidden())
    elif kubeconfig or context:
        raise bad_option("both inputs and a live cluster are given", "Scan one at a time.")
    else:
        schedulers, findings = _in_files(as_list(inputs))
    rows = tuple(_scanned(found, release) for found in schedulers)
    return Scan(rows, sorted_findings(findings), release.with_patch if release else None)


def _in_files(inputs: list[Any]) -> tuple[list[FoundScheduler], list[Finding]]:
    schedulers = [one for one in inputs if isinstance(one, FoundScheduler)]
    findings: list[Finding] = []
    for cluster in clusters_in([one for one in inputs if not isinstance(one, FoundScheduler)]):
        shared = [*cluster.inventory.warnings, *cluster.inventory.not_read()]
        own = [_without_others(found, cluster, shared) for found in cluster.schedulers]
        schedulers += own
        findings += (one for one in shared if not any(one in found.findings for found in own))
        findings += unserved(waiting_pods(_pods_in(cluster)), cluster.schedulers)
    if not schedulers:
        cause = "the inputs hold no scheduler"
        advice = "Give its manifest, its Policy or its configuration."
        findings.append(Finding(Code.NOTHING_FOUND, Level.WARNING, "inputs", cause, advice))
    return schedulers, findings


def _without_others(
    found: FoundScheduler, cluster: ClusterFiles, shared: list[Finding]
) -> FoundScheduler:
    """Discovery tells each scheduler of every doubtful file, as it expects one to be chosen."""
    files = {found.launch.file, *(one.file for one in (found.config, found.policy) if one)}
    own = tuple(one for one in found.findings if one not in shared or one.place.file in files)
    is_alone = sum(bool(one.launch.owner.value) for one in cluster.schedulers) == 1
    return evolve(found, findings=own, unnamed_files=found.unnamed_files if is_alone else ())


def _pods_in(cluster: ClusterFiles) -> Iterator[Document]:
    for source in cluster.inventory.sources:
        if "Pending" in source.text:
            with suppress(InputError):  # the inventory has reported it, if it matters
                for document in parse(source):
                    yield from (document, *document.entries("items"))


def _scanned(found: FoundScheduler, target: Release | None) -> ScannedScheduler:
    findings, last = findings_now(found), breaks_at(found)
    if target:
        # A scheduler that is in a crash loop today matters, even if the target would cure it.
        errors_now = _errors(findings) if found.launch.release else []
        findings = findings_on(found, target)
        starts = not _errors(findings)
        findings += (
            evolve(one, level=Level.WARNING, message=f"as it stands, {one.message}")
            for one in (errors_now if starts else ())
        )
    else:
        starts = not _errors(findings)
    if starts and last:
        findings += (evolve(one, level=Level.ACTION) for one in errors_on(found, last))
    release = found.launch.release
    return ScannedScheduler(
        found.name,
        _location(found),
        release.with_patch if release else None,
        form_of(found),
        str(last) if last else None,
        starts,
        sorted_findings(findings),
        found,
    )


def _errors(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.level is Level.ERROR]


def _location(found: FoundScheduler) -> str:
    launch, source = found.launch, found.config or found.policy
    document = source.document if source and not launch.owner.value else launch.owner
    if location := document.place().location:
        return location
    if launch.container.value:
        return f"{launch.kind} {'/'.join(filter(None, [launch.namespace, launch.name]))}"
    return f"{launch.installer.name} settings" if launch.installer else str(source)


def _default_is_hidden() -> Finding:
    cause = f"no workload, mirror pod or kubeadm-config shows a {DEFAULT_SCHEDULER}"
    advice = "A managed control plane hides it. If it runs on your hosts, scan its files there."
    return Finding(Code.NOTHING_FOUND, Level.WARNING, DEFAULT_SCHEDULER, cause, advice)
