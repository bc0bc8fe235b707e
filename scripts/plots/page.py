"""Laying panels out on a page, and saving it."""

from __future__ import annotations

import math
import os
import textwrap
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plots.panel import INK, Fields, draw_panel, set_ticks

# A user's matplotlibrc does not apply, and a name with $ in it is not a formula.
matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "font.size": 9,
        "text.color": INK,
        "text.parse_math": False,
        "hatch.linewidth": 0.5,
        "axes.edgecolor": "#888888",
        "svg.hashsalt": "breakeven",
    }
)


def wrapped(text: str, inches: float, points: float) -> str:
    """A letter is about 0.6 times as wide as it is high, and a capital a third wider."""
    width = 0.6 * points * (1 + sum(c.isupper() or not c.isascii() for c in text) / (len(text) + 1))
    return textwrap.fill(text, int(72 * (inches - 0.3) / width))


def share_limits(drawn: list[tuple[Fields, Axes]]) -> None:
    """Panels that show the same quantity get the same range, so that the eye can compare them."""
    for name in ("x", "y"):
        for label in {panel[name]["label"] for panel, _ in drawn} - {""}:
            same = [axes for panel, axes in drawn if panel[name]["label"] == label]
            limits = [limit for axes in same for limit in getattr(axes, f"get_{name}lim")()]
            for axes in same:
                getattr(axes, f"set_{name}lim")(min(limits), max(limits))


def draw_figure(figure: Fields) -> Figure:
    """Machines with one panel each stand side by side; with more, each machine has a row."""
    groups = figure["groups"]
    panels_each = max(len(group["panels"]) for group in groups)
    across = 1 if panels_each > 1 else 2 if len(groups) in (2, 4) else min(len(groups), 3)
    down = math.ceil(len(groups) / across)
    width = 8.4 if panels_each * across == 1 else 7.0 if panels_each == 1 else 6.0
    rows = max(len(panel["y"]["rows"]) for group in groups for panel in group["panels"])
    height = 2.2 + (0.45 * rows if rows and panels_each == 1 else 4.2)
    size = (width * panels_each * across, 0.5 + down * height)
    page = Figure(figsize=size, dpi=120, layout="constrained")
    page.suptitle(wrapped(figure["title"], size[0], 14), fontsize=13, fontweight="bold")
    drawn = []
    for group, place in zip(groups, page.subfigures(down, across, squeeze=False).flat):
        place.suptitle(wrapped(group["title"], width * panels_each, 10.5), fontsize=10.5)
        places = place.subplots(1, len(group["panels"]), squeeze=False)[0]
        for panel, axes in zip(group["panels"], places):
            inner = width - (3.2 if panel["y"]["rows"] else 0.8)
            entries = draw_panel(axes, panel)
            axes.set_title(wrapped(panel["title"], inner, 8.5), fontsize=8.5)
            widest = max((len(str(entry.get_label())) for entry in entries), default=0)
            axes.legend(
                handles=entries,
                ncols=max(1, int(inner / (0.065 * widest + 0.55))),
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                borderaxespad=4,
                frameon=False,
            )
            drawn.append((panel, axes))
    # A map fills its axes, and would not fill wider ones.
    share_limits([(panel, axes) for panel, axes in drawn if not panel["areas"]])
    for panel, axes in drawn:
        set_ticks(axes, panel, width - (3.2 if panel["y"]["rows"] else 1))
    return page


def save(figure: Figure, file: Path) -> None:
    """Replaces the file in one step. It holds no date, so the same results give the same bytes."""
    scratch = file.with_name(f"{file.name}.{os.getpid()}.tmp")
    extension = file.suffix[1:]
    # By this title breakeven knows that the file is its own to replace.
    title = {"Title": f"breakeven plot ({file.stem})"}
    try:
        figure.savefig(
            scratch,
            format=extension,
            metadata={**title, "Date": None} if extension == "svg" else title,
        )
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)
