"""Putting text beside its point so that it covers no other text, and as few marks as it can."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from plots.panel import INK, Fields

Point = tuple[float, float]

GAP_PIXELS = 7


def places(x: float, y: float, size: Bbox) -> Iterator[tuple[float, Bbox]]:
    """Boxes of this size in rings around a point, each with its distance."""
    for distance in range(26, 420, 18):
        for step in range(24):
            across, up = math.cos(step * math.pi / 12), math.sin(step * math.pi / 12)
            left = x + distance * across + (across - 1) * size.width / 2
            bottom = y + distance * up + (up - 1) * size.height / 2
            yield distance, Bbox.from_bounds(left, bottom, size.width, size.height)


def along(start: Point, end: Point) -> list[Point]:
    """Points a few pixels apart on a straight line."""
    steps = max(1, min(200, int(math.dist(start, end) / 8)))
    return [
        (start[0] + (end[0] - start[0]) * i / steps, start[1] + (end[1] - start[1]) * i / steps)
        for i in range(steps + 1)
    ]


def nearest(box: Bbox, x: float, y: float) -> Point:
    return min(max(x, box.x0), box.x1), min(max(y, box.y0), box.y1)


def inked_pixels(axes: Axes, panel: Fields) -> list[Point]:
    pixels: list[Point] = []
    for series in panel["series"]:
        if marks := series["points"] + series["hollow_points"]:
            pixels += 3 * [(x, y) for x, y in axes.transData.transform(marks)]
        if edges := [(x, y) for x, *ends in series["band"] for y in ends]:
            pixels += [(x, y) for x, y in axes.transData.transform(edges)]
        if series["curve"]:
            curve = [(x, y) for x, y in axes.transData.transform(series["curve"])]
            for start, end in zip(curve, curve[1:]):
                pixels += along(start, end)
    return pixels


class Placer:
    """Finds each text a box, in pixels. A place costs its distance, and more for what it hides."""

    def __init__(self, frame: Bbox, ink: list[Point], anchors: list[Point]) -> None:
        self.frame = frame
        self.ink = numpy.array(ink + anchors)
        self.anchors = anchors
        self.taken: list[Bbox] = []
        self.leaders: list[Path] = []

    def confusion(self, box: Bbox, anchor: Point) -> int:
        """How often the box or its leader would seem to belong to another point or text."""
        end = nearest(box, *anchor)
        leader = Path([end, anchor])
        others = [other for other in self.anchors if math.dist(other, anchor) > 2 * GAP_PIXELS]
        return (
            sum(math.dist(nearest(box, *other), other) < 3 * GAP_PIXELS for other in self.anchors)
            + sum(
                math.dist(end, other) + math.dist(other, anchor) < math.dist(end, anchor) + 4
                for other in others
            )
            + sum(leader.intersects_bbox(other, filled=False) for other in self.taken)
            + sum(other.intersects_bbox(box, filled=False) for other in self.leaders)
            + sum(other.intersects_path(leader, filled=False) for other in self.leaders)
        )

    def place(self, anchor: Point, size: Bbox) -> Bbox | None:
        best, least = None, math.inf
        for distance, box in places(*anchor, size):
            if distance >= least:
                break
            if self.frame.count_contains(box.get_points()) < 2 or box.count_overlaps(self.taken):
                continue
            crossed = (
                Path([nearest(box, *anchor), anchor])
                .get_extents()
                .padded(3)
                .count_contains(self.ink)
            )
            cost = distance + 25 * box.padded(GAP_PIXELS).count_contains(self.ink) + 2 * crossed
            if cost < least and (cost := cost + 150 * self.confusion(box, anchor)) < least:
                best, least = box, cost
        if best is not None:
            self.taken.append(best.padded(GAP_PIXELS))
            self.leaders.append(Path([nearest(best, *anchor), anchor]))
        return best


def draw_callouts(axes: Axes, panel: Fields) -> None:
    """Call it once the axes have their final place and limits."""
    if not panel["callouts"]:
        return
    anchors = [(x, y) for x, y in axes.transData.transform([c["at"] for c in panel["callouts"]])]
    placer = Placer(axes.bbox.padded(-GAP_PIXELS), inked_pixels(axes, panel), anchors)
    to_data = axes.transData.inverted()
    backing = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
    # From the right: each text then finds room above and to the left of the one before.
    for anchor, callout in sorted(zip(anchors, panel["callouts"]), key=lambda pair: -pair[0][0]):
        x, y = callout["at"]
        text = axes.text(x, y, callout["text"], ha="center", va="center", bbox=backing, zorder=5)
        box = placer.place(anchor, text.get_window_extent())
        if box is None:
            text.remove()
            continue
        centre, end = to_data.transform(
            [box.get_points().mean(axis=0), nearest(box.padded(2), *anchor)]
        )
        text.set_position((centre[0], centre[1]))
        axes.plot(
            (x, end[0]),
            (y, end[1]),
            color=INK,
            linewidth=0.6,
            scalex=False,
            scaley=False,
            zorder=3.4,
        )
