"""Scoring splits from their children's counts, where the search did not choose them as they now stand."""

from dataclasses import replace

import numpy as np

from hornbeam.grow.parameters import RATIOS
from hornbeam.objectives.base.class_criterion import informations
from hornbeam.tree.sums import child_sums
from hornbeam.tree.tree import Tree


def rescored(tree: Tree, is_changed: np.ndarray, stand_ins: np.ndarray | None = None) -> Tree:
    """With new scores at the changed nodes. Each child counts as its entry in `stand_ins`."""
    children = slice(None) if stand_ins is None else stand_ins
    unit, impurity = tree.mass, tree.summary.impurity
    if tree.settings.criterion in RATIOS:
        unit = child_sums(tree.nodes, informations(tree.mass[children], tree.mass[tree.nodes["parent"]]))
    gain = np.maximum(impurity - child_sums(tree.nodes, impurity[children]), 0)
    splits, is_changed = tree.routes.splits.copy(), is_changed & ~tree.is_leaf
    splits["score"][is_changed] = (gain / np.where(unit > 0, unit, np.inf))[is_changed]
    return replace(tree, routes=tree.routes._replace(splits=splits))
