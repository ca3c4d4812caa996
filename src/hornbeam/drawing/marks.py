"""The small charts inside a card, as SVG. Each is centred on x = 0 and starts at `top`."""

from functools import lru_cache

import numpy as np

from hornbeam.drawing.colours import EVENT, GREY, Palette
from hornbeam.drawing.distributions import Histogram
from hornbeam.drawing.lettering import TICK
from hornbeam.language import tr_in

BAR_HEIGHT = 8
COLUMN_HEIGHT = 34
LEAST_CHART_WIDTH = 132
MAX_NAME_WIDTH = 112
LEAST_BAR_ROOM = 52
MAX_COLUMN_WIDTH = 26
MISSING_WIDTH = 16
LEAST_SEGMENT = 3  # pixels; narrower classes share one segment where they have no colour of their own


@lru_cache(maxsize=1 << 14)  # cards come in few sizes
def rect(x: float, y: float, width: float, height: float, attributes: str) -> str:
    return f'<rect x="{x:z.1f}" y="{y:z.1f}" width="{width:.1f}" height="{height:.1f}" {attributes}/>'


def outcome_bar(palette: Palette, node: int, width: float, top: float) -> str:
    return (_class_bar if palette.tree.is_classifier else _value_bar)(palette, node, width, top)


def _class_bar(palette: Palette, node: int, width: float, top: float) -> str:
    """A segment for each class, as long as its probability."""
    tree = palette.tree
    if palette.classes:
        shares = tree.shown_values[node].tolist()
        segments = [(shares[k] * width, palette.classes[k]) for k in tree.class_order]
    elif tree.event is not None:
        length = tree.shown_values.item(node, tree.event) * width
        segments = [(length, EVENT), (width - length, GREY)]
    else:
        lengths = tree.shown_values[node] * width
        ranked = np.argsort(-lengths, kind="stable")
        apart, others = np.split(ranked, [max(1, int((lengths >= LEAST_SEGMENT).sum()))])
        segments = [*((lengths[k], palette.of_class(k, node)) for k in apart), (lengths[others].sum(), GREY)]
    x, marks = -width / 2, []
    for length, colour in segments:
        if length > 0:
            marks.append(rect(x, top, max(length - 0.7, 0.7), BAR_HEIGHT, f'rx="1" fill="{colour}"'))
            x += length
    return "".join(marks)


def _value_bar(palette: Palette, node: int, width: float, top: float) -> str:
    """A dot at the prediction, with the objective's spread on either side, on a scale that all cards share."""
    tree, colour = palette.tree, palette.of_node(node)
    margin = tree.scale / 2 or 1.0
    value, spread = tree.values.item(node, 0), float(tree.objective.spread(tree.stats[node], tree.impurity[node]))
    low, span = palette.low - margin, palette.high - palette.low + 2 * margin
    left, middle, right = ((min(max((value + k * spread - low) / span, 0), 1) - 0.5) * width for k in (-1, 0, 1))
    return (
        rect(-width / 2, top + 3, width, 2, 'class="track"')
        + rect(left, top + 1, right - left, 6, f'rx="3" fill="{colour}" fill-opacity=".5"')
        + f'<circle class="dot" cx="{middle:.1f}" cy="{top + 4:.1f}" r="4" fill="{colour}"/>'
    )


def chart_width(histogram: Histogram) -> float:
    """The least that a histogram needs."""
    ends = sum(TICK.width(text) + 4 for _, text in histogram.scale.ends) + MISSING_WIDTH
    return max(LEAST_CHART_WIDTH, ends, _name_width(histogram) + LEAST_BAR_ROOM)


def histogram_chart(histogram: Histogram, palette: Palette, node: int, width: float, top: float) -> tuple[str, float]:
    """The chart, and where it ends. The page shows it again by itself, in the box that it names."""
    marks, bottom = (_bars if histogram.scale.names else _columns)(histogram, palette, node, width, top)
    return f'<g class="chart" data-box="{-width / 2} {top} {width} {bottom - top}">{marks}</g>', bottom + 3


