# The control plane's own scheduler. Its flag names the Policy beside this file.
apiVersion: v1
kind: Pod
metadata: {name: kube-scheduler, namespace: kube-system}
spec:
  hostNetwork: true
  containers:
  - name: kube-scheduler
    image: images.example/kube-scheduler:v1.21.2
    command:
    - kube-scheduler
    - --kubeconfig=/etc/kubernetes/scheduler.conf
    - --policy-config-file=/etc/kubernetes/policy.json
    - --port=0
    volumeMounts:
    - {name: etc, mountPath: /etc/kubernetes, readOnly: true}
  volumes:
  - name: etc
    hostPath: {path: /etc/kubernetes}
