"""Reading a file's labelled rows together with the numbers by which a working names them."""

import polars as pl

from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.names import find_column
from hornbeam.errors import HornbeamError
from hornbeam.files.by_schema import read_for_tree
from hornbeam.files.labelled import FileRows, LabelledFile, usable_places, usable_table
from hornbeam.files.reading import naming
from hornbeam.runtime.remarks import remark
from hornbeam.tree.tree import Tree


def read_numbered(file: LabelledFile, tree: Tree, column: str | None) -> tuple[LabelledRows, pl.Series]:
    """The numbers are those in the `column`, or else count the file's data rows, those that are left out too."""
    parts = {"target": file.target or True, "weight": file.weight, "exposure": file.exposure or tree.schema.exposure}
    found = read_for_tree(file.path, tree, file.options, every_column=True, group=file.group, **parts)
    remark(*found.report)
    cells, places = found.cells.frame, pl.int_range(len(found.features), eager=True)
    whole = LabelledRows(found.features, found.target, found.weights, found.exposure, found.groups)
    with naming(file.path):
        rows = usable_table(FileRows(whole, found.cells.places), tree.settings.criterion)
        numbers = places + 1 if column is None else cells[find_column(column, cells.columns)]
        numbers = numbers.gather(usable_places(whole)).cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
        if not numbers.is_between(0, 2**53).all(ignore_nulls=False) or (numbers != numbers.floor()).any():
            raise HornbeamError(f"The column {column!r} must have a whole number of 0 or more in every row.")
    return rows, numbers.cast(pl.Int64)
