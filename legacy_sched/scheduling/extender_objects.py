"""Pods as an extender is sent them: whole, and as they are now."""

from typing import Any

from legacy_sched.objects.manifests import to_manifest, whole_manifest
from legacy_sched.objects.pods import Pod

Manifest = dict[str, Any]

_SET_BY_ADMISSION = ("priority", "preemptionPolicy", "overhead", "nodeSelector", "tolerations")


def pod_as_sent(pod: Pod) -> Manifest:
    """The manifest it was read from, with what admission, a controller or the run has changed."""
    whole, known = whole_manifest(pod), to_manifest(pod)
    for name in ("ownerReferences", "deletionTimestamp"):
        if name in known["metadata"] and not whole["metadata"].get(name):
            whole["metadata"][name] = known["metadata"][name]
    _update_spec(whole["spec"], known.get("spec", {}))
    whole["status"] = _status(pod, whole.get("status") or {})
    return whole


def _update_spec(spec: Manifest, known: Manifest) -> None:
    spec |= {name: known[name] for name in _SET_BY_ADMISSION if name in known}
    for name in ("containers", "initContainers"):
        for container, admitted in zip(spec.get(name) or (), known.get(name, ()), strict=False):
            if requests := admitted.get("resources", {}).get("requests"):
                container["resources"] = (container.get("resources") or {}) | {"requests": requests}
    # A StatefulSet's template lacks the claims that each of its pods is given.
    if claims := [one for one in known.get("volumes", ()) if "persistentVolumeClaim" in one]:
        volumes = {one.get("name"): one for one in spec.get("volumes") or ()}
        for claim in claims:
            if "persistentVolumeClaim" not in volumes.get(claim.get("name"), {}):
                volumes[claim.get("name")] = claim
        spec["volumes"] = list(volumes.values())


def _status(pod: Pod, status: Manifest) -> Manifest:
    if not pod.phase:  # it is new, or has been taken off its node, where all the rest was true
        kept = {"qosClass": status["qosClass"]} if "qosClass" in status else {}
        status = {"phase": "Running" if pod.node_name else "Pending", **kept}
    status.pop("nominatedNodeName", None)
    if pod.nominated_node_name:
        status["nominatedNodeName"] = pod.nominated_node_name
    return status
