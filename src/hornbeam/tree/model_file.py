"""The model file: versioned JSON, checked in full before any kernel sees it. docs/model-file.md describes it."""

import math
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from hornbeam.data.schema import MAX_CATEGORIES, MAX_CLASSES, Schema
from hornbeam.errors import HornbeamError
from hornbeam.runtime.atomic import replacing
from hornbeam.tree import arrays
from hornbeam.tree.arrays import EVERY_BRANCH, ITEM, NODE, SPLIT, Routes
from hornbeam.tree.settings import CLASS_CRITERIA, Count, PruningPath, Settings
from hornbeam.tree.sums import child_sums
from hornbeam.tree.tree import Tree, tree_of

FORMAT = "hornbeam"
VERSION = 1
MAX_BYTES = 1 << 30
MAX_PIPED_BYTES = 1 << 26  # a pipe states no size, and may never end
MAX_DAYS = 1e8  # about the range of a microsecond clock

KINDS = {
    "cut": arrays.CUT,
    "subset": arrays.SUBSET,
    "equals": arrays.EQUALS,
    "multiway": arrays.MULTIWAY,
    "present": arrays.PRESENT,
    "linear": arrays.LINEAR,
}
KIND_NAMES = {kind: name for name, kind in KINDS.items()}
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e301)]


