"""Scoring a tree's nodes on validation rows that stay on the workers."""

from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.samples import encode_sample
from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.blocks import HeldRows
from hornbeam.fit.on_dask.partitions import Partition, naming
from hornbeam.fit.on_dask.tasks import computed, merged, shared, task
from hornbeam.objectives.base.objective import Loss, Objective, Predictions
from hornbeam.prune.held_out import Losses, held_out_losses
from hornbeam.tree.tree import Tree


@dataclass(frozen=True)
class Validation:
    parts: list[Delayed]  # of HeldRows

    def losses(self, tree: Tree, tried: Predictions, loss: Loss) -> Losses:
        common = shared((tree, tried, loss))
        losses = computed(merged(_add_losses, [task(_score, part, common) for part in self.parts]))
        if losses is None:
            raise HornbeamError("There are no validation rows. Pass X_val and y_val with some, or prune=None.")
        return losses


def given_rows(partitions: list[Delayed], schema: Schema, objective: Objective) -> Validation:
    common = shared(schema), shared(objective)
    return Validation([task(_encode, partition, *common) for partition in partitions])


def _encode(partition: Partition, schema: Schema, objective: Objective) -> HeldRows:
    if not partition.has_rows:
        return HeldRows(None)
    with naming(partition.name):
        sample = encode_sample(schema, partition.X, partition.y, None, partition.exposure)
        objective.check_rows(sample)
    return HeldRows(sample)


def _score(rows: HeldRows, asked: tuple[Tree, Predictions, Loss]) -> Losses | None:
    tree, tried, loss = asked
    return held_out_losses(tree, rows.sample, tried, loss) if rows.sample else None


def _add_losses(parts: list[Losses | None]) -> Losses | None:
    scored = [part for part in parts if part]
    if not scored:
        return None
    return Losses(np.sum([part.sums for part in scored], axis=0), sum(part.weight for part in scored))
