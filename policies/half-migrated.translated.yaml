# For kube-scheduler 1.34. Translated by legacy-sched.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
  plugins:
    score:
      enabled:
      - name: PodTopologySpread
        weight: 2
      - name: ImageLocality
        weight: 1
      - name: InterPodAffinity
        weight: 1
      - name: NodeAffinity
        weight: 1
      - name: NodeResourcesBalancedAllocation
        weight: 1
      - name: NodeResourcesFit
        weight: 1
      - name: TaintToleration
        weight: 1
      disabled:
      - name: '*'
  pluginConfig:
  - name: PodTopologySpread
    args:
      defaultingType: System
- schedulerName: packer
  plugins:
    score:
      enabled:
      - name: NodeResourcesFit
        weight: 4
      - name: PodTopologySpread
        weight: 2
      - name: ImageLocality
        weight: 1
      - name: InterPodAffinity
        weight: 1
      - name: NodeAffinity
        weight: 1
      - name: NodeResourcesBalancedAllocation
        weight: 1
      - name: TaintToleration
        weight: 1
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
