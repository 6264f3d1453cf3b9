# For kube-scheduler 1.34. Translated by legacy-sched.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  resourceLock: leases
  resourceName: batch-scheduler
  resourceNamespace: batch
profiles:
- schedulerName: batch
  plugins:
    multiPoint:
      disabled:
      - name: NodeResourcesBalancedAllocation
    postFilter:
      disabled:
      - name: DefaultPreemption
    score:
      enabled:
      - name: NodeResourcesFit
        weight: 3
      - name: ImageLocality
        weight: 1
      disabled:
      - name: '*'
  pluginConfig:
  - name: NodeResourcesFit
    args:
      scoringStrategy:
        type: MostAllocated
