"""Draw the nodes, pods and owners of a made-up cluster.

Nodes sit in three zones and four pools. Workload sizes have a long tail, so most workloads are
small and most pods belong to large ones. Pending pods of different workloads arrive interleaved.
"""

from __future__ import annotations

import random
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

Object = dict[str, Any]

ZONES = ("east-a", "east-b", "east-c")
HOSTNAME = "kubernetes.io/hostname"
MAX_PODS = 110
# name: (share of nodes, millicores, MiB, tainted)
POOLS = {
    "general": (60, 16_000, 65_536, False),
    "compute": (20, 32_000, 65_536, False),
    "memory": (12, 16_000, 131_072, False),
    "batch": (8, 48_000, 196_608, True),
}
IMAGES = [f"images.example/app-{n}:1.{n % 7}" for n in range(60)]


@dataclass
class Host:
    """A node's remaining room while bound pods are dealt out."""

    name: str
    pool: str
    cpu: int
    memory: int
    pods: int = 0
    workloads: set[str] = field(default_factory=set)


@dataclass
class Workload:
    """A ReplicaSet: what its pods ask for."""

    name: str
    namespace: str
    uid: str
    cpu: int
    memory: int
    pool: str | None
    one_per_node: bool
    spec: Object
    replicas: int = 0


