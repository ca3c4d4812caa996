"""A table in files as Dask tasks, one for each piece."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from dask.delayed import Delayed

from hornbeam.data.citing import quoted
from hornbeam.data.labelled_rows import LabelledRows
from hornbeam.data.schema import Schema, Value
from hornbeam.errors import HornbeamError
from hornbeam.files import pieces
from hornbeam.files.by_schema import mistaken_class
from hornbeam.files.labelled import FileRows, LabelledFile, all_rows, usable_rows
from hornbeam.files.options import ReadOptions
from hornbeam.files.reading import FilePath, naming
from hornbeam.files.sets import FileSet, files_of
from hornbeam.fit.on_dask.tasks import computed, shared, task
from hornbeam.runtime import progress
from hornbeam.runtime.remarks import remarks_to


def cut(path: FilePath, options: ReadOptions) -> list[FileSet]:
    """The table's pieces, each as a set of its own, by a path that holds in any worker's directory."""
    if path == "-":
        raise HornbeamError("A cluster cannot read standard input. Name a file, a folder or a pattern.")
    progress.report("listing the files")
    with naming(path):
        wholes = [replace(whole, path=whole.path.resolve(strict=True)) for whole in files_of(path)]
    parts = computed(task(list, for_each(pieces.cut_file, wholes, options, pieces.PIECE_BYTES)))
    return [FileSet(str(piece.path), [piece]) for part in parts for piece in part]


def for_each(work: Callable[..., Any], subjects: Sequence[Any], *arguments: Any) -> list[Delayed]:
    """As `mapped`, for subjects that are no tasks. Bound to a partial, they are not searched for any."""
    common = [shared(argument) for argument in arguments]
    return [task(partial(work, subject), *common) for subject in subjects]


def labelled_piece(
    piece: FileSet, file: LabelledFile, schema: Schema, criterion: str | None, used: Collection[int] | None = None
) -> LabelledRows:
    """A piece of `file`, read for a model. The caller must `check_classes`."""
    with remarks_to(lambda line: None):  # they would be said again for every piece
        return usable_piece(piece, all_rows(replace(file, path=piece), schema, used=used, is_part=True), criterion)


def check_classes(path: FilePath, found: Collection[Value], schema: Schema) -> None:
    """Only the labels of all the pieces together tell a new class from a mistake."""
    if mistake := mistaken_class(found, schema.classes or ()):
        with naming(path):
            raise HornbeamError(f"{quoted(mistake[0])} {mistake[1]}")


def usable_piece(piece: FileSet, whole: FileRows, criterion: str | None) -> LabelledRows:
    """A piece, unlike a table, may well be left with no rows."""
    with naming(piece):
        return usable_rows(whole, criterion)
