"""Footnotes: what is true of a whole tree, and would be too long to say at each node."""

import numpy as np

from hornbeam.data.wording import SMOOTHED, category_text, count_text, number_text, printable, share_text
from hornbeam.tree.arrays import LINEAR
from hornbeam.tree.conditions import has_fractional_splits
from hornbeam.tree.tree import Tree

FRACTIONAL_NOTE = "A missing or unlisted value goes down every branch, in proportion to their rows."
SMOOTHING_NOTE = f"{SMOOTHED} marks an estimate, smoothed towards the node above. The other figures are the rows' own."
SAMPLING_NOTE = "Rows are counted without their weights. The other figures are weighted."
MAX_NODES_NAMED = 10


def tree_notes(tree: Tree) -> list[str]:
    """The lines that follow a tree, in text or in a picture."""
    gaps = [FRACTIONAL_NOTE] if has_fractional_splits(tree) else gap_notes(tree)
    return [*one_leaf_notes(tree), *figure_notes(tree), *gaps]


def figure_notes(tree: Tree, shows_estimates: bool = True) -> list[str]:
    smoothing = [SMOOTHING_NOTE] * (shows_estimates and tree.is_smoothed)
    return smoothing + [SAMPLING_NOTE] * tree.has_sampling_weights + cost_notes(tree)


def exposure_note(tree: Tree) -> str:
    """The unit of the predictions; empty without an exposure."""
    if tree.schema.exposure is None:
        return ""
    return f"A prediction is the {tree.objective.estimate_name} for one unit of {printable(tree.schema.exposure)}."


def cost_notes(tree: Tree) -> list[str]:
    if not tree.decision.has_costs:
        return []
    rule = "the prediction is the class of least expected cost"
    if tree.event is not None and len(tree.classes) == 2:
        costs, event, other = tree.decision.matrix(2), tree.event, 1 - tree.event
        false_alarm, miss = costs[other, event] - costs[other, other], costs[event, other] - costs[event, event]
        if min(false_alarm, miss) > 0:
            cutoff = share_text(false_alarm / (false_alarm + miss))
            rule = f"{category_text(tree.classes.item(event))} is predicted where its probability is above {cutoff}"
    return [f"Costs move the decision: {rule}."]


def gap_notes(tree: Tree) -> list[str]:
    """Where gaps go at the splits, other than fractional ones, whose branches do not say "or missing"."""
    features, splits = tree.schema.features, tree.routes.splits
    inner = np.flatnonzero(~tree.is_leaf)
    had_gaps = np.array([feature.has_gaps for feature in features], bool)
    is_said = had_gaps[splits["feature"][inner]]
    for place in np.flatnonzero(splits["kind"][inner] == LINEAR).tolist():
        is_said[place] = had_gaps[tree.items_of(splits[inner[place]])["key"]].any()
    if is_said.all():
        return []
    unsaid = inner[~is_said]
    has_categories = any(features[j].kind == "category" for j in set(splits["feature"][unsaid].tolist()))
    subject = "a missing value" + " or a new category" * has_categories
    way = "goes by any surrogates, or else takes" if tree.nodes["n_surrogates"][unsaid].any() else "takes"
    # New figures or a raised subtree may have left another branch larger than the one that gaps take.
    firsts = tree.nodes["first_child"][inner]
    largest_first = 1 + np.lexsort((-tree.weight[1:], tree.nodes["parent"][1:]))
    taken = firsts + tree.nodes["missing_branch"][inner]
    others = taken[(taken != largest_first[firsts - 1]) & ~is_said].tolist()
    is_tied = tree.weight[largest_first[firsts - 1]] == tree.weight[largest_first[firsts]]
    ties = " (the first, in a tie)" * bool((is_tied & ~is_said).any())
    named = [f"[{node}]" for node in others[:MAX_NODES_NAMED]] + ["…"] * (len(others) > MAX_NODES_NAMED)
    exceptions = f", except that it takes {', '.join(named)}" * bool(others)
    return [f"In a column that had no gaps in training, {subject} {way} the largest branch{ties}{exceptions}."]


def one_leaf_notes(tree: Tree) -> list[str]:
    return [f"The tree is one leaf, because {_why_unsplit(tree)}."] if tree.n_nodes == 1 else []


def _why_unsplit(tree: Tree) -> str:
    settings, path, rows = tree.settings, tree.path, tree.rows.item(0)
    if tree.impurity[0] == 0:
        return "the target is constant"
    if settings.max_depth == 0:
        return "max_depth=0 allows no split"
    if 1 in (settings.max_leaf_nodes, settings.max_pruned_leaves):
        return "max_leaf_nodes=1 allows no split"
    if path and path.n_leaves[0] > 1:
        if path.cv_error:
            return "pruning found no split that did clearly better on held-out rows"
        return "pruning found no split that saves more than alpha"
    for name, parts in (("min_samples_split", 1), ("min_samples_leaf", 2)):
        if rows < parts * (least := getattr(settings, name)):
            return f"{name}={number_text(least)} allows no split of {count_text(rows)}"
    # A tree does not record what other pruners cut, nor which limit stopped its best split.
    idle = {"min_samples_leaf": 1, "min_gain": 0, "min_impurity_decrease": 0}
    limits = [
        f"{name}={number_text(value)}" for name, most in idle.items() if (value := getattr(settings, name)) > most
    ]
    beyond_chance = ", beyond what chance would gain," * bool(settings.cut_penalty)
    return f"no split gained enough{beyond_chance} to be kept" + f", with {' and '.join(limits)}" * bool(limits)
