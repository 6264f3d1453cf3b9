"""A made-up cluster that looks like a real `kubectl get -A -o json` dump: the main workload.

    python -m tests.benchmarks.real_cluster NODES PODS PENDING [--full] > dump.json

It is unfriendly to caches:

- Objects have managedFields, long annotations, env, probes and status. Keys are sorted and
  indented by four, as kubectl prints them.
- Workloads are small and have Helm's labels, so many selectors start with the same label.
- StatefulSet, Job, Spark and CI pods have labels of their own, and pods under a
  VerticalPodAutoscaler have requests of their own.
- Most workloads have anti-affinity or spread constraints, a Service and a disruption budget.
- Each StatefulSet pod has a claim. A running one has a zonal CSI volume and its attachment.
- Each node has 50 images, a CSINode, and four DaemonSet pods that are pinned by matchFields.

With --full, each node's cpu is used up and half of the pending workloads can preempt.
The same arguments always give the same bytes.
"""

from __future__ import annotations

import argparse
import json
import sys
import textwrap
from collections.abc import Iterator
from typing import TextIO

from tests.benchmarks.real_manifests import (
    COMPONENTS,
    DAEMON_CPU,
    DAEMON_MEMORY,
    DAEMONS,
    HOSTNAME,
    IMAGES,
    STYLES,
    ZONE,
    ZONES,
    Host,
    Manifests,
    Object,
    Workload,
    node_term,
    owned_by,
)


