"""Laying panels out on a page, and saving it.

Every text is measured and given its own room, from the top down. That is twice as quick as
matplotlib's layout engines, which also let long titles and legends run into their neighbours.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from plots.callouts import draw_callouts
from plots.panel import INK, Fields, draw_panel, set_ticks

DPI = 120
MARGIN_INCHES = 0.2

# A user's matplotlibrc does not apply, and a name with $ in it is not a formula.
matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "font.size": 9,
        "text.parse_math": False,
        "hatch.linewidth": 0.5,
        "axes.edgecolor": "#888888",
        "svg.hashsalt": "breakeven",
    }
)


@dataclass
class Cell:
    """A panel and its place, in inches from the left of the page."""

    panel: Fields
    axes: Axes
    entries: list[Artist]
    left: float
    width: float


class Page:
    """Places are in inches from the top left, and the page is cut to its height at the end."""

    def __init__(self, width: float) -> None:
        self.figure = Figure(figsize=(width, 1), dpi=DPI)
        FigureCanvasAgg(self.figure)
        self.width = width
        self.from_top = Affine2D().scale(1, -1)
        self.inches = self.from_top + self.figure.dpi_scale_trans
        self.boxes: dict[Axes, tuple[float, float, float, float]] = {}

    def write(
        self, words: str, left: float, top: float, width: float, size: float, bold: bool = False
    ) -> float:
        """Writes text, wrapped to `width`, and returns where it ends."""
        if not words:
            return top
        text = self.figure.text(
            left,
            top,
            "",
            transform=self.inches,
            va="top",
            color=INK,
            fontsize=size,
            fontweight="bold" if bold else "normal",
        )

        def fits(line: str) -> bool:
            text.set_text(line)
            return bool(text.get_window_extent().width <= width * DPI)

        lines = []
        while len(words) > 1 and not fits(words):
            end = int(len(words) * width * DPI / text.get_window_extent().width)
            while end > 1 and not fits(words[:end]):
                end -= 1
            space = words.rfind(" ", 0, end + 1)
            end = space if space > 0 else max(end, 1)
            lines.append(words[:end])
            words = words[end:].lstrip()
        text.set_text("\n".join([*lines, words]))
        return top + float(text.get_window_extent().height) / DPI + 0.08

    def legend(self, cell: Cell, top: float) -> float:
        """Puts the legend below a panel, in as many columns as fit, and returns where it ends."""
        if not cell.entries:
            return top
        ruler = self.figure.text(0, 0, "")
        widest = 0.0
        for entry in cell.entries:
            ruler.set_text(str(entry.get_label()))
            widest = max(widest, ruler.get_window_extent().width / DPI)
        ruler.remove()
        legend = self.figure.legend(
            handles=cell.entries,
            labels=[str(entry.get_label()) for entry in cell.entries],
            ncols=max(1, int(cell.width / (widest + 0.55))),
            loc="upper center",
            bbox_to_anchor=(cell.left + cell.width / 2, top),
            bbox_transform=self.inches,
            frameon=False,
            columnspacing=1.2,
            borderaxespad=0,
        )
        return top + float(legend.get_window_extent().height) / DPI

    def place(self, cell: Cell, top: float, height: float) -> None:
        """Gives the axes what is left of the cell's width beside their labels."""
        set_ticks(cell.axes, cell.panel, cell.width - (2.2 if cell.panel["y"]["rows"] else 1))

        def widest(texts: list[matplotlib.text.Text]) -> float:
            return max((text.get_window_extent().width / DPI for text in texts), default=0)

        left = widest(cell.axes.get_yticklabels()) + (0.35 if cell.panel["y"]["label"] else 0.1)
        right = widest(list(cell.axes.texts)) + 0.2
        self.boxes[cell.axes] = (cell.left + left, top, cell.width - left - right, height)

    def finish(self, height: float) -> None:
        self.figure.set_size_inches(self.width, height)
        self.from_top.translate(0, height)
        for axes, (left, top, width, tall) in self.boxes.items():
            axes.set_position(
                (left / self.width, 1 - (top + tall) / height, width / self.width, tall / height)
            )


def share_limits(cells: list[Cell]) -> None:
    """Panels that show the same quantity get the same range, so that the eye can compare them."""
    for name in ("x", "y"):
        for label in {cell.panel[name]["label"] for cell in cells} - {""}:
            same = [cell.axes for cell in cells if cell.panel[name]["label"] == label]
            limits = [limit for axes in same for limit in getattr(axes, f"get_{name}lim")()]
            for axes in same:
                getattr(axes, f"set_{name}lim")(min(limits), max(limits))


def draw_figure(figure: Fields) -> Figure:
    """Machines with one panel each stand side by side; with more, each machine has a row."""
    groups = figure["groups"]
    panels_each = max(len(group["panels"]) for group in groups)
    groups_across = 1 if panels_each > 1 else 2 if len(groups) in (2, 4) else min(len(groups), 3)
    columns = panels_each * groups_across
    cell_width = 8.2 if columns == 1 else 6.6 if panels_each == 1 else 11 / panels_each + 0.3
    pitch = cell_width + MARGIN_INCHES
    page = Page(MARGIN_INCHES + columns * pitch)

    def cell(panel: Fields, column: int) -> Cell:
        axes = page.figure.add_axes((0, 0, 1, 1))
        return Cell(
            panel, axes, draw_panel(axes, panel), MARGIN_INCHES + column * pitch, cell_width
        )

    cells = [
        [
            cell(panel, index % groups_across + column)
            for column, panel in enumerate(group["panels"])
        ]
        for index, group in enumerate(groups)
    ]
    every = [cell for group in cells for cell in group]
    # A map fills its axes, and would not fill wider ones.
    share_limits([cell for cell in every if not cell.panel["areas"]])

    top = page.write(
        figure["title"], MARGIN_INCHES, MARGIN_INCHES, page.width - 2 * MARGIN_INCHES, 13, bold=True
    )
    for first in range(0, len(groups), groups_across):
        across = range(first, min(first + groups_across, len(groups)))
        row = [cell for index in across for cell in cells[index]]
        top = max(
            page.write(
                groups[index]["machine"], cells[index][0].left, top, panels_each * cell_width, 10.5
            )
            for index in across
        )
        top = max(page.write(cell.panel["title"], cell.left, top, cell.width, 8.5) for cell in row)
        row_count = max(len(cell.panel["y"]["rows"]) for cell in row)
        row_height = 0.45
        height = row_count * row_height if row_count else 4.4 if panels_each == 1 else 3.4
        for each in row:
            page.place(each, top + 0.05, height)
        top = max(page.legend(cell, top + height + 0.55) for cell in row) + MARGIN_INCHES
    page.finish(top)
    for each in every:
        draw_callouts(each.axes, each.panel)
    return page.figure


def save(figure: Figure, file: Path) -> None:
    """Replaces the file in one step. It holds no date, so the same results give the same bytes."""
    scratch = file.with_name(f"{file.name}.{os.getpid()}.tmp")
    extension = file.suffix[1:]
    try:
        figure.savefig(
            scratch, format=extension, metadata={"Date": None} if extension == "svg" else None
        )
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)
