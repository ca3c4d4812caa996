"""Scoring a tree's nodes on validation rows that stay on the workers."""

from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed

from hornbeam.data.samples import encode_sample
from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError
from hornbeam.fit.on_dask.blocks import Block
from hornbeam.fit.on_dask.partitions import Partition, naming
from hornbeam.fit.on_dask.tasks import map_reduce, mapped
from hornbeam.objectives.base.objective import Loss, Objective, Predictions
from hornbeam.prune.held_out import Losses, held_out_losses
from hornbeam.tree.tree import Tree


@dataclass(frozen=True)
class Validation:
    parts: list[Delayed]  # of a Block or None

    def losses(self, tree: Tree, tried: Predictions, loss: Loss) -> Losses:
        losses = map_reduce(_score, _add_losses, self.parts, tree, tried, loss)
        if losses is None:
            raise HornbeamError("There are no validation rows. Pass X_val and y_val with some, or prune=None.")
        return losses


def given_rows(partitions: list[Delayed], schema: Schema, objective: Objective) -> Validation:
    return Validation(mapped(_encode, partitions, schema, objective))


def _encode(partition: Partition, schema: Schema, objective: Objective) -> Block | None:
    if not partition.n_rows:
        return None
    with naming(partition.name):
        sample = encode_sample(schema, partition.X, partition.y, None, partition.exposure)
        objective.check_rows(sample)
    return Block(sample)


def _score(block: Block | None, tree: Tree, tried: Predictions, loss: Loss) -> Losses | None:
    return held_out_losses(tree, block.sample, tried, loss) if block and len(block.sample) else None


def _add_losses(parts: list[Losses | None]) -> Losses | None:
    scored = [part for part in parts if part]
    if not scored:
        return None
    return Losses(np.sum([part.sums for part in scored], axis=0), sum(part.weight for part in scored))
