# For kube-scheduler 1.34. Translated by legacy-sched.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  resourceLock: leases
  resourceName: storage
  resourceNamespace: kube-system
percentageOfNodesToScore: 50
profiles:
- schedulerName: storage
  plugins:
    postFilter:
      disabled:
      - name: DefaultPreemption
extenders:
- urlPrefix: http://localhost:8099
  prioritizeVerb: near-data
  weight: 4
