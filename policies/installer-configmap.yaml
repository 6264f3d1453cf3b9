# What an installer left behind, with names that only early releases knew.
apiVersion: v1
kind: ConfigMap
metadata: {name: scheduler-policy, namespace: kube-system}
data:
  policy.cfg: |
    {
      "kind": "Policy",
      "apiVersion": "v1",
      "predicates": [
        {"name": "CheckNodeCondition"},
        {"name": "CheckNodeDiskPressure"},
        {"name": "GeneralPredicates"},
        {"name": "MatchInterPodAffinity"},
        {"name": "MaxEBSVolumeCount"},
        {"name": "NoVolumeNodeConflict"},
        {"name": "NoVolumeZoneConflict"},
        {"name": "PodToleratesNodeTaints"}
      ],
      "priorities": [
        {"name": "ServiceSpreadingPriority", "weight": 2},
        {"name": "LeastRequestedPriority", "weight": 1}
      ]
    }
