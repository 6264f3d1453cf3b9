# Keep off nodes that are being retired, prefer fast disks, and fill nodes to 80 % but no further.
kind: Policy
apiVersion: v1
predicates:
- name: GeneralPredicates
- name: PodToleratesNodeTaints
- name: MatchInterPodAffinity
- name: NotRetiring
  argument:
    labelsPresence: {labels: [retiring], presence: false}
priorities:
- name: NodeAffinityPriority
  weight: 2
- name: FastDisk
  weight: 1
  argument:
    labelPreference: {label: fast-disk, presence: true}
- name: FillToEighty
  weight: 3
  argument:
    requestedToCapacityRatioArguments:
      shape:
      - {utilization: 0, score: 1}
      - {utilization: 80, score: 10}
      - {utilization: 100, score: 2}
