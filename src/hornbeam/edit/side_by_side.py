"""The leaves of one tree, with the figures that it had before `refit` and after."""

import numpy as np

from hornbeam.data.wording import count_text
from hornbeam.explain.frames import Columns
from hornbeam.explain.rules import node_rules
from hornbeam.explain.text import event_name
from hornbeam.language import tr
from hornbeam.tree.tree import Tree


def side_by_side(old: Tree, new: Tree) -> Columns:
    """A classifier's rate is that of its event, or else of the class that the leaf predicted."""
    leaves = np.array([node for node in old.preorder() if old.is_leaf[node]])
    counted = (old.labels if old.event is None else np.full(old.n_nodes, old.event))[leaves]

    def figures(tree: Tree) -> Columns:
        own = tree.objective.estimates(tree.summary.take(leaves), counted)
        sizes = {"rows": tree.rows[leaves], "share": tree.weight[leaves] / tree.weight[0]}
        return sizes | {tree.objective.estimate_name: own, "prediction": tree.predictions[leaves]}

    before, after, rules = figures(old), figures(new), node_rules(old)
    pairs = {f"{age}_{name}": each[name] for name in before for age, each in (("old", before), ("new", after))}
    return {"leaf": leaves, **pairs, "rule": [rules[leaf] for leaf in leaves.tolist()]}


def side_by_side_notes(old: Tree, new: Tree) -> list[str]:
    notes = [tr("Old: {old}. New: {new}.", old=count_text(old.rows.item(0)), new=count_text(new.rows.item(0)))]
    if old.event is not None:
        notes.append(tr("A rate is the share of class {event}.", event=event_name(old)))
    elif old.is_classifier:
        notes.append(tr("A rate is the share of the class that the leaf predicted."))
    if count := int((new.weight[new.is_leaf] == 0).sum()):
        notes.append(tr("Leaves that no new row reaches, and that predict as the node above: {count:,}.", count=count))
    if new.is_constrained:
        notes.append(tr("The new rows run against a monotonic constraint, which their predictions still keep."))
    return notes
