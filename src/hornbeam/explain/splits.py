"""The split table: the textbook's working at any node."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import msgspec

from hornbeam.annotations import Model, returns_frame_like_X
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.table import Sample
from hornbeam.errors import HornbeamError, suggestion
from hornbeam.explain.candidates import list_candidates
from hornbeam.explain.competing_splits import CompetingSplits, SplitWords, competitor_columns, score_competitors
from hornbeam.explain.frames import Columns, as_frame
from hornbeam.explain.information_value import information_values
from hornbeam.grow.competitors import find_competitors, place_cuts
from hornbeam.language import Lang, speaking
from hornbeam.runtime import jit
from hornbeam.runtime.threads import ALONE, Team, count_threads
from hornbeam.tree.reach import node_number, rows_at
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import Relearnt, relearn

CELLS_FOR_THREADS = 100_000
UNCOMPILED_SECONDS_A_CELL = 2e-5


@returns_frame_like_X
def split_table(
    model: Model,
    X: Any,
    y: Any,
    node: int = 0,
    *,
    feature: str | None = None,
    sample_weight: Any = None,
    exposure: Any = None,
    lang: Lang | None = None,
) -> Any:
    """A row for each feature that X has: its best `split` of the rows that reach the node, and that split's scores.

    `score` is the figure by which the tree chooses, after any `charge`. `chosen` marks the tree's own split, and
    `note` says why another did not win. For two classes, `information_value` is that of the whole column among
    these rows. With `feature`, the rows are that feature's candidate splits instead.
    """
    tree = tree_of(model)
    node = node_number(tree, node)
    if feature is not None and feature not in tree.schema.names:
        raise HornbeamError(f"The model has no feature {feature!r}.{suggestion(feature, tree.schema.names)}")
    tree, sample, features = relearn(tree, LabelledRows(X, y, sample_weight, exposure))
    if feature is not None and tree.schema.names.index(feature) not in features:
        raise HornbeamError(f"The rows have no column {feature!r}, so it has no splits to list.")
    sample = _with_unseen_class(sample)
    ((_, rows),) = reached = list(rows_at(tree, sample, [node]))
    (competing,) = competing_at(tree, sample, reached, getattr(model, "n_jobs", None))
    with speaking(lang):
        if feature is not None:
            return as_frame(X, list_candidates(competing, sample, rows, tree.schema.names.index(feature)).columns)
        of_columns = {"information_value": information_values(rows)} if len(tree.schema.classes or ()) == 2 else {}
        return as_frame(X, competitor_columns(competing, features, of_columns=of_columns))


def split_tables(relearnt: Relearnt, nodes: Iterable[int], words: SplitWords) -> dict[int, Columns]:
    """The columns of `split_table` at many nodes, from one routing of the rows."""
    tree, sample = relearnt.tree, _with_unseen_class(relearnt.sample)
    by_node = competing_at(tree, sample, rows_at(tree, sample, list(nodes)))
    return {competing.node: competitor_columns(competing, relearnt.features, words) for competing in by_node}


def competing_at(
    tree: Tree, sample: Sample, reached: Iterable[tuple[int, Sample]], n_jobs: int | None = None
) -> list[CompetingSplits]:
    """At each node, among the rows that `rows_at` gives it."""
    by_node, settings = [], tree.settings
    if settings.class_weight and sample.schema.classes != tree.schema.classes:
        settings = msgspec.structs.replace(settings, class_weight=(*settings.class_weight, 1.0))
    objective = settings.objective(sample.schema)
    with Team(count_threads(n_jobs)) as team:
        for node, rows in reached:
            cells = len(rows) * len(tree.schema.features)
            jit.expect(cells * UNCOMPILED_SECONDS_A_CELL)
            own_team = team if cells > CELLS_FOR_THREADS else ALONE
            found = find_competitors(rows, settings, int(tree.depths[node]), tree.weight.item(0), own_team)
            by_node.append(score_competitors(tree, node, rows, objective, found))
    place_cuts(tree, sample, [competing.found for competing in by_node])
    for competing in by_node:
        competing.splits["threshold"][: len(competing.found.splits)] = competing.found.splits["threshold"]
    return by_node


def _with_unseen_class(sample: Sample) -> Sample:
    """Labels that training never saw count together as one more class."""
    classes = sample.schema.classes
    if classes is None or sample.target.max() < len(classes):
        return sample
    return replace(sample, schema=msgspec.structs.replace(sample.schema, classes=(*classes, "unseen")))
