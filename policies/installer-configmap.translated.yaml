# For kube-scheduler 1.34. Translated by legacy-sched.
# Approximated: CheckNodeCondition, MaxEBSVolumeCount, CheckNodeDiskPressure and ServiceSpreadingPriority.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
  plugins:
    multiPoint:
      disabled:
      - name: VolumeRestrictions
      - name: NodeResourcesBalancedAllocation
      - name: ImageLocality
    score:
      enabled:
      - name: PodTopologySpread
        weight: 3
      - name: NodeResourcesFit
        weight: 1
      disabled:
      - name: '*'
  pluginConfig:
  - name: PodTopologySpread
    args:
      defaultingType: System
