"""The forms in which people save a table: each turns a clean frame into a file's text or bytes."""

import gzip
import io

import polars as pl
import xlsxwriter

from hornbeam import datasets
from support.tables import real_folder


def clean_table(name):
    """A table whose last column is the target."""
    if name == "credit-g":
        return pl.read_csv(real_folder() / "credit-g.csv")
    X, y = datasets.load(name)
    return X.with_columns(y)


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def as_workbook(frame):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("Cover").write_column("A1", ["Exported on Monday", "See the next sheet"])
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Quarterly report")
        for number, row in enumerate([frame.columns, *frame.rows()]):
            sheet.write_row(number + 2, 1, row)
    return buffer.getvalue()


def as_parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def as_arff(frame):
    def kind(column):
        return "numeric" if column.dtype.is_numeric() else "{" + ",".join(map(repr, column.drop_nulls().unique())) + "}"

    attributes = "".join(f"@attribute '{column.name}' {kind(column)}\n" for column in frame)
    rows = "".join(",".join("?" if cell is None else repr(cell) for cell in row) + "\n" for row in frame.rows())
    return f"% a comment\n@relation table\n{attributes}@data\n{rows}"


def in_euros(frame):
    def spelled(number):
        return f"{number:,.2f} €".translate(str.maketrans(",.", ".,"))

    return frame.with_columns(pl.selectors.numeric().map_elements(spelled, pl.String)).write_csv(separator=";")


def some_shouted(frame):
    text = pl.selectors.string()
    changed = pl.when(pl.int_range(pl.len()) == 7).then(text.str.to_uppercase() + " ").otherwise(text).name.keep()
    return frame.with_columns(changed).write_csv()


FORMS = {
    "clean": lambda f: f.write_csv(),
    "semicolons and decimal commas": lambda f: f.write_csv(separator=";", decimal_comma=True),
    "quoted decimal commas": lambda f: f.write_csv(decimal_comma=True),
    "tabs": lambda f: f.write_csv(separator="\t"),
    "bars": lambda f: f.write_csv(separator="|"),
    "crlf": lambda f: f.write_csv(line_terminator="\r\n"),
    "cr": lambda f: f.write_csv(line_terminator="\r"),
    "mark": lambda f: f.write_csv().encode("utf-8-sig"),
    "utf-16": lambda f: f.write_csv(separator="\t").encode("utf-16"),
    "gbk": lambda f: f.write_csv().encode("gbk"),
    "gzip": lambda f: gzip.compress(f.write_csv().encode(), mtime=0),
    "title": lambda f: "Loans, second quarter\n\n" + f.write_csv(),
    "padded title": lambda f: "Loans" + "," * (f.width - 1) + "\n" + f.write_csv(),
    "sep line": lambda f: "sep=;\n" + f.write_csv(separator=";"),
    "blank rows": lambda f: "\n" + f.write_csv().replace("\n", "\n \n", 3) + ",,,\n\n",
    "empty columns": lambda f: each_line(f.write_csv(), lambda line: "," + line.replace(",", ",,", 1)),
    "trailing separator": lambda f: each_line(f.write_csv(), lambda line: line + ","),
    "spaces": lambda f: f.write_csv().replace(",", " , "),
    "spaces around quotes": lambda f: f.write_csv(quote_style="always").replace('","', '" , "'),
    "index": lambda f: f.with_row_index("INDEX").write_csv().replace("INDEX", ""),
    "totals": lambda f: f.write_csv() + "Total" + "," * (f.width - 1) + "\n",
    "question marks": lambda f: f.write_csv(null_value="?"),
    "euros": in_euros,
    "case": some_shouted,
    "excel": as_workbook,
    "parquet": as_parquet,
    "arff": as_arff,
}
