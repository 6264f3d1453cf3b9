"""The kinds that are read from an API server, and where each release from 1.15 on serves them."""

from attrs import frozen


@frozen
class Kind:
    name: str
    resource: str
    group: str = ""
    versions: tuple[str, ...] = ("v1",)  # the first that the server has is used

    @property
    def api_versions(self) -> list[str]:
        return [f"{self.group}/{version}".removeprefix("/") for version in self.versions]

    def path(self, api_version: str, namespace: str = "") -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"/{'apis' if self.group else 'api'}/{api_version}{scope}/{self.resource}"


def _by_name(*kinds: Kind) -> dict[str, Kind]:
    return {kind.name: kind for kind in kinds}


_OR_BETA = ("v1", "v1beta1")

# What schedulers read. `dump` lists these, and `watch` reports them.
KINDS = _by_name(
    Kind("Node", "nodes"),
    Kind("Pod", "pods"),
    Kind("Namespace", "namespaces"),
    Kind("Service", "services"),
    Kind("ReplicationController", "replicationcontrollers"),
    Kind("ReplicaSet", "replicasets", "apps"),
    Kind("StatefulSet", "statefulsets", "apps"),
    Kind("PodDisruptionBudget", "poddisruptionbudgets", "policy", _OR_BETA),
    Kind("PriorityClass", "priorityclasses", "scheduling.k8s.io"),
    Kind("RuntimeClass", "runtimeclasses", "node.k8s.io", _OR_BETA),
    Kind("PersistentVolume", "persistentvolumes"),
    Kind("PersistentVolumeClaim", "persistentvolumeclaims"),
    Kind("StorageClass", "storageclasses", "storage.k8s.io"),
    Kind("CSINode", "csinodes", "storage.k8s.io", _OR_BETA),
    Kind("CSIDriver", "csidrivers", "storage.k8s.io", _OR_BETA),
    Kind("CSIStorageCapacity", "csistoragecapacities", "storage.k8s.io", (*_OR_BETA, "v1alpha1")),
    Kind("VolumeAttachment", "volumeattachments", "storage.k8s.io"),
)

# What `scan` reads to find the schedulers themselves.
WORKLOADS = (
    Kind("Deployment", "deployments", "apps"),
    Kind("DaemonSet", "daemonsets", "apps"),
    *(KINDS[name] for name in ("StatefulSet", "ReplicaSet", "ReplicationController", "Pod")),
)
CONFIG_MAP = Kind("ConfigMap", "configmaps")
_RBAC = "rbac.authorization.k8s.io"
BINDINGS = (
    Kind("RoleBinding", "rolebindings", _RBAC),
    Kind("ClusterRoleBinding", "clusterrolebindings", _RBAC),
)
ROLES = _by_name(Kind("Role", "roles", _RBAC), Kind("ClusterRole", "clusterroles", _RBAC))
