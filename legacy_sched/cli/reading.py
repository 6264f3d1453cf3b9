"""The commands that run no scheduler: `migrate`, `translate`, `check` and `rules`."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from typing import TYPE_CHECKING

from attrs import asdict, evolve

from legacy_sched.api import checking
from legacy_sched.api.rules import describe_rules
from legacy_sched.api.translating import translate
from legacy_sched.cli.shared import (
    DONE,
    NO,
    READING,
    keywords_of,
    print_failure,
    print_result,
    reporter,
)
from legacy_sched.cli.terminal import as_json, progress_bar, show, tell
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.text import listing
from legacy_sched.reports import check, translation
from legacy_sched.translation.result import Translation

if TYPE_CHECKING:
    from legacy_sched.migration.result import Migration


def run_translate(args: Namespace) -> int:
    if args.configmap and args.output == "json":
        raise bad_option("--configmap writes YAML, and -o asks for JSON", "Leave out one of them.")
    write_report = reporter(args, {".md": translation.translation_markdown})
    configmap = args.configmap or args.output == "configmap"
    keywords = keywords_of(
        args, *READING, "target", "defaults", "keep_filters", "cluster", "bridge"
    )
    with progress_bar("Translating") if args.cluster else nullcontext():
        result = translate(args.inputs, configmap=configmap, **keywords)
    if configmap:
        text = result.to_configmap()
    else:
        text = as_json(result.config) if args.output == "json" else result.to_yaml()
    write_report(result)
    sys.stdout.write(text)
    tell(result.findings)
    return _apply_fail_on(args, result)


def run_migrate(args: Namespace) -> int:
    from legacy_sched.api.migrating import migrate  # which translate should not wait for

    write_report = reporter(args, {".md": translation.migration_markdown})
    names = (*READING, "target", "defaults", "keep_filters", "cluster", "image", "configmap")
    result = migrate(args.inputs, **keywords_of(args, *names, "bridge"))
    if args.out:
        result.write(args.out)
        about_the_files = (one for one in result.findings if one.code != Code.OUTSIDE_DIRECTORY)
        result = evolve(result, findings=tuple(about_the_files))
    text = as_json(result.to_dict()) if args.output == "json" else "" if args.out else result.diff()
    write_report(result)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    tell(result.findings)
    show(translation.migration_lines(result), sys.stderr)
    return _apply_fail_on(args, result)


def _apply_fail_on(args: Namespace, result: "Translation | checking.Check | Migration") -> int:
    failing = result.failing(args.fail_on, args.allow) if args.fail_on else []
    if failing:
        print_failure(
            f"--fail-on {args.fail_on} was hit by {listing(one.subject for one in failing)}; "
            "--allow NAME lets one pass"
        )
    return NO if failing else DONE


def run_check(args: Namespace) -> int:
    result = checking.check(args.inputs, **keywords_of(args, *READING, "target"))
    print_result(args, result, check.check_lines)
    return _apply_fail_on(args, result) if result.starts else NO


def run_rules(args: Namespace) -> int:
    rules = describe_rules(args.name)
    if args.output == "json":
        sys.stdout.write(as_json({"rules": [asdict(rule) for rule in rules]}))
    else:
        show(check.rule_lines(rules, in_full=args.name is not None), sys.stdout)
    return DONE
