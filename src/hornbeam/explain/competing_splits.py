"""The competing splits at one node: each feature's best, its scores, and why it did not win."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.schema import Feature, Value
from hornbeam.data.table import Sample
from hornbeam.data.wording import categories_text, with_semicolons
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.explain.frames import Columns
from hornbeam.explain.merged_levels import SplitTests, merged_branches, merged_scores, tested_splits
from hornbeam.explain.split_scores import Branches, Scores, count_branches, score
from hornbeam.grow.competitors import Competitors
from hornbeam.language import tr
from hornbeam.objectives.base.objective import Objective, Summary, ratio
from hornbeam.tree.arrays import GROUPS, LEAF, LINEAR, UNKNOWN
from hornbeam.tree.condition_text import predicate_text, subject_text
from hornbeam.tree.conditions import Test, split_tests
from hornbeam.tree.reach import barred_at
from hornbeam.tree.routing import item_range
from hornbeam.tree.tree import Tree

SAME = 1e-9  # scores this close, for their size, differ only by rounding


class CompetingSplits(NamedTuple):
    """An entry for each feature's split and then, at an inner node, one for the tree's own."""

    tree: Tree
    node: int
    objective: Objective  # for these rows, which may have a class that the tree lacks
    found: Competitors
    splits: np.ndarray
    items: np.ndarray
    branches: Branches
    scores: Scores
    is_training: bool  # whether the rows add up to the node's own
    tests: SplitTests | None = None  # in CHAID


class SplitWords:
    """How a table words splits: here, in full."""

    def split(self, competing: CompetingSplits, entry: int) -> str:
        """Each branch but the last; in CHAID, each branch; or the categories of a multiway split that have rows."""
        split, branches, features = competing.splits[entry], competing.branches, competing.tree.schema.features
        gaps_branch = UNKNOWN if _tests_gaps(split) else branches.gaps_branch(entry)
        if competing.tree.settings.categorical_split == "multiway" and split["kind"] == GROUPS and split["n_items"]:
            feature, items = features[split["feature"]], competing.items[item_range(split)]
            codes, own = items["key"], items["value"].astype(np.intp)
            with_rows, with_gaps = (
                self.categories(feature, [feature.categories[code] for code in some])
                for some in (codes[branches.of(entry).weight[own] > 0], codes[own == gaps_branch][:1])
            )
            if gaps_branch in own:
                return tr("each of {categories}, missing with {one}", categories=with_rows, one=with_gaps[1:-1])
            return tr("each of {categories}", categories=with_rows)
        tests = split_tests(features, split, competing.items)
        shown = enumerate(tests if competing.tests else tests[:-1] or tests)
        texts = [with_gaps_text(self.predicate(test), gaps_branch == i) for i, test in shown]
        return with_semicolons(texts + [tr("is missing")] * (competing.tests is not None and gaps_branch == len(tests)))

    def predicate(self, test: Test) -> str:
        return predicate_text(test, MAX_CATEGORIES_SHOWN)

    def categories(self, feature: Feature, categories: Sequence[Value]) -> str:
        return categories_text(categories, MAX_CATEGORIES_SHOWN)


IN_FULL = SplitWords()


def with_gaps_text(predicate: str, takes_gaps: bool) -> str:
    return tr("{predicate} or missing", predicate=predicate) if takes_gaps else predicate


def score_competitors(tree: Tree, node: int, rows: Sample, objective: Objective, found: Competitors) -> CompetingSplits:
    """Score the competing splits, and the tree's own, on the node's rows."""
    splits, items, missing = found.splits.copy(), found.items, found.missing_branch
    splits["feature"] = np.arange(len(splits))
    splits["kind"][splits["kind"] == LEAF] = GROUPS  # one group of all values, which still counts the feature's gaps
    is_multiway = tree.settings.categorical_split == "multiway"
    counts = np.maximum(splits["n_items"] * is_multiway, 2)
    counts = merged_branches(splits, items, missing) if tree.settings.is_chaid else counts
    if not tree.is_leaf[node]:
        own = tree.routes.splits[node : node + 1].copy()
        items, own["first_item"] = np.append(items, tree.items_of(own[0])), len(items)
        splits, counts = np.append(splits, own), np.append(counts, len(tree.children(node)))
        is_learned = tree.settings.missing == "learned"
        missing = np.append(missing, tree.nodes["missing_branch"][node] if is_learned else UNKNOWN)
    branches = count_branches(objective, rows, splits, items, counts, missing)
    is_training = tree.knows(node, branches.whole)
    scores, tests = score(objective, branches), None
    if tree.settings.is_chaid:
        tests = tested_splits(objective, rows, splits, items, branches)
        scores = merged_scores(tests, scores, objective.classifies)
    return CompetingSplits(tree, node, objective, found, splits, items, branches, scores, is_training, tests)


def charges(competing: CompetingSplits) -> np.ndarray:
    """What the search took off each feature's decrease, per row; NaN for a feature with no allowed split."""
    decrease, settings = competing.scores.decrease[: len(competing.found.gain)], competing.tree.settings
    charge = decrease - ratio(competing.found.gain, competing.branches.mass)
    bears_charges = settings.algorithm == "c45" or settings.category_penalty > 0 or settings.cut_penalty > 0
    charge[np.abs(charge) <= (rounding(competing, decrease.max()) if bears_charges else np.inf)] = 0.0
    return charge


def rounding(competing: CompetingSplits, figure: float) -> float:
    """Scores near this one that differ by no more are the same."""
    return SAME * max(figure, 1.0 if competing.tests else 1e-3 * competing.tree.impurity[competing.node])


