"""One small valid input of each kind, rich enough that a misreading changes the result."""

import json

import yaml

POLICY_YAML = """\
kind: Policy
apiVersion: v1
predicates:
- name: PodFitsResources
- name: MatchInterPodAffinity
- name: NoVolumeZoneConflict
- name: HasRack
  argument:
    labelsPresence:
      labels: [rack]
      presence: true
- name: SameZone
  argument: {serviceAffinity: {labels: [zone]}}
priorities:
- name: LeastRequestedPriority
  weight: 2
- name: OverZones
  weight: 3
  argument: {serviceAntiAffinity: {label: zone}}
- name: Packing
  weight: 1
  argument:
    requestedToCapacityRatioArguments:
      shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]
extenders:
- urlPrefix: https://user:hunter2@extender.invalid/x
  filterVerb: filter
  weight: 1
  enableHttps: true
  httpTimeout: 30000000000
  tlsConfig: {keyData: aHVudGVyMg==}
  managedResources: [{name: example.com/gpu, ignoredByScheduler: true}]
hardPodAffinitySymmetricWeight: 10
"""
POLICY = yaml.safe_load(POLICY_YAML)

OLD_CONFIG = yaml.safe_load("""
apiVersion: kubescheduler.config.k8s.io/v1alpha1
kind: KubeSchedulerConfiguration
schedulerName: default-scheduler
algorithmSource: {provider: ClusterAutoscalerProvider}
clientConnection: {kubeconfig: /etc/scheduler.conf, qps: 20, burst: 30}
leaderElection: {leaderElect: true, lockObjectName: mine, leaseDuration: 20s}
percentageOfNodesToScore: 40
disablePreemption: true
hardPodAffinitySymmetricWeight: 4
""")

CONFIG = yaml.safe_load("""
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: true, leaseDuration: 20s, resourceName: mine}
clientConnection: {qps: 20.5}
podMaxBackoffSeconds: 20
profiles:
- schedulerName: default-scheduler
  percentageOfNodesToScore: 50
  plugins:
    multiPoint: {disabled: [{name: ImageLocality}]}
    score:
      disabled: [{name: "*"}]
      enabled: [{name: NodeResourcesFit, weight: 3}, {name: PodTopologySpread, weight: 2}]
  pluginConfig:
  - name: NodeResourcesFit
    args:
      ignoredResourceGroups: [example.org]
      scoringStrategy:
        type: RequestedToCapacityRatio
        resources: [{name: cpu, weight: 2}]
        requestedToCapacityRatio:
          shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]
  - name: PodTopologySpread
    args:
      defaultingType: List
      defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
  - name: NodeAffinity
    args:
      addedAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: Gt, values: ["0"]}]}]
extenders:
- urlPrefix: https://user:hunter2@extender.invalid/x
  filterVerb: filter
  httpTimeout: 3s
  tlsConfig: {keyData: aHVudGVyMg==}
""")

HALF_MIGRATED = CONFIG | {
    "apiVersion": "kubescheduler.config.k8s.io/v1beta1",
    "profiles": yaml.safe_load("""
    - schedulerName: default-scheduler
      plugins:
        filter: {enabled: [{name: NodeLabel}]}
        score:
          disabled: [{name: NodeResourcesLeastAllocated}]
          enabled: [{name: NodeResourcesMostAllocated, weight: 3}]
      pluginConfig:
      - {name: NodeLabel, args: {presentLabels: [rack]}}
      - {name: NodeResourcesMostAllocated, args: {resources: [{name: cpu, weight: 2}]}}
    """),
}

DEPLOYMENT = yaml.safe_load("""
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler, namespace: kube-system}
spec:
  template:
    spec:
      serviceAccountName: scheduler
      containers:
      - name: scheduler
        image: kube-scheduler:v1.16.4
        command: [kube-scheduler, --policy-config-file=/etc/sched/policy.json, --leader-elect=true]
        env: [{name: TOKEN, value: hunter2}]
        livenessProbe: {httpGet: {path: /healthz, port: 10251}}
        volumeMounts: [{name: policy, mountPath: /etc/sched}]
      volumes: [{name: policy, configMap: {name: policy}}]
""")
CONFIG_MAP = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "policy", "namespace": "kube-system"},
    "data": {"policy.json": json.dumps(POLICY)},
}
BUNDLE = {"apiVersion": "v1", "items": [CONFIG_MAP, DEPLOYMENT], "kind": "List"}

