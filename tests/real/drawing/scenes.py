"""A cluster and a pod from the kit, with what tells releases apart added to their manifests."""

import copy

from hypothesis import strategies as st

from legacy_sched import testing as kit
from tests.real.drawing.sampling import chance, samples, some
from tests.real.harness.objects import namespace_of

SIZE = {"min_nodes": 6, "max_nodes": 10, "max_pods": 14}
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
BETA_LABELS, GA_LABELS = "failure-domain.beta.kubernetes.io/", "topology.kubernetes.io/"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
ANY_ADDRESS = "0.0.0.0"
IMAGE_MEBIBYTES = {"app:latest": 900, "proxy:latest": 300, "setup:latest": 1700}
REQUESTS = (
    {},
    {"cpu": "50m"},
    {"memory": "300Mi"},
    {"cpu": "250m", "memory": "128Mi"},
    {"cpu": "700m", "memory": "1Gi"},
)
NEWER_SPREAD_FIELDS = (
    ("nodeAffinityPolicy", "Ignore"),
    ("nodeTaintsPolicy", "Honor"),
    ("matchLabelKeys", ["tier"]),
)


def scenes(random):
    """Without end: a theme, the manifests of a cluster, and that of a pending pod."""
    named = kit.cluster(*(kit.node(f"node-{number}") for number in (1, 2, 3)))
    pods = samples(kit.pods(cluster=named, spread=True), random, thinning=5)
    with_storage = kit.clusters(**SIZE, storage=True).flatmap(
        lambda cluster: st.tuples(st.just(cluster), kit.pods(cluster=cluster, storage=True))
    )
    drawn = {
        "mixed": zip(samples(kit.clusters(**SIZE), random), pods, strict=True),
        "conditions": zip(
            samples(kit.clusters(**SIZE, conditions=True), random), pods, strict=True
        ),
        "storage": samples(with_storage, random),
    }
    while True:
        theme = random.choices(list(drawn), (15, 1, 4))[0]
        cluster, incoming = next(drawn[theme])
        objects, (pod,) = copy.deepcopy(
            (cluster.to_manifests(), kit.cluster(incoming).to_manifests())
        )
        nodes = of_kind(objects, "Node")
        _vary_nodes(random, nodes)
        _drop_clashing_ports(of_kind(objects, "Pod"))
        if theme == "storage":
            _ease_storage(random, objects, pod)
        _vary_wishes(random, pod)
        objects += _workload(random, pod, nodes, objects)
        for one in (pod, *of_kind(objects, "Pod")):
            _vary_requests(random, one["spec"])
        if chance(random, 0.22):
            theme = "preemption"
            objects = _crowded(random, objects, pod)
        _date(random, of_kind(objects, "Pod"))
        namespaces = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": _named(name, team=name)}
            for name in ("default", "other")
        ]
        yield theme, [*namespaces, *objects], pod


def of_kind(objects, kind):
    return [item for item in objects if item["kind"] == kind]


def _named(name, **labels):
    return {"name": name, "labels": labels}


def _vary_nodes(random, nodes):
    """The kit gives zone labels of both families. Real nodes have either, both or none."""
    dropped = random.choice([(), (), (), (BETA_LABELS,), (GA_LABELS,), (BETA_LABELS, GA_LABELS)])
    all_zoned, share_dropped = chance(random, 0.6), random.choice((1, 1, 0.5))
    for node in nodes:
        labels = node["metadata"]["labels"]
        if node.get("spec", {}).get("taints") and chance(random, 0.5):
            # More nodes fit, and taints weigh on more scores.
            node["spec"]["taints"] = [node["spec"]["taints"][0] | {"effect": "PreferNoSchedule"}]
        if all_zoned:
            zone = random.choice("abc")
            for family in (BETA_LABELS, GA_LABELS):
                labels |= {f"{family}zone": zone, f"{family}region": "west"}
        if chance(random, share_dropped):
            node["metadata"]["labels"] = {
                key: value for key, value in labels.items() if not key.startswith(dropped)
            }
        if chance(random, 0.3):
            node["status"]["images"] = [
                {"names": [name], "sizeBytes": IMAGE_MEBIBYTES[name] * 2**20}
                for name in some(random, IMAGE_MEBIBYTES, 0.6)
            ]
        if chance(random, 0.4):
            node["status"]["allocatable"] |= {
                "example.com/gpu": random.choice("024"),
                "cpu": random.choice(("3900m", "7", "12")),
                "memory": random.choice(("7500Mi", "13Gi", "30Gi")),
            }


def _drop_clashing_ports(pods):
    """No kubelet runs two pods on one host port. A scheduler keeps a node's ports in a set, so
    evicting either of two such pods would seem to free the port."""
    taken = {}
    for pod in pods:
        spec = pod["spec"]
        for container in [*spec["containers"], *spec.get("initContainers", [])]:
            for port in list(container.get("ports", [])):
                slot = spec.get("nodeName"), port.get("hostPort"), port.get("protocol") or "TCP"
                address, others = port.get("hostIP") or ANY_ADDRESS, taken.setdefault(slot, set())
                if others and (address == ANY_ADDRESS or others & {address, ANY_ADDRESS}):
                    container["ports"].remove(port)
                elif port.get("hostPort"):
                    others.add(address)


def _ease_storage(random, objects, pod):
    """With all of the kit's volumes and its low limits, hardly a node would fit."""
    volumes = pod["spec"].get("volumes", [])
    pod["spec"]["volumes"] = random.sample(volumes, min(len(volumes), random.randint(1, 2)))
    more = random.choice((0, 1, 2))
    for node in of_kind(objects, "Node"):
        room = node["status"]["allocatable"]
        room |= {k: str(int(n) + more) for k, n in room.items() if k.startswith("attachable-")}
    for csi_node in of_kind(objects, "CSINode"):
        for driver in csi_node["spec"]["drivers"]:
            driver["allocatable"]["count"] += more


