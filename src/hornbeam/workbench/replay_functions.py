"""The two calls that a replay of the workbench's steps needs beside those that fit and edit."""

from collections.abc import Mapping

from hornbeam.annotations import Model
from hornbeam.checks import whole_number
from hornbeam.data.folds import held_fold
from hornbeam.data.labelled_rows import TrainingRows
from hornbeam.data.samples import learn_sample
from hornbeam.data.schema import Spelling
from hornbeam.data.sources import open_table
from hornbeam.data.table import Sample, WeightKind
from hornbeam.errors import HornbeamError, check_choice
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import spelt
from hornbeam.validate.honest import SCORE_PARTS, TOO_FEW


def set_aside(
    rows: TrainingRows, one_in: int = SCORE_PARTS, *, weight_kind: WeightKind = "auto", random_state: int = 0
) -> tuple[TrainingRows, TrainingRows]:
    """The `rows` that `read_training` gave, as training rows and held-out rows. It holds out `one_in` so many.

    Each class is held out in proportion, and copies of a row stay on one side, as do groups. Where the `weight_kind`
    is counts, their cases are dealt one by one. The same `random_state` gives the same rows.

    Examples
    --------
    >>> import hornbeam as hb
    >>> training, held_out = hb.set_aside(hb.read_training(hb.LabelledFile("example:penguins")))
    >>> len(training.y), len(held_out.y)
    (258, 86)
    """
    if not isinstance(rows, TrainingRows):
        raise HornbeamError(f"set_aside takes the rows that read_training gives, not a {type(rows).__name__}.")
    check_choice("weight_kind", weight_kind, ("auto", "counts", "sampling"))
    sample = encoded(rows, weight_kind)
    fold = held_fold(sample, whole_number("one_in", one_in, 2), whole_number("random_state", random_state, 0))
    if fold is None:
        raise HornbeamError(TOO_FEW)
    rows = rows if sample.given_rows is None else rows.take(sample.given_rows)
    return rows.part(fold.train), rows.part(fold.test)


def encoded(rows: TrainingRows, weight_kind: WeightKind) -> Sample:
    more = {"exposure": rows.exposure, "groups": rows.groups, "weight_kind": weight_kind}
    return learn_sample(open_table(rows.X), rows.y, rows.sample_weight, classify=rows.classifies, **more)


def with_spellings(model: Model, spellings: Mapping[str, Spelling]) -> Tree:
    """The `model`'s `Tree`, with a record of how a file wrote the columns that its edits have brought in.

    The `spellings` are those of the rows that `read_training` or `read_labelled` gave.

    Examples
    --------
    >>> import hornbeam as hb
    >>> rows = hb.read_training(hb.LabelledFile("example:penguins"))
    >>> model = hb.CARTClassifier(max_depth=1).fit(rows.X, rows.y, spellings=rows.spellings)
    >>> tree = hb.with_spellings(hb.split_node(model, rows.X, rows.y, 0, "sex"), rows.spellings)
    """
    return spelt(tree_of(model), spellings)
