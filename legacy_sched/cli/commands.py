"""Each command: from parsed flags to a verb of the library, and its result to the streams."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import asdict

from legacy_sched.api import checking
from legacy_sched.api.comparing import compare
from legacy_sched.api.rules import describe_rules
from legacy_sched.api.running import explain, simulate
from legacy_sched.api.translating import translate
from legacy_sched.cli.terminal import as_json, progress_bar, screen_width, show, tell
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, fault
from legacy_sched.documents.text import listing
from legacy_sched.documents.writing import write_file
from legacy_sched.reports import check, comparison, decision, page, simulation, translation
from legacy_sched.reports.lines import BAD, Line

DONE, NO = 0, 1
_READING = ("source", "scheduler_name", "algorithm_provider", "select", "skip_unknown", "flags")
_RUNNING = (*_READING, "seed", "sample", "call_extenders", "all_pods")


def run_translate(args: Namespace) -> int:
    write_report = _reporter(args, {".md": translation.translation_markdown})
    result = translate(
        args.inputs, **_keywords(args, *_READING, "target", "defaults", "keep_filters", "cluster")
    )
    if args.output == "configmap" or args.configmap:
        text = result.to_configmap(args.configmap)
    else:
        text = as_json(result.config) if args.output == "json" else result.to_yaml()
    write_report(result)
    sys.stdout.write(text)
    tell(result.findings)
    failing = result.failing(args.fail_on, args.allow) if args.fail_on else []
    if failing:
        _say_no(
            f"--fail-on {args.fail_on} was hit by {listing(one.subject for one in failing)}; "
            "--allow NAME lets one pass"
        )
    return NO if failing else DONE


def run_check(args: Namespace) -> int:
    result = checking.check(args.inputs, **_keywords(args, *_READING, "target"))
    _print(args, result, check.check_lines)
    return DONE if result.starts else NO


def run_explain(args: Namespace) -> int:
    result = explain(args.inputs, args.cluster, args.pod, **_keywords(args, *_RUNNING))
    _print(args, result, lambda one: decision.decision_lines(one, screen_width(sys.stdout)))
    return DONE


def run_simulate(args: Namespace) -> int:
    with progress_bar("Placing pods") as progress:
        keywords = _keywords(args, *_RUNNING, "reschedule", "add", "events")
        result = simulate(args.inputs, args.cluster, progress=progress, **keywords)
    _print(args, result, simulation.simulation_lines)
    return DONE


def run_compare(args: Namespace) -> int:
    write_report = _reporter(
        args, {".md": comparison.comparison_markdown, ".html": page.comparison_html}
    )
    if args.cluster and (args.save or args.tries):
        raise _usage(
            "--save and --tries are for the search, which runs with no dump",
            "Leave out --cluster, or them.",
        )
    with progress_bar("Comparing") as progress:
        keywords = _keywords(
            args, *_RUNNING, "to", "cluster", "defaults", "keep_filters", "reschedule", "tries"
        )
        result = compare(args.inputs, progress=progress, **keywords)
    saved = result.save_examples(args.save) if args.save else []
    write_report(result)
    _print(args, result, comparison.comparison_lines)
    show([Line(f"saved {path}") for path in saved], sys.stderr)
    falls_short = args.min_agreement is not None and (
        result.agreement is None or result.agreement < args.min_agreement
    )
    if falls_short:
        _say_no(
            "nothing was decided"
            if result.agreement is None
            else f"agreement is below {args.min_agreement:g}"
        )
    return NO if falls_short or result.filters_differ else DONE


def run_rules(args: Namespace) -> int:
    rules = describe_rules(args.name)
    if args.output == "json":
        sys.stdout.write(as_json({"rules": [asdict(rule) for rule in rules]}))
    else:
        show(check.rule_lines(rules, in_full=args.name is not None), sys.stdout)
    return DONE


def _keywords(args: Namespace, *names: str) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    return given | {"feature_gates": ",".join(args.feature_gates or ())}


def _print(args: Namespace, result: Any, as_lines: Callable[[Any], Iterable[Line]]) -> None:
    if args.output == "json":
        sys.stdout.write(as_json(result.to_dict()))
    else:
        show(as_lines(result), sys.stdout)
    tell(result.findings)


def _say_no(why: str) -> None:
    show([Line(why, f"bold {BAD}", "failed: ", hang=2)], sys.stderr)


def _reporter(
    args: Namespace, formats: Mapping[str, Callable[[Any], str]]
) -> Callable[[Any], None]:
    """Checks the file's name at once, so that no work is done in vain and no input is lost."""
    if args.report is None:
        return lambda _: None
    formats = {".json": lambda result: as_json(result.to_dict()), **formats}
    if (suffix := Path(args.report).suffix.lower()) not in formats:
        raise _usage(
            f"--report cannot write {args.report}",
            f"End its name with one of {', '.join(formats)}.",
        )
    given = [*args.inputs, *(args.cluster or ()), *(getattr(args, "to", None) or ())]
    if os.path.realpath(args.report) in map(os.path.realpath, given):
        raise _usage(f"--report would overwrite the input {args.report}", "Give it another name.")
    return lambda result: write_file(args.report, formats[suffix](result))


def _usage(cause: str, next_step: str) -> InputError:
    return InputError(fault("bad-option", Place(), cause, next_step, "usage"))


COMMANDS = {
    "translate": run_translate,
    "check": run_check,
    "explain": run_explain,
    "simulate": run_simulate,
    "compare": run_compare,
    "rules": run_rules,
}
