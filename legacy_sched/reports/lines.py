"""Text as lines with a style each, which a terminal colours and a pipe does not."""

from collections.abc import Iterable, Sequence

from attrs import field, frozen

from legacy_sched.documents.text import printable

BOLD, DIM, GOOD, DOUBTFUL, BAD = "bold", "dim", "green", "yellow", "red"


@frozen
class Line:
    """`label` comes first and is what the style colours; with none, the whole line is coloured."""

    text: str = field(default="", converter=printable)
    style: str = ""
    label: str = ""
    # The indent of the lines after the first, if it is prose that may be wrapped.
    hang: int | None = None


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], styles: Sequence[str] = ()
) -> list[Line]:
    """Numbers go to the right of their column, and text to the left."""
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
