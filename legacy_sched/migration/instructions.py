"""The text that tells the user how to make edits that we cannot make."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from legacy_sched.checks.problem import ChangeFlags
from legacy_sched.discovery.templates import placeholder, unmask
from legacy_sched.documents.document import Document
from legacy_sched.documents.edits import AddObject, Append, Edit, NewFile, Remove, ReplaceText, Set
from legacy_sched.documents.findings import dotted
from legacy_sched.documents.sources import Source, decode_as_stored
from legacy_sched.documents.writing import to_yaml
from legacy_sched.migration.flag_edits import new_words

# An edit, or ready text in place of edits whose values may hold the user's secrets.
Step = Edit | str

_DIRECTIVE = re.compile(r"\{\{.*?\}\}|\$\{[^}\n]*\}", re.DOTALL)
_QUOTING = re.compile(r"\s*\|\s*s?quote(?=\s*-?\}\}$)")


def flag_steps(holder: Document, change: ChangeFlags, given: Mapping[str, str]) -> Iterator[str]:
    """The flags that stay are not repeated, nor is any old value, as one may be a secret."""
    if gone := [f"--{name}" for name in given if name in change.drop or name in change.add]:
        where = dotted(holder.path)
        yield f"# In {where}, remove these flags and their values: {', '.join(gone)}\n"
    if words := new_words(change):
        is_list = holder.at("command").value or holder.at("args").value
        text = to_yaml(words) if is_list else f"{' '.join(words)}\n"
        yield f"# Add to the scheduler's flags:\n{text}"


def instructions(steps: Sequence[Step], source: Source) -> str:
    """A template's directives come out as they are written in `source`."""
    while source.holder:
        source = source.holder.source
    written = _DIRECTIVE.findall(decode_as_stored(source.data or b""))
    directives = {placeholder(one): one for one in written}
    parts = (_heading_and_text(step, directives) for step in steps)
    text = "".join(
        heading + "".join(text for _, text in run)
        for heading, run in groupby(parts, key=lambda part: part[0])
    )
    for mask, directive in directives.items():
        # Quotes that Helm adds are right only around a whole value.
        text = text.replace(f" {mask}\n", f" {directive}\n")
        text = text.replace(mask, _QUOTING.sub("", directive))
    return unmask(text)


def _heading_and_text(step: Step, directives: Mapping[str, str]) -> tuple[str, str]:
    def shown(value: Any) -> str:
        return to_yaml(_masked(value, directives))

    match step:
        case str():
            return "", step
        case Set(part, value) if part.path and isinstance(part.path[-1], str):
            above = dotted(part.path[:-1]) or "the top level"
            return f"# Under {above}, set:\n", shown({part.path[-1]: value})
        case Set(part, value) if part.path:
            return f"# In place of {dotted(part.path)}:\n", shown([value])
        case Set(_, value):
            return "# In place of the whole document:\n", shown(value)
        case Remove(part):
            return f"# Remove {dotted(part.path)}\n", ""
        case Append(part, value):
            return f"# Add to {dotted(part.path)}:\n", shown([value])
        case AddObject(_, value):
            return "# Add to the manifests:\n", f"---\n{shown(value)}"
        case ReplaceText(text=text):
            return "# In place of the whole configuration:\n", f"{text.rstrip()}\n"
        case NewFile(text=text):
            return "# In a new file:\n", f"{text.rstrip()}\n"


def _masked(value: Any, directives: Mapping[str, str]) -> Any:
    """Keeps YAML's quoting out of directives, which are expanded before the YAML is read."""
    if isinstance(value, dict):
        return {key: _masked(item, directives) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, directives) for item in value]
    for mask in directives if isinstance(value, str) else ():
        value = value.replace(unmask(mask), mask)
    return value
