# Everything is in the flags of a shell command, and there is no lock name.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: storage-policy, namespace: kube-system}
  data:
    policy.cfg: |
      {"kind": "Policy", "apiVersion": "v1", "extenders": [
        {"urlPrefix": "http://localhost:8099", "prioritizeVerb": "near-data", "weight": 4}
      ]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: storage-scheduler, namespace: kube-system}
  spec:
    template:
      spec:
        containers:
        - name: scheduler
          image: images.example/hyperkube:v1.13.12
          command:
          - sh
          - -c
          - |
            exec /hyperkube kube-scheduler \
              --scheduler-name storage \
              --policy-configmap storage-policy \
              --feature-gates PodPriority=false