class Cluster:
    """Draws every object from one seeded random source."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.clock = datetime(2019, 1, 1)
        self.workloads: list[Workload] = []

    def metadata(self, name: str, **more: Any) -> Object:
        self.clock += timedelta(seconds=1)
        uid = str(uuid.UUID(int=self.random.getrandbits(128), version=4))
        return {"name": name, "uid": uid, "creationTimestamp": f"{self.clock.isoformat()}Z", **more}

    def node(self, index: int) -> tuple[Host, Object]:
        pool = self.random.choices(list(POOLS), [p[0] for p in POOLS.values()])[0]
        _, cpu, memory, tainted = POOLS[pool]
        name, zone = f"node-{index:05}", ZONES[index % len(ZONES)]
        labels = {
            HOSTNAME: name,
            "kubernetes.io/os": "linux",
            "pool": pool,
            "failure-domain.beta.kubernetes.io/region": "east",
            "failure-domain.beta.kubernetes.io/zone": zone,
            "topology.kubernetes.io/region": "east",
            "topology.kubernetes.io/zone": zone,
        }
        room = {"cpu": f"{cpu}m", "memory": f"{memory}Mi", "pods": str(MAX_PODS)}
        healthy = {"Ready": "True", "MemoryPressure": "False", "DiskPressure": "False"}
        taint = {"key": "dedicated", "value": pool, "effect": "NoSchedule"}
        return Host(name, pool, cpu, memory), {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": self.metadata(name, labels=labels),
            "spec": {"taints": [taint]} if tainted else {},
            "status": {
                "capacity": room,
                "allocatable": room,
                "conditions": [{"type": t, "status": s} for t, s in healthy.items()],
                "images": [
                    {"names": [IMAGES[i]], "sizeBytes": (i + 2) * 20_000_000}
                    for i in sorted(self.random.sample(range(len(IMAGES)), 12))
                ],
            },
        }

    def workload(self) -> Workload:
        pick = self.random.choice
        name = f"app-{len(self.workloads):05}"
        cpu, memory = pick((50, 100, 100, 250, 250, 500, 1000)), pick((128, 256, 512, 1024, 2048))
        container = {
            "name": "main",
            "image": pick(IMAGES),
            "env": [{"name": f"SETTING_{n}", "value": f"{name}-{n}"} for n in range(6)],
            "ports": [{"containerPort": 8080, "protocol": "TCP"}],
            "resources": {"requests": {"cpu": f"{cpu}m", "memory": f"{memory}Mi"}},
        }
        spec: Object = {"containers": [container], "schedulerName": "default-scheduler"}
        own_kind = {"labelSelector": {"matchLabels": {"app": name}}, "topologyKey": HOSTNAME}
        style = self.random.choices(
            ("plain", "pool", "prefers-zone", "apart", "prefers-apart"), (64, 18, 8, 4, 6)
        )[0]
        pool = pick(("compute", "memory", "batch")) if style == "pool" else None
        if pool:
            spec["nodeSelector"] = {"pool": pool}
            spec["tolerations"] = [{"key": "dedicated", "operator": "Equal", "value": pool}]
        elif style == "prefers-zone":
            zone = {"key": "topology.kubernetes.io/zone", "operator": "In", "values": [pick(ZONES)]}
            terms = [{"weight": 50, "preference": {"matchExpressions": [zone]}}]
            spec["affinity"] = {
                "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}
            }
        elif style == "apart":
            spec["affinity"] = {
                "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [own_kind]}
            }
        elif style == "prefers-apart":
            terms = [{"weight": 100, "podAffinityTerm": own_kind}]
            spec["affinity"] = {
                "podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}
            }
        uid = self.metadata(name)["uid"]
        namespace = f"team-{self.random.randrange(20):02}"
        workload = Workload(name, namespace, uid, cpu, memory, pool, style == "apart", spec)
        self.workloads.append(workload)
        return workload

    def replicas(self, total: int, largest: int) -> list[Workload]:
        """One entry per pod, shuffled."""
        pods: list[Workload] = []
        while len(pods) < total:
            size = min(int(3 * self.random.paretovariate(0.9)), largest, total - len(pods))
            pods += [self.workload()] * size
        self.random.shuffle(pods)
        return pods

    def host_for(self, workload: Workload, hosts: list[Host]) -> Host | None:
        for _ in range(200):
            host = self.random.choice(hosts)
            allowed = host.pool == workload.pool if workload.pool else not POOLS[host.pool][3]
            roomy = host.cpu >= workload.cpu and host.memory >= workload.memory
            clash = workload.one_per_node and workload.name in host.workloads
            if allowed and roomy and host.pods < MAX_PODS and not clash:
                host.cpu -= workload.cpu
                host.memory -= workload.memory
                host.pods += 1
                host.workloads.add(workload.name)
                return host
        return None

    def pod(self, workload: Workload, host: Host | None) -> Object:
        workload.replicas += 1
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": workload.name}
        metadata = self.metadata(
            f"{workload.name}-{workload.replicas:04}",
            namespace=workload.namespace,
            labels={"app": workload.name},
            ownerReferences=[{**owner, "uid": workload.uid, "controller": True}],
        )
        running = {"phase": "Running", "startTime": metadata["creationTimestamp"]}
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata,
            "spec": {**workload.spec, "nodeName": host.name} if host else workload.spec,
            "status": running if host else {"phase": "Pending"},
        }

    def owners(self, workload: Workload) -> Iterator[Object]:
        labels = {"app": workload.name}
        metadata = self.metadata(workload.name, namespace=workload.namespace)
        yield {
            "apiVersion": "apps/v1",
            "kind": "ReplicaSet",
            "metadata": {**metadata, "uid": workload.uid},
            "spec": {
                "replicas": workload.replicas,
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": workload.spec},
            },
        }
        if self.random.random() < 0.6:
            yield {
                "apiVersion": "v1",
                "kind": "Service",
                "metadata": metadata,
                "spec": {"selector": labels, "clusterIP": "None", "ports": [{"port": 8080}]},
            }

    def objects(self, nodes: int, bound: int, pending: int) -> Iterator[Object]:
        hosts = []
        for index in range(nodes):
            host, node = self.node(index)
            hosts.append(host)
            yield node
        pods = self.replicas(bound + pending, largest=max(3, nodes // 10))
        for workload in pods[:bound]:
            if found := self.host_for(workload, hosts):
                yield self.pod(workload, found)
        for workload in pods[bound:]:
            yield self.pod(workload, None)
        for workload in self.workloads:
            yield from self.owners(workload)
