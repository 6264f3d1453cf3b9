"""What the controllers would make of a manifest: its pods, through admission, and their claims."""

import zlib
from collections.abc import Iterator
from typing import Any

from attrs import evolve, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import fault
from legacy_sched.documents.frozen_dict import EMPTY, FrozenDict
from legacy_sched.documents.schema import key
from legacy_sched.documents.structure import structure
from legacy_sched.framework.admission import admit
from legacy_sched.objects.base import Namespaced, Owner
from legacy_sched.objects.manifests import AnyObject, read_object
from legacy_sched.objects.pod_reader import pack
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import Labels, LabelSelector
from legacy_sched.objects.storage import (
    NO_PROVISIONER,
    PersistentVolumeClaim,
    StorageClass,
    Volume,
)
from legacy_sched.objects.workloads import ReplicaSet
from legacy_sched.scheduling.volume_matching import bind_claim, class_of, provision

WORKLOADS = ("Deployment", "StatefulSet", "Job", "ReplicaSet", "ReplicationController")
MOST_REPLICAS = 150_000


@frozen
class _Workload(Namespaced):
    replicas: int = key("spec.replicas", 1)
    parallelism: int = key("spec.parallelism", 1)
    completions: int | None = key("spec.completions", None)
    pod_metadata: FrozenDict[Any] = key("spec.template.metadata", EMPTY)
    claims: tuple[PersistentVolumeClaim, ...] = key("spec.volumeClaimTemplates", ())


def objects_for(document: Document, cluster: Cluster) -> Iterator[AnyObject]:
    """Apply each object before taking the next: what comes later depends on what is there."""
    kind = document.at("kind").value
    if kind in ("DaemonSet", "CronJob"):
        cause, next_step = (
            f"a {kind} cannot be added",
            "Give Deployments, StatefulSets, Jobs or Pods.",
        )
        raise InputError(fault("unsupported-kind", document.place("kind"), cause, next_step))
    found = read_object(document)
    if isinstance(found, Pod):
        yield from _with_claims(
            _admitted(evolve(found, uid=found.uid or found.key), document, cluster), cluster
        )
    elif isinstance(found, PersistentVolumeClaim):
        yield from _new_claim(found, cluster)
    elif found is not None:
        yield found
    if kind in WORKLOADS:
        yield from _replicas(kind, document, cluster)


def owns(kind: str, name: str, namespace: str, pod: Pod) -> bool:
    owner = pod.controller
    if owner is None or pod.namespace != namespace:
        return False
    if kind == "Deployment":
        return owner.kind == "ReplicaSet" and owner.name.rpartition("-")[0] == name
    return (owner.kind, owner.name) == (kind, name)


def _replicas(kind: str, document: Document, cluster: Cluster) -> Iterator[AnyObject]:
    workload, template = structure(document, _Workload), document.at("spec", "template")
    count = (
        min(workload.parallelism, workload.completions or workload.parallelism)
        if kind == "Job"
        else workload.replicas
    )
    if not workload.name or not 0 <= count <= MOST_REPLICAS or not template.at("spec").value:
        cause = (
            f"this {kind} needs a name, a pod template, and from 0 to {MOST_REPLICAS:,} replicas"
        )
        raise InputError(fault("bad-workload", document.place(), cause, "Mend the manifest."))
    metadata = workload.pod_metadata | {"name": workload.name, "namespace": workload.namespace}
    manifest: dict[str, Any] = template.value | {"kind": "Pod", "metadata": metadata}
    model = read_object(evolve(template, value=manifest))
    assert isinstance(model, Pod)
    owner = Owner(
        "batch/v1" if kind == "Job" else "apps/v1", kind, workload.name, workload.key, True
    )
    labels = model.labels | ({"job-name": workload.name} if kind == "Job" else {})
    if kind == "Deployment":
        revision = {"pod-template-hash": f"{zlib.crc32(pack(template.value)):08x}"}
        owner, labels = (
            evolve(
                owner, kind="ReplicaSet", name=f"{workload.name}-{revision['pod-template-hash']}"
            ),
            labels | revision,
        )
        selector = structure(document, ReplicaSet).selector or LabelSelector(model.labels)
        yield ReplicaSet(owner.name, workload.namespace, selector & LabelSelector(Labels(revision)))
    elif kind == "ReplicationController":
        owner = evolve(owner, api_version="v1")
    model = evolve(model, template=evolve(model.template, labels=Labels(labels), owners=(owner,)))
    model = _admitted(model, document, cluster)
    for number in range(count):
        pod = evolve(model, name=f"{workload.name}-{number}", uid=f"{workload.key}-{number}")
        claims = {
            one.name: evolve(one, name=f"{one.name}-{pod.name}", namespace=pod.namespace)
            for one in workload.claims
        }
        for claim in claims.values():
            yield from (
                _new_claim(claim, cluster)
                if not cluster.of(PersistentVolumeClaim).get(claim.key)
                else ()
            )
        if claims:
            mounts = tuple(
                Volume(name=name, claim_name=claim.name) for name, claim in claims.items()
            )
            pod = evolve(
                pod,
                template=evolve(
                    pod.template, spec=evolve(pod.spec, volumes=pod.spec.volumes + mounts)
                ),
            )
        yield from _with_claims(pod, cluster)


def _admitted(pod: Pod, document: Document, cluster: Cluster) -> Pod:
    try:
        return admit(pod, cluster)
    except InputError as error:
        raise InputError(*(evolve(one, place=document.place()) for one in error.findings)) from None


def _with_claims(pod: Pod, cluster: Cluster) -> Iterator[AnyObject]:
    """The pod, after the claims of its generic ephemeral volumes."""
    for volume in pod.spec.volumes:
        if volume.ephemeral:
            owners = (Owner("v1", "Pod", pod.name, pod.uid, True),)
            claim = PersistentVolumeClaim(
                f"{pod.name}-{volume.name}",
                pod.namespace,
                owners=owners,
                spec=volume.ephemeral.spec,
            )
            yield from (
                _new_claim(claim, cluster)
                if not cluster.of(PersistentVolumeClaim).get(claim.key)
                else ()
            )
    yield pod


def _new_claim(claim: PersistentVolumeClaim, cluster: Cluster) -> Iterator[AnyObject]:
    """It gets the default class if it names none, and an Immediate class provisions at once."""
    defaults = [one.name for one in cluster.of(StorageClass) if one.is_default == "true"]
    if claim.spec.storage_class_name is None and claim.beta_class is None and defaults:
        claim = evolve(claim, spec=evolve(claim.spec, storage_class_name=defaults[-1]))
    found = class_of(cluster, claim)
    if found and not (
        claim.spec.volume_name or found.waits_for_consumer or found.provisioner == NO_PROVISIONER
    ):
        yield from bind_claim(claim, provision(claim, found, None))
    else:
        yield claim
