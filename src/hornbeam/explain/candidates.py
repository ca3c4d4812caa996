"""One feature at one node: each of its cuts or categories, with the rows and impurity of each branch."""

from typing import Any

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.data.wording import category_text, threshold_text
from hornbeam.errors import HornbeamError
from hornbeam.explain.clauses import MAX_CATEGORIES_SHOWN
from hornbeam.explain.frames import Columns, ratio
from hornbeam.explain.rivals import SAME, Rivals, own_feature, rounding, split_text, why_not_taken
from hornbeam.explain.split_scores import (
    Branches,
    centred,
    masses,
    score,
    sizes,
    squared_errors,
    width_of,
    with_gaps_placed,
)
from hornbeam.grow.competitors import TOO_SMALL, entropies, ginis, place_thresholds
from hornbeam.tree.arrays import CUT, EQUALS, LEAF, PRESENT, SPLIT, SUBSET, UNKNOWN
from hornbeam.tree.condition_text import predicate_text
from hornbeam.tree.conditions import split_tests
from hornbeam.tree.tree import Tree

MAX_CELLS = 100_000_000
# By the kind of the search's best split, why another with a higher gain lost. A cut can lose only by its size.
PASSED_OVER = {SUBSET: "not tried by the subset search", PRESENT: "lost by its charge or its size"}


def candidate_columns(rivals: Rivals, sample: Sample, rows: Sample, j: int) -> Columns:
    """A row for each two-way candidate or, for a multiway split, for each branch."""
    tree, feature = rivals.tree, rivals.tree.schema.features[j]
    values, stats, gaps = _by_value(tree, rows, j)
    mean = float((rows.target - centred(rows))[:1].sum())
    if feature.kind == "category" and tree.settings.categorical_split == "multiway":
        return _multiway_columns(rivals, j, values, stats, gaps, mean)
    if feature.kind == "category" and not feature.ordered:
        texts = [f"= {category_text(feature.categories[int(code)])}" for code in values if len(values) > 1]
        left = stats[: len(texts)]
    else:
        texts, left = _cut_texts(tree, sample, j, values), np.cumsum(stats, axis=0)[:-1]
    sides = np.stack(
        [left, np.maximum(stats.sum(axis=0) - left, 0) if tree.is_classifier else stats.sum(axis=0) - left], 1
    )
    missing = np.full(len(texts), UNKNOWN)
    if tree.settings.missing == "learned" and gaps.any() and len(values):
        # Each candidate is tried with the gaps on either side, and the gaps are tried alone.
        texts = [text + ending for text in texts for ending in (" or missing", "")] + ["is present"]
        sides = np.concatenate([sides.repeat(2, axis=0), [[stats.sum(axis=0), 0 * gaps]]])
        missing = np.append(np.tile([0, 1], len(missing)), 1)
    return _two_way_columns(rivals, j, texts, _pairs(sides, gaps, missing), mean)


