- at: 90s
  apply:
    kind: Node
    metadata: {name: spare}
    status: {allocatable: {cpu: 16, memory: 32Gi, pods: 110, example.com/gpu: 2}}
- at: 120
  apply:
    kind: Deployment
    metadata: {namespace: shop, name: train}
    spec:
      replicas: 2
      selector: {matchLabels: {app: train}}
      template:
        metadata: {labels: {app: train}}
        spec: {containers: [{name: app, resources: {requests: {cpu: 1}, limits: {example.com/gpu: 1}}}]}
- at: 3m
  delete: {kind: Pod, name: huge}
- at: 1h
  delete: {kind: Deployment, namespace: shop, name: train}
