"""Errors for unrendered template directives that affect a needed value. Others are ignored."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from legacy_sched.discovery import templates
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.templates import Masked
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, KeyPath, Place
from legacy_sched.releases import flags as known_flags

_CARRIED_FLAGS = (*known_flags.SETTINGS, "feature-gates", "algorithm-provider")


def in_document(document: Document, masked: Masked, what: str, needed: Any) -> tuple[Finding, ...]:
    if directive := _directive_in(document, masked):
        return (templates.unrendered(masked.source.place(directive[0]), what, directive[1]),)
    if found := templates.first_placeholder(needed):
        return (templates.unrendered(document.place(*found[0]), what, found[1]),)
    return ()


def _directive_in(part: Document, masked: Masked) -> tuple[int, str] | None:
    if not (masked.conditions or masked.insertions):
        return None
    source = part.source
    if source is not masked.source and not part.path:  # a whole file inside a ConfigMap
        first = source.first_line + len(source.text) - len(source.text.lstrip("\n"))
        return masked.directive_within(first, source.first_line + source.text.rstrip().count("\n"))
    known = (part.lines.get(path) for path in _paths_in(part))
    lines = [source.place(line).line or 1 for line in known if line]
    last = max(lines, default=1)
    if isinstance(tail := next(reversed([*part.entries()]), part).value, str):
        last += tail.count("\n")  # a script is one value of many lines
    return masked.directive_within(min(lines, default=1), last)


def _paths_in(part: Document) -> Iterator[KeyPath]:
    yield part.path
    for entry in part.entries():
        yield from _paths_in(entry)


def in_flags(launch: Launch, masked: Masked) -> tuple[Finding, ...]:
    what, flags = "the scheduler's command line", launch.options.flags
    for part in (launch.container.at("command"), launch.container.at("args"), launch.flag_list):
        if part.value and (directive := _directive_in(part, masked)):
            return (templates.unrendered(masked.source.place(directive[0]), what, directive[1]),)
    carried = [value for flag, value in flags.items() if flag in _CARRIED_FLAGS]
    if found := templates.first_placeholder([*carried, *_loose_words(launch), *flags]):
        return (templates.unrendered(launch.options.place or Place(), what, found[1]),)
    return ()


def _loose_words(launch: Launch) -> Iterator[str]:
    """Arguments that start with a placeholder and are no flag's value, so may render to flags."""
    for before, word in pairwise(launch.words):
        awaits_value = before.startswith("-") and "=" not in before
        if word.startswith(templates.MARK) and not awaits_value:
            yield word


def anywhere(masked: Masked) -> Finding:
    """The error for a template whose effect cannot be located. It names the first directive."""
    inline = {
        n: found[1]
        for n, line in enumerate(masked.source.text.split("\n"), 1)
        if (found := templates.first_placeholder(line))
    }
    line, directive = min(
        (masked.conditions | masked.insertions | inline).items(), default=(1, "{{ }}")
    )
    return templates.unrendered(masked.source.place(line), "its text", directive)
