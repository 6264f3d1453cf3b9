"""Print how many seeds break each false law: python -m tests.benchmarks.false_laws [FIRST_SEED]"""

import sys
from collections import Counter

from tests.testing.false_laws import EXAMPLES, FALSE_LAWS, SITUATIONS, unbroken

SEEDS = 10


def main(first_seed=0):
    seeds = range(first_seed, first_seed + SEEDS)
    for title, situations in SITUATIONS.items():
        missed = Counter(name for seed in seeds for name in unbroken(situations, seed))
        print(f"Pods {title}: the seeds that break a law within {EXAMPLES} examples")
        for law in FALSE_LAWS:
            print(f"{SEEDS - missed[law.__name__]:4} of {SEEDS}  {law.__name__}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
