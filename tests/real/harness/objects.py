"""Which objects of a dump can be loaded into an API server, and in what form."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

Object = dict[str, Any]


class Kind(NamedTuple):
    group: str
    resource: str
    namespaced: bool = False
    status_matters: bool = False


# Only what a scheduler reads, which keeps out the objects (webhooks, API services) that would
# make the API server dial out.
KINDS = {
    "Namespace": Kind("", "namespaces"),
    "Node": Kind("", "nodes"),
    "Pod": Kind("", "pods", namespaced=True),
    "Service": Kind("", "services", namespaced=True),
    "ReplicationController": Kind("", "replicationcontrollers", namespaced=True),
    "PersistentVolume": Kind("", "persistentvolumes", status_matters=True),
    "PersistentVolumeClaim": Kind(
        "", "persistentvolumeclaims", namespaced=True, status_matters=True
    ),
    "ReplicaSet": Kind("apps", "replicasets", namespaced=True),
    "StatefulSet": Kind("apps", "statefulsets", namespaced=True),
    "PodDisruptionBudget": Kind(
        "policy", "poddisruptionbudgets", namespaced=True, status_matters=True
    ),
    "PriorityClass": Kind("scheduling.k8s.io", "priorityclasses"),
    "RuntimeClass": Kind("node.k8s.io", "runtimeclasses"),
    "StorageClass": Kind("storage.k8s.io", "storageclasses"),
    "CSINode": Kind("storage.k8s.io", "csinodes"),
    "CSIDriver": Kind("storage.k8s.io", "csidrivers"),
    "CSIStorageCapacity": Kind("storage.k8s.io", "csistoragecapacities", namespaced=True),
    "VolumeAttachment": Kind("storage.k8s.io", "volumeattachments", status_matters=True),
    "DeviceClass": Kind("resource.k8s.io", "deviceclasses"),
    "ResourceSlice": Kind("resource.k8s.io", "resourceslices"),
    "ResourceClaim": Kind("resource.k8s.io", "resourceclaims", namespaced=True),
}


def namespace_of(item: Object) -> str:
    return item["metadata"].get("namespace") or "default"


def pod_key(pod: Object) -> str:
    return f"{namespace_of(pod)}/{pod['metadata']['name']}"


def is_pending(item: Object) -> bool:
    return item["kind"] == "Pod" and not item["spec"].get("nodeName") and not is_finished(item)


def creatable(item: Object) -> Object:
    """A copy without the fields that belong to the cluster the object was dumped from."""
    item = copy.deepcopy(item)
    keep = ("name", "namespace", "labels", "annotations", "ownerReferences")
    item["metadata"] = {key: value for key, value in item["metadata"].items() if key in keep}
    spec = item.get("spec") or {}
    if item["kind"] == "Service":  # only the selector matters; a headless one needs no address
        selector = spec.get("selector")
        item["spec"] = {"selector": selector, "clusterIP": "None", "ports": [{"port": 80}]}
    elif item["kind"] == "PersistentVolume":
        (spec.get("claimRef") or {}).pop("uid", None)
    elif item["kind"] == "Pod":
        spec.pop("ephemeralContainers", None)
    return item


def status_to_restore(item: Object) -> Object | None:
    """The part of the status that creation drops and a scheduler looks at."""
    if item["kind"] == "Pod" and is_finished(item):
        return {"phase": item["status"]["phase"]}
    return item.get("status") if KINDS[item["kind"]].status_matters else None


def is_finished(pod: Object) -> bool:
    return (pod.get("status") or {}).get("phase") in ("Succeeded", "Failed")
