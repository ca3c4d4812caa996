"""The regions into which a tree divides one or two features, with the rows in them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from hornbeam.annotations import Model
from hornbeam.checks import whole_number
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.schema import Feature
from hornbeam.data.wording import category_text
from hornbeam.drawing.axes import as_typed, lettered, name_ticks, open_axes, wrapped
from hornbeam.drawing.colours import BLUE, GREY, LOW_TO_HIGH, ORANGE, class_colours
from hornbeam.drawing.cut_labels import CutLine, label_cuts
from hornbeam.drawing.distributions import MAX_VALUE
from hornbeam.errors import HornbeamError, check_choice, import_extra
from hornbeam.language import Lang, speaking, tr, tr_in
from hornbeam.objectives.base.objective import ratio
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, branch_conditions
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import relearn

MAX_POINTS = 5_000
MAX_CATEGORIES = 60
MAX_LEGEND = 30
MARKERS = "o^sDvP*X<>"
# Matplotlib would name months in English.
DATES_IN_DIGITS = {
    "formats": ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S.%f"],
    "zero_formats": ["", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M"],
    "offset_formats": ["", "", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"],
}

Polygon = np.ndarray  # corners, in order round a convex shape


def plot_regions(
    model: Model,
    X: Any,
    y: Any,
    features: Any = None,
    *,
    exposure: Any = None,
    max_depth: int | None = None,
    ax: Any = None,
    lang: Lang | None = None,
) -> Any:
    """The tree's regions over two features, down to `max_depth`, with the rows as points. Returns the Matplotlib axes.

    `features` names the axes; by default they are the first two that the tree asks about. Where it asks about any
    other, the region ends, is hatched, and shows that node's prediction. One feature in regression gives a step curve.
    With an `exposure`, each row is shown by its own rate.
    """
    with speaking(lang):
        return lettered(_plot(tree_of(model), LabelledRows(X, y, exposure=exposure), features, max_depth, ax))


def _plot(tree: Tree, given: LabelledRows, features: Any, max_depth: int | None, ax: Any) -> Any:
    deepest = tree.depth if max_depth is None else whole_number("max_depth", max_depth, 0)
    names = _default_axes(tree) if features is None else features
    tree, sample, found = relearn(tree, given)
    conditions, axes = branch_conditions(tree), _named_axes(tree, names, found)
    target = ratio(sample.target, sample.exposure) if len(sample.exposure) else sample.target
    points = np.column_stack([sample.table.columns[tree.schema.features.index(axis)] for axis in axes]).astype(float)
    rows = np.flatnonzero((np.abs(points) < MAX_VALUE).all(axis=1) & np.isfinite(target))
    if len(rows) == 0:
        raise HornbeamError(f"No row of X has a finite value for {' and '.join(repr(axis.name) for axis in axes)}.")
    spans = [_span(axis, points[rows, j]) for j, axis in enumerate(axes)]
    (left, right), (bottom, top) = spans[0], spans[1] if len(axes) == 2 else (-0.5, 0.5)
    regions, cuts = _regions(
        tree, conditions, axes, np.array([(left, bottom), (right, bottom), (right, top), (left, top)]), deepest
    )

    random = np.random.default_rng(0)
    rows = random.permutation(rows)[:MAX_POINTS]
    scattered = random.uniform(-0.3, 0.3, (len(rows), 2))
    for j, axis in enumerate(axes):
        scattered[:, j] = points[rows, j] + scattered[:, j] * (axis.kind == "category")
    ax = open_axes(ax, height=4.8)
    is_curve = len(axes) == 1 and not tree.is_classifier
    if is_curve:
        _step_curve(ax, tree, regions, scattered[:, 0], target[rows])
    else:
        _shade(ax, tree, regions, deepest, scattered, target[rows])
        ax.set_ylim(bottom, top)
        ax.yaxis.set_visible(len(axes) == 2)
    if any(_is_unfinished(tree, node, deepest) for node, _ in regions):
        steps = tr("Steps are divided further by other features")
        hatched = tr("Hatched regions are divided further by other features")
        ax.set_title(steps if is_curve else hatched, fontsize="small", loc="left")
    for axis, feature in zip((ax.xaxis, ax.yaxis), axes, strict=False):
        _label_axis(axis, feature)
    ax.set_xlim(left, right)
    label_cuts(ax, cuts, np.array([(left, bottom), (right, top)]), are_steps=is_curve)
    return ax


def _default_axes(tree: Tree) -> list[str]:
    """An axis shows the rows' values, so an untested column must be asked for, unless the table is a plane."""
    if len(tree.schema.features) <= 2 and tree.schema.all_numbers:
        return tree.schema.names
    asked = (feature for condition in branch_conditions(tree).values() for feature, _ in condition.test.terms)
    names = [each.name for each in asked if each.kind != "category" or 0 < len(each.categories) <= MAX_CATEGORIES]
    if not names:
        raise HornbeamError("The tree tests no column that fits on an axis. Name one or two as features.")
    return sorted(list(dict.fromkeys(names))[:2], key=tree.schema.names.index)


