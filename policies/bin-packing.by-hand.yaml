# A typical hand-made migration of bin-packing.json. It loads, but the priority's weight has
# gone to the resources and the default scorers stay on, so it packs far less.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
  pluginConfig:
  - name: NodeResourcesFit
    args:
      scoringStrategy:
        type: MostAllocated
        resources:
        - {name: cpu, weight: 5}
        - {name: memory, weight: 5}
