"""Pruning by validation rows: after growth, or in place of it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hornbeam.data.table import Sample
from hornbeam.explain.frames import heading
from hornbeam.explain.split_scores import without_residue
from hornbeam.language import tr, tr_in
from hornbeam.objectives.base.objective import LOSS
from hornbeam.prune.held_out import held_out_losses, loss_of, own_predictions
from hornbeam.prune.validation import ReducedError
from hornbeam.solution.document import Blocks, Cell, Tabular
from hornbeam.solution.formula import Equation, Symbol, fraction, total
from hornbeam.solution.naming import row_numbers_text
from hornbeam.solution.pruning.common_steps import MOST_LEAVES, Steps
from hornbeam.solution.replay import is_unnumbered
from hornbeam.solution.scorings.by_loss import summed_loss
from hornbeam.tree.reach import rows_at
from hornbeam.tree.tree import Tree


def validation_loss(tree: Tree, rows: Sample) -> float:
    """Summed over the leaves, as the pruners count it."""
    losses = held_out_losses(tree, rows, own_predictions(tree), loss_of(tree, "error"))
    return losses.sums[0, tree.is_leaf, LOSS].sum()


def validation_scores(tree: Tree, rows: Sample, *losses: float, of_split: bool = False) -> Blocks:
    """From the whole tree's summed loss and, if there is a second, that after pruning or after a split."""
    whole, is_accuracy = tree.objective.loss_weights(rows).sum(), tree.is_classifier and not tree.decision.has_costs
    score = tr("accuracy on the validation rows" if is_accuracy else "mean loss on the validation rows")
    if len(losses) == 1:
        yield tr("Its {score}:", score=score)
    elif of_split:
        yield tr("The whole tree's {score}, before and after the split:", score=score)
    else:
        yield tr("The whole tree's {score}, before and after pruning:", score=score)
    parts = without_residue(whole - np.array(losses) if is_accuracy else np.array(losses), max(losses))
    for mark, part in zip(("", "′"), parts, strict=False):
        yield Equation(Symbol(("Acc" if is_accuracy else "Loss") + mark), fraction(part, whole), part / whole)


class ReducedErrorSteps(Steps):
    figure = Symbol("E")

    def method(self) -> Blocks:
        assert isinstance(self.pruner, ReducedError)
        yield tr(
            "Reduced-error pruning goes from the leaves up. It compares each node as a leaf t with what is left of "
            "its subtree T."
        )
        yield from self._errors_defined()
        if self.pruner.ties == "prune":
            yield tr("The node is cut if the leaf does no worse.")
        else:
            yield tr("The node is cut only if the leaf does strictly better.")

    def comparison(self, node: int) -> Blocks:
        errors, leaves = self.verdict.as_leaf, self._compared_leaves(node)
        reached = dict(rows_at(self.tree, self._rows, [node, *leaves] if len(leaves) <= MOST_LEAVES else [node]))
        header: list[Cell] = [heading("node"), heading("prediction"), tr_in("working", "validation rows")]
        header += [tr_in("working", "wrong")] * self.tree.is_classifier
        yield Tabular(
            [*header, self.figure], [self._line(each, reached[each]) for each in (node, *leaves) if each in reached]
        )
        for each in reached if not self.tree.is_classifier else ():
            is_withheld = is_unnumbered(self.replay.as_listed(each, reached[each]))
            if not is_withheld and (step := summed_loss(self.tree, reached[each], self.tree.values.item(each))):
                yield Equation(self.figure(self.names.as_leaf(each)), step, errors[each])
        yield Equation(self.figure(self.names.as_subtree(node)), total(errors[leaves]), self.verdict.as_subtree[node])
        yield self.both_sides(node)
        yield from validation_scores(self.tree, self._rows, *self._totals[node], of_split=self.is_top_down)

    @property
    def _rows(self) -> Sample:
        assert self.replay.validation
        return self.replay.validation

    @cached_property
    def _totals(self) -> dict[int, tuple[float, float]]:
        """By node, the whole tree's loss before it is changed, and if it were."""
        return dict(self._running_totals())

    def _running_totals(self) -> Iterator[tuple[int, tuple[float, float]]]:
        errors = self.verdict.as_leaf
        loss = errors[0] if self.is_top_down else errors[self.tree.is_leaf].sum()
        for node in self.order():
            saving = errors[node] - self.verdict.as_subtree[node]
            changed = loss - saving if self.is_top_down else loss + saving
            yield node, (loss, changed)
            loss = changed if self.is_cut[node] != self.is_top_down else loss

    def _compared_leaves(self, node: int) -> list[int]:
        return self.leaves_under(node)

    def _line(self, node: int, rows: Sample) -> list[Cell]:
        rows = self.replay.as_listed(node, rows)
        wrong = [row_numbers_text(rows, rows.target != self.tree.labels[node])] * self.tree.is_classifier
        return [
            self.names.short(node),
            self.prediction(node),
            row_numbers_text(rows),
            *wrong,
            self.verdict.as_leaf[node],
        ]

    def _errors_defined(self) -> Blocks:
        if not self.tree.is_classifier:
            yield tr("E is the loss on the validation rows that reach the node.")
        elif self.tree.decision.has_costs:
            yield tr(
                "E is the cost of the mistakes on the validation rows that reach the node, with costs scaled to a "
                "mean of 1."
            )
        else:
            yield tr("E counts the mistakes on the validation rows that reach the node.")


class EarlyStoppingSteps(ReducedErrorSteps):
    is_top_down = True

    def method(self) -> Blocks:
        yield tr(
            "Pre-pruning goes from the root down. It compares each node as a leaf t with its split T, whose children "
            "are leaves."
        )
        yield from self._errors_defined()
        yield tr("The node is split only if that does strictly better.")

    def decision(self, node: int) -> str:
        if not self.is_cut[node]:
            return tr("The split is made.")
        return tr(
            "The split is refused, and the node stays a leaf that predicts {prediction}.",
            prediction=self.prediction(node),
        )

    def _compared_leaves(self, node: int) -> list[int]:
        return list(self.tree.children(node))