def _columns(histogram: Histogram, palette: Palette, node: int, width: float, top: float) -> tuple[str, float]:
    """Numbers, with their cuts above and their ends below, and apart on the right any rows without a value."""
    totals, scale = histogram.rows.sum(axis=1).tolist(), histogram.scale
    n_bins, has_missing, layers = len(totals) - 1, totals[-1] > 0, _layers(histogram, palette, node)
    left, ceiling, floor = -width / 2, top + TICK.leading - 1, top + TICK.leading + COLUMN_HEIGHT
    span = width - MISSING_WIDTH * has_missing
    pitch = span / n_bins
    column, row_height = min(pitch - 0.8, MAX_COLUMN_WIDTH), COLUMN_HEIGHT / (max(totals) or 1)
    marks = [rect(left, floor, span, 0.8, 'class="track"')]
    for k in np.flatnonzero(totals).tolist():
        x, own_width = (left + (k + 0.5) * pitch - column / 2, column) if k < n_bins else (width / 2 - 8, 8)
        y, unit = floor, max(row_height, 1 / totals[k])
        for rows, colour in layers[k]:
            y -= rows * unit
            marks.append(rect(x, y, own_width, rows * unit, f'fill="{colour}"'))
    cuts = [left + cut * pitch for cut in scale.cuts]
    marks += [f'<path class="cut" d="M{x:.1f} {ceiling:.1f}V{floor + 1:.1f}"/>' for x in cuts]
    marks.append(_ticks(list(zip(cuts, scale.cut_texts, strict=True)), left, -left, top - 1))
    marks.append(_ticks([(left + (k + 0.5) * pitch, text) for k, text in scale.ends], left, left + span, floor + 2))
    return "".join(marks) + TICK.write(["?"] * has_missing, width / 2 - 4, floor + 2), floor + TICK.leading + 1


def _bars(histogram: Histogram, palette: Palette, node: int, width: float, top: float) -> tuple[str, float]:
    """Categories, one under another and each by its name, with a line between one branch and the next."""
    totals, start = histogram.rows.sum(axis=1), -width / 2 + _name_width(histogram) + 4
    marks, y, layers = [], top, _layers(histogram, palette, node)
    for k, name in enumerate(_names(histogram)):
        if k in histogram.scale.cuts:
            marks.append(f'<path class="cut" d="M{-width / 2:.1f} {y + 1:.1f}H{width / 2:.1f}"/>')
            y += 3
        lines = TICK.wrap(name, MAX_NAME_WIDTH, max_lines=2)
        marks.append(TICK.write(lines, start - 4, y, "end"))
        x, unit = start, max((width / 2 - start) / totals.max(), 1 / (totals[k] or 1))
        for rows, colour in layers[k]:
            marks.append(rect(x, y + 1.5, rows * unit, BAR_HEIGHT, f'fill="{colour}"'))
            x += rows * unit
        y += len(lines) * TICK.leading
    return "".join(marks), y + 1


def _names(histogram: Histogram) -> list[str]:
    names = histogram.scale.names
    return [*names, tr_in("bar", "(missing or unlisted)")] if names and histogram.rows[-1].any() else names


def _name_width(histogram: Histogram) -> float:
    return min(TICK.width(*_names(histogram)), MAX_NAME_WIDTH)


def _layers(histogram: Histogram, palette: Palette, node: int) -> list[list[tuple[float, str]]]:
    """For each bin, the rows of each colour that it has."""
    rows = histogram.rows
    if not palette.tree.is_classifier:
        bins = zip(rows[:, 0].tolist(), histogram.values.tolist(), strict=True)
        return [[(count, palette.of_value(value))] for count, value in bins]
    coloured = list(palette.tree.class_order) if palette.classes else [palette.leading_class(node)]
    colours = [*(palette.of_class(label, node) for label in coloured), GREY]
    counts = np.column_stack([rows[:, coloured], rows.sum(axis=1) - rows[:, coloured].sum(axis=1)])
    return [[layer for layer in zip(own, colours, strict=True) if layer[0] > 1e-9] for own in counts.tolist()]


def _ticks(ticks: list[tuple[float, str]], left: float, right: float, top: float) -> str:
    """Each label that fits, kept inside the chart and clear of those before it."""
    marks, taken = [], left - 2
    for x, text in ticks:
        half = TICK.width(text) / 2
        x = min(max(x, left + half), right - half)
        if x - half >= taken + 2 - 1e-9:
            marks.append(TICK.write([text], x, top))
            taken = x + half
    return "".join(marks)
