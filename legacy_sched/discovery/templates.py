"""Masks the directives of unrendered templates, so that the file parses and they can be located."""

import re
from typing import Any

from attrs import evolve, frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Place, error_finding
from legacy_sched.documents.sources import Source

_PLACEHOLDER = re.compile(
    r"\{\{-?\s*+/\*(?:(?!\{\{-?\s*+/\*).){0,4000}?\*/\s*+-?\}\}|\{\{(?:(?!\{\{).){0,1000}?\}\}"
    r"|\{%[^%]{0,1000}%\}|\{#\s[^#]{0,4000}#\}|\$\{[A-Za-z_][^}\n]{0,200}+\}",
    re.DOTALL,
)
_SILENT = re.compile(r"\{\{-?\s*(?:/\*|\$\w+\s*:?=)|\{#|\{%-?\s*set\b")
_CONTROL = re.compile(r"\{\{-?\s*(?:if|else|end|with|range|define)\b|\{%")
_OPENS = re.compile(r"\{[{%]-?\s*(?:if|with|range|define|for)\b")
_CLOSES = re.compile(r"\{[{%]-?\s*end")
_IS_HELM = re.compile(r"\{\{(?:.*[\s(-])?(?:\$?\.|(?:include|template|end|else)\b)")
# A shell default or a quoted literal may be a secret, so messages hide both. The name of an
# included template is shown, as it helps to find the place.
_SHELL_DEFAULT = re.compile(r"(?<=\w):?[-=?+][^}]*")
_LITERAL = re.compile(r"""((?:include|template) "[^"]*")|"[^"]*"?|'[^']*'?|`[^`]*`?""")
MARK = "UNRENDERED_"
_MASK = re.compile(rf"{MARK}([0-9a-f]*)_")
_LONGEST_SHOWN = 80


@frozen
class Masked:
    source: Source
    # Directives that had a line to themselves, by line number. Those lines are now blank.
    # Conditions control flow (`if`, `end`), and insertions produce text (`include`).
    conditions: dict[int, str]
    insertions: dict[int, str]
    is_template: bool = False

    def directive_within(self, first: int, last: int) -> tuple[int, str] | None:
        """A condition between these lines, or an insertion among them or straight after."""
        lines, end = self.source.lines, last
        while end < len(lines) and not lines[end].strip():
            end += 1
        found = [(n, text) for n, text in self.conditions.items() if first < n < last]
        found += [(n, text) for n, text in self.insertions.items() if first < n <= end]
        return self._opening(*min(found)) if found else None

    def _opening(self, line: int, directive: str) -> tuple[int, str]:
        """For an `else` or an `end`, the directive that opens its block, which says more."""
        if line not in self.conditions or _OPENS.match(directive):
            return line, directive
        unmatched = 1
        for earlier, text in reversed(self.conditions.items()):
            if earlier < line:
                unmatched += len(_CLOSES.findall(text)) - len(_OPENS.findall(text))
                if unmatched <= 0:
                    return earlier, text
        return line, directive


def mask(source: Source, keep_variables: bool = False) -> Masked:
    """Replace each template directive with a placeholder, keeping the line numbers."""

    def masked(found: re.Match[str]) -> str:
        if keep_variables and found[0].startswith("$"):
            return found[0]
        return placeholder(found[0]) + "\n" * found[0].count("\n")

    text = _PLACEHOLDER.sub(masked, source.text)
    if text == source.text:
        return Masked(source, {}, {})
    lines, conditions, insertions = text.split("\n"), {}, {}
    for number, line in enumerate(lines, 1):
        if is_masked(line) and not _MASK.sub("", line).strip():
            lines[number - 1], shown = "", unmask(line.strip())
            directives = [unmask(found[0]) for found in _MASK.finditer(line)]
            if not all(_SILENT.match(one) or _CONTROL.match(one) for one in directives):
                insertions[number] = shown
            elif not all(map(_SILENT.match, directives)):
                conditions[number] = shown
    return Masked(evolve(source, text="\n".join(lines)), conditions, insertions, is_template=True)


def placeholder(original: str) -> str:
    """A word that YAML takes as text. Equal expressions give equal words, so names still match."""
    return f"{MARK}{' '.join(original.split())[:_LONGEST_SHOWN].encode().hex()}_"


def is_masked(text: str) -> bool:
    return MARK in text and _MASK.search(text) is not None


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
    if not isinstance(value, dict | list):
        return None
    steps = value.items() if isinstance(value, dict) else enumerate(value)
    for step, item in steps:
        if inner := first_placeholder(step, path) or first_placeholder(item, (*path, step)):
            return inner
    return None


def unrendered(place: Place, what: str, directive: str) -> Finding:
    if directive.startswith("$"):
        shown = _SHELL_DEFAULT.sub("...", directive)
        how = "Substitute the variable, with envsubst for example"
    else:
        is_condition = _CONTROL.match(directive)
        shown = directive if is_condition else _LITERAL.sub(lambda m: m[1] or '"..."', directive)
        tool = "`helm template`" if _IS_HELM.match(directive) else "Ansible or Jinja"
        how = f"Render it with {tool}"
    cause = f"this is an unrendered template: {what} depends on {shown}"
    next_step = (
        f"{how}, or export the live objects with `kubectl get -o yaml`, and give the result."
    )
    return error_finding(Code.TEMPLATE, evolve(place, path=()), cause, next_step)