OBJECTS = yaml.safe_load("""
- apiVersion: v1
  kind: Node
  metadata:
    labels: {rack: "1", zone: a, kubernetes.io/hostname: n1}
    name: n1
  spec:
    taints: [{effect: PreferNoSchedule, key: spot, value: "true"}]
  status:
    allocatable: {cpu: "2", memory: 4Gi, pods: "10"}
    conditions: [{status: "True", type: Ready}]
    images: [{names: ["app:1"], sizeBytes: 500000000}]
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {scheduler.alpha.kubernetes.io/preferAvoidPods: '{"preferAvoidPods": []}'}
    labels: {rack: "2", zone: b, kubernetes.io/hostname: n2}
    name: n2
  status:
    allocatable: {cpu: "4", memory: 4Gi, pods: "10"}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: db}
    name: db
    namespace: default
  spec:
    containers:
    - env: [{name: TOKEN, value: hunter2}]
      image: db
      name: db
      ports: [{containerPort: 80, hostPort: 80}]
      resources: {requests: {cpu: 1500m}}
    nodeName: n1
    priority: 1
  status: {phase: Running, startTime: "2020-01-01T00:00:00Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web}
    name: web
    ownerReferences: [{apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web, uid: u}]
  spec:
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - {preference: {matchExpressions: [{key: rack, operator: Gt, values: ["1"]}]}, weight: 5}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {labelSelector: {matchLabels: {app: web}}, topologyKey: zone}
    containers:
    - image: app:1
      name: app
      resources: {requests: {cpu: 100m, memory: 1Gi}}
    priorityClassName: high
    runtimeClassName: boxed
    tolerations: [{key: spot, operator: Exists}]
    topologySpreadConstraints:
    - labelSelector: {matchLabels: {app: web}}
      maxSkew: 1
      topologyKey: zone
      whenUnsatisfiable: ScheduleAnyway
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: big}
  spec:
    containers: [{name: app, resources: {requests: {cpu: "4"}}}]
    priority: 100
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 10}
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: boxed}
  overhead: {podFixed: {cpu: 100m}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data}
  spec:
    accessModes: [ReadWriteOnce]
    resources: {requests: {storage: 1Gi}}
    storageClassName: local
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk}
  spec:
    accessModes: [ReadWriteOnce]
    awsElasticBlockStore: {volumeID: vol-1}
    capacity: {storage: 2Gi}
    storageClassName: local
  status: {phase: Available}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: local}
  provisioner: kubernetes.io/no-provisioner
  volumeBindingMode: WaitForFirstConsumer
- apiVersion: storage.k8s.io/v1
  kind: CSINode
  metadata: {name: n1}
  spec: {drivers: [{allocatable: {count: 2}, name: ebs.csi.aws.com}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: db}
  spec: {selector: {matchLabels: {app: db}}}
  status: {disruptionsAllowed: 1}
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}}}
""")
# In kubectl's order of keys.
DUMP = {"apiVersion": "v1", "items": OBJECTS, "kind": "List", "metadata": {"resourceVersion": ""}}

EVENTS = yaml.safe_load("""
- {at: 30s, delete: {kind: Pod, namespace: default, name: db}}
- at: 1m
  apply:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: late}
    spec:
      replicas: 2
      selector: {matchLabels: {app: late}}
      template:
        metadata: {labels: {app: late}}
        spec: {containers: [{name: app, resources: {requests: {cpu: 500m}}}]}
""")


def as_json(value):
    return json.dumps(value, indent=4) + "\n"


def as_yaml(value):
    return yaml.safe_dump(value, sort_keys=False)
