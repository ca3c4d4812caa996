"""Slow, obvious pruning: every subtree of a small tree, and each node's loss counted row by row.

A subtree is the frozenset of its leaves, each named by its route: the branch numbers from the root.
"""

from itertools import product

import numpy as np

import hornbeam as hb
from support.tables import random_table
from support.trees import shares_by_node

CLASSIFIERS = [
    (hb.ID3Classifier, "fractional"),
    (hb.ID3Classifier, "learned"),
    (hb.C45Classifier, "fractional"),
    (hb.C45Classifier, "learned"),
    (hb.CARTClassifier, "learned"),
    (hb.CARTClassifier, "surrogate"),
    (hb.CARTClassifier, "fractional"),
]
LEARNERS = [*CLASSIFIERS, *((hb.CARTRegressor, missing) for missing in ("learned", "surrogate", "fractional"))]


class Case:
    """A table, in training and validation rows, for the learner that the seed picks. Some have weights of each kind."""

    def __init__(self, seed, learners=LEARNERS, n_rows=60, gaps=0.15, **params):
        self.learner, missing = learners[seed % len(learners)]
        self.params = {"missing": missing, "weight_kind": "counts", **params}
        variant, rng = seed // len(learners), np.random.default_rng(seed)
        classes = 0 if self.learner is hb.CARTRegressor else int(rng.integers(2, 4))
        X, y = random_table(seed, n_rows + 40, classes=classes, gaps=gaps)
        self.X, self.y, self.weights = X[:n_rows], y[:n_rows], None
        self.validation = {"X_val": X[n_rows:], "y_val": y[n_rows:]}
        if variant % 2:
            self.weights = rng.choice([0.5, 1, 1.3, 3], n_rows)
        if variant % 4 >= 2 and classes:
            self.params["class_weight"] = {"c00": 2.7}
        self.training = self.X, self.y, self.weights
        self.tree = self.fit(None)

    def fit(self, prune, **validation):
        return self.learner(prune=prune, **self.params).fit(*self.training, **validation).tree_


def routes(tree):
    found = [()]
    for node in range(tree.n_nodes):
        found += [(*found[node], branch) for branch in range(len(tree.children(node)))]
    return found


def leaves_of(tree):
    return frozenset(route for route, is_leaf in zip(routes(tree), tree.is_leaf, strict=True) if is_leaf)


def all_subtrees(tree):
    names, below = routes(tree), {}
    for node in reversed(range(tree.n_nodes)):
        below[node] = [frozenset([names[node]])]
        if tree.children(node):
            below[node] += [frozenset().union(*parts) for parts in product(*map(below.get, tree.children(node)))]
    return below[0]


def totals(tree, subtrees, by_node):
    by_route = dict(zip(routes(tree), by_node.tolist(), strict=True))
    return np.array([sum(by_route[leaf] for leaf in subtree) for subtree in subtrees])


def smallest_cheapest(tree, by_node):
    """The subtree of least total cost and, among those, of fewest leaves. There is only ever one."""
    subtrees = all_subtrees(tree)
    costs = totals(tree, subtrees, by_node)
    cheapest = [subtree for subtree, cost in zip(subtrees, costs, strict=True) if cost <= costs.min() + 1e-11]
    fewest = min(map(len, cheapest))
    (smallest,) = (subtree for subtree in cheapest if len(subtree) == fewest)
    return smallest


def row_weights(tree, y, weights=None):
    """Times the class weights."""
    weights = np.ones(len(y)) if weights is None else np.asarray(weights)
    return weights * tree.class_weight[np.searchsorted(tree.classes, y)] if tree.is_classifier else weights


def row_losses(tree, y, loss="error"):
    """Nodes × rows: the loss if that node predicted that row."""
    y = np.asarray(y)
    if not tree.is_classifier:
        return (tree.predictions[:, None] - y) ** 2
    if loss == "error":
        return 1.0 * (tree.predictions[:, None] != y)
    return ((tree.values[:, None, :] - (y[:, None] == tree.classes)) ** 2).sum(axis=2)


def node_losses(tree, X, y, weights=None, loss="error"):
    return (shares_by_node(tree, X) * row_losses(tree, y, loss)) @ row_weights(tree, y, weights)
