"""The parts of a working, in order: the method, growth, pruning, and the tree that results."""

import numpy as np

from hornbeam.data.identifiers import MANY_ROWS, distinct_rows
from hornbeam.data.table import Sample
from hornbeam.data.wording import count_text, printable
from hornbeam.errors import HornbeamError
from hornbeam.explain.splits import competing_at
from hornbeam.language import tr, tr_in
from hornbeam.prune import EarlyStopping
from hornbeam.solution.chaid_choice import ChaidChoice, chaid_method
from hornbeam.solution.document import Blocks, Heading
from hornbeam.solution.formula import Equation, Symbol, fraction, log2, total
from hornbeam.solution.naming import NodeNames, listed, row_numbers_text, symbols_for_names
from hornbeam.solution.new_rows import prediction_blocks
from hornbeam.solution.node_section import NodeSection
from hornbeam.solution.pruning import STEPS
from hornbeam.solution.pruning.by_validation import validation_loss, validation_scores
from hornbeam.solution.pruning.common_steps import Steps
from hornbeam.solution.replay import Replay, kept_nodes
from hornbeam.solution.scorings import scoring_of
from hornbeam.solution.scorings.scoring_base import CHARGE, A, D
from hornbeam.solution.split_choice import SplitChoice
from hornbeam.tree.conditions import has_fractional_splits
from hornbeam.tree.reach import rows_at
from hornbeam.tree.tree import Tree

WHOLE_TREE = 40  # nodes, up to which all are shown
TOP_LEVELS = 7  # and of a larger tree, the levels that have so many at most
MOST_NODES = 1_000  # that may be asked for


def nodes_to_show(tree: Tree, top: int, max_depth: int | None, is_closed: np.ndarray | None = None) -> list[int]:
    """In reading order, to `max_depth` levels below the `top`. Nothing below a closed node is shown."""
    levels, is_closed = [[top]], tree.is_leaf if is_closed is None else is_closed
    while levels[-1] and (max_depth is None or len(levels) <= max_depth):
        levels.append([child for node in levels[-1] if not is_closed[node] for child in tree.children(node)])
        if (count := sum(map(len, levels))) > MOST_NODES and max_depth is not None:
            raise HornbeamError(f"A working shows {MOST_NODES:,} nodes at most. Lower max_depth, or name a node.")
        if count > WHOLE_TREE and max_depth is None:
            while len(levels) > 1 and sum(map(len, levels)) > TOP_LEVELS:
                levels.pop()
            break
    wanted, order, stack = {node for level in levels for node in level}, [], [top]
    while stack:
        order.append(stack.pop())
        stack += [child for child in reversed(tree.children(order[-1])) if child in wanted]
    return order


