"""What a report says of the tree itself."""

import datetime
import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec

from hornbeam import __version__
from hornbeam.algorithms import ALGORITHMS
from hornbeam.data.wording import (
    categories_text,
    category_text,
    count_text,
    enumerated,
    printable,
    rows_text,
    with_semicolons,
)
from hornbeam.explain.notes import monotonic_notes
from hornbeam.language import tr
from hornbeam.tree.model_file.conversion import to_saved
from hornbeam.tree.tree import Tree
from hornbeam.validate.documents.content import Facts

# Settings that are worded apart, or as part of another.
APART = ("algorithm", "max_pruned_leaves", "monotonic", "monotonic_class", "pruning", "class_weight", "has_costs")
MOST_LEVELS = 50


def summary_facts(tree: Tree) -> Facts:
    names, title = tree.schema.names, ALGORITHMS[tree.settings.algorithm].title
    tested, untested = (
        [name for j, name in enumerate(names) if (j in tree.used_features) == each] for each in (True, False)
    )
    leaves = count_text(tree.n_leaves, "leaf", "leaves")
    pairs: list[tuple[str, str | int]] = [(tr("Target"), printable(tree.schema.target))]
    if tree.event is not None:
        pairs += [(tr("Event"), printable(tree.classes.item(tree.event)))]
    pairs += [
        (tr("Tree"), tr("{algorithm}, {leaves}, depth {depth}", algorithm=title, leaves=leaves, depth=tree.depth)),
        (tr("Training rows"), rows_text(tree.rows.item(0))),
        (tr("Columns tested"), enumerated(map(printable, tested)) or tr("none")),
        (tr("Offered, but not tested"), enumerated(map(printable, untested)) or tr("none")),
        (tr("Edits"), len(tree.edit_texts) or tr("none")),
        (tr("SHA-256 of the model"), hashlib.sha256(msgspec.json.encode(to_saved(tree))).hexdigest()),
        (tr("Written"), tr("{date}, by hornbeam {version}", date=datetime.date.today(), version=__version__)),
    ]
    return Facts("", pairs)


def setting_facts(tree: Tree) -> Facts:
    """By the parameters' own names. A limit that was not set is not listed."""
    settings = tree.settings
    values = ((each.name, getattr(settings, each.name), each.default) for each in msgspec.structs.fields(settings))
    given = {name: value for name, value, default in values if value != default} | {"seed": settings.seed}
    if settings.is_chaid:
        del given["criterion"]  # which chose none of its splits
    if settings.max_pruned_leaves:
        given["max_leaf_nodes"] = settings.max_pruned_leaves
    plain = [(name, _value_text(value)) for name, value in given.items() if name not in APART]
    return Facts("", [("algorithm", ALGORITHMS[settings.algorithm].title), *plain, *_worded_apart(tree)])


def _worded_apart(tree: Tree) -> Iterator[tuple[str, str]]:
    settings, decision = tree.settings, tree.decision
    if pruning := settings.pruning:
        params = ({} if pruning.alpha is None else {"alpha": pruning.alpha}) | dict(pruning.params)
        yield "prune", with_semicolons([pruning.name, *(f"{name} = {_value_text(v)}" for name, v in params.items())])
    else:
        yield "prune", tr("none recorded")
    labels = [category_text(label) for label in tree.schema.classes or ()]
    if settings.monotonic:
        signs = with_semicolons(f"{printable(tree.schema.names[j])} = {sign}" for j, sign in settings.monotonic)
        yield from (("monotonic_cst", signs), *(("", note) for note in monotonic_notes(tree)))
    for feature in (tree.schema.features[j] for j in sorted(tree.used_features)):
        if feature.ordered:
            yield "ordered", f"{printable(feature.name)} = {categories_text(feature.categories, MOST_LEVELS)}"
    if settings.class_weight:
        yield "class_weight", with_semicolons(f"{labels[k]} = {settings.class_weight[k]:.6g}" for k in tree.class_order)
    if decision.has_costs:
        by_class = [f"{labels[k]} = {decision.costs[k]:.12g}" for k in tree.class_order if decision.costs]
        by_pair = [
            tr("{actual} predicted as {predicted} = {cost:.12g}", actual=labels[a], predicted=labels[b], cost=cost)
            for a, b, cost in decision.pair_costs
        ]
        yield "costs", with_semicolons(by_class + by_pair)


def _value_text(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else printable(value)
