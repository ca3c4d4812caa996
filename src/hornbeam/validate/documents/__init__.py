"""A document of tables, charts and text, and the two forms in which it is saved."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hornbeam.errors import HornbeamError, check_choice
from hornbeam.runtime.atomic import replacing
from hornbeam.validate.documents.content import Chapter
from hornbeam.validate.documents.spreadsheet import to_workbook
from hornbeam.validate.documents.web_page import to_page

WRITERS = {".xlsx": to_workbook, ".html": to_page}


class Document(NamedTuple):
    title: str
    chapters: Sequence[Chapter]

    def content(self, suffix: str) -> bytes:
        """In the spoken language."""
        check_choice("suffix", suffix, tuple(WRITERS))
        return WRITERS[suffix](self.title, self.chapters)

    def save(self, path: str | os.PathLike[str]) -> None:
        check_document_name(path)
        content = self.content(Path(path).suffix.lower())
        with replacing(path) as file:
            file.write(content)


def check_document_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in WRITERS:
        raise HornbeamError(f"The name must end in .xlsx or .html, but it is {os.fspath(path)!r}.")
