kind: Policy
apiVersion: v1
predicates:
- name: GeneralPredicates
- name: PodToleratesNodeTaints
- name: SameRack
  argument: {serviceAffinity: {labels: [rack]}}
priorities:
- {name: MostRequestedPriority, weight: 3}
- {name: SelectorSpreadPriority, weight: 1}
