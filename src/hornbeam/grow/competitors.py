"""Every feature's best split at nodes of a fitted tree, found by the search that grows trees.

This file is all that the split tables know of the engine.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.grow.choose import Tests, choose
from hornbeam.grow.columns.histograms import new_workspace
from hornbeam.grow.columns.prepare import neighbour_values
from hornbeam.grow.criteria import BEST_GAIN, BEST_RATIO, ENTROPY, GINI, RELEASE_8, impurities
from hornbeam.grow.grower import Grower, Growth
from hornbeam.grow.level import TEST
from hornbeam.grow.parameters import NO_LIMIT, Parameters, make_parameters
from hornbeam.grow.search.candidates import CANDIDATE, search
from hornbeam.grow.search.selection import MEAN_GAIN_SLACK, NO_FEATURE, mean_gain, select
from hornbeam.grow.search.tally import NO_GAIN
from hornbeam.grow.thresholds import place_thresholds
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.arrays import CUT, ITEM, SPLIT, TIE, UNKNOWN
from hornbeam.tree.tree import Tree

FEATURES_A_BLOCK = 64

# Why a feature does not compete.
PURE = "the node is pure"
ONE_VALUE = "fewer than two values here"
TOO_MANY_BRANCHES = "more branches than max_leaf_nodes"
NOT_REPAID = "no allowed split repays its charge"
TOO_SMALL = "too small a branch"
BELOW_MEAN = "below the mean gain"


@dataclass
class Survey:
    """One node. Every array but `items` has an entry for each feature."""

    splits: np.ndarray  # SPLIT: the best that the rules allow, else the best without them, else a LEAF
    items: np.ndarray
    missing_branch: np.ndarray  # UNKNOWN unless it was learned
    gain: np.ndarray  # by the tree's criterion, times the mass, less any charge; NaN if no split is allowed
    obstacles: list[str]  # empty for a feature that competes
    next_value: np.ndarray  # above a cut
    best: int | None = None  # the feature that growth would take, if no limit stopped it
    stop: str = ""  # the limit that would


class Bud(NamedTuple):
    """A node's rows, ready to search."""

    grower: Grower
    growth: Growth
    rules: Parameters


def entropies(class_mass: np.ndarray) -> np.ndarray:
    """Of each line, times its mass."""
    return impurities(ENTROPY, class_mass)


def ginis(class_mass: np.ndarray) -> np.ndarray:
    """Of each line, times its mass."""
    return impurities(GINI, class_mass)


def survey(tree: Tree, rows: Sample, depth: int, team: Team = ALONE) -> Survey:
    """The competition among a node's rows. Its cuts stand at their lower neighbours, until `place_cuts`."""
    n = len(rows.schema.features)
    found = Survey(
        np.zeros(n, SPLIT), np.empty(0, ITEM), np.full(n, UNKNOWN), np.full(n, np.nan), [PURE] * n, np.zeros(n)
    )
    if len(rows) == 0:
        return found
    grower = Grower(rows, tree.settings, team)
    fewest_categories = min(len(feature.categories) for feature in rows.schema.features)
    rules = make_parameters(tree.settings, float(tree.weight[0]), fewest_categories, grower.target_scale)
    bud = Bud(grower, Growth(grower, *grower.root_rows(team, None, True)), rules)
    buds = bud.growth.stack[0].level.buds
    if not buds["impurity"][0] > 0:
        return found
    buds["is_open"] = True

    candidates = _search(bud, rules, (0, n), team)
    allowed = candidates["gain"] > NO_GAIN
    found.gain[allowed] = candidates["gain"][allowed] / grower.target_scale / grower.target_scale
    found.obstacles = ["" if is_allowed else ONE_VALUE for is_allowed in allowed]
    _compete(bud, candidates, depth, found)
    for obstacle, looser in _loosened(rules):
        barred = np.flatnonzero(candidates["gain"] == NO_GAIN)
        if len(barred):
            again = _search(bud, looser, (int(barred[0]), int(barred[-1]) + 1), team)
            for feature in barred[again["gain"][barred] > NO_GAIN]:
                candidates[feature], found.obstacles[feature] = again[feature], obstacle
    for first in range(0, n, FEATURES_A_BLOCK):
        features = first + np.flatnonzero(candidates["gain"][first : first + FEATURES_A_BLOCK] > NO_GAIN)
        if len(features):
            _name_splits(bud, candidates, features, found)
    return found


