"""Objects with all that an API server, its controllers and a kubelet put into them."""

from __future__ import annotations

import json
import random
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

Object = dict[str, Any]

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
ZONES = ("east-a", "east-b", "east-c")
DRIVER, DRIVER_ZONE = "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone"
NODE_CPU, NODE_MEMORY, NODE_PODS, NODE_VOLUMES = 31_850, 124_000, 110, 25  # millicores, MiB
DAEMONS = {"kube-proxy": 10249, "node-exporter": 9100, "cni": 9099, "log-shipper": 2020}
DAEMON_CPU, DAEMON_MEMORY = 50, 128
PRIORITIES = {"batch": -10, "standard": 0, "urgent": 1000, "system-node-critical": 2_000_001_000}
# The shares of workloads, and the range of their sizes.
STYLES = {
    "deployment": (60, 2, 8),
    "statefulset": (14, 3, 7),
    "job": (8, 1, 10),
    "spark": (3, 5, 40),
    "ci": (15, 1, 1),
}
COMPONENTS = ("server", "server", "server", "worker", "controller")
IMAGES = [f"registry.example/apps/image-{n}:1.{n % 9}.{n % 4}" for n in range(400)]
SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"


@dataclass
class Host:
    """What is left of a node while the running pods are dealt out."""

    name: str
    zone: str
    cpu: int = NODE_CPU - DAEMON_CPU * len(DAEMONS)
    memory: int = NODE_MEMORY - DAEMON_MEMORY * len(DAEMONS)
    pods: int = NODE_PODS - len(DAEMONS)
    volumes: int = NODE_VOLUMES
    workloads: set[str] = field(default_factory=set)


@dataclass
class Workload:
    style: str
    name: str
    namespace: str
    selector: dict[str, str]
    labels: dict[str, str]
    image: str
    cpu: int
    memory: int
    priority_class: str
    autoscaled: bool = False
    one_per_node: bool = False
    placement: Object = field(default_factory=dict)  # affinity and spread constraints
    owner: Object | None = None


def managed_fields(value: Any) -> Object:
    """The set of a value's fields, in the form of server-side apply."""
    if isinstance(value, dict):
        return {f"f:{key}": managed_fields(inner) for key, inner in value.items()}
    named = [one for one in value if "name" in one] if is_object_list(value) else []
    return {f'k:{{"name":"{one["name"]}"}}': {".": {}, **managed_fields(one)} for one in named}


def is_object_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, dict) for one in value)


def node_term(part: str, key: str, value: str) -> Object:
    return {"nodeSelectorTerms": [{part: [{"key": key, "operator": "In", "values": [value]}]}]}


def owned_by(owner: Object) -> Object:
    names = {key: owner["metadata"][key] for key in ("name", "uid")}
    kind = {key: owner[key] for key in ("apiVersion", "kind")}
    return {**kind, **names, "controller": True, "blockOwnerDeletion": True}