def _by_value(tree: Tree, rows: Sample, j: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The feature's distinct values, the statistics of each, and those of its gaps."""
    column = np.asarray(rows.table.columns[j], np.float64)
    known = ~np.isnan(column)
    values, ranks = np.unique(column[known], return_inverse=True)
    lines = np.full(len(column), len(values))
    lines[known] = ranks
    n_lines, width, target = len(values) + 1, width_of(tree), centred(rows)
    if n_lines * width > MAX_CELLS:
        raise HornbeamError(f"{len(values):,} values by {width:,} classes are too many to list. Pass fewer rows.")
    weights = rows.row_weights()
    if tree.is_classifier:
        stats = np.bincount(lines * width + target.astype(np.intp), weights, n_lines * width).reshape(n_lines, width)
    else:
        stats = np.stack([np.bincount(lines, weights * target**power, n_lines) for power in range(3)], axis=1)
    return values, stats[:-1].astype(np.float64), stats[-1].astype(np.float64)


def _cut_texts(tree: Tree, sample: Sample, j: int, values: np.ndarray) -> list[str]:
    feature, low, high = tree.schema.features[j], values[:-1].copy(), values[1:].copy()
    thresholds = place_thresholds(sample, np.full(len(low), j), low, high, tree.settings.threshold == "observed")
    if feature.kind != "category":
        return [f"<= {threshold_text(feature, threshold)}" for threshold in thresholds.tolist()]
    cuts = np.zeros(len(low), SPLIT)
    cuts["kind"], cuts["feature"], cuts["threshold"] = CUT, j, thresholds
    return [predicate_text(split_tests(tree, cut)[0], MAX_CATEGORIES_SHOWN) for cut in cuts]


def _pairs(sides: np.ndarray, gaps: np.ndarray, missing: np.ndarray) -> Branches:
    first, every = 2 * np.arange(len(sides)), np.tile(gaps, (len(sides), 1))
    return with_gaps_placed(Branches(sides.reshape(-1, len(gaps)), first, every, missing))


def _two_way_columns(rivals: Rivals, j: int, texts: list[str], branches: Branches, mean: float) -> Columns:
    tree, best, own = rivals.tree, None, None
    if rivals.found.splits["kind"][j] != LEAF:
        branches, best = _listed(rivals, j, texts, branches)
    if own_feature(rivals) == j:
        branches, own = _listed(rivals, len(tree.schema.features), texts, branches)
    scores, chosen = score(tree, branches), np.arange(len(texts)) == own
    notes = np.full(len(texts), "", object) if best is None else _notes(rivals, j, branches, scores.decrease, best)
    notes[chosen] = ""
    columns: Columns = {"split": texts}
    for side, stats in (("left", branches.stats[0::2]), ("right", branches.stats[1::2])):
        columns |= {f"{side}_{name}": figures for name, figures in _branch_figures(tree, stats, mean).items()}
    return columns | scores.columns | {"chosen": chosen, "note": notes}


def _notes(rivals: Rivals, j: int, branches: Branches, decrease: np.ndarray, best: int) -> np.ndarray:
    tree, found, leeway = rivals.tree, rivals.found, rounding(rivals, decrease[best])
    left, right = branches.stats[0::2], branches.stats[1::2]
    notes = np.full(len(decrease), "", object)
    tied = np.flatnonzero(np.abs(decrease - decrease[best]) <= leeway)
    notes[tied] = "tie"
    if found.splits["kind"][j] in (SUBSET, EQUALS):
        notes[tied[np.isclose(left[tied], right[best], rtol=SAME, atol=0).all(axis=1)]] = "the best, with sides swapped"
    notes[decrease > decrease[best] + leeway] = PASSED_OVER.get(int(found.splits["kind"][j]), TOO_SMALL)
    notes[np.minimum(sizes(tree, left), sizes(tree, right)) < tree.settings.min_samples_leaf * (1 - SAME)] = TOO_SMALL
    notes[best] = found.obstacles[j] or (why_not_taken(rivals) if found.best == j else "best of this feature")
    return notes


def _listed(rivals: Rivals, entry: int, texts: list[str], branches: Branches) -> tuple[Branches, int]:
    """The place of one of the rivals's splits among the candidates. A new one, such as a subset, is added."""
    text = split_text(rivals, entry)
    if text not in texts:
        texts.append(text)
        branches = Branches(
            np.concatenate([branches.stats, rivals.branches.of(entry)]),
            2 * np.arange(len(texts)),
            np.concatenate([branches.gaps, rivals.branches.gaps[[entry]]]),
            np.append(branches.missing_branch, rivals.branches.missing_branch[entry]),
        )
    return branches, texts.index(text)


def _multiway_columns(
    rivals: Rivals, j: int, codes: np.ndarray, stats: np.ndarray, gaps: np.ndarray, mean: float
) -> Columns:
    categories: Any = rivals.tree.schema.features[j].categories
    texts = [f"= {category_text(categories[int(code)])}" for code in codes]
    if gaps.any():
        texts, stats = [*texts, "is missing"], np.concatenate([stats, [gaps]])
    rows = sizes(rivals.tree, stats)
    return {"split": texts, "rows": rows, "share": ratio(rows, rows.sum())} | _branch_figures(rivals.tree, stats, mean)


def _branch_figures(tree: Tree, stats: np.ndarray, mean: float) -> Columns:
    rows = sizes(tree, stats)
    if not tree.is_classifier:
        return {"rows": rows, "mean": mean + ratio(stats[:, 1], rows), "sse": squared_errors(stats)}
    weighted, mass = stats * tree.class_weight, masses(tree, stats)
    return {"rows": rows, "entropy": ratio(entropies(weighted), mass), "gini": ratio(ginis(weighted), mass)}
