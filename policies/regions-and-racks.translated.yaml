# For kube-scheduler 1.34. Translated by legacy-sched.
# Lost: SameRegion.
# Approximated: OverRacks.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
  plugins:
    multiPoint:
      disabled:
      - name: VolumeRestrictions
      - name: NodeVolumeLimits
      - name: VolumeBinding
      - name: VolumeZone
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
      defaultingType: List
      defaultConstraints:
      - maxSkew: 1
        topologyKey: rack
        whenUnsatisfiable: ScheduleAnyway
        nodeTaintsPolicy: Honor
