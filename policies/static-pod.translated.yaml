# For kube-scheduler 1.34. Translated by legacy-sched.
# Approximated: SelectorSpreadPriority.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  kubeconfig: /etc/kubernetes/scheduler.conf
profiles:
- schedulerName: default-scheduler
  plugins:
    multiPoint:
      disabled:
      - name: ImageLocality
    score:
      enabled:
      - name: InterPodAffinity
        weight: 4
      - name: NodeResourcesBalancedAllocation
        weight: 2
      - name: NodeResourcesFit
        weight: 2
      - name: PodTopologySpread
        weight: 1
      disabled:
      - name: '*'
  pluginConfig:
  - name: InterPodAffinity
    args:
      hardPodAffinityWeight: 20
  - name: PodTopologySpread
    args:
      defaultingType: System
