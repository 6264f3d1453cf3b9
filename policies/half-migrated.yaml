# Moved to profiles once already, in an API version and with plugins that have gone since.
apiVersion: kubescheduler.config.k8s.io/v1beta1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
- schedulerName: packer
  plugins:
    score:
      disabled:
      - name: NodeResourcesLeastAllocated
      enabled:
      - {name: NodeResourcesMostAllocated, weight: 4}