def competitor_columns(
    competing: CompetingSplits,
    features: Collection[int],
    words: SplitWords = IN_FULL,
    of_columns: Columns | None = None,
) -> Columns:
    """A row for each of the `features`. The tree's own split takes its feature's row, or if oblique has its own.

    `of_columns` are more figures, by feature, that do not depend on a split.
    """
    tree, found, scores = competing.tree, competing.found, competing.scores
    n_features = len(tree.schema.features)
    names, entries, charge = list(tree.schema.names), list(range(n_features)), charges(competing)
    has_split = (found.splits["kind"] != LEAF).tolist()
    chosen = own_feature(competing)
    if chosen == n_features:
        names.append(subject_text(split_tests(tree.schema.features, competing.splits[-1], competing.items)[0]))
        entries, has_split, charge = [*entries, n_features], [*has_split, True], np.append(charge, 0.0)
    elif chosen is not None:
        entries[chosen], has_split[chosen] = n_features, True
        charge[chosen] = 0.0 if _tests_gaps(competing.splits[-1]) else np.nan_to_num(charge[chosen])
    plain = ratio(scores.decrease, scores.unit)[entries]
    net = ratio(scores.decrease[entries] - charge, scores.unit[entries])
    figures = {name: np.where(has_split, values[entries], np.nan) for name, values in scores.columns.items()}
    figures["known_share"] = scores.columns["known_share"][entries]
    figures |= {name: np.append(values, np.nan)[: len(names)] for name, values in (of_columns or {}).items()}
    columns: Columns = {
        "feature": names,
        "split": [
            words.split(competing, entry) if shown else "" for entry, shown in zip(entries, has_split, strict=True)
        ],
        **figures,
        "charge": charge,
        "score": net,
        "chosen": np.arange(len(names)) == chosen,
        "note": _notes(competing, chosen, plain, net, words),
    }
    kept = [row for row in range(len(names)) if row in features or row == n_features]
    return {
        name: values[kept] if isinstance(values, np.ndarray) else [values[row] for row in kept]
        for name, values in columns.items()
    }


def own_feature(competing: CompetingSplits) -> int | None:
    """The feature that the tree tests: None at a leaf, and the number of features for an oblique split."""
    own = competing.tree.routes.splits[competing.node]
    return None if own["kind"] == LEAF else len(competing.found.gain) if own["kind"] == LINEAR else int(own["feature"])


def _tests_gaps(split: Any) -> bool:
    return bool(split["kind"] == GROUPS and not split["n_items"])


def why_not_taken(competing: CompetingSplits) -> str:
    """For the split that is best on these rows, if the tree does not use it."""
    tree = competing.tree
    if competing.found.best in barred_at(tree, competing.node):
        return tr("best, but a person kept it out of this branch")
    if tree.is_leaf[competing.node]:
        if not competing.is_training:
            return tr("best on these rows, but the node is a leaf")
        if tree.is_chosen[competing.node]:
            return tr("best, but a person made this node a leaf")
        if competing.found.stop == "too few rows":
            return tr("best, but growth stopped: too few rows")
        if competing.found.stop:
            return tr("best, but growth stopped: {limit}", limit=competing.found.stop)
        is_limited = tree.settings.max_leaf_nodes is not None
        return tr("best, but cut back or past max_leaf_nodes" if is_limited else "best, but cut back")
    if not competing.is_training:
        return tr("best on these rows, but the tree was grown on others")
    if tree.is_chosen[competing.node]:
        return tr("best, but a person chose another split")
    if competing.splits["kind"][-1] == LINEAR:
        return tr("best single column")
    if tree.settings.max_features:
        return tr("best, but max_features did not draw it")
    if tree.settings.round_cuts and own_feature(competing) != competing.found.best and competing.node:
        return tr("best on these rows, but the tree's test was chosen before the cuts above were rounded")
    if tree.settings.pruning and tree.settings.pruning.name == "ebp" and not tree.steering.edits:
        return tr("best on these rows, but the tree's test was chosen before a subtree was raised")
    return tr("best on these rows, but the tree's test was chosen on others, or under a constraint")


def _notes(
    competing: CompetingSplits, chosen: int | None, plain: np.ndarray, net: np.ndarray, words: SplitWords
) -> list[str]:
    found, branches = competing.found, competing.branches
    if branches.mass == 0:
        return [tr("no rows reach this node")] * len(net)
    notes = list(map(tr, found.obstacles)) + [""] * (len(net) - len(found.obstacles))
    if found.best is not None:
        best = (competing.scores.decrease[found.best] - charges(competing)[found.best]) / competing.scores.unit[
            found.best
        ]
        least = best - rounding(competing, best)
        for feature in np.flatnonzero(plain[: len(found.gain)] >= least).tolist():
            if feature not in (found.best, chosen) and not notes[feature]:
                notes[feature] = tr("tie: the earlier column wins" if net[feature] >= least else "lost by its charge")
        if found.best != chosen:
            notes[found.best] = why_not_taken(competing)
    has_best = chosen is not None and chosen < len(found.gain) and found.splits["kind"][chosen] != LEAF
    if chosen is not None and has_best and not is_own_split(competing, chosen):
        notes[chosen] = tr("on these rows its best split is {split}", split=words.split(competing, chosen))
    return notes


def is_own_split(competing: CompetingSplits, feature: int) -> bool:
    """Whether the feature's best split is the tree's own, in how it divides the rows."""
    branches = competing.branches
    return own_feature(competing) == feature and _are_alike(
        branches.of(len(competing.found.gain)), branches.of(feature)
    )


def _are_alike(ours: Summary, theirs: Summary) -> bool:
    pairs = (ours.weight, theirs.weight), (ours.stats, theirs.stats)
    return len(ours.weight) == len(theirs.weight) and all(np.allclose(*pair, rtol=SAME, atol=0) for pair in pairs)
