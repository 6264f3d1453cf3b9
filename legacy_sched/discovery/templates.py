"""Unrendered templates, masked so that the file parses and we can see what they touch."""

import re
from typing import Any

from attrs import evolve, frozen

from legacy_sched.documents.findings import Finding, Place, fault
from legacy_sched.documents.sources import Source

_PLACEHOLDER = re.compile(
    r"\{\{-?\s*/\*.{0,4000}?\*/\s*-?\}\}|\{\{(?:(?!\{\{).){0,1000}?\}\}|\{%[^%]{0,1000}%\}"
    r"|\{#\s[^#]{0,4000}#\}|\$\{[A-Za-z_][^}\n]{0,200}\}",
    re.DOTALL,
)
_SILENT = re.compile(r"\{\{-?\s*(?:/\*|\$\w+\s*:?=)|\{#|\{%-?\s*set\b")
_CONTROL = re.compile(r"\{\{-?\s*(?:if|else|end|with|range|define)\b|\{%")
_MASK = re.compile(r"UNRENDERED_([0-9a-f]*)_")
_LONGEST_SHOWN = 80


@frozen
class Masked:
    source: Source
    # Lines that held only a directive and are now blank, with that directive.
    conditions: dict[int, str]
    insertions: dict[int, str]

    def directive_within(self, first: int, last: int) -> tuple[int, str] | None:
        """A condition between these lines, or an insertion among them or straight after."""
        lines, end = self.source.text.split("\n"), last
        while end < len(lines) and not lines[end].strip():
            end += 1
        found = [(n, text) for n, text in self.conditions.items() if first < n < last]
        found += [(n, text) for n, text in self.insertions.items() if first < n <= end]
        return min(found, default=None)


def mask(source: Source) -> Masked:
    """Line numbers are kept."""
    if not _PLACEHOLDER.search(source.text):
        return Masked(source, {}, {})
    text = _PLACEHOLDER.sub(
        lambda found: placeholder(found[0]) + "\n" * found[0].count("\n"), source.text
    )
    lines, conditions, insertions = text.split("\n"), {}, {}
    for number, line in enumerate(lines, 1):
        if is_masked(line) and not _MASK.sub("", line).strip():
            lines[number - 1], shown = "", unmask(line.strip())
            directives = [unmask(found[0]) for found in _MASK.finditer(line)]
            if not all(_SILENT.match(one) or _CONTROL.match(one) for one in directives):
                insertions[number] = shown
            elif not all(map(_SILENT.match, directives)):
                conditions[number] = shown
    return Masked(evolve(source, text="\n".join(lines)), conditions, insertions)


def placeholder(original: str) -> str:
    """A word that YAML takes as text. Equal expressions give equal words, so names still match."""
    return f"UNRENDERED_{' '.join(original.split())[:_LONGEST_SHOWN].encode().hex()}_"


def is_masked(text: str) -> bool:
    return "UNRENDERED_" in text and _MASK.search(text) is not None


def unmask(text: str) -> str:
    return _MASK.sub(
        lambda found: bytes.fromhex(found[1][: len(found[1]) & ~1]).decode(errors="replace"), text
    )


def first_placeholder(
    value: Any, path: tuple[str | int, ...] = ()
) -> tuple[tuple[str | int, ...], str] | None:
    """The path and the original text of the first placeholder in a parsed value."""
    if isinstance(value, str):
        found = _MASK.search(value)
        return (path, unmask(found[0])) if found else None
    steps = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for step, item in steps:
        if inner := first_placeholder(step, path) or first_placeholder(item, (*path, step)):
            return inner
    return None


def unrendered(place: Place, what: str, directive: str) -> Finding:
    # A default inside a placeholder may be a secret, so only the variable's name is shown.
    shown = (
        re.sub(r'(?<=\w):?[-=][^}]*(?=\}$)|(?<=default )"[^"]*"', "...", directive)
        if directive[:1] == "$" or "default " in directive
        else directive
    )
    if directive.startswith("$"):
        how = "Substitute the variable, with envsubst for example"
    elif directive.startswith("{%") or not re.search(
        r"[\s{(]\$?\.|\b(?:include|template|end|else)\b", directive
    ):
        how = "Render it with Ansible or Jinja"
    else:
        how = "Render it with `helm template`"
    cause = f"this is an unrendered template: {what} depends on {shown}"
    next_step = (
        f"{how}, or export the live objects with `kubectl get -o yaml`, and give the result."
    )
    return fault("template", evolve(place, path=()), cause, next_step)
