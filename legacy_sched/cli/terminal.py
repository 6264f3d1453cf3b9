"""Writing to the two streams. Rich is loaded only for a terminal."""

import json
import os
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from legacy_sched.documents.findings import Finding
from legacy_sched.reports.findings import finding_lines
from legacy_sched.reports.lines import Line


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2) + "\n"


def tell(findings: Iterable[Finding]) -> None:
    sys.stdout.flush()
    show(finding_lines(findings), sys.stderr)


def show(lines: Iterable[Line], stream: TextIO) -> None:
    if not stream.isatty():
        stream.writelines(f"{line.label}{line.text}\n" for line in lines)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(
        file=stream, soft_wrap=True, color_system=None if os.environ.get("NO_COLOR") else "auto"
    )
    for line in lines:
        text = Text(_wrapped(line, console.width))
        text.stylize(line.style, 0, len(line.label) or None)
        console.print(text)


def _wrapped(line: Line, width: int) -> str:
    whole = line.label + line.text
    if line.hang is None:
        return whole
    return textwrap.fill(
        whole,
        max(width, 40),
        subsequent_indent=" " * line.hang,
        break_long_words=False,
        break_on_hyphens=False,
    )


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty() or os.environ.get("NO_COLOR"):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)

        def advance(done: int, total: int) -> None:
            if done % 50 == 0:
                bar.update(task, description=doing, completed=done, total=total)

        yield advance