class Manifests:
    """Draws every object from one seeded random source. With `full`, nodes have no cpu to spare."""

    def __init__(self, full: bool, seed: int) -> None:
        self.random = random.Random(seed)
        self.clock = datetime(2025, 1, 1)
        self.full = full

    def now(self) -> str:
        self.clock += timedelta(seconds=1)
        return f"{self.clock.isoformat()}Z"

    def uid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def suffix(self, length: int = 5) -> str:
        return "".join(self.random.choices(SUFFIX_LETTERS, k=length))

    def digest(self) -> str:
        return f"{self.random.getrandbits(256):064x}"

    def new(self, version: str, kind: str, name: str, meta: Object | None = None, **body: Any):
        metadata = {"name": name, "uid": self.uid(), "creationTimestamp": self.now()}
        metadata |= {"resourceVersion": str(self.random.randrange(10**8)), **(meta or {})}
        return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}

    def classes(self) -> Iterator[Object]:
        for name, value in PRIORITIES.items():
            yield self.new("scheduling.k8s.io/v1", "PriorityClass", name, value=value)
        storage = {"provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}
        yield self.new("storage.k8s.io/v1", "StorageClass", "gp3", **storage)
        yield self.new("storage.k8s.io/v1", "CSIDriver", DRIVER, spec={"attachRequired": True})

    def node(self, host: Host) -> Object:
        labels = {
            HOSTNAME: host.name,
            ZONE: host.zone,
            DRIVER_ZONE: host.zone,
            "topology.kubernetes.io/region": "east",
            "failure-domain.beta.kubernetes.io/zone": host.zone,
            "failure-domain.beta.kubernetes.io/region": "east",
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/os": "linux",
            "node.kubernetes.io/instance-type": "m6i.8xlarge",
        }
        cpu = NODE_CPU - (host.cpu if self.full else 0)
        room = {"cpu": f"{cpu}m", "memory": f"{NODE_MEMORY}Mi", "pods": str(NODE_PODS)}
        room["ephemeral-storage"] = "95551679124"
        health = {"MemoryPressure": "False", "DiskPressure": "False", "Ready": "True"}
        status = {
            "allocatable": room,
            "capacity": room | {"cpu": "32"},
            "addresses": [{"type": "Hostname", "address": host.name}],
            "conditions": [self.condition(kind, state) for kind, state in health.items()],
            "images": [
                {
                    "names": [f"{IMAGES[n].partition(':')[0]}@sha256:{n:064x}", IMAGES[n]],
                    "sizeBytes": (n + 10) * 2_000_000,
                }
                for n in sorted(self.random.sample(range(len(IMAGES)), 50), reverse=True)
            ],
        }
        node = self.new("v1", "Node", host.name, {"labels": labels}, spec={}, status=status)
        return self.managed(node)

    def csi_node(self, host: Host) -> Object:
        driver = {"name": DRIVER, "nodeID": host.name, "topologyKeys": [DRIVER_ZONE]}
        spec = {"drivers": [driver | {"allocatable": {"count": NODE_VOLUMES}}]}
        return self.new("storage.k8s.io/v1", "CSINode", host.name, spec=spec)

    def condition(self, kind: str, state: str) -> Object:
        return {"type": kind, "status": state, "lastTransitionTime": self.now()}

    def managed(self, found: Object) -> Object:
        found["metadata"]["managedFields"] = [
            {
                "apiVersion": found["apiVersion"],
                "fieldsType": "FieldsV1",
                "fieldsV1": managed_fields({part: found[part]}),
                "manager": manager,
                "operation": "Update",
                "time": self.now(),
            }
            for part, manager in (("spec", "kube-controller-manager"), ("status", "kubelet"))
        ]
        return found

    def pod_spec(self, workload: Workload, cpu: int, memory: int) -> Object:
        probe = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10}
        container = {
            "name": "main",
            "image": workload.image,
            "env": [{"name": f"SETTING_{n}", "value": f"{workload.name}-{n}"} for n in range(10)],
            "ports": [{"name": "http", "containerPort": 8080, "protocol": "TCP"}],
            "livenessProbe": probe,
            "readinessProbe": probe,
            "resources": {"requests": {"cpu": f"{cpu}m", "memory": f"{memory}Mi"}},
        }
        return {
            "containers": [container],
            "priorityClassName": workload.priority_class,
            "schedulerName": "default-scheduler",
            "serviceAccountName": "default",
            "terminationGracePeriodSeconds": 30,
            **workload.placement,
        }

    def storage(self, name: str, namespace: str, host: Host | None) -> Iterator[Object]:
        size = {"storage": "20Gi"}
        common = {"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3"}
        body = {"spec": common | {"resources": {"requests": size}}, "status": {"phase": "Pending"}}
        claim = self.new("v1", "PersistentVolumeClaim", name, {"namespace": namespace}, **body)
        if host:
            uid, bound = claim["metadata"]["uid"], {"phase": "Bound"}
            volume = claim["spec"]["volumeName"] = f"pvc-{uid}"
            claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
            claim["status"] = bound
            spec = common | {
                "capacity": size,
                "claimRef": {"namespace": namespace, "name": name, "uid": uid},
                "csi": {"driver": DRIVER, "volumeHandle": f"vol-{self.digest()[:17]}"},
                "nodeAffinity": {"required": node_term("matchExpressions", DRIVER_ZONE, host.zone)},
            }
            yield self.new("v1", "PersistentVolume", volume, spec=spec, status=bound)
            source = {"persistentVolumeName": volume}
            spec = {"attacher": DRIVER, "nodeName": host.name, "source": source}
            body = {"spec": spec, "status": {"attached": True}}
            yield self.new("storage.k8s.io/v1", "VolumeAttachment", f"csi-{self.digest()}", **body)
        yield claim

    def pod(self, workload: Workload, name: str, labels: Object, spec: Object, host: Host | None):
        """What admission, the scheduler and the kubelet add to a pod."""
        token, container = f"kube-api-access-{self.suffix()}", spec["containers"][0]
        sources = [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}]
        spec.setdefault("volumes", []).append({"name": token, "projected": {"sources": sources}})
        container["volumeMounts"] = [{"name": token, "mountPath": "/var/run/secrets/account"}]
        patience = {"effect": "NoExecute", "operator": "Exists", "tolerationSeconds": 300}
        troubles = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
        spec.setdefault("tolerations", [patience | {"key": key} for key in troubles])
        spec["priority"] = PRIORITIES[workload.priority_class]
        applied = json.dumps({"metadata": {"name": name}, "spec": spec}, separators=(",", ":"))
        meta = {
            "namespace": workload.namespace,
            "labels": workload.labels | labels,
            "annotations": {"checksum/config": self.digest(), "deploy.example/applied": applied},
            **({"ownerReferences": [workload.owner]} if workload.owner else {}),
        }
        waiting = self.condition("PodScheduled", "False") | {"reason": "Unschedulable"}
        status: Object = {"phase": "Pending", "qosClass": "Burstable", "conditions": [waiting]}
        if host:
            spec["nodeName"] = host.name
            steps = ("Initialized", "Ready", "ContainersReady", "PodScheduled")
            state = {
                "name": "main",
                "containerID": f"containerd://{self.digest()}",
                "image": workload.image,
                "imageID": f"sha256:{self.digest()}",
                "ready": True,
                "restartCount": self.random.randrange(3),
                "state": {"running": {"startedAt": self.now()}},
            }
            status |= {"phase": "Running", "startTime": self.now(), "containerStatuses": [state]}
            status["conditions"] = [self.condition(step, "True") for step in steps]
        return self.managed(self.new("v1", "Pod", name, meta, spec=spec, status=status))
