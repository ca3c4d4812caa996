"""Shapley values of a tree's predictions, in the path-dependent game of TreeSHAP.

A column that is known sends the row its way, and one that is not shares it among the branches by their training rows.
So a leaf is reached by a product over the columns on its path: of each one's `taken` share if it is known, and else of
its `covered` share. A Shapley value is the mean effect of knowing one column while each other is known with a chance t:

    value of j  =  Σ leaves  prediction · (taken[j] − covered[j]) · ∫₀¹ Π i≠j  factor[i](t)  dt
    factor[i](t)  =  covered[i] + t · (taken[i] − covered[i])

That integrand is a polynomial, so Gauss-Legendre quadrature is exact. Each of its points takes a walk of the tree.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.annotations import Model
from hornbeam.data.matrix import encode_rows
from hornbeam.errors import HornbeamError
from hornbeam.runtime import jit
from hornbeam.runtime.jit import inlined, kernel
from hornbeam.runtime.threads import Team, count_threads
from hornbeam.tree.arrays import EVERY_BRANCH, LINEAR, Routes
from hornbeam.tree.routing import node_branch
from hornbeam.tree.sharing import branch_share
from hornbeam.tree.tree import Tree, refuse_dask, tree_of

MAX_BYTES = 4 * 2**30
MOST_LANES = 128  # rows that walk the tree together, so that the processor's vectors are filled
SCRATCH_CELLS = 1 << 23
STEPS_A_CALL = 1 << 25  # few enough that Ctrl-C is heard between calls
UNCOMPILED_SECONDS_A_STEP = 3e-6
NO_EFFECT = 1e-12  # of the largest contribution
LEAST_FACTOR = 1e-280  # keeps a branch that nothing reaches from dividing by zero

# The way into a node. The root's stands for every column that has not been tested yet.
EDGE = np.dtype(
    [
        ("node", "i8"),
        ("depth", "i8"),
        ("slot", "i8"),  # the tested column, among those that the tree tests
        ("earlier", "i8"),  # the depth of the last edge above it that tested the same column
        ("share", "f8"),  # of its parent's training rows
    ]
)


class Tour(NamedTuple):
    edges: np.ndarray  # EDGE, in preorder
    values: np.ndarray  # nodes × outputs
    features: np.ndarray  # by slot
    points: np.ndarray  # of the quadrature
    point_weights: np.ndarray


class Lanes(NamedTuple):
    """One thread's scratch memory. The last axis has a place for each row of a block."""

    taken: np.ndarray  # by edge
    effects: np.ndarray  # slots × outputs
    # The rest are by depth, along the path to the node in hand.
    path: np.ndarray  # its edges
    covered: np.ndarray
    branch: np.ndarray
    inverse: np.ndarray  # of the factor
    product: np.ndarray  # of each column's latest factor
    below: np.ndarray  # × outputs: the predictions of the leaves so far, times their products


class Contributions(NamedTuple):
    """SHAP values, which lead from the training rows' mean prediction to one row's."""

    label: int  # the class whose probability that is; 0 for a number
    mean: float
    prediction: float
    largest: dict[str, float]  # by feature
    rest: float | None  # the sum of any others


