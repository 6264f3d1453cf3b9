"""Print how far the real schedulers agree, beside the figure that `compare` gives.

    python -m tests.benchmarks.real_agreement --seed 1

The real 1.22 runs each kind of Policy, and each real target runs its translation, in lockstep.
"""

import argparse
import contextlib
from random import Random
from statistics import mean

import legacy_sched as ls
from tests.benchmarks import workload
from tests.benchmarks.ten_kinds import KINDS
from tests.real.harness import Recorder
from tests.real.harness.binaries import BUILDS
from tests.real.harness.objects import is_pending

SOURCE, TARGETS = "1.22", ("1.23", "1.34")


def move(target):
    return {"source": BUILDS[SOURCE], "target": BUILDS[target], "defaults": "source"}


def real_agreements(policy, objects):
    """For each target, the figure of docs/comparison.md. The state follows the old choices."""
    shares, ties = {target: [] for target in TARGETS}, Random(0)
    with contextlib.ExitStack() as stack:
        old = stack.enter_context(Recorder(SOURCE, objects, policy=policy))
        configs = {t: ls.translate(policy, cluster=objects, **move(t)).config for t in TARGETS}
        new = {t: stack.enter_context(Recorder(t, objects, config=configs[t])) for t in TARGETS}
        for pod in filter(is_pending, objects):
            before = decided(old, pod)
            for target, real in new.items():
                after = decided(real, pod)
                if has_choice(before) or has_choice(after):
                    shared = set(before["best"]) & set(after["best"])
                    shares[target].append(len(shared) / max(len(after["best"]), 1))
            if before["best"]:
                node = ties.choice(before["best"])
                for real in (old, *new.values()):
                    real.place(pod, node)
    return {target: mean(found) for target, found in shares.items()}


def decided(real, pod):
    answer = real.decide(pod)
    if problem := answer["error"] or answer["held"]:
        raise RuntimeError(f"{real.release} did not judge {pod['metadata']['name']}: {problem}")
    return answer


def has_choice(answer):
    return sum(node["fits"] for node in answer["nodes"].values()) > 1


def row(policy, objects):
    real, cluster = real_agreements(policy, objects), ls.load_cluster(objects)
    ours = {t: ls.compare(policy, cluster=cluster, **move(t)).agreement for t in TARGETS}
    return [figures[target] for target in TARGETS for figures in (real, ours)]


def show(name, shares):
    print(f"| {name} |", " | ".join(f"{100 * share:.2f}" for share in shares), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pods", type=int, default=400, help="pending pods for each kind")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    objects = list(workload.objects(60, 1200, args.pods, args.seed))
    heads = [f"{target}, {whose}" for target in TARGETS for whose in ("real", "`compare`")]
    print("| Kind of Policy |", " | ".join(heads), "|\n|" + " --- |" * (1 + len(heads)))
    rows = []
    for kind, policy in KINDS.items():
        rows.append(row(policy, objects))
        show(kind, rows[-1])
    show("**Mean**", map(mean, zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
