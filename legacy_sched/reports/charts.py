"""Charts as inline HTML and SVG. Every string that comes in is escaped here."""

from collections.abc import Sequence
from html import escape

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _TOP = 860, 240, 52, 26, 10


def bar(share: float, kind: str, label: str, band: tuple[float, float] | None = None) -> str:
    """A share from 0 to 1, with a range to mark on it."""
    mark = ""
    if band:
        mark = (
            f'<i class="band" style="left:{_width(band[0])};width:{_width(band[1] - band[0])}"></i>'
        )
    track = (
        f'<span class="track"><i class="fill {escape(kind)}" '
        f'style="width:{_width(share)}"></i>{mark}</span>'
    )
    return f'<div class="bar">{track}<span class="value">{escape(label)}</span></div>'


def curves(series: dict[str, Sequence[float]], title: str, left: str, right: str) -> str:
    """One step curve of shares for each series, which is styled by its name."""
    top = max([1.0, *(value for values in series.values() for value in values)])
    floor = _HEIGHT - _BOTTOM

    def y(share: float) -> float:
        return round(floor - share / top * (floor - _TOP), 1)

    parts = [
        f'<line class="grid" x1="{_LEFT}" x2="{_WIDTH}" y1="{y(n / 4)}" y2="{y(n / 4)}"/>'
        f'<text x="{_LEFT - 8}" y="{y(n / 4) + 4}" text-anchor="end">{25 * n} %</text>'
        for n in range(5)
    ]
    for name, values in series.items():
        step = (_WIDTH - _LEFT) / max(len(values), 1)
        points = " ".join(
            f"{_LEFT + (n + end) * step:.1f},{y(v)}" for n, v in enumerate(values) for end in (0, 1)
        )
        parts.append(f'<polyline class="{escape(name)}" points="{points}"/>')
    parts.append(f'<text x="{_LEFT}" y="{_HEIGHT - 6}">{escape(left)}</text>')
    parts.append(f'<text x="{_WIDTH}" y="{_HEIGHT - 6}" text-anchor="end">{escape(right)}</text>')
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="{escape(title)}">{"".join(parts)}</svg>'
    )


def _width(share: float) -> str:
    return f"{min(max(share, 0), 1):.2%}"
