"""The nodes that are growing, and their rows.

Each node owns a run of places, [start, stop), in every array of its level. Its children divide that run among
themselves, so nodes never disturb each other. Only fractional rows, which enter several children, need new arrays.

    places     0  1  2  3  4  5  6
    a level   [a  b  c  d][e  f  g]
    the next  [a  c][b  d][f][e  g]
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.grow.parameters import Parameters
from hornbeam.objectives.base.criterion import Criterion, Labels, NodeRows, describe
from hornbeam.runtime.jit import inlined, kernel
from hornbeam.tree.arrays import TIE

GROWING_NODE = np.dtype(
    [
        ("start", "i8"),
        ("stop", "i8"),
        ("depth", "i4"),
        ("context", "i4"),  # the number of the open node that it grew from
        ("is_open", "i8"),  # whether it may be split
        ("weight", "f8"),
        ("mass", "f8"),
        ("impurity", "f8"),  # times the mass
        ("ceiling", "f8"),  # the least gain among its ancestors, for growing best first
        ("lowest", "f8"),  # of the values that monotonic constraints leave it
        ("highest", "f8"),
        ("seed", "u8"),  # of its draw of features
        # The rest describe its split.
        ("trend", "i8"),  # of the feature that it cuts
        ("middle", "f8"),  # between its children's values, if that feature has a trend
        ("gain", "f8"),
        ("first_child", "i8"),
        ("n_children", "i8"),
        ("missing_branch", "i8"),
        ("unlisted_branch", "i8"),
        ("n_spread", "i8"),  # rows that enter every child
        ("first_test", "i8"),  # its split and then its surrogates, among the TEST records
        ("n_tests", "i8"),
    ]
)
# A split while it grows, which the routing rule can apply to codes. Thresholds come last, from a cut's two neighbours.
TEST = np.dtype(
    [
        ("kind", "i2"),
        ("flipped", "i2"),
        ("others", "i4"),
        ("feature", "i8"),
        ("low", "f8"),  # a value; but until its growth ends, a row of a sorted column or the code of a coded one
        ("high", "f8"),
        ("threshold", "f8"),
        ("first_item", "i8"),
        ("n_items", "i8"),
        ("score", "f8"),
    ]
)
MAX_NODE_BYTES = 4 * 2**30
MAX_NODES = MAX_NODE_BYTES // GROWING_NODE.itemsize


class Origin(NamedTuple):
    """What a node from which growth starts has from its ancestors."""

    depth: int = 0
    ceiling: float = np.inf
    lowest: float = -np.inf
    highest: float = np.inf
    seed: int = 0

    def give_to(self, node: Any) -> None:
        node["depth"], node["ceiling"], node["lowest"], node["highest"], node["seed"] = self


class LevelRows(NamedTuple):
    """By place."""

    row: np.ndarray  # in the sample
    weight: np.ndarray  # empty while every row counts once
    target: np.ndarray  # centred on its node, as the criterion does that
    exposure: np.ndarray  # empty if there is none
    branch: np.ndarray  # where the node's split sends it
    entries: np.ndarray  # features × places: each sorted column's order within each node


class Level(NamedTuple):
    nodes: np.ndarray  # GROWING_NODE
    stats: np.ndarray  # nodes × statistics
    sums: np.ndarray  # nodes × sums
    rows: LevelRows


@inlined
def rows_of(rows: LevelRows, node: Any) -> NodeRows:
    start, stop = node["start"], node["stop"]
    return NodeRows(rows.target[start:stop], rows.weight[start:stop], rows.exposure[start:stop])


@inlined
def tolerance(node: Any) -> float:
    """Gains at this node that differ by no more are tied."""
    return TIE * node["impurity"]


@kernel
def describe_level(level: Level, criterion: Criterion, labels: Labels, parameters: Parameters) -> tuple[int, int]:
    """Fill in what each node knows, and its rows' targets. Returns the rows in open nodes, and in the largest."""
    n_open = largest = 0
    for index in range(len(level.nodes)):
        node = level.nodes[index]
        numbers, spare = level.rows.row[node["start"] : node["stop"]], level.rows.branch[node["start"] : node["stop"]]
        node["weight"], node["mass"], node["impurity"] = describe(
            criterion, labels, numbers, rows_of(level.rows, node), level.stats[index], level.sums[index], spare
        )
        size = criterion.node_size(node["weight"], level.sums[index])
        node["is_open"] = may_split(node["impurity"], node["depth"], size, parameters)
        n_open += len(numbers) * node["is_open"]
        largest = max(largest, len(numbers) * node["is_open"])
    return n_open, largest


@inlined
def may_split(impurity: Any, depth: Any, size: Any, parameters: Parameters) -> Any:
    """For one node, or for arrays of them."""
    return (impurity > 0) & (depth < parameters.max_depth) & (size >= parameters.min_split)
