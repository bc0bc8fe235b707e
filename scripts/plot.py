"""Draws the figures that `breakeven report` computed, given as JSON on standard input.

Usage: plot.py FOLDER [--svg]. The exit status is 3 where this Python has no usable matplotlib,
and 4 where drawing failed, with the cause as the last line of output.
"""

import json
import os
import sys
from pathlib import Path

NO_MATPLOTLIB = 3
DRAWING_FAILED = 4


def main() -> int:
    # numpy would start a thread for each core, and a notebook's backend may not be installed here.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["MPLBACKEND"] = "agg"
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    try:
        import matplotlib
    except ImportError:
        return NO_MATPLOTLIB
    if getattr(matplotlib, "__version_info__", (0,)) < (3, 6):
        return NO_MATPLOTLIB

    try:
        from plots.page import draw_figure, save

        formats = ["png", "svg"] if "--svg" in sys.argv[2:] else ["png"]
        for figure in json.load(sys.stdin.buffer):
            page = draw_figure(figure)
            for extension in formats:
                save(page, Path(sys.argv[1]) / f"{figure['name']}.{extension}")
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        return DRAWING_FAILED
    return 0


if __name__ == "__main__":
    sys.exit(main())