def _named_axes(tree: Tree, names: Any, found: Collection[int]) -> list[Feature]:
    by_name = {feature.name: feature for feature in tree.schema.features}
    names = list(names) if isinstance(names, list | tuple | np.ndarray) else [names]
    names = [tree.schema.names[name] if name in range(len(by_name)) else name for name in names]
    if not 1 <= len(set(names)) == len(names) <= 2:
        raise HornbeamError(f"features must name one column or two different ones, not {names!r}.")
    for name in names:
        check_choice("features", name, by_name)
        if tree.schema.names.index(name) not in found:
            raise HornbeamError(f"X has no column {name!r} to put on an axis.")
        if (count := len(by_name[name].categories)) > MAX_CATEGORIES:
            raise HornbeamError(f"Column {name!r} has {count:,} categories; an axis has room for {MAX_CATEGORIES}.")
    return [by_name[name] for name in names]


def _span(feature: Feature, values: np.ndarray) -> tuple[float, float]:
    if feature.kind == "category":
        return -0.5, len(feature.categories) - 0.5
    margin = 0.04 * (np.ptp(values) or abs(values[0]) or 1.0)
    return values.min() - margin, values.max() + margin


def _regions(
    tree: Tree, conditions: Mapping[int, Condition], axes: list[Feature], frame: Polygon, deepest: int
) -> tuple[list[tuple[int, Polygon]], list[CutLine]]:
    """Each node at which the division of the frame ends, with each piece of its area; and the cuts between them."""
    regions, cuts, waiting = [], [], [(0, frame)]
    while waiting:
        node, polygon = waiting.pop()
        children = tree.children(node)
        branches = {child: conditions[child] for child in children} if tree.depths[node] < deepest else {}
        if not branches or any(feature not in axes for feature, _ in branches[children[0]].test.terms):
            regions.append((node, polygon))
            continue
        waiting += [(child, piece) for child in children for piece in _pieces(branches[child].test, axes, polygon)]
        cuts += [cut for child in children for cut in _cuts(node, branches[child].test, axes, polygon)]
        first = branches[children[0]]
        for piece in _unlisted_pieces(first.test, axes, polygon):
            if first.fractional or len(first.tests) > 1:
                regions.append((node, piece))
            else:
                waiting += [(child, piece) for child in children if branches[child].unlisted_share]
    return regions, cuts


def _cuts(node: int, test: Test, axes: list[Feature], polygon: Polygon) -> list[CutLine]:
    """The line along which a branch's upper bound crosses a polygon, if it does."""
    if not isinstance(test, Comparison) or test.high is None:
        return []
    ends = [corner for corner, is_on_line in _corners(polygon, _normal(test, axes), test.high) if is_on_line]
    return [CutLine(node, test, test.high, np.array(ends[:2]))] if len(ends) > 1 else []


def _normal(test: Comparison, axes: list[Feature]) -> np.ndarray:
    normal = np.zeros(2)
    for feature, coefficient in test.terms:
        normal[axes.index(feature)] += coefficient
    return normal


def _unlisted_pieces(test: Test, axes: list[Feature], polygon: Polygon) -> list[Polygon]:
    """The parts whose categories no branch lists."""
    if not (isinstance(test, Membership) and test.has_others):
        return []
    unlisted = tuple(category for category in test.feature.categories if category not in test.known)
    return _pieces(test._replace(accepted=unlisted), axes, polygon)


def _is_unfinished(tree: Tree, node: int, deepest: int) -> bool:
    return not tree.is_leaf[node] and tree.depths[node] < deepest


def _pieces(test: Test, axes: list[Feature], polygon: Polygon) -> list[Polygon]:
    """The parts of a polygon that pass a test."""
    if isinstance(test, Comparison):
        normal = _normal(test, axes)
        if test.low is not None:
            polygon = _clip(polygon, -normal, -test.low)
        pieces = [polygon if test.high is None else _clip(polygon, normal, test.high)]
    elif isinstance(test, Membership):
        normal = np.eye(2)[axes.index(test.feature)]
        taken = [category in test.accepted for category in test.feature.categories]
        runs = np.flatnonzero(np.diff([0, *taken, 0])).reshape(-1, 2) - 0.5
        pieces = [_clip(_clip(polygon, normal, stop), -normal, -start) for start, stop in runs]
    else:
        pieces = [polygon] * test.present
    return [piece for piece in pieces if len(piece) > 2 and np.ptp(piece, axis=0).all()]


def _clip(polygon: Polygon, normal: np.ndarray, limit: float) -> Polygon:
    """The part where normal · point <= limit."""
    return np.array([corner for corner, _ in _corners(polygon, normal, limit)]).reshape(-1, 2)


