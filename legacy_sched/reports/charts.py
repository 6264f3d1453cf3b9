"""The geometry of the HTML page's charts. Their markup is in page.html.jinja."""

from collections.abc import Mapping, Sequence

from attrs import frozen


def css_percent(share: float) -> str:
    """A share as a CSS length, clamped to between 0% and 100%."""
    return f"{min(max(share, 0), 1):.2%}"


@frozen
class StepChart:
    """SVG coordinates for step curves. Each series is a list of shares, where 1 is 100 %."""

    series: Mapping[str, Sequence[float]]
    width: int = 860
    height: int = 240
    left_margin: int = 52
    top_margin: int = 10
    bottom_margin: int = 26

    def y(self, share: float) -> float:
        return self._heights([share])[0]

    def points(self, name: str) -> str:
        """The `points` of a polyline that has one horizontal step for each value of a series."""
        heights = self._heights(self.series[name])
        step = (self.width - self.left_margin) / max(len(heights), 1)
        return " ".join(
            f"{self.left_margin + edge * step:.1f},{y}"
            for n, y in enumerate(heights)
            for edge in (n, n + 1)
        )

    def _heights(self, shares: Sequence[float]) -> list[float]:
        """The axis ends at 100 %, or at the largest share if a node is overcommitted."""
        largest = max([1.0, *(share for values in self.series.values() for share in values)])
        floor = self.height - self.bottom_margin
        return [round(floor - share / largest * (floor - self.top_margin), 1) for share in shares]
