# legacy-sched explain INPUT --cluster 01-SameRack.yaml --pod default/incoming --all-pods
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    kubernetes.io/hostname: node-1
status:
  allocatable:
    cpu: "4"
    memory: 4Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels:
    kubernetes.io/hostname: node-2
    rack: a
status:
  allocatable:
    cpu: "2"
    memory: 4Gi
    pods: "110"
---
apiVersion: v1
kind: Service
metadata:
  name: replicated
spec:
  selector:
    app: replicated
---
apiVersion: v1
kind: Pod
metadata:
  name: replica-1
  labels:
    app: replicated
spec:
  nodeName: node-2
  containers:
  - name: app
    image: app
  schedulerName: default-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: incoming
  labels:
    app: replicated
spec:
  containers:
  - name: app
    image: app
  schedulerName: default-scheduler