def _corners(polygon: Polygon, normal: np.ndarray, limit: float) -> Iterator[tuple[np.ndarray, bool]]:
    """The corners of that part, and whether each lies on the limit."""
    excess = polygon @ normal - limit
    for i in range(len(polygon)):
        if min(excess[i - 1], excess[i]) < 0 < max(excess[i - 1], excess[i]):
            yield polygon[i - 1] + (polygon[i] - polygon[i - 1]) * excess[i - 1] / (excess[i - 1] - excess[i]), True
        if excess[i] <= 0:
            yield polygon[i], excess[i] == 0


def _step_curve(ax: Any, tree: Tree, regions: list[tuple[int, Polygon]], x: np.ndarray, y: np.ndarray) -> None:
    steps = sorted((polygon[:, 0].min(), polygon[:, 0].max(), tree.values[node, 0]) for node, polygon in regions)
    ax.scatter(x, y, s=_point_size(len(x)), color=BLUE, alpha=0.7, linewidths=0, label=tr_in("legend", "rows"))
    ax.plot(
        np.array(steps)[:, :2].ravel(),
        np.array(steps)[:, 2].repeat(2),
        color=ORANGE,
        linewidth=2,
        label=tr_in("legend", "prediction"),
    )
    ax.set_ylabel(_target_label(tree))
    ax.legend(frameon=False)


def _shade(
    ax: Any, tree: Tree, regions: list[tuple[int, Polygon]], deepest: int, points: np.ndarray, target: np.ndarray
) -> None:
    collections, colors = (import_extra(f"matplotlib.{name}", "plot") for name in ("collections", "colors"))
    nodes, polygons = [node for node, _ in regions], [polygon for _, polygon in regions]
    style = {"s": _point_size(len(points)), "edgecolors": "#1c2430", "linewidths": 0.3, "zorder": 3}
    if tree.schema.classes is None:
        shades = colors.LinearSegmentedColormap.from_list("values", np.array(LOW_TO_HIGH) / 255)
        # Single rows' rates are mostly chance, and a scale that held them all would give every region one colour.
        top = (tree.values[nodes, 0].max() or None) if tree.objective.takes_exposure else None
        marks = ax.scatter(*points.T, c=target, cmap=shades, vmax=top, **style)
        bar = ax.figure.colorbar(marks, ax=ax, label=_target_label(tree), extend="max" if top else "neither")
        as_typed(bar.ax.yaxis.label)
        fills = marks.to_rgba(tree.values[nodes, 0], alpha=0.5)
    else:
        fills = colors.to_rgba_array(_class_points(ax, tree, points, target, style), alpha=0.25)[tree.labels[nodes]]
    ax.add_collection(collections.PolyCollection(polygons, facecolors=fills, edgecolors="#434d5b", linewidths=0.6))
    if unfinished := [polygon for node, polygon in regions if _is_unfinished(tree, node, deepest)]:
        hatching = {"facecolors": "none", "edgecolors": "white", "linewidths": 0, "hatch": "//"}
        ax.add_collection(collections.PolyCollection(unfinished, **hatching))


def _class_points(ax: Any, tree: Tree, points: np.ndarray, target: np.ndarray, style: dict[str, Any]) -> list[str]:
    """Draws each class in a colour and a shape, with a legend. Returns the colours."""
    classes = tree.schema.classes or ()
    palette = class_colours(len(classes)) or class_colours(len(MARKERS))
    colours = [palette[k % len(palette)] for k in range(len(classes))]
    handles, names = [], []
    present = set(np.unique(target).astype(int).tolist())
    for k in filter(present.__contains__, [*tree.class_order, len(classes)]):
        marker, is_known = MARKERS[(k + k // len(palette)) % len(MARKERS)], k < len(classes)
        handles.append(
            ax.scatter(*points[target == k].T, color=colours[k] if is_known else GREY, marker=marker, **style)
        )
        names.append(wrapped(category_text(classes[k])) if is_known else tr("(new classes)"))
    if len(handles) <= MAX_LEGEND:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(handles) // 16}
        ax.legend(
            handles,
            names,
            title=wrapped(tree.schema.target),
            frameon=False,
            markerscale=(30 / style["s"]) ** 0.5,
            **place,
        )
    return colours


def _target_label(tree: Tree) -> str:
    target, exposure = tree.schema.target, tree.schema.exposure
    return wrapped(target if exposure is None else f"{target} / {exposure}")


def _point_size(n_points: int) -> float:
    return float(np.clip(400 / n_points**0.5, 6, 45))


def _label_axis(axis: Any, feature: Feature) -> None:
    axis.set_label_text(wrapped(feature.name))
    if feature.kind == "category":
        names = list(map(category_text, feature.categories))
        name_ticks(axis, names)
        if axis.axis_name == "x" and len(names) * max(map(len, names)) > 50:
            axis.set_tick_params(labelrotation=90)
    elif feature.kind == "date":
        dates = import_extra("matplotlib.dates", "plot")
        axis.set_major_locator(dates.AutoDateLocator(maxticks=8))
        axis.set_major_formatter(dates.ConciseDateFormatter(axis.get_major_locator(), **DATES_IN_DIGITS))
