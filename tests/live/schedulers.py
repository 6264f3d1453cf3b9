"""Schedulers as a cluster holds them."""

import json

POLICY = {
    "kind": "Policy",
    "apiVersion": "v1",
    "priorities": [{"name": "MostRequestedPriority", "weight": 1}],
}
RBAC = "rbac.authorization.k8s.io"


def item(kind, name, namespace="kube-system", version="v1", **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def pod_spec(release, flags, volume):
    container = {
        "name": "scheduler",
        "image": f"images.example/kube-scheduler:v{release}",
        "command": ["kube-scheduler", *flags],
        "volumeMounts": [{"name": "etc", "mountPath": "/etc/kubernetes"}],
    }
    return {"containers": [container], "volumes": [{"name": "etc", **volume}]}


def mirror_pod(node, *flags, release="1.21.2"):
    flags = ["--kubeconfig=/etc/kubernetes/scheduler.conf", *flags]
    spec = pod_spec(release, flags, {"hostPath": {"path": "/etc/kubernetes"}})
    pod = item("Pod", f"kube-scheduler-{node}", spec=spec | {"nodeName": node})
    pod["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "0"}
    return pod


def second_scheduler(name, policy=POLICY, release="1.21.2"):
    """Its Deployment, its ConfigMap and its binding."""
    flags = [f"--scheduler-name={name}", "--leader-elect=false"]
    flags.append("--policy-config-file=/etc/kubernetes/policy.json")
    spec = pod_spec(release, flags, {"configMap": {"name": name}}) | {"serviceAccountName": name}
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    workload = {"selector": {"matchLabels": {"app": name}}, "template": template}
    grant = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "system:kube-scheduler"},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": "kube-system"}],
    }
    text = policy if isinstance(policy, str) else json.dumps(policy)
    return [
        item("Deployment", name, version="apps/v1", spec=workload),
        item("ConfigMap", name, data={"policy.json": text}),
        item("ClusterRoleBinding", name, None, f"{RBAC}/v1", **grant),
    ]


def pending_pod(name, scheduler):
    spec = {"schedulerName": scheduler, "containers": [{"name": "app", "image": "app"}]}
    return item("Pod", name, "default", spec=spec, status={"phase": "Pending"})
