kind: List
items:
- kind: Node
  metadata: {name: a, labels: {rack: "1", topology.kubernetes.io/zone: east}}
  status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}
- kind: Node
  metadata: {name: b, labels: {rack: "2", topology.kubernetes.io/zone: west}}
  status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}
- kind: Service
  metadata: {name: web}
  spec: {selector: {app: web}}
- kind: Pod
  metadata:
    name: web-0
    labels: {app: web}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]
  spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
- kind: Pod
  metadata: {name: db}
  spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
- kind: Pod
  metadata:
    name: web-1
    labels: {app: web}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]
  spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}
- kind: Pod
  metadata: {name: small}
  spec: {containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
- kind: Pod
  metadata: {name: urgent}
  spec: {priority: 10, containers: [{name: app, resources: {requests: {cpu: 4}}}]}
- kind: Pod
  metadata: {name: huge}
  spec: {containers: [{name: app, resources: {requests: {cpu: 16}}}]}
