"""A slow, obvious tree learner that shares no code with the engine. It tries every split and counts afresh.

A node is a weight for every training row, and a split is a branch number for every row, with -1 for a gap.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import xlogy


@dataclass
class Node:
    weights: np.ndarray
    path: tuple = ()
    feature: int | None = None
    gain: float = 0.0
    children: list = field(default_factory=list)


class NaiveLearner:
    def __init__(self, X, y, learner, class_weight, exposure=None):
        self.columns, self.rules = [X[name] for name in X], learner
        self.criterion = getattr(learner, "criterion", "gain_ratio")
        self.is_c45 = learner.classifies and not hasattr(learner, "criterion")
        self.grouping = getattr(learner, "categorical_split", "multiway")
        self.y, self.exposure = y.to_numpy(), np.ones(len(y)) if exposure is None else exposure
        self.classes = (self.y[:, None] == np.unique(self.y)) * class_weight if learner.classifies else None

    def mass(self, weights):
        return weights.sum(axis=-1) if self.classes is None else weights @ self.classes.sum(axis=1)

    def value(self, weights):
        if self.criterion != "absolute_error":
            return weights @ self.y / (weights @ self.exposure)
        losses = weights @ abs(self.y[:, None] - self.y)
        medians = self.y[losses <= losses.min() * (1 + 1e-12)]
        return (medians.min() + medians.max()) / 2

    def impurity(self, weights):
        """Times the mass, for each line of weights."""
        if self.criterion == "absolute_error":  # some row's own target is always a median
            return (weights @ abs(self.y[:, None] - self.y)).min(axis=-1)
        if self.criterion in ("poisson", "gamma"):
            means = ((weights @ self.y + 1e-300) / (weights @ self.exposure + 1e-300))[..., None] * self.exposure
            if self.criterion == "gamma":
                return (weights * (self.y / means - 1 - np.log(self.y / means))).sum(axis=-1)
            return (weights * (xlogy(self.y, self.y) - xlogy(self.y, means) - self.y + means)).sum(axis=-1)
        if self.classes is None:
            y = self.y - self.y[weights.argmax(axis=-1), None]
            return (weights * y**2).sum(axis=-1) - (weights * y).sum(axis=-1) ** 2 / (self.mass(weights) + 1e-300)
        return gini(weights @ self.classes) if self.criterion == "gini" else bits(weights @ self.classes)

    def splits(self, column, here):
        """(branches, how many, whether it cuts) for every split of the rows, in the order that settles ties."""
        is_category = column.dtype.kind not in "fM"
        known = column.notna().to_numpy()
        codes = pd.factorize(column, sort=True)[0]
        seen, gaps = np.unique(codes[here & known]), self.rules.missing == "learned" and (here & ~known).any()
        if is_category and self.grouping == "multiway":
            fits = codes.max() < (self.rules.max_leaf_nodes or np.inf)
            for side in (seen if gaps else [-1]) if fits else []:
                yield np.where(known, codes, side), codes.max() + 1, False
        elif len(seen) > 1:
            if not is_category or isinstance(column.dtype, pd.CategoricalDtype):
                rights = [codes > code for code in seen[:-1]]
            elif self.grouping == "one_vs_rest":
                rights = [codes != code for code in seen]
            else:
                rights = [np.isin(codes, group) for n in range(1, len(seen)) for group in combinations(seen[1:], n)]
            for right in rights:
                for side in (0, 1) if gaps else [-1]:
                    yield np.where(known, right, side), 2, not is_category
        if gaps and len(seen):
            yield 1 - known, 2, False

    def offer(self, column, weights, prefers):
        """The column's split of best gain, as (gain, split information, each branch's known rows, gaps), or None."""
        least, mass = self.rules.min_samples_leaf or 1e-9, self.mass(weights)
        side = min(0.1 * weights[column.notna()].sum() / self.classes.shape[1], 25) if self.is_c45 else 0
        offers, cuts = [], set()
        for branches, count, is_cut in self.splits(column, weights > 0):
            parts, gaps = (branches == np.arange(count)[:, None]) * weights, (branches < 0) * weights
            large = max(least, side * is_cut) * (1 - 1e-9)
            if is_cut and ((parts @ column.notna().to_numpy()) >= large).all():
                cuts.add((parts[0] * column.notna().to_numpy()).tobytes())
            has_counts = self.criterion != "poisson" or (parts @ self.y > 0).all()
            if has_counts and (parts.sum(axis=1) >= large).sum() >= 2:
                gain = self.impurity(weights - gaps) - self.impurity(parts).sum()
                offers.append((gain, bits(self.mass(np.vstack([parts, gaps]))), parts, gaps, is_cut))
        tie = 1e-11 * self.impurity(weights)
        if self.is_c45:
            cost = np.log2(len(cuts)) * mass / weights.sum() if cuts else np.inf
            offers = [(o[0] - (cost if o[4] else 0), *o[1:]) for o in offers if not o[4] or o[0] - cost > tie]
        most = max((offer[0] for offer in offers), default=0)
        best = [offer[:4] for offer in offers if offer[0] >= most - tie]
        if self.grouping == "subset" and column.dtype.kind not in "fM":  # no order is promised among tied subsets
            best.sort(key=lambda offer: not prefers(spread(*offer[2:])[0]))
        return best[0] if best else None

    def split(self, node, total, prefers):
        """Give the node its gain, feature and children, if it is to be split."""
        rules, weights = self.rules, node.weights
        least = max(rules.min_samples_split or 0, 2 * (rules.min_samples_leaf or 0), rules.missing == "fractional")
        is_pure = len(set((self.y if self.classes is not None else self.y / self.exposure)[weights > 0])) < 2
        if is_pure or weights.sum() < least * (1 - 1e-9) or len(node.path) == rules.max_depth:
            return
        offers = {j: o for j, column in enumerate(self.columns) if (o := self.offer(column, weights, prefers))}
        mass, tie = self.mass(weights), 1e-11 * self.impurity(weights)
        if self.is_c45 or self.criterion == "filtered_gain_ratio":
            many = [self.is_c45 and c.dtype.kind not in "fM" and c.nunique() >= 0.3 * total for c in self.columns]
            gains = [
                o[0] for j, o in offers.items() if all(many) or not many[j] or len(o[2]) != self.columns[j].nunique()
            ]
            bar = np.mean(gains or [np.inf]) - (1e-3 * mass if self.is_c45 else tie)
            offers = {j: o for j, o in offers.items() if o[0] > max(bar, tie if self.is_c45 else -np.inf)}
        units = {j: o[1] if "ratio" in self.criterion else mass for j, o in offers.items()}
        score = max((o[0] / units[j] for j, o in offers.items()), default=None)
        for j, (gain, _, parts, gaps) in offers.items():
            if gain + tie >= score * units[j]:
                if score + 1e-11 >= (rules.min_gain or 0) and gain + tie >= (rules.min_impurity_decrease or 0) * total:
                    node.feature, node.gain = j, gain
                    node.children = [Node(w, (*node.path, b)) for b, w in enumerate(spread(parts, gaps))]
                return

    def grow(self, weights, prefers):
        """Best first. `prefers(path, weights)` picks among tied subsets by the first child that they give."""
        root = Node(weights)
        fresh, waiting, room = [root], [], (self.rules.max_leaf_nodes or np.inf) - 1
        while fresh or waiting:
            for node in fresh:
                self.split(node, weights.sum(), lambda first, path=node.path: prefers((*path, 0), first))
            waiting, fresh = waiting + [node for node in fresh if node.children], []
            if waiting:
                waiting.sort(key=lambda node: (-round(node.gain, 9), len(node.path), node.path))
                node = waiting.pop(0)
                node.children = fresh = node.children if len(node.children) - 1 <= room else []
                room -= max(len(fresh) - 1, 0)
        self.collapse(root)
        return root

    def collapse(self, node):
        """Drop the subtrees that gain nothing. Returns the cost of what is left."""
        own = self.impurity(node.weights)
        if self.is_c45:
            own = self.mass(node.weights) - (node.weights @ self.classes).max()
        below = sum(self.collapse(child) for child in node.children)
        if node.children and below < own * (1 - 1e-11) - 1e-3 * self.is_c45:
            return below
        node.children = []
        return own


def spread(parts, gaps):
    return parts + gaps * parts.sum(axis=1, keepdims=True) / parts.sum()


def gini(counts):
    return counts.sum(axis=-1) - (counts**2).sum(axis=-1) / (counts.sum(axis=-1) + 1e-300)


def bits(counts):
    return (counts * np.log2((counts.sum(axis=-1, keepdims=True) + 1e-300) / (counts + 1e-300))).sum(axis=-1)
