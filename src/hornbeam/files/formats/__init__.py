"""Which format a file is in. Its first bytes tell, since a name may mislead and a pipe has none."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hornbeam.data.citing import option
from hornbeam.errors import HornbeamError
from hornbeam.files.cells import Cells, RawFile
from hornbeam.files.formats.arff import read_arff
from hornbeam.files.formats.declared import read_json_lines, read_parquet
from hornbeam.files.formats.delimited import read_delimited
from hornbeam.files.formats.statistical import read_statistical
from hornbeam.files.formats.unpacking import gunzip, unzip
from hornbeam.files.formats.workbook import read_workbook
from hornbeam.files.options import ReadOptions

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "Excel": rb"PK\x03\x04|PK\x05\x06|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1(?:\x15|.*PAR1\Z)",
    "ARFF": rb"(?i:(?:\s|%[^\r\n]*+)*+@relation\s)",
    "JSON lines": rb'\s*\{\s*"[^\n]*\}[ \r]*(?:\n\s*\{|\s*\Z)',
    "SPSS": rb"\$FL[23]@\(#\)",
    "SPSS portable": rb".{0,200}ASCII SPSS PORT FILE",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    # Not read. chardet names many more.
    "a JSON document": rb'\s*(?:\{\s*["}]|\[\s*[\[{]|\[\s*\n|\[[^\n]*\]\s*\Z)',
    "XML or HTML": rb"(?i:\s*<(?:\?xml|!doctype|html|table)\b)",
    "R data (.rds or .RData)": rb"RD[ABX][23]\n|[BX]\n\0\0\0",
    "a Python pickle": rb"\x80[\x02-\x05].*\.\Z",
    "a PDF document": rb"%PDF-",
    "an SQLite database": rb"SQLite format 3\0",
}
_LAYOUT_OPTIONS = ("encoding", "header", "header_row", "separator", "sheet")
# Each format's reader, and which of those options it has a use for.
_READERS: dict[str, tuple[Callable[[RawFile], Cells], set[str]]] = {
    "text": (read_delimited, {"encoding", "header", "header_row", "separator"}),
    "Excel": (read_workbook, {"header", "header_row", "sheet"}),
    "Parquet": (read_parquet, set()),
    "JSON lines": (read_json_lines, {"encoding"}),
    "ARFF": (read_arff, {"encoding"}),
    "SPSS": (partial(read_statistical, "SPSS", "sav"), {"encoding"}),
    "SPSS portable": (partial(read_statistical, "SPSS portable", "por"), set()),
    "Stata": (partial(read_statistical, "Stata", "dta"), {"encoding"}),
    "SAS": (partial(read_statistical, "SAS", "sas7bdat"), {"encoding"}),
    "SAS transport": (partial(read_statistical, "SAS transport", "xport"), {"encoding"}),
}


def format_of(data: bytes) -> str:
    opening = rb"(?s)(?:\xef\xbb\xbf)?(?:%s)"
    return next((form for form, signature in _SIGNATURES.items() if re.match(opening % signature, data)), "text")


def parse(source: RawFile) -> Cells:
    data = gunzip(source.data) if format_of(source.data) == "gzip" else source.data
    data = unzip(data) if data.startswith(b"PK") and format_of(data) == "Excel" else data
    if not data:
        raise HornbeamError("The file is empty.")
    form = format_of(data)
    form = "ARFF" if form == "text" and source.path.suffix.lower() == ".arff" else form
    if form not in _READERS:
        raise HornbeamError(f"This is {form}, which hornbeam does not read. Save the table as CSV or Parquet.")
    read, usable = _READERS[form]
    for keyword in _LAYOUT_OPTIONS:
        if keyword not in usable and (value := getattr(source.options, keyword)) != getattr(ReadOptions, keyword):
            raise HornbeamError(f"{option(keyword, value)} does not apply to {form} files.")
    return read(replace(source, data=data))
