"""Draws a session as SVG. The page's style sheet colours it, in light and in dark."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

import pygal
from pygal.etree import etree
from pygal.style import Style


class Bar(NamedTuple):
    """A bar: the mean of some calls in a row, most often of one."""

    first: int
    calls: int
    input: float
    read: float
    cached: float  # read or written
    miss: str  # the worst, in words; empty where there was none

    @property
    def edges(self) -> tuple[float, float]:
        return self.first - 0.5, self.first + self.calls - 0.5


def growth_chart(bars: Sequence[Bar], window: int | None) -> str:
    peak, calls = max(bar.input for bar in bars), bars[-1].first + bars[-1].calls - 1
    top = max(peak, window or 0) * 1.08
    chart = pygal.XY(
        width=1000,
        height=210,
        margin=6,
        margin_left=14,
        margin_right=14,
        style=Style(label_font_size=12, major_label_font_size=12),
        css=[],
        js=[],
        show_legend=False,
        show_dots=False,
        range=(0, top),
        xrange=(0.5, calls + 0.5),
        x_labels=[{"value": n, "label": f"{n:,}"} for n in sorted({1, *_ticks(calls, 10)} - {0})],
        y_labels=[{"value": n, "label": _short(n)} for n in _ticks(top, 5)],
        truncate_label=-1,
    )
    # page.css knows the series by their order. Each area covers a part of the one before.
    for level in "input", "cached", "read":
        chart.add(level, [(x, getattr(bar, level)) for bar in bars for x in bar.edges], fill=True)
    chart.add("window", [(0.5, window), (calls + 0.5, window)] if window else [])
    misses = [{"value": (sum(b.edges) / 2, b.input), "tooltip": b.miss} for b in bars if b.miss]
    size = 4.5 if len(misses) < 60 else 2.5
    chart.add("misses", misses, stroke=False, show_dots=True, dots_size=size)
    return _drawing(chart.render_tree())


def _ticks(top: float, most: int) -> range:
    unit = 10 ** max(0, floor(log10(top / most)))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * most >= top)
    return range(0, ceil(top + 0.5), step)


def _short(count: int) -> str:
    size, suffix = (1e6, "M") if count >= 1e6 else (1e3, "k") if count >= 1e3 else (1, "")
    return f"{count / size:g}{suffix}"


def _drawing(svg: Any) -> str:
    """The plot alone: pygal's script, styles, date and random id have no place in the page."""
    plots = svg.find("g").findall("g")[:3]
    drawn = "".join(etree.tostring(plot, encoding="unicode") for plot in plots)
    return f'<svg class="chart" role="img" viewBox="{svg.get("viewBox")}">{drawn}</svg>'
