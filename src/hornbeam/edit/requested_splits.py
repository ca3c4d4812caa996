"""From what a person asks for, a feature's best split or some cuts or groups, to a division of a node's rows."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam.data.column import is_gap, plain
from hornbeam.data.matrix import encode_rows
from hornbeam.data.schema import Feature, Schema, Value
from hornbeam.data.spelling.labels import LabelTable
from hornbeam.data.table import Sample
from hornbeam.data.wording import categories_text, threshold_text
from hornbeam.edit.division import Division, by_cuts, by_groups, by_presence, known_weights, present_codes
from hornbeam.edit.editor import Editor
from hornbeam.errors import HornbeamError, suggestion
from hornbeam.grow.competitors import AGAINST_TREND, find_competitors, place_cuts
from hornbeam.language import speaking
from hornbeam.tree.arrays import LEAF, UNKNOWN
from hornbeam.tree.model_file.soundness import MAX_DAYS


def best_division(editor: Editor, node: int, rows: Sample, j: int) -> Division:
    """The best that the tree's limits allow, or else the best without them."""
    tree = editor.counted
    found = find_competitors(rows, tree.settings, tree.depths.item(node), tree.weight.item(0))
    if found.splits["kind"][j] == LEAF or found.obstacles[j] == AGAINST_TREND:
        raise HornbeamError(f"Node {node} has no split on {tree.schema.names[j]!r}: {found.obstacles[j]}.")
    place_cuts(tree, editor.sample, [found])
    return Division(found.splits[j : j + 1], found.items, found.missing_branch.item(j))


def requested_division(feature: Feature, j: int, at: Any, rows: Sample) -> Division:
    """None among the cuts gives gaps a branch of their own. In a group, it sends them with that group."""
    entries = list(at) if _is_list(at) else [at]
    if not entries or any(_is_list(entry) and not len(entry) for entry in entries):
        raise HornbeamError(f"at must hold a cut or a category of {feature.name!r} in each of its lists, not {at!r}.")
    has_groups = any(map(_is_list, entries))
    if feature.kind != "category" and has_groups:
        raise HornbeamError(f"{feature.name!r} holds {feature.kind}s, so at must be a cut or a list of cuts.")
    if feature.kind == "category" and (has_groups or not feature.ordered):
        return _grouped(feature, j, [list(entry) if _is_list(entry) else [entry] for entry in entries], rows)
    given = [entry for entry in entries if not is_gap(entry)]
    if not given:
        return by_presence(j)
    cuts = sorted(_code_of(feature, cut) if feature.categories else cut_value(feature, cut) for cut in given)
    if twice := [low for low, high in pairwise(cuts) if low == high]:
        raise HornbeamError(f"The cut {_cut_text(feature, twice[0])} of {feature.name!r} is given twice.")
    return by_cuts(j, cuts, UNKNOWN if len(given) == len(entries) else len(cuts) + 1)


def check_sides(editor: Editor, node: int, rows: Sample, division: Division) -> None:
    """Refuse a branch that no row would take."""
    feature, weights = rows.schema.features[division.feature], known_weights(editor.tree, division, rows)
    if not (empty := np.flatnonzero(weights[: max(division.n_branches, division.missing + 1)] == 0).tolist()):
        return
    if empty[0] == division.n_branches:
        side = "is missing"
    elif feature.categories:
        with speaking("en"):
            side = f"is in {categories_text(groups_of(feature, division)[empty[0]], 5)}"
    elif division.cuts:
        low, high = [None, *division.cuts, None][empty[0] :][:2]
        ends = (("above", low), ("at most", high))
        side = "is " + " and ".join(f"{word} {threshold_text(feature, end)}" for word, end in ends if end is not None)
    else:
        side = "is present"
    raise HornbeamError(f"That split leaves a side empty: node {node} has no row in which {feature.name!r} {side}.")


def groups_of(feature: Feature, division: Division) -> tuple[tuple[Value, ...], ...]:
    branches = division.branches_of(len(feature.categories))
    codes = (np.flatnonzero(branches == branch).tolist() for branch in range(division.n_branches))
    return tuple(tuple(feature.categories[code] for code in own) for own in codes)


def _of_branches(feature: Feature, j: int, branches: np.ndarray, missing: int) -> Division:
    """With a branch for each category code. Ordered categories whose groups are runs are cut, in their order."""
    listed = np.flatnonzero(branches != UNKNOWN)
    changes = np.flatnonzero(np.diff(branches[listed]))
    if not feature.ordered or len(changes) != branches.max() or not len(changes):
        return by_groups(j, branches, missing)
    order = branches[listed[np.append(changes, -1)]].tolist()
    cuts = ((listed[changes] + listed[changes + 1]) // 2).astype(float).tolist()
    return by_cuts(j, cuts, order.index(missing) if missing in order else missing)


def _grouped(feature: Feature, j: int, groups: list[list[Any]], rows: Sample) -> Division:
    """The node's categories that no group names make one more."""
    branches, missing, n_branches = np.full(len(feature.categories), UNKNOWN), [], 0
    for group in groups:
        named = [category for category in group if not is_gap(category)]
        missing += [n_branches if named else None] * (len(group) - len(named))
        for category in named:
            if branches[code := int(_code_of(feature, category))] not in (UNKNOWN, n_branches):
                raise HornbeamError(f"The category {feature.categories[code]!r} of {feature.name!r} is in two groups.")
            branches[code] = n_branches
        n_branches += bool(named)
    if len(set(missing)) > 1:
        raise HornbeamError(f"The gaps of {feature.name!r} are in two groups.")
    if not n_branches:
        return by_presence(j)
    present = present_codes(rows, j)
    branches[present[branches[present] == UNKNOWN]] = n_branches
    n_branches = int(branches.max()) + 1
    if n_branches + (missing == [None]) < 2:
        raise HornbeamError(f"That split leaves a side empty: one group has all the node's values of {feature.name!r}.")
    gaps = UNKNOWN if not missing else n_branches if missing[0] is None else missing[0]
    return _of_branches(feature, j, branches, gaps)


def _is_list(entry: Any) -> bool:
    return np.iterable(entry) and not isinstance(entry, str | bytes)


def _code_of(feature: Feature, category: Any) -> float:
    if (code := LabelTable(feature).code(category)) < 0:
        hint = suggestion(category, feature.categories)
        raise HornbeamError(f"{feature.name!r} has no category {plain(category)!r}.{hint}")
    return float(code)


def cut_value(feature: Feature, cut: Any) -> float:
    """A number or a date, read as a cell of the column would be."""
    try:
        number = encode_rows(Schema((feature,), True, "", None), {feature.name: [cut]}).item()
    except HornbeamError:
        number = math.nan
    if not abs(number) < (MAX_DAYS if feature.kind == "date" else math.inf):
        raise HornbeamError(f"A cut of {feature.name!r} must be a finite {feature.kind}, not {cut!r:.60}.")
    return number


def _cut_text(feature: Feature, cut: float) -> str:
    return repr(feature.categories[int(cut)]) if feature.categories else threshold_text(feature, cut)
