"""A tree with the rows that it is edited on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from msgspec import structs

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.ordering import place_of
from hornbeam.data.samples import with_groups
from hornbeam.data.sources import open_table
from hornbeam.data.table import Sample
from hornbeam.edit.relearning import relearn_for_growth
from hornbeam.errors import HornbeamError
from hornbeam.grow.grower import expect_growth
from hornbeam.tree.reach import barred_at, subtrees_of
from hornbeam.tree.refit import check_classes, recount
from hornbeam.tree.steering import Edit
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import stripped


@dataclass(frozen=True)
class Editor:
    """Its tree knows the categories of untested columns too, so only `finished` may be handed out."""

    given: Tree  # before the edit
    tree: Tree
    sample: Sample
    features: Collection[int]  # that the rows have
    n_jobs: int | None = None

    @classmethod
    def of(cls, model: Any, rows: LabelledRows, ordered: Any = None) -> Self:
        tree, sample, features = relearn_for_growth(given := tree_of(model), rows, ordered)
        check_classes(sample, rows.y)
        check_weights_given(given, rows)
        expect_growth(*sample.table.shape)
        sample = with_groups(sample, rows.groups, open_table(rows.X).shape[0])
        tree = replace(tree, settings=structs.replace(tree.settings, weight_kind=sample.weight_kind))
        return cls(given, tree, sample, features, getattr(model, "n_jobs", None))

    def having(self, tree: Tree) -> Self:
        return replace(self, tree=tree)

    def steered(self, **changes: Any) -> Self:
        return self.having(replace(self.tree, steering=structs.replace(self.tree.steering, **changes)))

    @cached_property
    def counted(self) -> Tree:
        """The tree with the figures of these rows. It keeps its event, and its own figures where they are the same."""
        summary = recount(self.tree, self.sample)
        return (
            self.tree if self.tree.knows(slice(None), summary) else self.tree.recounted(summary).with_event(self.tree)
        )

    def finished(self, edit: Edit) -> Tree:
        tree = self.counted.counting(self.sample)
        return stripped(replace(tree, steering=tree.steering.after(edit)))

    def feature(self, column: Any, parameter: str = "feature") -> int:
        return place_of(column, self.tree.schema.names, parameter)

    @cached_property
    def unordered(self) -> set[int]:
        """The columns of categories that had an order, or need one for a constraint, which these rows do not give."""
        features, had_order = self.tree.schema.features, self.given.schema.features
        needing = {*dict(self.tree.settings.monotonic), *(j for j, each in enumerate(had_order) if each.ordered)}
        return {j for j in needing if features[j].categories and not features[j].ordered}

    def usable_at(self, node: int) -> set[int]:
        return set(self.features) - barred_at(self.tree, node).keys() - self.unordered

    def refuse_to_lose_choices(self, top: int) -> None:
        """For a step that replaces all that is below this node."""
        steering, is_lost = self.tree.steering, subtrees_of(self.tree, list(self.tree.children(top)))
        if lost := [node for node in (*steering.chosen, *(node for node, _ in steering.barred)) if is_lost[node]]:
            raise HornbeamError(
                f"This would undo what was chosen at node {min(lost)}. To give that up, first cut node {top}."
            )


def check_weights_given(tree: Tree, rows: LabelledRows) -> None:
    """Without them every figure would change, far from the edit too. Rows may list one by one what counts summed up."""
    lacks_counts = tree.settings.weight_kind == "counts" and tree.weight[0] != open_table(rows.X).shape[0]
    if rows.sample_weight is None and (lacks_counts or tree.sampled_rows is not None):
        raise HornbeamError(
            "The tree was counted with weights, but these rows have none. Give sample_weight (--weight) again, "
            "or first refit the tree on these rows."
        )
