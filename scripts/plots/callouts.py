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
        for step in range(6, 30):  # From straight above, which wins a tie.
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
        self.cost = 0.0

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
            # A leader behind a text is the worst: it seems to end there.
            + 10 * sum(leader.intersects_bbox(other, filled=False) for other in self.taken)
            + 10 * sum(other.intersects_bbox(box, filled=False) for other in self.leaders)
            + sum(other.intersects_path(leader, filled=False) for other in self.leaders)
        )

    def place(self, anchor: Point, size: Bbox) -> Bbox | None:
        best, least = None, math.inf
        unavoidable = (
            Bbox.from_bounds(*anchor, 0, 0).padded(2 * GAP_PIXELS).count_contains(self.ink)
        )
        for distance, box in places(*anchor, size):
            if distance >= least:
                break
            if self.frame.count_contains(box.get_points()) < 2 or box.count_overlaps(self.taken):
                continue
            around_leader = Path([nearest(box, *anchor), anchor]).get_extents()
            passed = around_leader.padded(2 * GAP_PIXELS).count_contains(self.ink) - unavoidable
            cost = distance + 25 * box.padded(GAP_PIXELS).count_contains(self.ink) + 3 * passed
            if cost < least and (cost := cost + 250 * self.confusion(box, anchor)) < least:
                best, least = box, cost
        self.cost += min(least, 1e6)
        if best is not None:
            self.taken.append(best.padded(GAP_PIXELS))
            self.leaders.append(Path([nearest(best, *anchor), anchor]))
        return best


def draw_callouts(axes: Axes, panel: Fields) -> None:
    """Call it once the axes have their final place and limits."""
    if not panel["callouts"]:
        return
    anchors = [(x, y) for x, y in axes.transData.transform([c["at"] for c in panel["callouts"]])]
    ink = inked_pixels(axes, panel)
    large = [at for series in panel["series"] if series["size"] > 1 for at in series["points"]]
    landmarks = list({*anchors, *(tuple(axes.transData.transform(at)) for at in large)})
    to_data = axes.transData.inverted()
    backing = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
    texts = [
        axes.text(
            0,
            0,
            callout["text"],
            ha="center",
            va="center",
            bbox=backing,
            zorder=5,
        )
        for callout in panel["callouts"]
    ]
    sizes = [text.get_window_extent() for text in texts]

    def attempt(order: list[int]) -> tuple[float, dict[int, Bbox | None]]:
        placer = Placer(axes.bbox.padded(-GAP_PIXELS), ink, landmarks)
        boxes = {i: placer.place(anchors[i], sizes[i]) for i in order}
        return placer.cost, boxes

    # Whoever comes first gets the best place, so both directions are tried.
    from_left = sorted(range(len(anchors)), key=anchors.__getitem__)
    _, boxes = min(attempt(from_left), attempt(from_left[::-1]), key=lambda tried: tried[0])
    for i, box in boxes.items():
        text, anchor, (x, y) = texts[i], anchors[i], panel["callouts"][i]["at"]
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