def shap_values(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """What each column adds to each row's prediction: rows × columns, and for a classifier × `classes_`.

    These are exact path-dependent TreeSHAP values, laid out as the shap package's. A row's add up to its probability
    or value, less the mean of that over the training rows. A gap counts as a value of its column, also where a
    surrogate chooses its branch. A tree with oblique splits is refused.
    """
    refuse_dask(X)
    tree = tree_of(model)
    _check_size(tree, getattr(X, "shape", ()))
    found = contributions(tree, tree.encoded(X), getattr(model, "n_jobs", None) if n_jobs is None else n_jobs)
    return found if tree.is_classifier else found[:, :, 0]


def largest_contributions(tree: Tree, X: Any, most: int) -> Contributions:
    """To the first row's prediction: to the probability of the event, or else of the predicted class."""
    matrix = encode_rows(tree.schema, X, tree.used_features)[:1]
    values = tree.answers(matrix)[1]
    label = tree.decision.decide(values).item() if tree.event is None else tree.event
    effects = contributions(tree, matrix)[0, :, label]
    order = np.argsort(-np.abs(effects), kind="stable")
    order = order[np.abs(effects[order]) > NO_EFFECT * np.abs(effects).max()]
    largest = {tree.schema.names[j]: effects.item(j) for j in order[:most]}
    rest = effects[order[most:]].sum().item() if len(order) > most else None
    return Contributions(label, values.item(label) - effects.sum().item(), values.item(label), largest, rest)


def has_contributions(tree: Tree) -> bool:
    return not (tree.routes.splits["kind"] == LINEAR).any()


def contributions(tree: Tree, matrix: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
    """Encoded rows × features × the tree's values."""
    if not has_contributions(tree):
        raise HornbeamError("SHAP values need splits that each test one column. Fit with oblique=False.")
    _check_size(tree, matrix.shape)
    found = np.zeros((*matrix.shape, tree.values.shape[1]))
    if tree.n_nodes == 1 or len(matrix) == 0:
        return found
    jit.expect(
        tree.n_nodes * (1 + len(matrix) * min(tree.depth, len(tree.schema.features))) * UNCOMPILED_SECONDS_A_STEP
    )
    tour = _tour_of(tree)
    steps_a_row = tree.n_nodes * len(tour.points) * tour.values.shape[1]
    with Team(count_threads(n_jobs) if steps_a_row * len(matrix) > STEPS_A_CALL // 16 else 1) as team:

        def fill(span: tuple[int, int]) -> None:
            lanes = _new_lanes(tour, tree.depth, span[1] - span[0])
            width = lanes.taken.shape[1]
            step = max(STEPS_A_CALL // (steps_a_row * width), 1) * width
            for start in range(*span, step):
                if not team.stopping:
                    _explain_rows(tree.routes, tour, matrix, start, min(start + step, span[1]), lanes, found)

        team.over(len(matrix), fill)
    if tour.values.shape[1] < found.shape[2]:
        np.subtract(0.0, found[:, :, 0], out=found[:, :, 1])
    return found


def _check_size(tree: Tree, shape: tuple[int, ...]) -> None:
    size = 8 * shape[0] * len(tree.schema.features) * tree.values.shape[1] if len(shape) == 2 else 0
    if size > MAX_BYTES:
        raise HornbeamError(
            f"The SHAP values of {shape[0]:,} rows would take {size / 2**30:,.1f} GiB; the limit is "
            f"{MAX_BYTES >> 30} GiB. Pass fewer rows at a time."
        )


def _tour_of(tree: Tree) -> Tour:
    edges, depths = np.zeros(tree.n_nodes, EDGE), np.zeros(tree.depth + 1, np.int64)
    edges["node"] = order = np.fromiter(tree.preorder(), np.intp, tree.n_nodes)
    edges["depth"] = tree.depths[order]
    tested = tree.routes.splits["feature"][tree.nodes["parent"][order[1:]]]
    features, edges["slot"][1:] = np.unique(tested, return_inverse=True)
    most_features = _link_edges(tree.routes, edges, np.zeros(len(features), np.int64), depths, depths.copy())
    points, weights = np.polynomial.legendre.leggauss((most_features + 1) // 2)
    # What one of two classes gains, the other loses.
    values = tree.values[:, :1] if tree.values.shape[1] == 2 else tree.values
    return Tour(edges, np.array(values, order="C"), features, (points + 1) / 2, weights / 2)


def _new_lanes(tour: Tour, depth: int, n_rows: int) -> Lanes:
    (n_nodes, n_outputs), n_slots, n_levels = tour.values.shape, len(tour.features), depth + 1
    cells_a_lane = n_nodes + (n_slots + n_levels) * n_outputs + 3 * n_levels
    width = max(min(MOST_LANES, SCRATCH_CELLS // cells_a_lane, n_rows), 1)
    return Lanes(
        np.ones((n_nodes, width)),
        np.zeros((n_slots, n_outputs, width)),
        np.zeros(n_levels, np.int64),
        np.ones(n_levels),
        np.zeros((n_levels, width), np.int32),
        np.ones((n_levels, width)),
        np.ones((n_levels, width)),
        np.zeros((n_levels, n_outputs, width)),
    )


@kernel
def _link_edges(routes: Routes, edges: np.ndarray, latest: np.ndarray, path: np.ndarray, counts: np.ndarray) -> int:
    """Fill in `earlier` and `share`. Returns the most columns on any path."""
    most = 0
    for i in range(1, len(edges)):
        edge, depth = edges[i], edges[i]["depth"]
        for left in range(edges[i - 1]["depth"], depth - 1, -1):
            latest[edges[path[left]]["slot"]] = edges[path[left]]["earlier"]
        edge["earlier"], latest[edge["slot"]], path[depth] = latest[edge["slot"]], depth, i
        parent = routes.nodes[edge["node"]]["parent"]
        n_children = routes.nodes[parent]["n_children"]
        edge["share"] = branch_share(routes.weight[edge["node"]], routes.weight[parent], n_children)
        counts[depth] = counts[depth - 1] + int(edge["earlier"] == 0)
        most = max(most, counts[depth])
    return most


@kernel
def _explain_rows(
    routes: Routes, tour: Tour, X: np.ndarray, start: int, stop: int, lanes: Lanes, found: np.ndarray
) -> None:
    width = lanes.taken.shape[1]
    for first in range(start, stop, width):
        count = min(width, stop - first)
        _route_block(routes, tour.edges, X, first, count, lanes)
        for k in range(len(tour.points)):
            _walk_at(routes, tour, tour.points[k], tour.point_weights[k], lanes)
        for slot in range(len(tour.features)):
            for output in range(tour.values.shape[1]):
                effects = lanes.effects[slot, output]
                for lane in range(count):
                    found[first + lane, tour.features[slot], output] = effects[lane]
                for lane in range(width):
                    effects[lane] = 0.0


@inlined
def _route_block(routes: Routes, edges: np.ndarray, X: np.ndarray, first: int, count: int, lanes: Lanes) -> None:
    """Ask every node of every row, even off its path, since the columns above may be unknown."""
    for i in range(len(edges)):
        node, depth, share = edges[i]["node"], edges[i]["depth"], edges[i]["share"]
        lanes.path[depth] = i
        if depth:
            own = node - routes.nodes[routes.nodes[node]["parent"]]["first_child"]
            taken, before, branch = (
                lanes.taken[i],
                lanes.taken[lanes.path[edges[i]["earlier"]]],
                lanes.branch[depth - 1],
            )
            for lane in range(count):
                taken[lane] = before[lane] * ((branch[lane] == own) + share * (branch[lane] == EVERY_BRANCH))
        for lane in range(count if routes.nodes[node]["n_children"] else 0):
            lanes.branch[depth, lane] = node_branch(routes, node, X, first + lane)


@inlined
def _walk_at(routes: Routes, tour: Tour, t: float, weight: float, lanes: Lanes) -> None:
    edges = tour.edges
    for i in range(1, len(edges)):
        edge = edges[i]
        _enter(edge, i, t, lanes)
        if routes.nodes[edge["node"]]["n_children"] == 0:
            product = lanes.product[edge["depth"]]
            for output in range(tour.values.shape[1]):
                below, value = lanes.below[edge["depth"], output], weight * tour.values[edge["node"], output]
                for lane in range(len(product)):
                    below[lane] = value * product[lane]
            for depth in range(edge["depth"], edges[i + 1]["depth"] - 1 if i + 1 < len(edges) else 0, -1):
                _leave(edges[lanes.path[depth]], t, lanes)


@inlined
def _enter(edge: Any, i: int, t: float, lanes: Lanes) -> None:
    """The column's new factor takes the place of its earlier one."""
    depth, earlier = edge["depth"], edge["earlier"]
    lanes.path[depth], lanes.covered[depth] = i, lanes.covered[earlier] * edge["share"]
    unknown, taken = (1 - t) * lanes.covered[depth] + LEAST_FACTOR, lanes.taken[i]
    inverse, replaced = lanes.inverse[depth], lanes.inverse[earlier]
    product, above = lanes.product[depth], lanes.product[depth - 1]
    for lane in range(len(taken)):
        factor = unknown + t * taken[lane]
        inverse[lane], product[lane] = 1 / factor, above[lane] * replaced[lane] * factor


@inlined
def _leave(edge: Any, t: float, lanes: Lanes) -> None:
    """Credit the column with the leaves below, and take back what its earlier edge will credit it with for them."""
    depth, earlier = edge["depth"], edge["earlier"]
    # (taken − covered) / factor  =  (1 − covered / factor) / t
    own, other = lanes.covered[depth] / t, lanes.covered[earlier] / t
    inverse, replaced = lanes.inverse[depth], lanes.inverse[earlier]
    for output in range(lanes.below.shape[1]):
        below, above = lanes.below[depth, output], lanes.below[depth - 1, output]
        effects = lanes.effects[edge["slot"], output]
        for lane in range(len(below)):
            effects[lane] += below[lane] * (other * replaced[lane] - own * inverse[lane])
        for lane in range(len(below)):
            above[lane], below[lane] = above[lane] + below[lane], 0.0
