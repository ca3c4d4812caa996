"""The small charts inside a card, as SVG. Each is centred on x = 0 and starts at `top`."""

import numpy as np

from hornbeam.drawing.colours import EVENT, GREY, Palette
from hornbeam.drawing.distributions import Histogram
from hornbeam.drawing.lettering import TICK

BAR_HEIGHT = 8
COLUMN_HEIGHT = 34
HISTOGRAM_HEIGHT = COLUMN_HEIGHT + TICK.leading + 3
MAX_COLUMN_WIDTH = 26
MISSING_WIDTH = 16
LEAST_SEGMENT = 3  # pixels; narrower classes share one segment where they have no colour of their own


def rect(x: float, y: float, width: float, height: float, attributes: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {attributes}/>'


def class_bar(palette: Palette, node: int, width: float, top: float) -> str:
    """A segment for each class, as long as its probability."""
    lengths = palette.tree.shown_values[node] * width
    if palette.classes:
        segments = [(lengths[k], palette.classes[k]) for k in np.flatnonzero(lengths).tolist()]
    elif (event := palette.tree.event) is not None:
        segments = [(lengths[event], EVENT), (width - lengths[event], GREY)]
    else:
        ranked = np.argsort(-lengths, kind="stable")
        apart = ranked[: max(1, np.count_nonzero(lengths >= LEAST_SEGMENT))]
        segments = [(lengths[k], palette.of_class(k, node)) for k in apart] + [
            (lengths[ranked[len(apart) :]].sum(), GREY)
        ]
    x, marks = -width / 2, []
    for length, colour in segments:
        if length > 0:
            marks.append(rect(x, top, max(length - 0.7, 0.7), BAR_HEIGHT, f'rx="1" fill="{colour}"'))
            x += length
    return "".join(marks)


def value_bar(palette: Palette, node: int, width: float, top: float) -> str:
    """A dot at the prediction, with the objective's spread on either side, on a scale that all cards share."""
    tree, colour = palette.tree, palette.of_node(node)
    margin = tree.scale / 2 or 1.0
    values = tree.values[node, 0] + np.array([-1, 0, 1]) * tree.objective.spread(tree.stats[node], tree.impurity[node])
    shares = (values - palette.low + margin) / (palette.high - palette.low + 2 * margin)
    left, middle, right = (shares.clip(0, 1) - 0.5) * width
    return (
        rect(-width / 2, top + 3, width, 2, 'class="track"')
        + rect(left, top + 1, right - left, 6, f'rx="3" fill="{colour}" fill-opacity=".5"')
        + f'<circle class="dot" cx="{middle:.1f}" cy="{top + 4:.1f}" r="4" fill="{colour}"/>'
    )


def histogram_chart(histogram: Histogram, palette: Palette, node: int, width: float, top: float) -> str:
    """Columns of rows, the cut between them, and apart on the right any rows without a value."""
    totals = histogram.rows.sum(axis=1)
    n_bins, has_missing = len(totals) - 1, bool(totals[-1] > 0)
    left, floor = -width / 2, top + COLUMN_HEIGHT
    span = width - MISSING_WIDTH * has_missing
    pitch = span / n_bins
    column = min(pitch - 0.8, MAX_COLUMN_WIDTH)
    marks = [rect(left, floor, span, 0.8, 'class="track"')]
    for k in np.flatnonzero(totals).tolist():
        x, own_width = (left + (k + 0.5) * pitch - column / 2, column) if k < n_bins else (width / 2 - 8, 8)
        y, scale = floor, max(COLUMN_HEIGHT / totals.max(), 1 / totals[k])
        for rows, colour in _layers(histogram, k, palette, node):
            y -= rows * scale
            marks.append(rect(x, y, own_width, rows * scale, f'fill="{colour}"'))
    marks += [
        f'<path class="cut" d="M{left + cut * pitch:.1f} {top - 1:.1f}V{floor + 3:.1f}"/>' for cut in histogram.cuts
    ]
    ticks = [(width / 2 - 4, "?")] * has_missing + [(left + at * pitch, text) for at, text in histogram.ticks]
    if len(histogram.ticks) == n_bins and TICK.width(*(text for _, text in histogram.ticks)) > pitch - 3:
        ticks = _shortened(ticks, pitch - 3)
    return "".join(marks) + _ticks(ticks, width, floor + 2)


def _layers(histogram: Histogram, k: int, palette: Palette, node: int) -> list[tuple[float, str]]:
    rows = histogram.rows[k]
    if not palette.tree.is_classifier:
        return [(rows[0], palette.of_value(histogram.values[k]))]
    coloured = range(len(palette.classes)) or [palette.leading_class(node)]
    layers = [(rows[label], palette.of_class(label, node)) for label in coloured]
    layers.append((rows.sum() - rows[coloured].sum(), GREY))
    return [layer for layer in layers if layer[0] > 1e-9]


def _shortened(ticks: list[tuple[float, str]], room: float) -> list[tuple[float, str]]:
    """Names cut to fit under their columns; none, where too little of them would be left."""
    return [(x, "".join(TICK.wrap(text, room, 1))) for x, text in ticks] if room >= 3 * TICK.size else []


def _ticks(ticks: list[tuple[float, str]], width: float, top: float) -> str:
    """Each label that fits, kept inside the chart and clear of those before it."""
    taken: list[tuple[float, float]] = []
    marks = []
    for x, text in ticks:
        half = TICK.width(text) / 2
        x = min(max(x, half - width / 2), width / 2 - half)
        if text and 2 * half <= width and all(abs(x - other) >= half + reach + 2 for other, reach in taken):
            taken.append((x, half))
            marks.append(TICK.write([text], x, top))
    return "".join(marks)
