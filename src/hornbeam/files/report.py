"""The few lines that say how a table was read."""

from collections.abc import Sequence

from hornbeam.data.citing import cited, recited
from hornbeam.language import tr


class Change(str):
    """A line of a report that tells of a guess which changed the data."""


class Report:
    """Remarks, each said once for all the columns that it concerns."""

    def __init__(self) -> None:
        self._entries: list[tuple[str, str | None, str]] = []

    def add(self, remark: str, column: str | None = None, detail: str = "") -> None:
        self._entries.append((remark, column, detail))

    def change(self, remark: str, column: str | None = None, detail: str = "") -> None:
        """A remark on a guess that changed the data, such as a row left out. Python users get these as warnings."""
        self.add(Change(remark), column, detail)

    def lines(self, columns: Sequence[str]) -> list[str]:
        """Remarks on the whole file, then those on `columns` in their order, whichever was read first."""
        places: dict[str | None, int] = {column: place for place, column in enumerate(columns)}
        subjects: dict[str, list[str]] = {}
        for remark, column, detail in sorted(self._entries, key=lambda entry: places.get(entry[1], -1)):
            about = subjects.setdefault(remark, [])
            if column is not None:
                subject = cited(column)
                about.append(tr("{subject} ({detail})", subject=subject, detail=detail) if detail else subject)
        return [
            type(remark)(tr("{remark}: {subjects}." if about else "{remark}.", remark=remark, subjects=recited(about)))
            for remark, about in subjects.items()
        ]
