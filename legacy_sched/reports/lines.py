"""Text as lines with a style each, which a terminal colours and a pipe does not."""

import textwrap
from collections.abc import Iterable, Sequence

from attrs import field, frozen

from legacy_sched.documents.text import printable

BOLD, DIM, GOOD, DOUBTFUL, BAD = "bold", "dim", "green", "yellow", "red"
_NARROWEST = 40


@frozen
class Line:
    """One line of output. The style colours the leading `label` or, with none, the whole line."""

    text: str = field(default="", converter=printable)
    style: str = ""
    label: str = field(default="", converter=printable)
    # The hanging indent when the line is wrapped. None means that it must not be wrapped.
    hang: int | None = None

    def wrapped(self, width: int) -> list[str]:
        whole = self.label + self.text
        if self.hang is None:
            return [whole]
        return textwrap.wrap(
            whole,
            max(width, _NARROWEST),
            subsequent_indent=" " * self.hang,
            break_long_words=False,
            break_on_hyphens=False,
        )

    def height(self, width: int | None) -> int:
        """How many rows it takes on a terminal, which breaks whatever is still too long."""
        return sum(-(-len(row) // width) or 1 for row in self.wrapped(width)) if width else 1


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], styles: Sequence[str] = ()
) -> list[Line]:
    """Lay out a table, with numeric columns aligned right and the others aligned left."""
    body = [list(row) for row in rows]
    cells = [
        [printable(f"{c:,}" if isinstance(c, int) else str(c)) for c in row]
        for row in (header, *body)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [
        all(isinstance(row[n], int) or str(row[n]).endswith("%") for row in body)
        for n in range(len(header))
    ]
    padded = (
        "  ".join(
            c.rjust(w) if right else c.ljust(w)
            for c, w, right in zip(row, widths, numeric, strict=True)
        )
        for row in cells
    )
    styled = [BOLD, *styles, *[""] * len(body)]
    return [Line(text.rstrip(), style) for text, style in zip(padded, styled, strict=False)]
