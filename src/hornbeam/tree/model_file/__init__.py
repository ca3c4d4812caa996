"""The model file: versioned JSON, checked in full before any kernel sees it. docs/model-file.md describes it."""

import os
from pathlib import Path

import msgspec

from hornbeam.annotations import Model
from hornbeam.errors import HornbeamError
from hornbeam.runtime.atomic import replacing
from hornbeam.tree.model_file import version_1
from hornbeam.tree.model_file.conversion import to_saved, to_tree
from hornbeam.tree.model_file.format import FORMAT, VERSION, Header, SavedModel, require
from hornbeam.tree.tree import Tree, tree_of
from hornbeam.tree.untested import stripped

MAX_BYTES = 1 << 30
MAX_PIPED_BYTES = 1 << 26  # a pipe states no size, and may never end


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator's tree, or a Tree, as JSON. If that fails, an earlier file stays whole."""
    text = model_bytes(model)
    with replacing(path) as file:
        file.write(text)


def model_bytes(model: Model) -> bytes:
    """The contents of the model's file."""
    try:
        text = msgspec.json.encode(to_saved(stripped(tree_of(model))))
    except UnicodeError as error:
        raise HornbeamError(f"A name or category of the model is not valid Unicode: {error}.") from None
    if len(text) > MAX_BYTES:
        raise HornbeamError(f"The model takes {len(text):,} bytes; the limit for a file is {MAX_BYTES:,}. Prune it.")
    return text


def load(path: str | os.PathLike[str]) -> Tree:
    """Read a tree that `save` wrote."""
    with Path(path).expanduser().open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_BYTES:
            raise HornbeamError(f"{path} is larger than a model file may be ({MAX_BYTES:,} bytes).")
        text = file.read(size or MAX_PIPED_BYTES)
    try:
        header = msgspec.json.decode(text, type=Header)
        require(header.format == FORMAT, f"its format is {header.format!r}")
        if header.version > VERSION:
            raise HornbeamError(f"{path} is in format version {header.version}, which needs a newer hornbeam.")
        require(header.version >= 1, f"there is no format version {header.version}")
        saved = version_1.migrate(text) if header.version == 1 else msgspec.json.decode(text, type=SavedModel)
        return stripped(to_tree(saved))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HornbeamError(f"{path} is damaged, or is not a hornbeam model: {error}.") from None