class Cluster(Manifests):
    """`running` counts the pods of DaemonSets too. A pod that finds no room is left out."""

    def __init__(self, nodes: int, running: int, pending: int, full: bool, seed: int) -> None:
        super().__init__(full, seed)
        self.hosts = [Host(f"node-{n:05}", ZONES[n % len(ZONES)]) for n in range(nodes)]
        self.running = max(running - nodes * len(DAEMONS), 0)
        self.pending = pending
        self.namespaces = [f"team-{n:04}" for n in range(max(running // 15, 1))]
        self.serial = 0

    def objects(self) -> Iterator[Object]:
        """In the order of kubectl's kinds: nodes, then pods, then the rest."""
        pods: list[Object] = []
        rest = list(self.classes())
        rest += [self.new("v1", "Namespace", name) for name in ("kube-system", *self.namespaces)]
        for found in (*self.workloads(self.running, True), *self.workloads(self.pending, False)):
            (pods if found["kind"] == "Pod" else rest).append(found)
        pods += self.daemon_pods()
        yield from map(self.node, self.hosts)
        yield from sorted(pods, key=self.sort_key)
        yield from sorted([*rest, *map(self.csi_node, self.hosts)], key=self.sort_key)

    @staticmethod
    def sort_key(found: Object) -> tuple[str, str, str]:
        return found["kind"], found["metadata"].get("namespace", ""), found["metadata"]["name"]

    def workloads(self, total: int, running: bool) -> Iterator[Object]:
        while total > 0:
            style = self.random.choices(list(STYLES), [one[0] for one in STYLES.values()])[0]
            size = min(self.random.randint(*STYLES[style][1:]), total)
            total -= size
            workload = self.workload(style, running)
            yield from self.surroundings(workload, size)
            for index in range(size):
                yield from self.replica(workload, index, running)

    def workload(self, style: str, running: bool) -> Workload:
        pick, chance = self.random.choice, self.random.random
        self.serial += 1
        name = f"{style}-{self.serial:05}"
        selector = {
            "app.kubernetes.io/component": pick(COMPONENTS),
            "app.kubernetes.io/instance": name,
            "app.kubernetes.io/name": name,
        }
        labels = selector | {"app.kubernetes.io/managed-by": "Helm", "helm.sh/chart": f"{name}-1.2"}
        serves = style in ("deployment", "statefulset")
        urgent = self.full and not running and chance() < 0.5
        workload = Workload(
            style,
            name,
            pick(self.namespaces),
            selector,
            labels,
            image=pick(IMAGES),
            cpu=pick((100, 250, 500, 500, 1000, 2000)),
            memory=pick((256, 512, 1024, 2048, 4096)),
            priority_class="urgent" if urgent else "standard" if serves else "batch",
            autoscaled=serves and chance() < 0.5,
            one_per_node=serves and chance() < 0.3,
        )
        if serves:
            workload.placement = self.placement(workload)
        return workload

    def placement(self, workload: Workload) -> Object:
        own = {"labelSelector": {"matchLabels": workload.selector}}
        term = own | {"topologyKey": HOSTNAME}
        apart: Object = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
        if not workload.one_per_node:
            preferred = [{"weight": 100, "podAffinityTerm": term}]
            apart = {"preferredDuringSchedulingIgnoredDuringExecution": preferred}
        placement: Object = {"affinity": {"podAntiAffinity": apart}}
        if self.random.random() < 0.5:
            strictness = self.random.choice(("DoNotSchedule", "ScheduleAnyway"))
            spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": strictness}
            placement["topologySpreadConstraints"] = [own | spread]
        return placement

    def surroundings(self, workload: Workload, size: int) -> Iterator[Object]:
        """The controller, which becomes the pods' owner, with its Service and its budget."""
        name, meta = workload.name, {"namespace": workload.namespace}
        if workload.style == "job":
            workload.owner = owned_by(self.new("batch/v1", "Job", name, meta))
        if workload.style not in ("deployment", "statefulset"):
            return
        selector, kind, more = dict(workload.selector), "StatefulSet", {"serviceName": name}
        if workload.style == "deployment":
            selector["pod-template-hash"] = workload.labels["pod-template-hash"] = self.suffix(9)
            name, kind, more = f"{name}-{selector['pod-template-hash']}", "ReplicaSet", {}
        pod_spec = self.pod_spec(workload, workload.cpu, workload.memory)
        template = {"metadata": {"labels": workload.labels}, "spec": pod_spec}
        spec = {"replicas": size, "selector": {"matchLabels": selector}, "template": template}
        controller = self.new("apps/v1", kind, name, meta, spec=spec | more)
        workload.owner = owned_by(controller)
        yield controller
        service = {"selector": workload.selector, "clusterIP": "None", "ports": [{"port": 8080}]}
        yield self.new("v1", "Service", workload.name, meta, spec=service)
        if self.random.random() < 0.6:
            budget = {"maxUnavailable": 1, "selector": {"matchLabels": workload.selector}}
            status = {"currentHealthy": size, "desiredHealthy": size - 1, "expectedPods": size}
            body = {"spec": budget, "status": status | {"disruptionsAllowed": 1}}
            yield self.new("policy/v1", "PodDisruptionBudget", workload.name, meta, **body)

    def identity(self, workload: Workload, index: int) -> tuple[str, dict[str, str]]:
        """A pod's name, and the labels that no other pod of the workload has."""
        name = f"{workload.name}-{index}"
        match workload.style:
            case "statefulset":
                own = {"statefulset.kubernetes.io/pod-name": name}
                return name, own | {"apps.kubernetes.io/pod-index": str(index)}
            case "job":
                own = {"batch.kubernetes.io/job-completion-index": str(index)}
                return f"{name}-{self.suffix()}", own | {"job-name": workload.name}
            case "spark":
                return name, {"spark-exec-id": str(index), "spark-role": "executor"}
            case "ci":
                return name, {"ci.example/run": self.uid()}
        return f"{workload.name}-{workload.labels['pod-template-hash']}-{self.suffix()}", {}

    def replica(self, workload: Workload, index: int, running: bool) -> Iterator[Object]:
        cpu, memory = workload.cpu, workload.memory
        if workload.autoscaled:
            cpu, memory = cpu + self.random.randrange(100), memory + self.random.randrange(200)
        host = self.host_for(workload, cpu, memory) if running else None
        if running and not host:
            return
        name, labels = self.identity(workload, index)
        spec = self.pod_spec(workload, cpu, memory)
        if workload.style == "statefulset":
            claim = {"claimName": f"data-{name}"}
            spec["volumes"] = [{"name": "data", "persistentVolumeClaim": claim}]
            yield from self.storage(claim["claimName"], workload.namespace, host)
        yield self.pod(workload, name, labels, spec, host)

    def host_for(self, workload: Workload, cpu: int, memory: int) -> Host | None:
        volumes = int(workload.style == "statefulset")
        for _ in range(200):
            host = self.random.choice(self.hosts)
            roomy = host.cpu >= cpu and host.memory >= memory and host.volumes >= volumes
            clash = workload.one_per_node and workload.name in host.workloads
            if roomy and host.pods and not clash:
                host.cpu, host.memory = host.cpu - cpu, host.memory - memory
                host.pods, host.volumes = host.pods - 1, host.volumes - volumes
                host.workloads.add(workload.name)
                return host
        return None

    def daemon_pods(self) -> Iterator[Object]:
        for name, port in DAEMONS.items():
            labels, sizes = {"k8s-app": name}, (DAEMON_CPU, DAEMON_MEMORY)
            workload = Workload(
                "daemon", name, "kube-system", labels, labels, IMAGES[0], *sizes,
                "system-node-critical", owner=owned_by(self.new("apps/v1", "DaemonSet", name)),
            )  # fmt: skip
            for host in self.hosts:
                spec = self.pod_spec(workload, *sizes)
                spec["containers"][0]["ports"] = [{"containerPort": port, "hostPort": port}]
                pinned = node_term("matchFields", "metadata.name", host.name)
                affinity = {"requiredDuringSchedulingIgnoredDuringExecution": pinned}
                spec |= {"affinity": {"nodeAffinity": affinity}, "hostNetwork": True}
                spec["tolerations"] = [{"operator": "Exists"}]
                yield self.pod(workload, f"{name}-{self.suffix(8)}", {}, spec, host)


def objects(nodes: int, running: int, pending: int, full: bool = False) -> Iterator[Object]:
    return Cluster(nodes, running, pending, full, seed=1).objects()


def write(file: TextIO, items: Iterator[Object]) -> None:
    file.write('{\n    "apiVersion": "v1",\n    "items": [\n')
    for index, item in enumerate(items):
        text = json.dumps(item, sort_keys=True, indent=4)
        file.write((",\n" if index else "") + textwrap.indent(text, " " * 8))
    file.write('\n    ],\n    "kind": "List",\n')
    file.write('    "metadata": {\n        "resourceVersion": ""\n    }\n}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("nodes", type=int)
    parser.add_argument("pods", type=int, help="running pods, at most")
    parser.add_argument("pending", type=int)
    parser.add_argument("--full", action="store_true", help="leave no cpu free, and add preemptors")
    args = parser.parse_args()
    write(sys.stdout, objects(args.nodes, args.pods, args.pending, args.full))


if __name__ == "__main__":
    main()
