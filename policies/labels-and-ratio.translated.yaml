# For kube-scheduler 1.34. Translated by legacy-sched.
# Approximated: FastDisk.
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
      - name: NodeAffinity
        weight: 3
      - name: NodeResourcesFit
        weight: 3
      disabled:
      - name: '*'
  pluginConfig:
  - name: NodeAffinity
    args:
      addedAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: retiring
              operator: DoesNotExist
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 25
          preference:
            matchExpressions:
            - key: fast-disk
              operator: Exists
  - name: NodeResourcesFit
    args:
      scoringStrategy:
        type: RequestedToCapacityRatio
        resources:
        - name: cpu
          weight: 1
        - name: memory
          weight: 1
        requestedToCapacityRatio:
          shape:
          - utilization: 0
            score: 1
          - utilization: 80
            score: 10
          - utilization: 100
            score: 2
