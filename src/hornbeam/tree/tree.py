"""The fitted tree."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.doubts import warn_of_doubts
from hornbeam.data.gap_shares import gap_share
from hornbeam.data.matrix import encode_rows
from hornbeam.data.samples import encode_sample
from hornbeam.data.schema import Schema
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError
from hornbeam.interop.tree_names import ScikitTreeNames
from hornbeam.interop.wrappers import find_tree
from hornbeam.objectives.base.objective import NodeFigures, Objective, Summary, ratio
from hornbeam.runtime import jit
from hornbeam.runtime.dask_bridge import is_dask, on_dask
from hornbeam.runtime.threads import ALONE, Team, count_threads
from hornbeam.tree.arrays import ROUTE_TYPES, Routes, depths_of, read_only, tested_features, tested_for_presence
from hornbeam.tree.decision import Decision
from hornbeam.tree.estimates import estimate, node_values
from hornbeam.tree.monotonic import constrained
from hornbeam.tree.predictor import ROWS_FOR_THREADS, FromMix, Predictor
from hornbeam.tree.routing import item_range, visits
from hornbeam.tree.settings import PruningPath, Settings
from hornbeam.tree.significance import Significance, count_for_tests, significance_of, with_tests
from hornbeam.tree.steering import Steering, edit_text
from hornbeam.tree.sums import leaf_sums

PROBABILITY_DECIMALS = 12
SAME_COUNT = 1e-9  # figures this close, for their size, differ only by rounding
UNCOMPILED_SECONDS_A_STEP = 4e-6


@dataclass(frozen=True, eq=False, repr=False)
class Tree(ScikitTreeNames):
    """An immutable decision tree. Every array has an entry for each node, in breadth-first order from the root, 0."""

    schema: Schema
    settings: Settings
    # Where a row goes.
    routes: Routes
    # What a node knows of its training rows.
    stats: np.ndarray  # as the objective defines them: the rows of each class, a mean, and so on
    impurity: np.ndarray  # per row
    # What it predicts.
    values: np.ndarray  # class probabilities, or a number in one column
    decision: Decision = field(default_factory=Decision)

    path: PruningPath | None = None  # the table from which cost-complexity pruning chose
    frame_library: str = "polars"  # in which tables about the tree come back
    sampled_rows: np.ndarray | None = None  # under sampling weights: each node's rows, of each class or in one column
    steering: Steering = field(default_factory=Steering)
    test_counts: np.ndarray | None = None  # in CHAID: what each node's test needs to know of its rows

    def __post_init__(self) -> None:
        figures = {name: read_only(getattr(self, name), np.float64) for name in ("stats", "impurity", "values")}
        for name in ("sampled_rows", "test_counts"):
            if getattr(self, name) is not None:
                figures[name] = read_only(getattr(self, name), np.float64)
        vars(self).update(figures, routes=Routes(*map(read_only, self.routes, ROUTE_TYPES)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, tuple(getattr(self, each.name) for each in fields(self))

    def __repr__(self) -> str:
        return f"<Tree for {self.schema.target!r}: {self.n_leaves:,} leaves, depth {self.depth}>"

    @property
    def nodes(self) -> np.ndarray:
        return self.routes.nodes

    @property
    def weight(self) -> np.ndarray:
        """The weight of each node's training rows. Sampling weights are scaled to a mean of 1."""
        return self.routes.weight

    @cached_property
    def rows(self) -> np.ndarray:
        """The count of each node's training rows that outputs show."""
        return self.weight if self.sampled_rows is None else read_only(self.sampled_rows.sum(axis=1))

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def is_classifier(self) -> bool:
        return self.schema.classes is not None

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return read_only(self.nodes["n_children"] == 0)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @cached_property
    def depths(self) -> np.ndarray:
        return read_only(depths_of(self.nodes))

    @property
    def depth(self) -> int:
        return int(self.depths[-1])

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def preorder(self) -> Iterator[int]:
        """Nodes in reading order: each before its children, and those before its next sibling."""
        first, count = self.nodes["first_child"].tolist(), self.nodes["n_children"].tolist()
        stack = [0]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(range(first[node], first[node] + count[node])))

    @cached_property
    def classes(self) -> np.ndarray:
        if self.schema.classes is None:
            raise HornbeamError("A regression tree has no classes or probabilities.")
        return read_only(np.array(self.schema.classes, object if isinstance(self.schema.classes[0], str) else None))

    @property
    def class_order(self) -> tuple[int, ...]:
        """The indices of the classes, in the order in which outputs list them."""
        return self.schema.class_order or tuple(range(len(self.schema.classes or ())))

    @cached_property
    def is_chosen(self) -> np.ndarray:
        """By node, whether a person chose its split or made it a leaf."""
        return read_only(np.isin(np.arange(self.n_nodes), self.steering.chosen))

    @property
    def edit_texts(self) -> list[str]:
        """A line for each edit that a person made, with nodes by the numbers that they had then."""
        return [edit_text(edit, self.schema) for edit in self.steering.edits]

    @cached_property
    def event(self) -> int | None:
        """The index of the class of interest: the one that was named, or else the rarer of two."""
        if self.decision.tie_winner is not None or len(self.schema.classes or ()) != 2:
            return self.decision.tie_winner
        return int(self.stats[0, 1] <= self.stats[0, 0]) if self.decision.event is None else self.decision.event

    @cached_property
    def objective(self) -> Objective:
        return self.settings.objective(self.schema)

    @cached_property
    def class_weight(self) -> np.ndarray:
        return read_only(np.array(self.settings.class_weight or np.ones(self.stats.shape[1])))

    @cached_property
    def class_mass(self) -> np.ndarray:
        """The rows of each class at each node, times the class weights."""
        return read_only(self.stats * self.class_weight) if self.settings.class_weight else self.stats

    @cached_property
    def mass(self) -> np.ndarray:
        """The rows at each node, times the class weights."""
        return read_only(self.objective.mass(self.weight, self.stats))

    @property
    def summary(self) -> Summary:
        return Summary(self.weight, self.stats, self.mass * self.impurity)

    @cached_property
    def shown_values(self) -> np.ndarray:
        """`values` as outputs give them: probabilities are rounded."""
        return read_only(self._shown(self.values))

    @property
    def probabilities(self) -> np.ndarray:
        return self.shown_values

    @cached_property
    def labels(self) -> np.ndarray:
        """The index of each node's predicted class; 0 for a number."""
        return read_only(self.decision.decide(self.shown_values))

    @cached_property
    def predictions(self) -> np.ndarray:
        """Each node's predicted class or value."""
        return read_only(self.predictions_from(self.values))

    def predictions_from(self, values: np.ndarray) -> np.ndarray:
        """The class or number for each line of values, be they a node's or a mix of several leaves'."""
        return self.classes[self.decision.decide(_rounded(values))] if self.is_classifier else values[:, 0]

    @cached_property
    def scale(self) -> float:
        """How far apart values must be to matter, which says how many of their digits to show."""
        return float(self.objective.spread(self.stats[0], self.impurity[0]))

    def figures(self, node: int) -> NodeFigures:
        """What the objective needs to word a node."""
        values, label = self.shown_values[node], self.labels.item(node)
        kind = self.is_leaf.item(node), self.is_smoothed and node > 0, not self.has_sampling_weights
        return NodeFigures(
            self.stats[node], self.impurity.item(node), values, label, self.scale, *kind, self.schema.class_order
        )

    @cached_property
    def is_smoothed(self) -> bool:
        """Whether nodes may predict other than their rows' own figures. The root never does, having no parent."""
        return (bool(self.settings.smoothing) and self.n_nodes > 1) or self.is_constrained

    @cached_property
    def is_constrained(self) -> bool:
        """Whether a monotonic constraint has moved some node's prediction."""
        if not self.settings.monotonic:
            return False
        free = node_values(self.objective, self.nodes, self.summary, self.settings.smoothing)
        return not np.array_equal(free, self.values)

    @cached_property
    def has_sampling_weights(self) -> bool:
        """Whether `weight` and `stats` are something other than counts of rows."""
        return not np.array_equal(self.rows, self.weight)

    @cached_property
    def event_figures(self) -> dict[str, np.ndarray]:
        """By node: the event's probability, then its rate, rows and lift in training. Empty without an event."""
        if self.event is None:
            return {}
        rate = ratio(self.stats[:, self.event], self.weight)
        counts = (self.stats if self.sampled_rows is None else self.sampled_rows)[:, self.event]
        figures = {"event_probability": self.shown_values[:, self.event], "rate": rate, "event_rows": counts}
        return {name: read_only(values) for name, values in (figures | {"lift": ratio(rate, rate[0])}).items()}

    @cached_property
    def significance(self) -> Significance | None:
        """In CHAID, each node's test of its split."""
        return None if self.test_counts is None else significance_of(self, self.test_counts)

    def knows(self, nodes: Any, summary: Summary) -> bool:
        """Whether these nodes were counted from the rows that the summary is of. Other rows all but never agree."""
        if summary.stats.shape[1] != self.stats.shape[1]:
            return False
        is_alike = np.allclose(summary.stats, self.stats[nodes], rtol=SAME_COUNT, atol=SAME_COUNT * self.scale)
        return bool(is_alike and np.allclose(summary.weight, self.weight[nodes], rtol=SAME_COUNT, atol=0))

    def recounted(self, summary: Summary, routes: Routes | None = None) -> "Tree":
        """The tree with what other rows say of its nodes, and the predictions that follow."""
        sampled_rows, test_counts = (self.sampled_rows, self.test_counts) if routes is None else (None, None)
        routes = (routes or self.routes)._replace(weight=summary.weight)
        impurity, values = estimate(self.objective, routes.nodes, summary, self.settings.smoothing)
        return replace(
            self,
            routes=routes,
            stats=summary.stats,
            impurity=impurity,
            values=constrained(self.settings, routes, values),
            path=None,
            sampled_rows=sampled_rows,
            test_counts=test_counts,
        )

    def counting(self, sample: Sample, *, is_new: bool = False) -> "Tree":
        """The tree with the `rows`, the shares of gaps and any tests of the sample that its weights came from.

        A sample that `is_new` may have gaps where training had none.
        """
        gappy = [j for j, feature in enumerate(self.schema.features) if is_new or feature.has_gaps]
        shares = {j: gap_share(sample, j) for j in gappy if j in self.used_features}
        schema = self.schema.with_gap_shares(shares) if shares else self.schema
        sampled_rows = self.count_rows(sample) if sample.is_sampled else None
        is_same = schema == self.schema and sampled_rows is self.sampled_rows
        tree = self if is_same else replace(self, schema=schema, sampled_rows=sampled_rows)
        return with_tests(tree, count_for_tests(tree, sample), sample.is_sampled) if tree.settings.is_chaid else tree

    def count_rows(self, sample: Sample) -> np.ndarray:
        """How many of the rows, of each class or in all, reach each node, whatever they weigh."""
        width, matrix = self.values.shape[1], sample.table.matrix()
        columns = (sample.target * self.is_classifier).astype(np.intp)
        ends, is_spread = self.predictor.descend(matrix, 0, len(matrix))
        if not is_spread:
            at_leaves = np.bincount(ends.astype(np.intp) * width + columns, minlength=self.values.size)
            return np.column_stack([leaf_sums(self.nodes, at_leaves[k::width]) for k in range(width)])
        counts = np.zeros(self.values.shape)
        for rows, nodes, shares in self.visits(matrix):
            np.add.at(counts.ravel(), nodes * width + columns[rows], shares)
        return counts

    def deciding(self, decision: Decision) -> "Tree":
        return self if decision == self.decision else replace(self, decision=decision)

    def with_event(self, before: "Tree") -> "Tree":
        """With the event that it had before, which new counts may no longer show to be the rarer class."""
        return self if self.event == before.event else self.deciding(structs.replace(self.decision, event=before.event))

    def smoothed(self, smoothing: float) -> "Tree":
        values = node_values(self.objective, self.nodes, self.summary, smoothing)
        settings = structs.replace(self.settings, smoothing=smoothing)
        return replace(self, settings=settings, values=constrained(settings, self.routes, values))

    def labelled(
        self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None, *, used: Collection[int] | None = None
    ) -> Sample:
        """Rows with their targets, encoded and checked as in training.

        By default only the tested columns are, which serves routing. Growth needs the rows that `relearn` gives.
        """
        refuse_dask(X)
        used = self.used_features if used is None else used
        sample = encode_sample(self.schema, X, y, sample_weight, exposure, self.settings.weight_kind, used=used)
        self.objective.check_rows(sample)
        warn_of_doubts(self.schema, X, sample.table.matrix(), self.used_features, self.presence_features)
        return sample

    @cached_property
    def used_features(self) -> frozenset[int]:
        return tested_features(self.routes)

    @cached_property
    def presence_features(self) -> frozenset[int]:
        """Those in which every category goes where an unseen one would, as in "has an e-mail address"."""
        return tested_for_presence(self.routes)

    def items_of(self, split: Any) -> np.ndarray:
        return self.routes.items[item_range(split)]

    def predict(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The class or value of each row."""
        if is_dask(X):
            return on_dask("prediction").answer_lazily(self, "predict", X)
        if self.schema.class_dates:
            return self.classes_[self._look_up(X, n_jobs, self.labels, lambda mix: self.decision.decide(_rounded(mix)))]
        return self._look_up(X, n_jobs, self.predictions, self.predictions_from)

    def predict_proba(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """Each row's probabilities, in the order of `classes`."""
        self.classes  # noqa: B018 - refuses a regression tree
        if is_dask(X):
            return on_dask("prediction").answer_lazily(self, "predict_proba", X)
        return self._look_up(X, n_jobs, self.probabilities, _rounded)

    def apply(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The number of each row's leaf; of its heaviest leaf, if it is split among several."""
        if is_dask(X):
            return on_dask("prediction").answer_lazily(self, "apply", X)
        return self._look_up(X, n_jobs, self._numbers, None)

    def visits(self, matrix: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Batches of (rows, nodes, shares): every node, inner ones too, that each encoded row reaches."""
        self._expect_routing(len(matrix))
        return visits(self.routes, self.depth, matrix)

    def answers(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For encoded rows: each one's leaf, as `apply` gives it, and its `shown_values`."""
        self._expect_routing(len(matrix))
        ends, is_spread = self.predictor.descend(matrix, 0, len(matrix))
        values = self.shown_values[ends]
        if is_spread:
            spread, mixed = self.predictor.blend(matrix, 0, ends)
            values[spread] = self._shown(mixed)
        return ends.astype(np.intp), values

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.arange(self.n_nodes)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.routes, self.values)

    def encoded(self, X: Any, team: Team = ALONE) -> np.ndarray:
        """Rows as routing takes them, with a warning of any column that seems to have lost its values."""
        matrix = encode_rows(self.schema, X, self.used_features, team)
        warn_of_doubts(self.schema, X, matrix, self.used_features, self.presence_features)
        return matrix

    def _look_up(self, X: Any, n_jobs: int | None, by_node: np.ndarray, from_mix: FromMix | None) -> np.ndarray:
        shape: Any = getattr(X, "shape", ())
        if len(shape) != 2 or shape[0] < ROWS_FOR_THREADS:
            matrix = self.encoded(X)
            if not jit.is_compiled():
                self._expect_routing(len(matrix))
            return self.predictor.look_up(matrix, 0, len(matrix), by_node, from_mix)
        self._expect_routing(shape[0])
        with Team(count_threads(n_jobs)) as team:
            return self.predictor.look_up_all(self.encoded(X, team), by_node, from_mix, team)

    def _expect_routing(self, n_rows: int) -> None:
        jit.expect(n_rows * self.depth * UNCOMPILED_SECONDS_A_STEP)

    def _shown(self, values: np.ndarray) -> np.ndarray:
        return _rounded(values) if self.is_classifier else values


def new_tree(schema: Schema, settings: Settings, routes: Routes, summary: Summary, objective: Objective) -> Tree:
    """A tree that predicts what its training rows say. The summary is in the `objective`'s units."""
    impurity, values = estimate(objective, routes.nodes, summary, settings.smoothing)
    return Tree(schema, settings, routes, summary.stats, impurity, constrained(settings, routes, values))


def _rounded(probabilities: np.ndarray) -> np.ndarray:
    return probabilities.round(PROBABILITY_DECIMALS)


def refuse_dask(X: Any) -> None:
    if is_dask(X):
        raise HornbeamError("This takes rows in memory, not on Dask. Call compute() on them, or on a sample.")


def tree_of(model: Any, *, in_pipeline: bool = False) -> Tree:
    """The tree of a fitted estimator or search, or a Tree itself. What takes no rows may look `in_pipeline` too."""
    tree = getattr(model, "tree_", model)
    return tree if isinstance(tree, Tree) else find_tree(model, in_pipeline)
