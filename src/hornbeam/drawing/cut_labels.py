"""The thresholds on a region plot, each written along its own line."""

import math
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.wording import threshold_text
from hornbeam.drawing.colours import GREY
from hornbeam.drawing.lettering import SMALL
from hornbeam.tree.condition_text import subject_text
from hornbeam.tree.conditions import Comparison, is_oblique

MAX_LABELS = 30
POINTS = 8  # the size of their type
PLACES = (0.5, 0.3, 0.7, 0.15, 0.85)  # along a line, in the order in which they are tried
BACKING = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}


class CutLine(NamedTuple):
    node: int
    test: Comparison
    threshold: float
    ends: np.ndarray  # of its line


def label_cuts(ax: Any, cuts: list[CutLine], frame: np.ndarray, *, are_steps: bool) -> None:
    """Label the cuts from the root down, wherever there is room. `frame` holds the plot's two opposite corners."""
    size = ax.get_position().size * ax.figure.get_size_inches() * 72  # in points
    taken: list[tuple[np.ndarray, np.ndarray]] = []
    for cut in sorted(cuts, key=lambda cut: cut.node):
        start, stop = np.array(sorted(((cut.ends - frame[0]) / (frame[1] - frame[0])).round(9).tolist()))
        text, run = _text(cut), (stop - start) * size
        width, angle = SMALL.width(text) * POINTS / SMALL.size, math.atan2(run[1], run[0])
        if len(taken) == MAX_LABELS or (width > np.hypot(*run) and not is_oblique(cut.test)):
            continue
        along = np.abs([math.cos(angle), math.sin(angle)])
        reach = (along * width + along[::-1] * (POINTS + 3)) / 2 / size
        spots = [start + (stop - start) * place for place in ([reach[1] + 0.01] if are_steps else PLACES)]
        free = [spot for spot in spots if all((np.abs(spot - other) > reach + own).any() for other, own in taken)]
        if free:
            taken.append((free[0], reach))
            _write(ax, text, free[0], stop - start)
            if are_steps:
                ax.axvline(cut.threshold, color=GREY, linewidth=0.6, linestyle=":", zorder=0)


def _text(cut: CutLine) -> str:
    threshold = threshold_text(cut.test.feature, cut.threshold)
    return f"{subject_text(cut.test)} = {threshold}" if is_oblique(cut.test) else threshold


def _write(ax: Any, text: str, spot: np.ndarray, direction: np.ndarray) -> None:
    angle = math.degrees(math.atan2(direction[1], direction[0]))
    turned = {"rotation": angle, "rotation_mode": "anchor", "transform_rotates_text": True, "transform": ax.transAxes}
    ax.text(*spot, text, fontsize=POINTS, ha="center", va="center", bbox=BACKING, zorder=4, in_layout=False, **turned)
