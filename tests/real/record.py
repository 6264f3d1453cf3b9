"""Print new cases with a real scheduler's answers, in the format of tests/recorded/by-release.

python -m tests.real.record 1.22 --cases 200 --seed 1 > cases.jsonl
"""

import argparse
import itertools
import json
import sys
from collections import Counter
from random import Random

from tests.real.drawing.configurations import configurations
from tests.real.drawing.policies import policies
from tests.real.drawing.scenes import of_kind, scenes
from tests.real.harness import HarnessError, Rejected, record
from tests.real.harness.binaries import BUILDS, minor
from tests.real.harness.objects import namespace_of

MOST_FAILURES_IN_A_ROW = 10


def new_cases(release, seed, passed_over=None):
    """Without end. A draw that the binary refuses or crashes on is noted in `passed_over`.

    Crashes are not modelled. 1.15.4 panics in InterPodAffinityPriority, 1.25.3 on an inline cloud
    disk, and 1.20.3 to 1.22.4 when they preempt for a pod with a hard spread constraint on a node
    that its node affinity rules out.
    """
    failures = 0
    for case in _questions(release, seed):
        try:
            case["expect"] = ask(case)
            error = case["expect"]["error"] or ""
            failure = error if "panic" in error else None
        except Rejected as refusal:
            failure = str(refusal)
        failures = failures + 1 if failure else 0
        if failures > MOST_FAILURES_IN_A_ROW:
            raise HarnessError(f"{release} takes none of the drawn cases: {failure}")
        if not failure:
            yield case
        elif passed_over is not None:
            passed_over.append(f"{case['name']}: {failure}")


def ask(case):
    """What the case's own release answers now."""
    release = case["release"].rpartition(".")[0]
    rules = {"policy": case.get("policy"), "config": case.get("config")}
    return record(release, case["objects"], case["pod"], **rules)


def outcome(answer):
    """A choice and a preemption say much about a model, and the other outcomes little."""
    fitting = sum(node["fits"] for node in answer["nodes"].values())
    for key in ("error", "held", "preemption"):
        if answer[key]:
            return key
    return ("no fit", "one fit", "choice")[min(fitting, 2)]


def _questions(release, seed):
    random = Random(f"{release}/{seed}")
    forms = []
    if minor(release) <= 22:
        forms.append(
            {"policy": policy, "provider": None, "featureGates": {}}
            for policy in policies(release, random)
        )
    if minor(release) >= 20:
        forms.append({"config": config} for config in configurations(release, random))
    for number, (theme, objects, pod) in enumerate(scenes(random)):
        rules = next(forms[number % len(forms)])
        if any(word in json.dumps(rules) for word in ('"serviceAffinity"', '"affinityLabels"')):
            _gather_peers(objects, pod)
        head = {"release": BUILDS[release], "name": f"drawn-{seed}-{number}", "theme": theme}
        yield head | rules | {"objects": objects, "pod": pod}


def _gather_peers(objects, pod):
    """Service affinity follows whichever peer a Go map gives first, so all go on one node."""
    labels = pod["metadata"].get("labels", {})
    peers = [
        other
        for other in of_kind(objects, "Pod")
        if namespace_of(other) == namespace_of(pod)
        and labels.items() <= other["metadata"].get("labels", {}).items()
    ]
    for peer in peers:
        peer["spec"]["nodeName"] = peers[0]["spec"]["nodeName"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", choices=BUILDS)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    outcomes, passed_over = Counter(), []
    for case in itertools.islice(new_cases(args.release, args.seed, passed_over), args.cases):
        outcomes[outcome(case["expect"])] += 1
        print(json.dumps(case), flush=True)
    for reason in passed_over:
        print(f"passed over {reason}", file=sys.stderr)
    counts = ", ".join(f"{name} {count}" for name, count in outcomes.most_common())
    print(f"{args.release}: {counts}", file=sys.stderr)


if __name__ == "__main__":
    main()
