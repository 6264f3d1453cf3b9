"""Print the manual's table of agreement: python -m tests.benchmarks.agreement"""

from statistics import mean

import legacy_sched as ls
from tests.benchmarks import workload
from tests.benchmarks.ten_kinds import KINDS

SEEDS = (1, 2, 3)
STOCK = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
PROFILES = {
    "Stock 1.34": lambda policy: STOCK,
    "`translate`": lambda policy: ls.translate(policy, defaults="source").config,
    "`translate --cluster`": lambda policy: None,
}


def clusters():
    return [ls.load_cluster(workload.objects(60, 1200, 400, seed)) for seed in SEEDS]


def agreement(policy, to, dumps):
    return mean(
        ls.compare(policy, to=to, cluster=dump, defaults="source").agreement for dump in dumps
    )


def main():
    dumps = clusters()
    table = {
        kind: [agreement(policy, profile(policy), dumps) for profile in PROFILES.values()]
        for kind, policy in KINDS.items()
    }
    table["**Mean**"] = list(map(mean, zip(*table.values(), strict=True)))
    print("| Kind of Policy |", " | ".join(PROFILES), "|\n|" + " --- |" * (1 + len(PROFILES)))
    for kind, shares in table.items():
        print(f"| {kind} |", " | ".join(f"{100 * share:.1f}" for share in shares), "|")


if __name__ == "__main__":
    main()
