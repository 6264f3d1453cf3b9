apiVersion: v1
kind: ConfigMap
metadata:
  name: default-scheduler-config
  namespace: kube-system
data:
  config.yaml: |
    # For kube-scheduler 1.34. Translated by legacy-sched.
    # Lost: SameRack.
    # Approximated: SelectorSpreadPriority.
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
          - name: InterPodAffinity
          - name: NodeResourcesBalancedAllocation
          - name: ImageLocality
        score:
          enabled:
          - name: NodeResourcesFit
            weight: 3
          - name: PodTopologySpread
            weight: 2
          disabled:
          - name: '*'
      pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
      - name: PodTopologySpread
        args:
          defaultingType: System
