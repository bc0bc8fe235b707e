"""Stands in for plot.py, and fails where a text overlaps another or leaves the page."""

import itertools
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import real_plot

try:
    from matplotlib.figure import Figure
    from matplotlib.text import Text
    from plots import page
except ImportError:
    sys.exit(real_plot.NO_MATPLOTLIB)

real_save = page.save


def checked_save(figure: Figure, file: Path) -> None:
    real_save(figure, file)
    if file.suffix != ".png":
        return
    texts = {text for text in figure.findobj(Text) if text.get_visible() and text.get_text()}
    boxes = [(text.get_text(), text.get_window_extent()) for text in texts]
    for words, box in boxes:
        assert figure.bbox.count_contains(box.get_points()) == 2, f"{file.name}: {words!r} is cut"
    for (first, box), (second, other) in itertools.combinations(boxes, 2):
        assert not box.fully_overlaps(other), f"{file.name}: {first!r} overlaps {second!r}"


page.save = checked_save
sys.exit(real_plot.main())
