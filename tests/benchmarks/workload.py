"""Print a made-up cluster as `kubectl get ... -A -o json` would: the benchmark workload.

    python -m tests.benchmarks.workload --nodes 5000 --bound 140000 --pending 10000 > cluster.json

The same arguments always give the same bytes.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from tests.benchmarks.made_up_cluster import Cluster, Object


def objects(nodes: int, bound: int, pending: int, seed: int = 1) -> Iterator[Object]:
    """Nodes, at most `bound` bound pods, pending pods, then their ReplicaSets and Services.

    The pods of a workload share parts of their spec, so copy one before changing it.
    """
    return Cluster(seed).objects(nodes, bound, pending)


def write(path: Path, nodes: int, bound: int, pending: int, seed: int = 1) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        _write_list(file, objects(nodes, bound, pending, seed))


def _write_list(file: TextIO, items: Iterable[Object]) -> None:
    file.write('{"apiVersion": "v1", "kind": "List", "items": [\n')
    file.writelines((",\n" if index else "") + json.dumps(item) for index, item in enumerate(items))
    file.write("\n]}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument("--bound", type=int, default=14_000, help="at most; full pools get fewer")
    parser.add_argument("--pending", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    _write_list(sys.stdout, objects(args.nodes, args.bound, args.pending, args.seed))


if __name__ == "__main__":
    main()
