"""Draws a session as SVG. The page's style sheet colours it, in light and in dark."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

import pygal
from pygal.etree import etree
from pygal.style import Style


class Point(NamedTuple):
    number: int
    input: int
    read: int
    cached: int  # read or written
    miss: str  # in words; empty where there was none


def growth_chart(points: Sequence[Point], window: int | None) -> str:
    peak, calls = max(point.input for point in points), points[-1].number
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
        chart.add(level, _steps(points, level), fill=True)
    chart.add("window", [(0.5, window), (calls + 0.5, window)] if window else [])
    misses = [{"value": (p.number, p.input), "tooltip": p.miss} for p in points if p.miss]
    size = 4.5 if len(misses) < 60 else 2.5
    chart.add("misses", misses, stroke=False, show_dots=True, dots_size=size)
    return _drawing(chart.render_tree())


def _steps(points: Sequence[Point], level: str) -> list[tuple[float, int]]:
    """Each call is a bar, which reaches to the next one that is drawn."""
    ends = [*(point.number for point in points[1:]), points[-1].number + 1]
    return [
        (edge - 0.5, getattr(point, level))
        for point, end in zip(points, ends, strict=True)
        for edge in (point.number, end)
    ]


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