class Sections:
    def __init__(self, replay: Replay, top: int, max_depth: int | None, n_jobs: int | None) -> None:
        self.replay, self.tree, self.n_jobs = replay, replay.tree, n_jobs
        self.names, self.scoring = NodeNames(self.tree, replay.numbers), scoring_of(self.tree)
        # Pre-pruning never grows what lies below a split that it refuses.
        self.stops_early = isinstance(replay.pruner, EarlyStopping) and replay.verdict is not None
        closed = replay.verdict.cut if replay.verdict and self.stops_early else None
        self.nodes = nodes_to_show(self.tree, top, max_depth, closed)
        self.n_grown = len(kept_nodes(replay.verdict)) if replay.verdict and self.stops_early else self.tree.n_nodes

    def blocks(self, new_rows: np.ndarray | None) -> Blocks:
        """`new_rows` are encoded."""
        replay, result = self.replay, self.names
        yield from self._scope()
        yield from self._method()
        yield from symbols_for_names(self.tree)
        yield from self._growth()
        if replay.pruner and replay.verdict:
            yield Heading(2, tr_in("working", "Pruning"))
            shown = np.isin(np.arange(self.tree.n_nodes), self.nodes)
            yield from STEPS.get(replay.pruner.name, Steps)(replay, shown).blocks()
            result = NodeNames(replay.verdict.pruned(), replay.numbers[kept_nodes(replay.verdict)])
            yield from self._outline(tr("The pruned tree"), result, nodes_to_show(result.tree, 0, None))
        if replay.validation is not None:
            trees = [replay.verdict.tree] if replay.verdict and not self.stops_early else []
            losses = (validation_loss(tree, replay.validation) for tree in (*trees, result.tree))
            yield from validation_scores(self.tree, replay.validation, *losses)
        if replay.rounded:
            result = NodeNames(replay.rounded, np.arange(replay.rounded.n_nodes))
            yield from self._outline(tr("The tree with its cuts rounded"), result, nodes_to_show(result.tree, 0, None))
        if new_rows is not None:
            yield from prediction_blocks(result, new_rows)

    def _scope(self) -> Blocks:
        replay, tree = self.replay, self.tree
        sizes = {"rows": count_text(len(replay.training)), "count": len(tree.schema.features)}
        yield tr(
            "The target is {target}. Training set: {rows}. Features: {count:,}.",
            target=printable(tree.schema.target),
            **sizes,
        )
        if replay.validation is not None:
            rows = row_numbers_text(replay.validation)
            if replay.is_held_out:
                yield tr("The fit held out a third of the rows for validation: {rows}.", rows=rows)
            else:
                yield tr("Validation rows: {rows}.", rows=rows)
            if tree.settings.class_weight:
                yield tr("Each row counts for the weight of its class.")
            if tree.settings.missing == "fractional" and np.isnan(replay.validation.table.matrix()).any():
                yield tr("A row that lacks a tested value counts in every branch, for its share.")
        if tree.steering.edits:
            yield tr(
                "This tree was changed after it was fitted, so it is shown as it stands, with the scores at each "
                "node. The changes:"
            )
            yield from tree.edit_texts
        elif not replay.is_regrown:
            yield tr(
                "Growing and pruning again on these rows gives another tree, as it may after refitting, for example. "
                "So this tree is shown as it stands, with the scores at each node."
            )
        if tree.n_nodes > replay.n_in_model:
            yield tr(
                "Nodes have the numbers that they have in the model. Those that its pruning removed are numbered from "
                "{first} on.",
                first=f"[{replay.n_in_model}]",
            )
        if len(self.nodes) < self.n_grown:
            part = {"shown": len(self.nodes), "count": self.n_grown, "node": self.names.number(self.nodes[0])}
            yield tr(
                "This covers only {shown:,} of the {count:,} nodes, from {node} down. Set node or max_depth for "
                "others.",
                **part,
            )
        if replay.guarded:
            yield tr(
                "To keep individuals private, rare categories are withheld and cuts are rounded in these columns, "
                "whose values the model does not hold: {features}. The scores are exact. Set all_values to see "
                "every value.",
                features=listed([printable(tree.schema.features[j].name) for j in sorted(replay.guarded)]),
            )

    def _method(self) -> Blocks:
        tree, settings = self.tree, self.tree.settings
        has_gaps = any(np.isnan(column).any() for column in self.replay.training.table.columns)
        yield Heading(2, tr_in("working", "Method"))
        if settings.is_chaid:
            yield from chaid_method(tree, self.replay.training.is_sampled)
            return
        if tree.is_classifier:
            yield tr(
                "D is the set of a node's rows, and pₖ is the share of class k among them. A feature a divides D among "
                "its branches, of which branch v gets Dᵛ."
            )
        else:
            yield tr("D is the set of a node's rows, and yᵢ is the target of row i.")
        if len(self.replay.training.weights) or (has_gaps and settings.missing == "fractional"):
            yield tr("In every count and sum, a row counts for its weight.")
        if self.replay.training.is_sampled:
            yield tr("Sampling weights are scaled to a mean of 1.")
        yield from self.scoring.definitions(has_gaps and settings.missing != "learned")
        if has_gaps and settings.missing == "learned":
            yield tr("Rows that lack a value are tried in each branch, and go where the score is best.")
        if settings.algorithm == "c45":
            yield tr(
                "C4.5 charges a cut for having been chosen among S allowed cuts, and takes that charge q from its gain."
            )
            yield Equation(CHARGE(A), log2(Symbol("S")) / abs(D))
        elif settings.category_penalty or settings.cut_penalty:
            yield tr("A feature with many values is charged q, for what its best split would gain by chance alone.")
        if settings.min_samples_leaf > 1:
            yield tr("A split needs two branches of at least {rows} each.", rows=count_text(settings.min_samples_leaf))
        yield tr("Of equal scores, the earliest column wins, and then the lowest cut.")

    def _growth(self) -> Blocks:
        tree, sample, parents = self.tree, self.replay.training, self.tree.nodes["parent"]
        yield Heading(2, tr_in("working", "Growth"))
        reached = dict(rows_at(tree, sample, self.nodes))
        by_node = {competing.node: competing for competing in competing_at(tree, sample, reached.items(), self.n_jobs)}
        for node in self.nodes:
            above = by_node.get(parents[node])
            known_above = above.branches.pools.weight[-1] if above else 0.0
            rows = self.replay.as_listed(node, reached[node])
            untraced = self.replay.untraced | ({len(tree.schema.features)} if self.replay.is_untraced(node) else set())
            choice = (ChaidChoice if tree.settings.is_chaid else SplitChoice)(
                by_node[node], sample, rows, self.scoring, self._closed(rows), untraced
            )
            yield from NodeSection(choice, self.names, self.replay.is_regrown, known_above).blocks()
        if self.stops_early:
            yield tr("Each of these splits is only proposed: pre-pruning decides on it below.")
        else:
            yield from self._outline(
                tr("The grown tree" if self.replay.is_regrown else "The tree as it stands"), self.names, self.nodes
            )

    def _closed(self, rows: Sample) -> frozenset[int]:
        """The features that are not worked out, since among so few rows their cuts would spell out each row."""
        is_small = self.replay.guards_small_nodes and len(rows) > 0 and len(distinct_rows(rows)) < MANY_ROWS
        return self.replay.guarded if is_small else frozenset()

    def _outline(self, title: str, names: NodeNames, nodes: list[int]) -> Blocks:
        yield Heading(3, title)
        yield names.outline(nodes)
        yield tr("Leaves: {count:,}. Depth: {depth:,}.", count=names.tree.n_leaves, depth=names.tree.depth)
        yield from _training_score(names.tree)


def _training_score(tree: Tree) -> Blocks:
    leaves = np.flatnonzero(tree.is_leaf & (tree.mass > 0))
    if tree.is_classifier:
        right = tree.class_mass[leaves, tree.labels[leaves]].sum()
        is_shared = has_fractional_splits(tree) and any(tree.schema.features[j].has_gaps for j in tree.used_features)
        yield tr(
            "Its accuracy on the training rows, of which one with a gap counts at each leaf for its weight there:"
            if is_shared
            else "Its accuracy on the training rows:"
        )
        yield Equation(Symbol("Acc", "train"), fraction(right, tree.mass[0]), right / tree.mass[0])
    else:
        losses = tree.summary.impurity[leaves]
        yield tr("The training loss that is left in its leaves:")
        yield Equation(Symbol("L", "train"), total(losses) if len(losses) <= WHOLE_TREE else None, losses.sum())