def place_cuts(tree: Tree, sample: Sample, surveys: Iterable[Survey]) -> None:
    """Give the cuts their thresholds. An observed one may be a value from anywhere in the sample."""
    cuts = [(found, np.flatnonzero(found.splits["kind"] == CUT)) for found in surveys]
    if not any(len(features) for _, features in cuts):
        return
    thresholds = place_thresholds(
        sample,
        np.concatenate([features for _, features in cuts]),
        np.concatenate([found.splits["threshold"][features] for found, features in cuts]),
        np.concatenate([found.next_value[features] for found, features in cuts]),
        tree.settings.threshold == "observed",
    )
    for found, features in cuts:
        found.splits["threshold"][features], thresholds = thresholds[: len(features)], thresholds[len(features) :]


def _search(bud: Bud, rules: Parameters, features: tuple[int, int], team: Team) -> np.ndarray:
    level, columns, class_weight = bud.growth.stack[0].level, bud.grower.columns, bud.grower.labels.class_weight
    # Where ratios compete the search skips no feature, and it finds the same splits.
    rules = rules._replace(selection=BEST_RATIO) if rules.selection == BEST_GAIN else rules
    candidates = np.zeros((1, len(columns.info)), CANDIDATE)

    def search_span(span: tuple[int, int]) -> None:
        space = new_workspace(columns, len(class_weight))
        search(level, columns, class_weight, rules, (features[0] + span[0], features[0] + span[1]), space, candidates)

    team.over(features[1] - features[0], search_span)
    return candidates[0]


def _compete(bud: Bud, candidates: np.ndarray, depth: int, found: Survey) -> None:
    rules, info, node = bud.rules, bud.grower.columns.info, bud.growth.stack[0].level.buds[0]
    if rules.selection not in (BEST_GAIN, BEST_RATIO):
        slack = MEAN_GAIN_SLACK * node["mass"] if rules.selection == RELEASE_8 else TIE * node["impurity"]
        for feature in np.flatnonzero(candidates["gain"] <= mean_gain(candidates, info, rules) - slack):
            found.obstacles[feature] = found.obstacles[feature] or BELOW_MEAN
    best, score = select(candidates, info, node, rules._replace(min_score=0.0, min_decrease=0.0))
    if best != NO_FEATURE:
        limits = {
            "max_depth": bud.grower.settings.max_depth is not None and depth >= bud.grower.settings.max_depth,
            "too few rows": node["weight"] < rules.min_split,
            "min_gain": score < rules.min_score,
            "min_impurity_decrease": max(candidates["gain"][best], 0.0) < rules.min_decrease,
        }
        found.best, found.stop = int(best), next((limit for limit, stops in limits.items() if stops), "")


def _loosened(rules: Parameters) -> Iterator[tuple[str, Parameters]]:
    """The rules with one obstacle after another taken away."""
    if rules.max_branches != NO_LIMIT:
        yield TOO_MANY_BRANCHES, (rules := rules._replace(max_branches=NO_LIMIT))
    if rules.category_penalty or rules.selection == RELEASE_8:
        yield NOT_REPAID, (rules := rules._replace(category_penalty=0.0, selection=BEST_RATIO))
    if rules.min_leaf:
        yield TOO_SMALL, rules._replace(min_leaf=0.0)


def _name_splits(bud: Bud, candidates: np.ndarray, features: np.ndarray, found: Survey) -> None:
    """Have the engine turn candidates into tests, by giving each a copy of the node in which it has no rival."""
    level, columns, class_weight = bud.growth.stack[0].level, bud.grower.columns, bud.grower.labels.class_weight
    n = len(features)
    copies = level._replace(buds=level.buds.repeat(n), stats=level.stats.repeat(n, axis=0))
    alone = np.empty((n, len(candidates)), CANDIDATE)
    alone["gain"] = NO_GAIN
    alone[np.arange(n), features] = candidates[features]
    tests, items = np.zeros(n, TEST), np.empty(columns.info["n_values"][features].sum(), ITEM)
    rules = bud.rules._replace(selection=BEST_GAIN, min_score=0.0, min_decrease=0.0)
    space, filled = new_workspace(columns, len(class_weight)), np.zeros(1, np.int64)
    choose(copies, columns, class_weight, rules, alone, space, Tests(tests, items, filled))

    tests["first_item"] += len(found.items)
    for field in ("kind", "flipped", "feature", "threshold", "first_item", "n_items"):
        found.splits[field][features] = tests[field]
    found.items = np.append(found.items, items[: filled[0]])
    found.missing_branch[features] = copies.buds["missing_branch"]
    cuts = tests[tests["kind"] == CUT]
    found.splits["threshold"][cuts["feature"]] = neighbour_values(
        bud.grower.sample, columns, cuts["feature"], cuts["low"]
    )
    found.next_value[cuts["feature"]] = neighbour_values(bud.grower.sample, columns, cuts["feature"], cuts["high"])