class Part(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class SavedSplit(Part):
    kind: Literal["cut", "subset", "equals", "multiway", "present", "linear"]
    feature: Count
    threshold: float | None = 0.0  # null is minus infinity
    flipped: bool = False
    items: tuple[tuple[Count, float], ...] = ()
    score: float = 0.0


class SavedNode(Part):
    weight: Amount
    stats: tuple[float, ...]
    impurity: Amount = 0.0
    splits: tuple[SavedSplit, ...] = ()  # its own, and then its surrogates
    missing: Count | None = None  # null is every branch


class Header(msgspec.Struct):
    format: str
    version: int


class Model(Header, forbid_unknown_fields=True):
    schema: Schema
    settings: Settings
    nodes: list[SavedNode]
    path: PruningPath | None = None


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator's tree, or a Tree, as JSON. If that fails, an earlier file stays whole."""
    tree = tree_of(model)
    try:
        text = msgspec.json.encode(Model(FORMAT, VERSION, tree.schema, tree.settings, _nodes_of(tree), tree.path))
    except UnicodeError as error:
        raise HornbeamError(f"A name or category of the model is not valid Unicode: {error}.") from None
    if len(text) > MAX_BYTES:
        raise HornbeamError(f"The model takes {len(text):,} bytes; the limit for a file is {MAX_BYTES:,}. Prune it.")
    with replacing(path) as file:
        file.write(text)


def load(path: str | os.PathLike[str]) -> Tree:
    """Read a tree that `save` wrote."""
    with Path(path).expanduser().open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_BYTES:
            raise HornbeamError(f"{path} is larger than a model file may be ({MAX_BYTES:,} bytes).")
        text = file.read(size or MAX_PIPED_BYTES)
    try:
        header = msgspec.json.decode(text, type=Header)
        _require(header.format == FORMAT, f"its format is {header.format!r}")
        if header.version > VERSION:
            raise HornbeamError(f"{path} is in format version {header.version}, which needs a newer hornbeam.")
        _require(header.version == VERSION, f"there is no format version {header.version}")
        return _tree_from(msgspec.json.decode(text, type=Model))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HornbeamError(f"{path} is damaged, or is not a hornbeam model: {error}.") from None


def _nodes_of(tree: Tree) -> list[SavedNode]:
    items = tree.routes.items.tolist()

    def split(
        kind: int, flipped: int, feature: int, threshold: float, first: int, count: int, score: float
    ) -> SavedSplit:
        own_items = tuple(items[first : first + count])
        return SavedSplit(KIND_NAMES[kind], feature, threshold, bool(flipped), own_items, score)  # type: ignore[arg-type]

    surrogates = [split(*record) for record in tree.routes.surrogates.tolist()]
    nodes = []
    columns = (tree.nodes, tree.routes.splits, tree.weight, tree.stats, tree.impurity)
    for record, own, weight, stats, impurity in zip(*(column.tolist() for column in columns), strict=True):
        _, _, n_children, missing, first, count = record
        splits = (split(*own), *surrogates[first : first + count]) if n_children else ()
        nodes.append(SavedNode(weight, tuple(stats), impurity, splits, None if missing == EVERY_BRANCH else missing))
    return nodes


def _tree_from(model: Model) -> Tree:
    """A node's children follow from the breadth-first order, so no file can describe a loop or a shared node."""
    schema = model.schema
    _check_header(model)
    parents: list[int] = [-1]
    records, splits, surrogates, items = [], [], [], []  # type: ignore[var-annotated]

    def split_record(split: SavedSplit) -> tuple[Any, ...]:
        threshold = -math.inf if split.threshold is None else split.threshold
        first = len(items) if split.items else 0
        items.extend(split.items)
        return KINDS[split.kind], split.flipped, split.feature, threshold, first, len(split.items), split.score

    for number, node in enumerate(model.nodes):
        _require(number < len(parents), f"node {number} has no parent")
        _require(len(node.stats) == len(schema.classes or [0]), f"node {number} has the wrong number of stats")
        if not node.splits:
            records.append((parents[number], 0, 0, EVERY_BRANCH, 0, 0))
            splits.append((arrays.LEAF, 0, 0, 0.0, 0, 0, 0.0))
            continue
        n_children = _check_splits(node, schema, number)
        _require(len(parents) + n_children <= len(model.nodes), f"node {number} lacks children")
        missing = EVERY_BRANCH if node.missing is None else node.missing
        records.append((parents[number], len(parents), n_children, missing, len(surrogates), len(node.splits) - 1))
        parents.extend([number] * n_children)
        splits.append(split_record(node.splits[0]))
        surrogates.extend(map(split_record, node.splits[1:]))

    weight = np.array([node.weight for node in model.nodes])
    tables = (np.array(records, NODE), np.array(splits, SPLIT), np.array(surrogates, SPLIT), np.array(items, ITEM))
    stats, impurity = np.array([node.stats for node in model.nodes]), np.array([node.impurity for node in model.nodes])
    tree = Tree(schema, model.settings, Routes(*tables, weight), stats, impurity, model.path)
    _check_weights(tree)
    return tree


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise msgspec.DecodeError(fault)


def _check_header(model: Model) -> None:
    schema, settings, path, classes = model.schema, model.settings, model.path, model.schema.classes
    _require(model.nodes and schema.features, "it has no nodes or no features")
    _require(len(set(schema.names)) == len(schema.names), "two features have one name")
    for feature in schema.features:
        categories = feature.categories
        _require(len(set(categories)) == len(categories) <= MAX_CATEGORIES, f"{feature.name!r} has bad categories")
        _require(feature.kind == "category" or not categories, f"{feature.name!r} cannot have categories")
    if classes is not None:
        _require(0 < len(set(classes)) == len(classes) <= MAX_CLASSES, "its classes are not distinct")
        _require(len({isinstance(label, str) for label in classes}) == 1, "its classes mix numbers and text")
    criteria = ("squared_error",) if classes is None else CLASS_CRITERIA[settings.algorithm]
    _require(settings.criterion in criteria, "its criterion does not suit its target")
    is_multiway = settings.categorical_split == "multiway"
    _require(is_multiway == (settings.algorithm != "cart"), "its settings do not suit its algorithm")
    _require(not is_multiway or (classes and settings.missing != "surrogate"), "its settings do not suit its algorithm")
    _require(len(settings.class_weight) in (0, len(classes or ())), "it has the wrong number of class weights")
    if path:
        columns = (path.alpha, path.n_leaves, path.cost, path.cv_error, path.cv_se)
        _require(len({len(column) for column in columns if column is not None}) == 1, "its path is ragged")
        _require(0 <= (path.chosen or 0) < len(path.alpha), "its path has no such row")
        _require((path.cv_error is None) == (path.cv_se is None), "its path has errors without standard errors")


def _check_splits(node: SavedNode, schema: Schema, number: int) -> int:
    """Returns the number of children."""
    n_children = 2
    for split in node.splits:
        fault = f"node {number} has a bad {split.kind} split"
        _require(split.feature < len(schema.features), fault)
        feature, keys = schema.features[split.feature], [key for key, _ in split.items]
        _require(bool(keys) == (split.kind in ("subset", "linear")) and keys == sorted(set(keys)), fault)
        _require(split.kind in ("cut", "linear") or not split.flipped, fault)
        if split.kind == "linear":
            _require(
                keys[-1] < len(schema.features) and all(schema.features[key].kind == "number" for key in keys), fault
            )
        elif split.kind == "subset":
            _require(keys[-1] < len(feature.categories) and {branch for _, branch in split.items} <= {0, 1}, fault)
        elif split.kind == "multiway":
            n_children = len(feature.categories)
            _require(n_children > 1 and len(node.splits) == 1, fault)
        elif split.kind == "equals":
            _require(split.threshold is not None and split.threshold % 1 == 0, fault)
            _require(0 <= (split.threshold or 0) < len(feature.categories), fault)
        elif split.kind == "present":
            _require(node.missing == 1 and len(node.splits) == 1, fault)
        elif feature.kind == "date":
            _require(split.threshold is not None and abs(split.threshold) < MAX_DAYS, fault)
    _require((node.missing or 0) < n_children, f"node {number} sends gaps to a branch that it lacks")
    return n_children


def _check_weights(tree: Tree) -> None:
    weight, is_inner = tree.weight, ~tree.is_leaf
    _require(weight.max() < 1e100 and np.abs(tree.stats).max() < 1e200, "its counts are out of range")
    if tree.is_classifier:
        _require(tree.stats.min() >= 0 and tree.class_weight.max() < 1e100, "its counts are out of range")
        _require(np.allclose(tree.stats.sum(axis=1), weight, rtol=1e-9, atol=0), "a node's counts do not add up")
    _require(tree.mass[0] > 0 and tree.mass[is_inner].all(), "a node with no rows is split")
    totals = child_sums(tree.nodes, weight)[is_inner]
    _require(np.allclose(totals, weight[is_inner], rtol=1e-9, atol=0), "a node's children do not add up to it")
