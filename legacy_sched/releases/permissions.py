"""What a scheduler asks of the API server, and what the built-in roles allow."""

from collections.abc import Collection, Iterator

from attrs import frozen

from legacy_sched.releases.release import Release, Span

SCHEDULER_ROLE, VOLUME_ROLE = "system:kube-scheduler", "system:volume-scheduler"
AUTHENTICATION_READER = "extension-apiserver-authentication-reader"
_STORAGE, _WATCH = "storage.k8s.io", ("list", "watch")
_ZONE_AND_LATER = ("VolumeZone", "NodeVolumeLimits", "EBSLimits", "VolumeBinding")


@frozen
class Need:
    group: str
    resource: str
    verbs: tuple[str, ...] = _WATCH
    # It is needed if any of these plugins runs; with none, always.
    plugins: tuple[str, ...] = ()
    releases: Span = Span()
    # The built-in role that allows it.
    role: str = SCHEDULER_ROLE

    def __str__(self) -> str:
        return ".".join(filter(None, [self.resource, self.group]))


# Without any of these, ordinary pods are not scheduled. What only preemption or a pod's volumes
# need is left out.
_NEEDS = (
    *(Need("", resource) for resource in ("pods", "nodes", "namespaces")),
    # Even with DynamicResources disabled.
    *(
        Need("resource.k8s.io", resource, releases=Span(34))
        for resource in ("deviceclasses", "resourceclaims", "resourceslices")
    ),
    *(
        Need(group, resource, plugins=("PodTopologySpread", "SelectorSpread"))
        for group, resource in (
            *(("", "services"), ("", "replicationcontrollers")),
            *(("apps", "replicasets"), ("apps", "statefulsets")),
        )
    ),
    Need("policy", "poddisruptionbudgets", plugins=("DefaultPreemption",)),
    Need("", "persistentvolumeclaims", plugins=("VolumeRestrictions", *_ZONE_AND_LATER)),
    Need("", "persistentvolumes", plugins=_ZONE_AND_LATER),
    Need(_STORAGE, "storageclasses", plugins=_ZONE_AND_LATER, role=VOLUME_ROLE),
    Need(_STORAGE, "csinodes", plugins=_ZONE_AND_LATER[1:]),
    Need(_STORAGE, "volumeattachments", plugins=("NodeVolumeLimits",), releases=Span(32)),
    Need(_STORAGE, "csidrivers", plugins=("VolumeBinding",)),
    Need(_STORAGE, "csistoragecapacities", plugins=("VolumeBinding",)),
    Need("", "pods/binding", ("create",), ("DefaultBinder",)),
    Need("", "pods/status", ("patch",)),
)


def needs_of(release: Release, plugins: Collection[str]) -> Iterator[Need]:
    for need in _NEEDS:
        is_used = not need.plugins or any(plugin in plugins for plugin in need.plugins)
        if release in need.releases and is_used:
            yield need
