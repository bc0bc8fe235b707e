"""Putting text beside its point so that it covers no other text, and as few marks as it can."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from plots.panel import INK, Fields

GAP_PIXELS = 7


def places(x: float, y: float, size: Bbox) -> Iterator[tuple[float, Bbox]]:
    """Boxes of this size in rings around a point, each with its distance."""
    for distance in range(26, 420, 18):
        for step in range(24):
            across, up = math.cos(step * math.pi / 12), math.sin(step * math.pi / 12)
            left = x + distance * across + (across - 1) * size.width / 2
            bottom = y + distance * up + (up - 1) * size.height / 2
            yield distance, Bbox.from_bounds(left, bottom, size.width, size.height)


def along(start: tuple[float, float], end: tuple[float, float]) -> list[tuple[float, float]]:
    """Points a few pixels apart on a straight line."""
    steps = max(1, min(200, int(math.dist(start, end) / 8)))
    return [
        (start[0] + (end[0] - start[0]) * i / steps, start[1] + (end[1] - start[1]) * i / steps)
        for i in range(steps + 1)
    ]


def nearest(box: Bbox, x: float, y: float) -> tuple[float, float]:
    return min(max(x, box.x0), box.x1), min(max(y, box.y0), box.y1)


def inked_pixels(axes: Axes, panel: Fields) -> list[tuple[float, float]]:
    pixels: list[tuple[float, float]] = []
    for series in panel["series"]:
        if marks := series["points"] + series["hollow_points"]:
            pixels += 3 * [(x, y) for x, y in axes.transData.transform(marks)]
        if series["curve"]:
            curve = [(x, y) for x, y in axes.transData.transform(series["curve"])]
            for start, end in zip(curve, curve[1:]):
                pixels += along(start, end)
    return pixels


def draw_callouts(axes: Axes, panel: Fields) -> None:
    """Call it once the axes have their final place and limits."""
    if not panel["callouts"]:
        return
    ink = inked_pixels(axes, panel)
    frame = axes.bbox.padded(-GAP_PIXELS)
    to_data = axes.transData.inverted()
    taken: list[Bbox] = []
    for callout in panel["callouts"]:
        x, y = axes.transData.transform(callout["at"])
        backing = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
        text = axes.text(0, 0, callout["text"], ha="center", va="center", bbox=backing, zorder=5)
        ink_x, ink_y = numpy.array([*ink, (x, y)]).T
        best: tuple[float, Bbox] | None = None
        for distance, box in places(x, y, text.get_window_extent()):
            if best and distance >= best[0]:
                break
            x0, y0, x1, y1 = box.extents
            if not (frame.contains(x0, y0) and frame.contains(x1, y1)):
                continue
            if any(box.overlaps(other) for other in taken):
                continue
            covered = (abs(ink_x - (x0 + x1) / 2) < box.width / 2 + GAP_PIXELS) & (
                abs(ink_y - (y0 + y1) / 2) < box.height / 2 + GAP_PIXELS
            )
            leader = Path([nearest(box, x, y), (x, y)])
            cost = distance + 25 * int(covered.sum())
            if best is None or cost < best[0]:
                cost += 150 * sum(leader.intersects_bbox(other, filled=False) for other in taken)
            if best is None or cost < best[0]:
                best = (cost, box)
        if best is None:
            text.remove()
            continue
        box = best[1]
        centre = to_data.transform(((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2))
        text.set_position((centre[0], centre[1]))
        end = nearest(box.padded(2), x, y)
        axes.plot(
            *zip(callout["at"], to_data.transform(end)),
            color=INK,
            linewidth=0.6,
            scalex=False,
            scaley=False,
            zorder=4,
        )
        taken.append(box.padded(GAP_PIXELS))
        ink += along((x, y), end)
