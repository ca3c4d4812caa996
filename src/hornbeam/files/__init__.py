"""Tables in files: reading them as people save them, and writing them so that a spreadsheet opens them safely."""

from hornbeam.data.names import find_column
from hornbeam.files.by_schema import ModelInput, read_by_schema
from hornbeam.files.options import ReadOptions
from hornbeam.files.output.writing import check_output, write_table
from hornbeam.files.reading import Reading, read_file
from hornbeam.files.user_table import read_table

__all__ = [
    "ModelInput",
    "ReadOptions",
    "Reading",
    "check_output",
    "find_column",
    "read_by_schema",
    "read_file",
    "read_table",
    "write_table",
]
