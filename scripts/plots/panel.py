"""The axes and marks of one panel."""

from __future__ import annotations

import math
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import NullLocator

Fields = dict[str, Any]

INK = "#333333"
MARKER_POINTS = 6.0


def tick_text(value: float, scale: str) -> str:
    sizes = ((2**30, " GiB"), (2**20, " MiB"), (2**10, " KiB"), (1, " B"))
    for factor, unit in sizes if scale == "bytes" else ((1e12, " T"), (1e9, " G"), (1e6, " M")):
        if value >= factor:
            return f"{value / factor:g}{unit}"
    return f"{value:,g}"


def set_log_ticks(axis: Axis, scale: str, most: int) -> None:
    """At most `most` round values, written out. matplotlib's own are slow, and use exponents."""
    low, high = axis.get_view_interval()
    base = 2.0 if scale == "bytes" else 10.0
    powers = range(math.floor(math.log(low, base)), math.ceil(math.log(high, base)) + 1)
    choices = (
        [[factor * base**power for power in powers for factor in (1, 2, 5)]] if base == 10 else []
    )
    for step in range(1, len(powers) + 1):
        choices.append([base**power for power in powers if power % step == 0])
    within = ([value for value in choice if low <= value <= high] for choice in choices)
    ticks = next(choice for choice in within if len(choice) <= most)
    if len(ticks) < 2:
        ticks = [float(f"{low * (high / low) ** share:.3g}") for share in (0.2, 0.8)]
    axis.set_ticks(ticks, [tick_text(value, scale) for value in ticks])
    axis.set_minor_locator(NullLocator())


def draw_series(axes: Axes, series: Fields) -> Line2D:
    """Returns the entry for the legend. Earlier series lie on top, and large marks on all."""
    depth = 3.5 if series["size"] > 1 else 3 - len(axes.lines) / 1000
    colour = series["colour"]
    # A light fill needs an outline to stand out on white.
    edge = INK if series["marker"] == "*" else colour
    marks = {
        "marker": series["marker"] or "none",
        "markersize": MARKER_POINTS * series["size"],
        "markeredgecolor": edge,
        "markeredgewidth": 0.9,
        "color": colour,
    }
    if series["band"]:
        x, low, high = zip(*series["band"])
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    if series["curve"]:
        x, y = zip(*series["curve"])
        axes.plot(x, y, series["line"], color=colour, linewidth=1.3, zorder=min(depth, 3) - 1)
    for key, fill in (("hollow_points", "none"), ("points", colour)):
        if series[key]:
            axes.plot(
                *zip(*series[key]), linestyle="none", markerfacecolor=fill, zorder=depth, **marks
            )
    marks["markersize"] = max(marks["markersize"], MARKER_POINTS)
    return Line2D(
        [],
        [],
        label=series["label"],
        linestyle=series["line"] if series["curve"] else "none",
        markerfacecolor=colour if series["points"] or series["curve"] else "none",
        **marks,
    )


def draw_area(axes: Axes, area: Fields, outlined: bool) -> Patch:
    """Returns the entry for the legend."""
    outlines = [
        Path([(left, low), (right, low), (right, high), (left, high), (left, low)], closed=True)
        for left, right, low, high in area["boxes"]
    ]
    look = {"facecolor": area["colour"], "hatch": area["hatch"] or None, "edgecolor": "#666666"}
    if outlines:
        # One path for all boxes, so that no seams show between them.
        boxes = Path.make_compound_path(*outlines)
        axes.add_artist(PathPatch(boxes, linewidth=0.6 if outlined else 0, zorder=1, **look))
        axes.update_datalim(boxes.vertices)
    return Patch(label=area["label"], linewidth=0.6, **look)


def set_rows(axes: Axes, rows: Fields) -> None:
    count = len(rows["rows"])
    axes.set_ylim(count - 0.5, -0.5)
    axes.set_yticks(range(count), rows["rows"])
    axes.tick_params(axis="y", length=0)
    for row, text in enumerate(rows["row_ends"]):
        axes.text(1.015, row, text, transform=axes.get_yaxis_transform(), va="center")
    if not rows["row_ends"]:
        for row in range(0, count, 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#F2F2F2", linewidth=0, zorder=0)


def draw_panel(axes: Axes, panel: Fields) -> list[Artist]:
    """Draws all but the title, and returns the entries for the legend."""
    has_rows = panel["y"]["scale"] == "rows"
    if panel["x"]["scale"] != "percent":
        axes.set_xscale("log")
    if not has_rows:
        axes.set_yscale("log")
    axes.set_xlabel(panel["x"]["label"])
    axes.set_ylabel(panel["y"]["label"])

    entries: list[Artist] = [draw_area(axes, area, has_rows) for area in panel["areas"]]
    entries += [draw_series(axes, series) for series in panel["series"]]
    for rule in panel["rules"]:
        line = axes.axvline if rule["axis"] == "x" else axes.axhline
        entries.append(
            line(rule["value"], color=INK, linestyle="--", linewidth=1.1, label=rule["label"])
        )
        axes.update_datalim(
            [(rule["value"],) * 2], updatex=rule["axis"] == "x", updatey=rule["axis"] == "y"
        )
    axes.margins(0 if panel["areas"] else 0.04)
    axes.autoscale_view()
    if not panel["areas"]:
        axes.grid(axis="x" if has_rows else "both", color="#DDDDDD", linewidth=0.6)
        axes.set_axisbelow(True)
    if has_rows:
        set_rows(axes, panel["y"])
    if panel["x"]["scale"] == "percent":
        axes.set_xlim(0, 100)
    if panel["x"]["scale"] == "count":
        axes.set_xlim(left=max(axes.get_xlim()[0], 0.8))
    return [entry for entry in entries if entry.get_label()]


def set_ticks(axes: Axes, panel: Fields, width_inches: float) -> None:
    """Call it once the limits are final."""
    for name, axis, most in (("x", axes.xaxis, int(width_inches / 0.74)), ("y", axes.yaxis, 10)):
        if panel[name]["scale"] in ("log", "count", "bytes"):
            set_log_ticks(axis, panel[name]["scale"], most)
