"""Every feature's best split at a node of a fitted tree, found by opening that node to growth.

This file is all that the split tables know of the engine.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.grow.choose import Tests
from hornbeam.grow.columns.prepare import neighbour_values
from hornbeam.grow.grower import Grower, OpenNode
from hornbeam.grow.growth import Growth
from hornbeam.grow.level import TEST, Level, Origin
from hornbeam.grow.merging.merged_tests import most_significant
from hornbeam.grow.parameters import BEST_GAIN, BEST_RATIO, NO_LIMIT, RELEASE_8, Parameters
from hornbeam.grow.search.candidate import CANDIDATE, NO_GAIN
from hornbeam.grow.search.selection import NO_FEATURE, least_competing_gain, select
from hornbeam.language import marked
from hornbeam.runtime.threads import ALONE, Team
from hornbeam.tree.arrays import CUT, ITEM, LEAF, SPLIT, UNKNOWN
from hornbeam.tree.banding import restore_bounds
from hornbeam.tree.settings import Settings
from hornbeam.tree.thresholds import place_thresholds
from hornbeam.tree.tree import Tree

FEATURES_A_BLOCK = 64

# Why a feature does not compete.
PURE = marked("the node is pure")
ONE_VALUE = marked("fewer than two values here")
TOO_MANY_BRANCHES = marked("more branches than max_leaf_nodes")
NOT_REPAID = marked("no allowed split repays its charge")
TOO_SMALL = marked("too small a branch")
AGAINST_TREND = marked("against its monotonic constraint")
BELOW_MEAN = marked("below the mean gain")
TOO_RARE = marked("too many categories for its rows")


@dataclass
class Competitors:
    """At one node. Every array but `items` has an entry for each feature. Under CHAID, a gain is a logworth."""

    splits: np.ndarray  # SPLIT: the best that the settings allow, else the best without them, else a LEAF
    items: np.ndarray
    kinds: np.ndarray  # of the candidate that each was
    missing_branch: np.ndarray  # UNKNOWN unless it was learned
    gain: np.ndarray  # by the tree's criterion, times the mass, less any charge; NaN if no split is allowed
    obstacles: list[str]  # empty for a feature that competes
    next_value: np.ndarray  # above a cut
    best: int | None = None  # the feature that growth would take, if no limit stopped it
    stop: str = ""  # the limit that would


def find_competitors(
    rows: Sample, settings: Settings, depth: int, total_weight: float, team: Team = ALONE
) -> Competitors:
    """Among a node's rows. Their cuts, but for CHAID's, stand at their lower neighbours until `place_cuts`."""
    n = len(rows.schema.features)
    no_splits = np.zeros(n, SPLIT), np.empty(0, ITEM), np.full(n, LEAF), np.full(n, UNKNOWN)
    found = Competitors(*no_splits, np.full(n, np.nan), [PURE] * n, np.zeros(n))
    if len(rows) == 0:
        return found
    grower = Grower(replace(rows, table=rows.table.written_out()), settings, team)
    growth = grower.open([OpenNode(origin=Origin(depth))], team, total_weight=total_weight, last=True)
    level = growth.stack[0].level
    if not level.nodes["impurity"][0] > 0:
        return found
    level.nodes["is_open"] = True
    if settings.is_chaid:
        _merge_each(growth, level, found, team)
        return found

    candidates = _search(growth, level, growth.parameters, np.ones(n, bool), team)
    allowed = candidates["gain"] > NO_GAIN
    found.gain[allowed] = grower.objective.unscaled(candidates["gain"][allowed])
    found.obstacles = ["" if is_allowed else ONE_VALUE for is_allowed in allowed]
    _compete(growth, level, candidates, found)
    for obstacle, looser in _loosened(growth.parameters):
        if (is_barred := candidates["gain"] == NO_GAIN).any():
            again = _search(growth, level, looser, is_barred, team)
            for feature in np.flatnonzero(again["gain"] > NO_GAIN):
                candidates[feature], found.obstacles[feature] = again[feature], obstacle
    _name_all(growth, level, growth.parameters, candidates, found)
    return found


def place_cuts(tree: Tree, sample: Sample, at_nodes: Iterable[Competitors]) -> None:
    """Give the cuts their thresholds. An observed one may be a value from anywhere in the sample."""
    cuts = [(found, np.flatnonzero(found.splits["kind"] == CUT)) for found in at_nodes]
    if tree.settings.is_chaid or not any(len(features) for _, features in cuts):
        return
    thresholds = place_thresholds(
        sample.schema,
        sample.table.columns,
        np.concatenate([features for _, features in cuts]),
        np.concatenate([found.splits["threshold"][features] for found, features in cuts]),
        np.concatenate([found.next_value[features] for found, features in cuts]),
        tree.settings.threshold,
    )
    for found, features in cuts:
        found.splits["threshold"][features], thresholds = thresholds[: len(features)], thresholds[len(features) :]


def _search(growth: Growth, level: Level, parameters: Parameters, wanted: np.ndarray, team: Team) -> np.ndarray:
    # Where ratios compete the search skips no feature, and it finds the same splits.
    parameters = parameters._replace(selection=BEST_RATIO) if parameters.selection == BEST_GAIN else parameters
    return growth.search(parameters, team, level, wanted[None])[0]


def _compete(growth: Growth, level: Level, candidates: np.ndarray, found: Competitors) -> None:
    parameters, info, node = growth.parameters, growth.columns.info, level.nodes[0]
    for feature in np.flatnonzero(candidates["gain"] <= least_competing_gain(candidates, info, node, parameters)):
        found.obstacles[feature] = found.obstacles[feature] or BELOW_MEAN
    best, score = select(candidates, info, node, parameters._replace(min_score=0.0, min_decrease=0.0))
    if best != NO_FEATURE:
        limits = {
            "min_gain": score < parameters.min_score,
            "min_impurity_decrease": max(candidates["gain"][best], 0.0) < parameters.min_decrease,
        }
        found.best, found.stop = int(best), _first_limit(growth, level, limits)


def _first_limit(growth: Growth, level: Level, on_the_split: dict[str, bool]) -> str:
    node, max_depth = level.nodes[0], growth.setup.settings.max_depth
    on_the_node = {
        "max_depth": max_depth is not None and node["depth"] >= max_depth,
        "too few rows": growth.criterion.node_size(node["weight"], level.sums[0]) < growth.parameters.min_split,
    }
    return next((limit for limit, stops in (on_the_node | on_the_split).items() if stops), "")


def _merge_each(growth: Growth, level: Level, found: Competitors, team: Team) -> None:
    """A feature whose groups are all too small shows those that it would have without that limit."""
    parameters, sample = growth.parameters, growth.setup.sample
    candidates = _search(growth, level, parameters, np.ones(len(found.gain), bool), team)
    gains, is_allowed = candidates["gain"].copy(), candidates["gain"] > NO_GAIN
    _name_all(growth, level, parameters, candidates, found)
    looser = parameters._replace(min_leaf=0.0)
    _name_all(growth, level, looser, _search(growth, level, looser, ~is_allowed, team), found)
    restore_bounds(found.splits, found.items, sample.schema)
    found.gain[is_allowed], found.obstacles = gains[is_allowed] / math.log(10), [""] * len(gains)
    for j in np.flatnonzero(~is_allowed):
        has_levels = len(np.unique(sample.table.columns[j])) > 1
        found.obstacles[j] = TOO_SMALL if found.splits["kind"][j] != LEAF else TOO_RARE if has_levels else ONE_VALUE
    if (best := most_significant(gains, parameters._replace(log_alpha_split=0.0))) != NO_FEATURE:
        is_chance = most_significant(gains, parameters) == NO_FEATURE
        found.best, found.stop = int(best), _first_limit(growth, level, {"alpha_split": is_chance})


def _loosened(parameters: Parameters) -> Iterator[tuple[str, Parameters]]:
    """The parameters with one obstacle after another taken away."""
    if parameters.max_branches != NO_LIMIT:
        yield TOO_MANY_BRANCHES, (parameters := parameters._replace(max_branches=NO_LIMIT))
    if parameters.category_penalty or parameters.cut_penalty or parameters.selection == RELEASE_8:
        yield (
            NOT_REPAID,
            (parameters := parameters._replace(category_penalty=0.0, cut_penalty=0.0, selection=BEST_RATIO)),
        )
    if parameters.min_leaf or parameters.min_mass:
        yield TOO_SMALL, (parameters := parameters._replace(min_leaf=0.0, min_mass=0.0))
    if parameters.trends.any():
        yield AGAINST_TREND, parameters._replace(trends=np.zeros_like(parameters.trends))


def _name_all(growth: Growth, level: Level, parameters: Parameters, candidates: np.ndarray, found: Competitors) -> None:
    any_split = parameters._replace(selection=BEST_GAIN, min_score=0.0, min_decrease=0.0, log_alpha_split=0.0)
    for first in range(0, len(candidates), FEATURES_A_BLOCK):
        features = first + np.flatnonzero(candidates["gain"][first : first + FEATURES_A_BLOCK] > NO_GAIN)
        if len(features):
            _name_splits(growth, level, any_split, candidates, features, found)


def _name_splits(
    growth: Growth,
    level: Level,
    parameters: Parameters,
    candidates: np.ndarray,
    features: np.ndarray,
    found: Competitors,
) -> None:
    """Have the engine turn candidates into tests, by giving each a copy of the node in which it has no rival."""
    n, columns = len(features), growth.columns
    copies = Level(level.nodes.repeat(n), level.stats.repeat(n, axis=0), level.sums.repeat(n, axis=0), level.rows)
    alone = np.empty((n, len(candidates)), CANDIDATE)
    alone["gain"] = NO_GAIN
    alone[np.arange(n), features] = candidates[features]
    tests, items, filled = named = Tests(
        np.zeros(n, TEST), np.empty(columns.info["n_values"][features].sum(), ITEM), np.zeros(1, np.int64)
    )
    growth.choose(copies, parameters, alone, named)

    tests["first_item"] += len(found.items)
    for field in ("kind", "others", "feature", "threshold", "first_item", "n_items"):
        found.splits[field][features] = tests[field]
    found.items = np.append(found.items, items[: filled[0]])
    found.kinds[features], found.missing_branch[features] = candidates["kind"][features], copies.nodes["missing_branch"]
    cuts, sample = tests[candidates["kind"][features] == CUT], growth.setup.sample
    found.splits["threshold"][cuts["feature"]] = neighbour_values(sample, columns, cuts["feature"], cuts["low"])
    found.next_value[cuts["feature"]] = neighbour_values(sample, columns, cuts["feature"], cuts["high"])
