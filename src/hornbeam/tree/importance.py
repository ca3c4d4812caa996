"""How much each feature lowers the impurity."""

import numpy as np

from hornbeam.tree.arrays import LINEAR
from hornbeam.tree.sums import child_sums
from hornbeam.tree.tree import Tree


def feature_importances(tree: Tree) -> np.ndarray:
    """Shares that sum to 1, or zeros for a lone leaf. An oblique split's fall is shared evenly among its features."""
    risk = tree.summary.impurity
    falls = np.where(tree.is_leaf, 0.0, np.maximum(risk - child_sums(tree.nodes, risk), 0.0))
    splits = tree.routes.splits
    is_oblique = splits["kind"] == LINEAR
    totals = np.bincount(splits["feature"], falls * ~is_oblique, len(tree.schema.features))
    for node in np.flatnonzero(is_oblique):
        totals[tree.items_of(splits[node])["key"]] += falls[node] / splits[node]["n_items"]
    return totals / (totals.sum() or 1.0)
