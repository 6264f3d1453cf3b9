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
    print_result,
    reporter,
    say_no,
)
from legacy_sched.cli.terminal import progress_bar, screen_width, show
from legacy_sched.documents.errors import bad_option
from legacy_sched.reports import comparison, decision, page, simulation
from legacy_sched.reports.lines import Line

_RUNNING = (*READING, "seed", "sample", "call_extenders", "all_pods")


def run_explain(args: Namespace) -> int:
    result = explain(args.inputs, args.cluster, args.pod, **keywords_of(args, *_RUNNING))
    print_result(args, result, lambda one: decision.decision_lines(one, screen_width(sys.stdout)))
    return DONE


def run_simulate(args: Namespace) -> int:
    with progress_bar("Placing pods") as progress:
        keywords = keywords_of(args, *_RUNNING, "reschedule", "add", "events")
        result = simulate(args.inputs, args.cluster, progress=progress, **keywords)
    print_result(args, result, simulation.simulation_lines)
    return DONE


def run_compare(args: Namespace) -> int:
    write_report = reporter(
        args, {".md": comparison.comparison_markdown, ".html": page.comparison_html}
    )
    if args.cluster and (args.save or args.tries):
        raise bad_option(
            "--save and --tries are for the search, which runs with no dump",
            "Leave out --cluster, or them.",
        )
    with progress_bar("Comparing") as progress:
        keywords = keywords_of(
            args, *_RUNNING, "to", "cluster", "defaults", "keep_filters", "reschedule", "tries"
        )
        result = compare(args.inputs, progress=progress, **keywords)
    saved = result.save_examples(args.save) if args.save else []
    write_report(result)
    print_result(args, result, comparison.comparison_lines)
    show([Line(f"saved {path}") for path in saved], sys.stderr)
    falls_short = args.min_agreement is not None and (
        result.agreement is None or result.agreement < args.min_agreement
    )
    if falls_short:
        say_no(
            "nothing was decided"
            if result.agreement is None
            else f"agreement is below {args.min_agreement:g}"
        )
    return NO if falls_short or result.filters_differ else DONE
