# For kube-scheduler 1.34. Translated by legacy-sched.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
extenders:
- urlPrefix: https://127.0.0.1:9443/gpu
  filterVerb: fits
  bindVerb: assign
  enableHTTPS: true
  tlsConfig:
    caFile: /etc/gpu-extender/ca.crt
  httpTimeout: 20s
  nodeCacheCapable: true
  managedResources:
  - name: example.com/gpu-memory
    ignoredByScheduler: true
