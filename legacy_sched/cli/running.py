"""The commands that run a scheduler: `explain`, `simulate` and `compare`."""

import sys
from argparse import Namespace

from legacy_sched.api.comparing import compare
from legacy_sched.api.running import explain, simulate
from legacy_sched.cli.shared import (
    DONE,
    NO,
    READING,
    keywords_of,
    print_failure,
    print_result,
    reporter,
)
from legacy_sched.cli.terminal import progress_bar, screen_width, show
from legacy_sched.comparison.result import Comparison
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.writing import refuse_to_overwrite_input
from legacy_sched.reports import comparison, decision, simulation
from legacy_sched.reports.lines import Line

_RUNNING = (*READING, "target", "seed", "sample", "call_extenders", "all_pods")


def run_explain(args: Namespace) -> int:
    with progress_bar("Explaining"):
        result = explain(args.inputs, args.cluster, args.pod, **keywords_of(args, *_RUNNING))
    print_result(args, result, lambda one: decision.decision_lines(one, screen_width(sys.stdout)))
    return DONE


def run_simulate(args: Namespace) -> int:
    with progress_bar("Placing pods") as progress:
        keywords = keywords_of(args, *_RUNNING, "reschedule", "drain", "add", "events")
        result = simulate(args.inputs, args.cluster, progress=progress, **keywords)
    print_result(args, result, simulation.simulation_lines)
    return DONE


def run_compare(args: Namespace) -> int:
    write_report = reporter(args, {".md": Comparison.to_markdown, ".html": Comparison.to_html})
    if args.cluster and (args.save or args.tries):
        raise bad_option(
            "--save and --tries apply only to generated clusters, not to a dump",
            "Leave out either --cluster, or --save and --tries.",
        )
    with progress_bar("Comparing") as progress:
        names = ("to", "cluster", "defaults", "keep_filters", "reschedule", "drain", "tries")
        keywords = keywords_of(args, *_RUNNING, *names)
        result = compare(args.inputs, progress=progress, **keywords)
    if args.report:  # before any example is saved
        refuse_to_overwrite_input(args.report)
    saved = result.save_examples(args.save) if args.save else []
    write_report(result)
    print_result(args, result, comparison.comparison_lines)
    show([Line(f"saved {path}") for path in saved], sys.stderr)
    shortfall = None if args.min_agreement is None else _shortfall(result, args.min_agreement)
    if shortfall:
        print_failure(shortfall)
    return NO if shortfall or result.filters_differ else DONE


def _shortfall(result: Comparison, least: float) -> str | None:
    if result.errors:
        return "a rule or an extender failed, so the agreement does not cover every pod"
    if result.agreement is None:
        return "nothing was decided"
    return f"agreement is below {least:g}" if result.agreement < least else None