def _vary_wishes(random, pod):
    spec, affinity = pod["spec"], pod["spec"].get("affinity", {})
    if not pod["metadata"].get("labels") and chance(random, 0.7):
        pod["metadata"]["labels"] = {"app": "web"}
    for kind in ("podAffinity", "podAntiAffinity"):
        terms = affinity.get(kind, {})
        if terms.get(REQUIRED) and chance(random, 0.6):  # as drawn, they rule out most nodes
            eased = [{"weight": 30, "podAffinityTerm": term} for term in terms.pop(REQUIRED)]
            terms[PREFERRED] = [*terms.get(PREFERRED, []), *eased]
        preferred = [weighted["podAffinityTerm"] for weighted in terms.get(PREFERRED, [])]
        for term in some(random, [*terms.get(REQUIRED, []), *preferred], 0.2):
            term["namespaceSelector"] = random.choice(({}, {"matchLabels": {"team": "other"}}))
    if chance(random, 0.15):
        own_kind = {"matchLabels": dict(pod["metadata"].get("labels", {}))}
        spec["topologySpreadConstraints"] = [
            {
                "maxSkew": random.randint(1, 3),
                "topologyKey": key,
                "whenUnsatisfiable": random.choice(("ScheduleAnyway",) * 2 + ("DoNotSchedule",)),
                "labelSelector": own_kind,
            }
            for key in (ZONE, HOSTNAME)
        ]
    for constraint in spec.get("topologySpreadConstraints", []):
        constraint |= some(random, NEWER_SPREAD_FIELDS, 0.15)
        if constraint["whenUnsatisfiable"] == "DoNotSchedule" and chance(random, 0.15):
            constraint["minDomains"] = 4
    if chance(random, 0.02):
        spec["schedulingGates"] = [{"name": "example.com/quota"}]


def _workload(random, pod, nodes, objects):
    """Replicas of the pod, and perhaps a controller that selects them and may own them."""
    labels, namespace = pod["metadata"].get("labels"), namespace_of(pod)
    if not labels or chance(random, 0.2):
        return []
    found = []
    if chance(random, 0.6):
        kind = random.choice(("ReplicaSet", "ReplicaSet", "StatefulSet", "ReplicationController"))
        is_core = kind == "ReplicationController"
        head = {"apiVersion": "v1" if is_core else "apps/v1", "kind": kind}
        selector = dict(labels) if is_core else {"matchLabels": dict(labels)}
        metadata = {"name": "own", "namespace": namespace}
        found.append(head | {"metadata": metadata, "spec": {"selector": selector}})
        if chance(random, 0.7):
            owner = head | {"name": "own", "uid": "own", "controller": True}
            pod["metadata"]["ownerReferences"] = [owner]
    if not of_kind(objects, "Service") and chance(random, 0.5):
        service = kit.service("own", {"app": labels["app"]}, namespace=namespace)
        found += kit.cluster(service).to_manifests()
    for number in range(random.randint(1, 8)):
        # Some have only one of the labels, so that it matters which selectors count.
        own = dict(labels) if chance(random, 0.75) else {"app": labels["app"]}
        metadata = pod["metadata"] | {"name": f"replica-{number}", "labels": own}
        found.append(_running(metadata, random.choice(nodes), random.choice(REQUESTS)))
    return found


def _running(metadata, node, requests, **spec):
    spec |= {"nodeName": node["metadata"]["name"], "containers": [_container("app", requests)]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _container(name, requests, image="app"):
    return {"name": name, "image": image, "resources": {"requests": dict(requests)}}


def _vary_requests(random, spec):
    if chance(random, 0.25):
        spec["initContainers"] = [
            _container(f"init-{number}", random.choice(REQUESTS), random.choice(("setup", "proxy")))
            for number in range(random.randint(1, 3))
        ]
        for sidecar in some(random, spec["initContainers"], 0.4):
            sidecar["restartPolicy"] = "Always"
    if chance(random, 0.15):
        spec["overhead"] = dict(random.choice(REQUESTS[1:]))


def _crowded(random, objects, pod):
    """Fill every node's cpu with pods of several priorities, some of them under a budget."""
    pod["spec"]["priority"] = random.choice((100, 1000, 5000))
    pod["spec"]["containers"][0]["resources"] = {"requests": {"cpu": random.choice(("1", "1500m"))}}
    if chance(random, 0.08):
        pod["spec"]["preemptionPolicy"] = "Never"
    fillers = []
    for node in of_kind(objects, "Node"):
        cpu, count = node["status"]["allocatable"]["cpu"], random.randint(2, 4)
        millicores = int(cpu[:-1]) if cpu.endswith("m") else int(cpu) * 1000
        for _ in range(count):
            metadata = _named(f"filler-{len(fillers)}", app=random.choice(("web", "db", "batch")))
            requests = {"cpu": f"{millicores // count}m"}
            priority = random.choice((-5, 0, 0, 10, 50, 500))
            fillers.append(_running(metadata, node, requests, priority=priority))
    allowed = random.randint(0, 2)
    budgets = some(random, [kit.budget("batch", {"app": "batch"}, allowed=allowed)], 0.7)
    return [*objects, *fillers, *kit.cluster(*budgets).to_manifests()]


def _date(random, pods):
    """Without start times, the order of equal victims would be left to the clock."""
    for minute, pod in enumerate(random.sample(pods, len(pods))):
        started = f"2020-01-01T{minute // 60:02}:{minute % 60:02}:00Z"
        pod["status"] = {"phase": "Running", "startTime": started}
