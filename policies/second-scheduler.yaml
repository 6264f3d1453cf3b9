# A second scheduler: the Deployment mounts a configuration, which names the Policy's ConfigMap.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: batch-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: batch-scheduler}
subjects:
- {kind: ServiceAccount, name: batch-scheduler, namespace: batch}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: batch-scheduler, namespace: batch}
data:
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1alpha1
    kind: KubeSchedulerConfiguration
    schedulerName: batch
    disablePreemption: true
    algorithmSource:
      policy:
        configMap: {name: batch-scheduler, namespace: batch}
    leaderElection: {lockObjectName: batch-scheduler, lockObjectNamespace: batch}
  policy.cfg: |
    {
      "kind": "Policy",
      "apiVersion": "v1",
      "priorities": [
        {"name": "MostRequestedPriority", "weight": 3},
        {"name": "ImageLocalityPriority", "weight": 1}
      ]
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch-scheduler, namespace: batch}
spec:
  selector:
    matchLabels: {app: batch-scheduler}
  template:
    metadata:
      labels: {app: batch-scheduler}
    spec:
      serviceAccountName: batch-scheduler
      containers:
      - name: scheduler
        image: images.example/kube-scheduler:v1.16.4
        command: [kube-scheduler, --config=/etc/batch/scheduler.yaml]
        livenessProbe:
          httpGet: {path: /healthz, port: 10251}
        volumeMounts:
        - {name: config, mountPath: /etc/batch}
      volumes:
      - name: config
        configMap: {name: batch-scheduler}
