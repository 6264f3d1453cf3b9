"""The commands that read a live cluster once: `dump` and `scan`."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from legacy_sched.api.scanning import scan
from legacy_sched.cli.shared import DONE, NO, print_failure, print_result
from legacy_sched.cli.terminal import show, tell
from legacy_sched.documents.text import listing
from legacy_sched.live.client import connect
from legacy_sched.live.dumping import Progress, spool_cluster
from legacy_sched.reports.scan import detail_lines, saved_lines, scan_lines


def run_dump(args: Namespace) -> int:
    client = connect(args.kubeconfig, args.context)
    # Nothing is printed until all has been read, so a failure leaves no half of a dump.
    with tempfile.TemporaryFile() as file:
        with _listing_progress() as progress:
            spool = spool_cluster(client, file, progress)
        sys.stdout.writelines(spool.as_json())
    tell(spool.findings)
    return DONE


def run_scan(args: Namespace) -> int:
    cluster = {"kubeconfig": args.kubeconfig, "context": args.context}
    with _listing_progress() as progress:
        result = scan(args.inputs or None, target=args.target, progress=progress, **cluster)
    folders = [] if args.save is None else result.save(args.save)
    print_result(args, result, scan_lines)
    if args.output != "json":
        show(detail_lines(result), sys.stderr)
    if folders:
        show(saved_lines(result, [os.path.join(args.save, one) for one in folders]), sys.stderr)
    failing = [one.name for one in result.schedulers if result.target and not one.starts]
    if failing:
        print_failure(f"{listing(dict.fromkeys(failing), 8)} would not start on {result.target}")
    return NO if failing else DONE


@contextmanager
def _listing_progress() -> Iterator[Progress | None]:
    if not sys.stderr.isatty() or os.environ.get("NO_COLOR"):
        yield None
        return
    from rich.console import Console

    with Console(stderr=True).status("Reading") as status:
        yield lambda kind, count: status.update(f"Reading {kind} objects: {count:,}")
